//! A whole chooser, made of one strategy and one seed.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::hazards::Hazards;
use super::scale::log_uniform;
use super::strategy::Strategy;
use crate::choose::chooser::{Alternatives, Chooser, Position, Switch};
use crate::choose::contest::Pruning;
use crate::choose::spurious::{WeakExchanges, disturb};
use crate::vocabulary::{Anchor, AtRisk, Crash, Fate, Fault, Faults, MachineId, ObjectId, Outcome};

/// The random numbers of a seed's run. Stream 0 of the seed has generated its case.
#[inline]
pub(super) fn rng_of(seed: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(1);
    rng
}

/// What a seed makes up besides contests and draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extras {
    Nothing,
    /// What the script's power cuts lose, besides what it says.
    Losses,
    /// Those, and one crash, as a process ends.
    CrashAtEnd,
    /// Early timers, spurious wake-ups and failed exchanges.
    Spurious,
    /// Those, and faults and crashes.
    Everything,
}

/// All that a chooser begins with, besides its strategy.
pub(super) struct Start {
    pub(super) rng: ChaCha8Rng,
    pub(super) extras: Extras,
    pub(super) branch: Option<Branch>,
}

/// Where a run leaves the way of its seed, and takes another's.
pub(super) struct Branch {
    /// How many more marks it passes first.
    pub(super) marks_before: u32,
    pub(super) seed: u64,
    pub(super) invites_crash: bool,
}

pub(super) struct Seeded<S> {
    rng: ChaCha8Rng,
    strategy: S,
    pruning: Pruning,
    /// Mean points between early timers or spurious wake-ups, if this run has them.
    disturbance_gap: Option<u32>,
    points_to_disturbance: u32,
    weak_exchanges: WeakExchanges,
    has_hazards: bool,
    /// Drawn when first needed, since many runs have no machine.
    hazards: Option<Box<Hazards>>,
    branch: Option<Branch>,
}

impl<S: Strategy> Seeded<S> {
    #[inline]
    pub(super) fn boxed(strategy: S, Start { mut rng, extras, branch }: Start) -> Box<dyn Chooser> {
        let is_spurious = matches!(extras, Extras::Spurious | Extras::Everything);
        let is_disturbed = is_spurious && rng.random_ratio(2, 3);
        let disturbance_gap = is_disturbed.then(|| log_uniform(&mut rng, 3, 9));
        let pruning = Pruning::new(rng.random_ratio(1, 4));
        let points_to_disturbance = disturbance_gap.map_or(0, |gap| rng.random_range(0..gap));
        let hazards = matches!(extras, Extras::Losses | Extras::CrashAtEnd)
            .then(|| Box::new(Hazards::without_faults(extras == Extras::CrashAtEnd, &mut rng)));
        Box::new(Seeded {
            rng,
            strategy,
            pruning,
            disturbance_gap,
            points_to_disturbance,
            weak_exchanges: if is_spurious {
                WeakExchanges::Undecided
            } else {
                WeakExchanges::NeverFail
            },
            has_hazards: !matches!(extras, Extras::Nothing | Extras::Spurious),
            hazards,
            branch,
        })
    }

    #[inline]
    fn hazards(&mut self) -> Option<&mut Hazards> {
        if !self.has_hazards {
            return None;
        }
        Some(self.hazards.get_or_insert_with(|| Box::new(Hazards::new(&mut self.rng))))
    }

    #[inline(always)]
    fn choose_switch(&mut self, at: &Position, alternatives: &Alternatives<'_>) -> Option<Switch> {
        if let Some(timer) = self.strategy.let_time_pass(at, alternatives, &mut self.rng) {
            return Some(timer);
        }
        if self.is_disturbance_due()
            && let Some(woken) = disturb(alternatives, |bound| self.rng.random_range(0..bound))
        {
            return Some(woken);
        }
        self.pruning
            .hold_contest(at, alternatives, |contest| self.strategy.pick(contest, &mut self.rng))
    }

    /// Counts down to the next disturbance, which spares every point a random number.
    #[inline]
    fn is_disturbance_due(&mut self) -> bool {
        let Some(gap) = self.disturbance_gap else { return false };
        if self.points_to_disturbance > 0 {
            self.points_to_disturbance -= 1;
            return false;
        }
        self.points_to_disturbance = self.rng.random_range(0..2 * gap);
        true
    }
}

impl<S: Strategy> Chooser for Seeded<S> {
    fn crash(&mut self, at: &Position, allowed: &[Faults]) -> Option<(MachineId, Crash)> {
        // A machine crashes at its own points. At anybody else's, its state is the same.
        if at.machine == MachineId::TEST {
            return None;
        }
        let crash = self.hazards()?.crash(at, allowed[at.machine.index()])?;
        Some((at.machine, crash))
    }

    fn switch(&mut self, at: &Position, alternatives: &Alternatives<'_>) -> Option<Switch> {
        self.strategy.note_point(at);
        let switch = self.choose_switch(at, alternatives);
        let next = switch.map_or(alternatives.default, |switch| switch.task);
        if let Some(access) = alternatives.accesses.get(next.index()) {
            self.strategy.note_access(next, *access);
        }
        switch
    }

    fn fails_exchange(&mut self, _: Anchor) -> bool {
        self.weak_exchanges.fails(|bound| self.rng.random_range(0..bound))
    }

    fn fault(&mut self, at: Anchor, fault: Fault, most: u64) -> Option<u64> {
        self.hazards()?.fault(at, fault, most)
    }

    fn fate(&mut self, change: AtRisk) -> Fate {
        self.hazards().map_or(Fate::Kept, |hazards| hazards.fate(change))
    }

    fn draw(&mut self, _: Anchor, bound: u64) -> u64 {
        self.rng.random_range(0..bound)
    }

    fn note_crash_invited(&mut self, machine: MachineId) {
        if let Some(hazards) = self.hazards() {
            hazards.shorten_lifetime(machine);
        }
    }

    fn note_faults_set(&mut self, machine: MachineId) {
        if let Some(hazards) = self.hazards() {
            hazards.draw_lifetime(machine);
        }
    }

    fn note_power_cut(&mut self) {
        if let Some(hazards) = self.hazards() {
            hazards.draw_severity();
        }
    }

    fn note_tried(&mut self, lock: ObjectId) {
        self.pruning.note_tried(lock);
    }

    fn note_mark(&mut self) {
        if let Some(branch) = self.branch.take_if(|branch| branch.marks_before == 0) {
            self.rng = rng_of(branch.seed);
            if let Some(hazards) = &mut self.hazards {
                hazards.branch(&mut self.rng, branch.invites_crash);
            }
        } else if let Some(branch) = &mut self.branch {
            branch.marks_before -= 1;
        }
    }

    fn hand_over(&mut self, outcome: &mut Outcome) {
        outcome.survey = self.strategy.take_survey().map(Box::new);
    }
}
