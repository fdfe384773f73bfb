//! How often each fault strikes in one run, and when its machines crash.
//!
//! Every seed switches a random subset of the faults off. A run with all of them on would stop at
//! its first error and never get far enough to meet the others.
//!
//! A disk that has failed once is likely to fail again at once, and code that handles one error well
//! may not expect a second. So in some runs an error begins a *burst*, in which every other is likely.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::scale::log_uniform;
use crate::choose::chooser::Position;
use crate::choose::crashes::{Severity, weight};
use crate::vocabulary::{Anchor, AtRisk, Crash, Fate, Fault, Faults, MachineId};

pub(super) struct Hazards {
    /// Apart from the schedule's, so that the faults do not depend on the strategy's appetite.
    rng: ChaCha8Rng,
    /// For each fault, it strikes one call in this many. Zero is never.
    odds: [u32; Fault::ALL.len()],
    has_bursts: bool,
    burst: Option<Burst>,
    timing: CrashTiming,
    /// That of the latest power cut.
    severity: Severity,
}

struct Burst {
    /// The disk call that was asked about last. One call meets several faults.
    call: Anchor,
    /// How many calls after that one it lasts.
    calls_left: u32,
}

/// In a burst, each error strikes one call in this many.
const ODDS_IN_A_BURST: u32 = 3;

enum CrashTiming {
    /// For each machine, the weight of the points that it has left. `None` once it has crashed.
    Lifetimes(Vec<Option<u32>>),
    /// Once, as a process ends.
    AtEnd { has_happened: bool },
}

