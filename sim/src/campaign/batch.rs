//! Running a few seeds in a row, in this process.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::subject::Subject;
use super::tally::Tally;
use crate::choose::{Plan, VARIANTS, variant_of};
use crate::hosts::coroutine::{self as host, Executor};
use crate::scenario::{execute, execute_and_compare, execute_twice};
use crate::vocabulary::{Failure, Outcome, USAGE};

/// One seed in this many is run twice, to catch code that is not deterministic.
const RERUN_EVERY: u64 = 32;

/// The seeds of a batch that have run so far. It is shared between threads, so that a run which
/// is slow or never comes back does not take the runs before it along.
#[derive(Default)]
pub(super) struct Batch {
    tally: Mutex<Tally>,
    is_halted: AtomicBool,
    /// The seed of the latest run to begin, which may be a variant.
    running: AtomicU64,
}

impl Batch {
    /// Lets no more seeds begin.
    pub(super) fn halt(&self) {
        self.is_halted.store(true, SeqCst);
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `seeds` in order, up to and including the first that fails.
    /// Returns whether that run has left its thread frozen.
    pub(super) fn run(
        self: &Arc<Self>,
        executor: &mut Executor,
        subject: &Arc<Subject>,
        seeds: &[u64],
    ) -> bool {
        if !subject.door().needs_executor() {
            self.run_here(subject, seeds);
        }
        // A run that leaks ends the executor's call, and the rest go on with a new thread.
        while self.next_seed(seeds).is_some() {
            let batch = Arc::clone(self);
            let subject = Arc::clone(subject);
            let their_seeds = seeds.to_vec();
            if let Err(lost) = executor.call(move || batch.run_here(&subject, &their_seeds)) {
                let mut tally = self.tally();
                let seed = tally.remaining(seeds)[0];
                tally.add_run(seed, self.running.load(SeqCst), *lost);
                return true;
            }
        }
        false
    }

    fn run_here(&self, subject: &Subject, seeds: &[u64]) {
        while let Some(seed) = self.next_seed(seeds) {
            self.running.store(seed, Relaxed);
            let outcome = run_seed(subject, seed, &self.running);
            self.tally().add_run(seed, self.running.load(Relaxed), outcome);
            if host::thread_is_spoiled() {
                return;
            }
        }
    }

    fn next_seed(&self, seeds: &[u64]) -> Option<u64> {
        let tally = self.tally();
        if self.is_halted.load(SeqCst) || !tally.failures.is_empty() {
            return None;
        }
        tally.remaining(seeds).first().copied()
    }
}

fn run_seed(subject: &Subject, seed: u64, running: &AtomicU64) -> Outcome {
    let case = match subject.case(seed) {
        Ok(case) => case,
        Err(cause) => return Outcome::failed(Failure::new(USAGE, cause)),
    };
    let plan = subject.plan(seed);
    let turn = seed / subject.scenarios.len() as u64;
    let mut outcome = if subject.runs_twice {
        execute_and_compare(&case, &plan, &Plan { traced: true, logs: false, ..plan.clone() })
    } else if turn.is_multiple_of(RERUN_EVERY) {
        execute_twice(&case, &plan)
    } else {
        execute(&case, &plan)
    };
    let rare_mark = outcome.marks.iter().position(|mark| subject.rare_marks.contains(mark));
    // Further runs depend on the seed alone, so jobs and shards still agree.
    for variant in (0..VARIANTS).map_while(|variant| variant_of(seed, rare_mark?, variant)) {
        if outcome.failure.is_some() || host::thread_is_spoiled() {
            break;
        }
        running.store(variant, SeqCst);
        let further = execute(&case, &subject.plan(variant));
        // Their marks are left out, so that a count says how rare one is.
        outcome.add_effort_of(&further);
        outcome.failure = further.failure;
        outcome.coverage.further_schedules += 1;
    }
    outcome
}
