//! A set number of preemptions at random places. The shrinker looks for simple schedules with it.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::seeded::{Extras, Seeded, Start, rng_of};
use super::strategy::Strategy;
use crate::choose::chooser::Chooser;
use crate::choose::contest::Contest;
use crate::vocabulary::{TaskId, Turn};

/// Makes up `preemptions` among the first `contests`, and perhaps a crash as a process ends.
pub(in crate::choose) fn nudges(
    seed: u64,
    preemptions: u32,
    contests: u64,
    crashes_at_end: bool,
) -> Box<dyn Chooser> {
    let mut rng = rng_of(seed);
    let strategy = Nudges::new(preemptions, contests, &mut rng);
    let extras = if crashes_at_end {
        Extras::CrashAtEnd
    } else if rng.random() {
        // In another order, the script's losses may no longer take the other writes with them.
        Extras::Losses
    } else {
        Extras::Nothing
    };
    Seeded::boxed(strategy, Start { rng, extras, branch: None })
}

struct Nudges {
    contests: u64,
    /// The contests at which to preempt, latest first.
    preemptions: Vec<u64>,
    /// Whether to choose freely when a task blocks or ends, which costs no preemption.
    shuffles: bool,
}

impl Nudges {
    fn new(preemptions: u32, contests: u64, rng: &mut ChaCha8Rng) -> Self {
        let mut preemptions: Vec<u64> =
            (0..preemptions).map(|_| rng.random_range(0..=contests)).collect();
        preemptions.sort_unstable_by(|a, b| b.cmp(a));
        Nudges { contests: 0, preemptions, shuffles: rng.random_ratio(2, 3) }
    }
}

impl Strategy for Nudges {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        self.contests += 1;
        match contest.turn {
            Turn::Continues if self.preemptions.pop_if(|at| *at < self.contests).is_some() => {
                contest.any_other(rng)
            }
            Turn::Stops if self.shuffles => contest.any(rng),
            _ => contest.default,
        }
    }
}
