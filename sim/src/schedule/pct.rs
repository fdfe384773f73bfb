//! Probabilistic concurrency testing (Burckhardt and others, 2010).
//!
//! The task of highest priority runs, and at `depth - 1` random points it drops to the bottom.
//! That holds one task still for as long as the others can run, which random switching never does.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::{Contest, Strategy, TaskId, Turn, log_uniform};

/// Tasks start above this priority, and are demoted below it.
const MIDDLE: u32 = 1 << 31;

pub(super) struct Pct {
    priorities: Vec<u32>,
    lowest: u32,
    contests: u32,
    /// The contests at which the current task is demoted, latest first.
    demotions: Vec<u32>,
}

impl Pct {
    pub(super) fn new(rng: &mut ChaCha8Rng) -> Self {
        let depth = rng.random_range(2..=10u32);
        let horizon = log_uniform(rng, 4, 12);
        let mut demotions: Vec<u32> = (1..depth).map(|_| rng.random_range(0..horizon)).collect();
        demotions.sort_unstable_by(|a, b| b.cmp(a));
        Pct { priorities: Vec::new(), lowest: MIDDLE, contests: 0, demotions }
    }
}

impl Strategy for Pct {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        self.priorities.resize_with(contest.accesses.len(), || MIDDLE | rng.random::<u32>());
        let due = self.demotions.pop_if(|at| *at <= self.contests).is_some();
        self.contests = self.contests.saturating_add(1);
        if due || contest.turn == Turn::Yields {
            self.lowest = self.lowest.saturating_sub(1);
            self.priorities[contest.current.index()] = self.lowest;
        }
        contest.highest(&self.priorities)
    }
}
