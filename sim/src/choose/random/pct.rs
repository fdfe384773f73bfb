//! Probabilistic concurrency testing (Burckhardt and others, 2010).
//!
//! The task of highest priority runs, and at `depth - 1` random points it drops to the bottom.
//! Those are spread over as many contests as the survey had.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::ranking::Ranking;
use super::strategy::Strategy;
use crate::choose::contest::Contest;
use crate::vocabulary::{Survey, TaskId, Turn};

pub(super) struct Pct {
    ranking: Ranking,
    contests: u32,
    /// The contests at which the current task is demoted, latest first.
    demotions: Vec<u32>,
}

impl Pct {
    pub(super) fn new(survey: &Survey, rng: &mut ChaCha8Rng) -> Self {
        let depth = rng.random_range(2..=10u32);
        let any_contest = |_| rng.random_range(0..=survey.contests);
        let mut demotions: Vec<u32> = (1..depth).map(any_contest).collect();
        demotions.sort_unstable_by(|a, b| b.cmp(a));
        Pct { ranking: Ranking::default(), contests: 0, demotions }
    }
}

impl Strategy for Pct {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        let due = self.demotions.pop_if(|at| *at <= self.contests).is_some();
        self.contests = self.contests.saturating_add(1);
        self.ranking.pick(contest, due || contest.turn == Turn::Yields, rng)
    }
}
