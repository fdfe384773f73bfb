//! How often each fault strikes in one run, and when its machines crash.
//!
//! Every seed switches a random subset of the faults off. A run with all of them on would stop at
//! its first error and never get far enough to meet the others.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::cues::Mishaps;
use super::log_uniform;
use crate::fault::{Crash, Fault, Faults};

/// How much nearer a crash comes at a disk call than at any other point.
const DISK_CALL_WEIGHT: u32 = 16;

pub(crate) struct Hazards {
    rng: ChaCha8Rng,
    /// For each fault, it strikes one call in this many. Zero is never.
    odds: [u32; Fault::ALL.len()],
    /// For each machine, the weight of points left before it crashes.
    fuses: Vec<Option<u32>>,
    /// Takes the place of the odds and fuses in a fuzzer's run.
    cued: Option<Mishaps>,
}

/// How much one power cut loses, in eighths of what was not synced.
#[derive(Clone, Copy)]
pub(crate) struct LossStyle {
    lost_eighths: u32,
    torn_eighths: u32,
}

impl Hazards {
    pub(super) fn new(rng: &mut ChaCha8Rng) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(rng.random());
        let share_on = rng.random_range(0..4u32);
        let odds = Fault::ALL.map(|fault| match fault {
            // Real threads overlap most while one waits for the disk, so this one is usual.
            Fault::SlowIo => [0, 1, 2, 8][rng.random_range(0..4u32) as usize],
            _ if !rng.random_ratio(share_on, 4) => 0,
            // These fail no call, so a run can bear many.
            Fault::ShortRead | Fault::StaleSize => log_uniform(&mut rng, 0, 4),
            Fault::ShortWrite | Fault::Interrupted | Fault::ReadError => {
                log_uniform(&mut rng, 2, 6)
            }
            _ => log_uniform(&mut rng, 3, 9),
        });
        Hazards { rng, odds, fuses: Vec::new(), cued: None }
    }

    pub(super) fn cued(mishaps: Mishaps) -> Self {
        let (rng, odds) = (ChaCha8Rng::seed_from_u64(0), [0; Fault::ALL.len()]);
        Hazards { rng, odds, fuses: Vec::new(), cued: Some(mishaps) }
    }

    /// The extent of `fault` if it strikes this call: from 1 to `most`, or whether it lasts.
    pub(crate) fn strikes(&mut self, fault: Fault, most: u64) -> Option<u64> {
        if let Some(cued) = &mut self.cued {
            return cued.strikes(fault, most);
        }
        let odds = self.odds[fault as usize];
        if odds == 0 || !self.rng.random_ratio(1, odds) {
            return None;
        }
        Some(if fault.can_last() {
            u64::from(self.rng.random_ratio(1, 8))
        } else {
            self.rng.random_range(1..=most)
        })
    }

    /// Decides how long a machine lives from now on.
    pub(crate) fn light_fuse(&mut self, machine: usize) {
        if self.fuses.len() <= machine {
            self.fuses.resize(machine + 1, None);
        }
        // The longer of two draws, or most crashes would land before anything has happened.
        let length = log_uniform(&mut self.rng, 2, 14).max(log_uniform(&mut self.rng, 2, 14));
        self.fuses[machine] = self.rng.random_ratio(7, 8).then_some(length);
    }

    /// Burns the machine's fuse by one point.
    pub(crate) fn crash(&mut self, machine: usize, at_disk: bool, may: Faults) -> Option<Crash> {
        if let Some(cued) = &mut self.cued {
            let (crash, losses) = cued.crash(if at_disk { DISK_CALL_WEIGHT } else { 1 }, may)?;
            self.rng = ChaCha8Rng::seed_from_u64(losses);
            return Some(crash);
        }
        let fuse = self.fuses.get_mut(machine)?;
        *fuse = fuse.as_ref()?.checked_sub(if at_disk { DISK_CALL_WEIGHT } else { 1 });
        if fuse.is_some() {
            return None;
        }
        match (may.contains(Fault::Kill), may.contains(Fault::PowerCut)) {
            (true, true) if self.rng.random_ratio(1, 3) => Some(Crash::Kill),
            (_, true) => Some(Crash::PowerCut),
            (true, false) => Some(Crash::Kill),
            (false, false) => None,
        }
    }

    pub(crate) fn loss_style(&mut self) -> LossStyle {
        LossStyle {
            lost_eighths: [1, 2, 4, 4, 7, 8][self.rng.random_range(0..6u32) as usize],
            torn_eighths: [0, 2, 6][self.rng.random_range(0..3u32) as usize],
        }
    }

    pub(crate) fn loses(&mut self, style: LossStyle) -> bool {
        self.rng.random_ratio(style.lost_eighths, 8)
    }

    /// The sectors lost from a write of `sectors`, if it is torn.
    pub(crate) fn tears(&mut self, style: LossStyle, sectors: u64) -> Vec<u64> {
        if !self.rng.random_ratio(style.torn_eighths, 8) {
            return Vec::new();
        }
        let cut = self.rng.random_range(0..sectors);
        match self.rng.random_range(0..3u32) {
            0 => vec![cut],
            1 => (cut.max(1)..sectors).collect(),
            _ => (0..sectors).filter(|_| self.rng.random()).collect(),
        }
    }
}