impl Hazards {
    pub(super) fn new(schedule_rng: &mut ChaCha8Rng) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(schedule_rng.random());
        let quarters_on = rng.random_range(0..4u32);
        let odds = Fault::ALL.map(|fault| match fault {
            // Real threads overlap most while one waits for the disk, so this one is usual.
            Fault::SlowIo => [0, 1, 2, 8][rng.random_range(0..4u32) as usize],
            _ if !rng.random_ratio(quarters_on, 4) => 0,
            // These fail no call, so a run can bear many.
            Fault::ShortRead | Fault::StaleSize | Fault::MixedRead => log_uniform(&mut rng, 0, 4),
            // These get few chances in a run.
            Fault::ListingOrder | Fault::Eviction | Fault::ClockStep | Fault::Garbage => {
                log_uniform(&mut rng, 0, 2)
            }
            Fault::ShortWrite | Fault::Interrupted | Fault::ReadError => {
                log_uniform(&mut rng, 2, 6)
            }
            _ => log_uniform(&mut rng, 3, 9),
        });
        let timing = CrashTiming::Lifetimes(Vec::new());
        let has_bursts = rng.random();
        Hazards { rng, odds, has_bursts, burst: None, timing, severity: Severity::default() }
    }

    pub(super) fn without_faults(crashes_at_end: bool, schedule_rng: &mut ChaCha8Rng) -> Self {
        Hazards {
            rng: ChaCha8Rng::seed_from_u64(schedule_rng.random()),
            odds: [0; Fault::ALL.len()],
            has_bursts: false,
            burst: None,
            timing: CrashTiming::AtEnd { has_happened: !crashes_at_end },
            severity: Severity::default(),
        }
    }

    pub(super) fn fault(&mut self, call: Anchor, fault: Fault, most: u64) -> Option<u64> {
        // A disk stops a write short because it has met an error.
        let is_trouble = fault.is_error() || fault == Fault::ShortWrite;
        let is_in_burst = is_trouble && self.is_in_burst(call);
        let odds = if is_in_burst { ODDS_IN_A_BURST } else { self.odds[fault as usize] };
        if odds == 0 || !self.rng.random_ratio(1, odds) {
            return None;
        }
        if is_trouble && self.has_bursts && !is_in_burst {
            self.burst = Some(Burst { call, calls_left: log_uniform(&mut self.rng, 0, 3) });
        }
        Some(match fault {
            _ if fault.can_last() => u64::from(self.rng.random_ratio(1, 8)),
            // A long wait shows little more than a short one, and others spend steps all through it.
            Fault::SlowIo => {
                let first = log_uniform(&mut self.rng, 0, 5);
                let second = log_uniform(&mut self.rng, 0, 5);
                most.min(first.min(second).into())
            }
            _ => self.rng.random_range(1..=most),
        })
    }

    fn is_in_burst(&mut self, call: Anchor) -> bool {
        self.burst.take_if(|burst| burst.call != call && burst.calls_left == 0);
        let Some(burst) = &mut self.burst else { return false };
        if burst.call != call {
            *burst = Burst { call, calls_left: burst.calls_left - 1 };
        }
        true
    }

    /// Goes on with other random numbers. A crash that was due stays so.
    pub(super) fn branch(&mut self, schedule_rng: &mut ChaCha8Rng, invites_crash: bool) {
        self.rng = ChaCha8Rng::seed_from_u64(schedule_rng.random());
        if invites_crash && let CrashTiming::Lifetimes(lifetimes) = &self.timing {
            for machine in (0..lifetimes.len() as u32).map(MachineId) {
                self.shorten_lifetime(machine);
            }
        }
    }

    /// Decides how long a machine lives from now on.
    pub(super) fn draw_lifetime(&mut self, machine: MachineId) {
        let CrashTiming::Lifetimes(lifetimes) = &mut self.timing else { return };
        if lifetimes.len() <= machine.index() {
            lifetimes.resize(machine.index() + 1, None);
        }
        let rng = &mut self.rng;
        lifetimes[machine.index()] = Some(match rng.random_range(0..64u32) {
            0 => rng.random_range(0..8),
            // Most processes never get this far, and a long one must be able to crash late.
            1..=10 => log_uniform(rng, 14, 26),
            // The longer of two draws, or most crashes would land before anything has happened.
            _ => log_uniform(rng, 3, 14).max(log_uniform(rng, 3, 14)),
        });
    }

    /// Brings a machine's crash to within a few syncs from now.
    pub(super) fn shorten_lifetime(&mut self, machine: MachineId) {
        if let CrashTiming::Lifetimes(lifetimes) = &mut self.timing
            && let Some(Some(left)) = lifetimes.get_mut(machine.index())
        {
            *left = log_uniform(&mut self.rng, 4, 11).min(*left);
        }
    }

    /// The crash, if any, that strikes the current task's machine at this point.
    #[inline]
    pub(super) fn crash(&mut self, at: &Position, allowed: Faults) -> Option<Crash> {
        if !self.is_crash_due(at, allowed) {
            return None;
        }
        match (allowed.contains(Fault::Kill), allowed.contains(Fault::PowerCut)) {
            (true, true) if self.rng.random_ratio(1, 3) => Some(Crash::Kill),
            (_, true) => Some(Crash::PowerCut),
            (true, false) => Some(Crash::Kill),
            (false, false) => None,
        }
    }

    #[inline]
    fn is_crash_due(&mut self, at: &Position, allowed: Faults) -> bool {
        match &mut self.timing {
            CrashTiming::Lifetimes(lifetimes) => {
                let Some(lifetime) = lifetimes.get_mut(at.machine.index()) else { return false };
                let Some(left) = *lifetime else { return false };
                *lifetime = left.checked_sub(weight(at));
                // By its end a process has promised all that it will, so a crash tests the most.
                // Some that would have lived longer therefore crash then.
                lifetime.is_none() || (at.ends_process && self.rng.random_ratio(1, 4))
            }
            CrashTiming::AtEnd { has_happened } => {
                let is_due = !*has_happened && at.ends_process && allowed != Faults::none();
                *has_happened |= is_due;
                is_due
            }
        }
    }

    pub(super) fn draw_severity(&mut self) {
        self.severity = Severity::draw(&mut self.rng);
    }

    pub(super) fn fate(&mut self, change: AtRisk) -> Fate {
        self.severity.fate(change, &mut self.rng)
    }
}
