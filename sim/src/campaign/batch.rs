//! Running a few seeds in a row, and adding up what they did.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::failure::{Failure, USAGE};
use crate::runtime::{self, Executor, Outcome, Plan};
use crate::scenario::{AnyCase, AnyScenario, Settings, execute, execute_twice};

/// One seed in this many is run twice, to catch code that is not deterministic.
const RERUN_EVERY: u64 = 32;

/// What a search runs.
pub(super) struct Subject {
    /// They take turns by seed.
    pub(super) scenarios: Vec<Arc<dyn AnyScenario>>,
    pub(super) defects: Vec<&'static str>,
    pub(super) forced: Settings,
}

impl Subject {
    pub(super) fn case(&self, seed: u64) -> Result<Arc<dyn AnyCase>, String> {
        let scenario = &self.scenarios[(seed % self.scenarios.len() as u64) as usize];
        Arc::clone(scenario).case_from_seed(seed, &self.forced)
    }

    fn run(&self, seed: u64) -> Outcome {
        let (plan, turn) = (Plan::seeded(seed, &self.defects), seed / self.scenarios.len() as u64);
        match self.case(seed) {
            Ok(case) if turn.is_multiple_of(RERUN_EVERY) => execute_twice(&case, &plan),
            Ok(case) => execute(&case, &plan),
            Err(cause) => {
                Outcome { failure: Some(Failure::new(USAGE, cause)), ..Outcome::default() }
            }
        }
    }
}

/// The sum of some runs. The order in which they are added makes no difference.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub(super) runs: u64,
    pub(super) steps: u64,
    pub(super) simulated: Duration,
    pub(super) digest: u64,
    /// For each mark, the runs that reached it.
    pub(super) marks: BTreeMap<&'static str, u64>,
    pub(super) leaked_tasks: u64,
    pub(super) failures: Vec<(u64, Failure)>,
}

impl Tally {
    fn add_run(&mut self, seed: u64, outcome: Outcome) {
        self.runs += 1;
        self.steps += outcome.steps;
        self.simulated = self.simulated.saturating_add(outcome.time);
        let mixed = (outcome.digest ^ seed).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        self.digest = self.digest.wrapping_add(mixed ^ mixed >> 32);
        outcome.marks.iter().for_each(|mark| *self.marks.entry(mark).or_default() += 1);
        self.leaked_tasks += u64::from(outcome.leaked_tasks);
        self.failures.extend(outcome.failure.map(|failure| (seed, failure)));
    }

    pub(super) fn add(&mut self, other: Tally) {
        self.runs += other.runs;
        self.steps += other.steps;
        self.simulated = self.simulated.saturating_add(other.simulated);
        self.digest = self.digest.wrapping_add(other.digest);
        other.marks.iter().for_each(|(mark, runs)| *self.marks.entry(mark).or_default() += runs);
        self.leaked_tasks += other.leaked_tasks;
        self.failures.extend(other.failures);
    }
}

/// Runs `seeds` in order, up to the first that fails.
pub(super) fn run_batch(
    executor: &mut Executor,
    subject: &Arc<Subject>,
    seeds: Range<u64>,
) -> Tally {
    let mut total = Tally::default();
    let running = Arc::new(AtomicU64::new(seeds.start));
    // A run that leaks ends the executor's call, and the rest go on with a new thread.
    while total.failures.is_empty() && seeds.start + total.runs < seeds.end {
        let rest = seeds.start + total.runs..seeds.end;
        running.store(rest.start, Relaxed);
        let (subject, current) = (Arc::clone(subject), Arc::clone(&running));
        let part = executor.call(move || {
            let mut tally = Tally::default();
            for seed in rest {
                current.store(seed, Relaxed);
                tally.add_run(seed, subject.run(seed));
                if !tally.failures.is_empty() || runtime::thread_is_spoiled() {
                    break;
                }
            }
            tally
        });
        match part {
            Ok(part) => total.add(part),
            Err(stuck) => {
                total.add_run(
                    running.load(Relaxed),
                    Outcome { failure: Some(*stuck), ..Outcome::default() },
                );
            }
        }
    }
    total
}
