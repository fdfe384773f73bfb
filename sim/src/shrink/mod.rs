//! Shrinks a failure: its tasks, operations, arguments, settings, faults and schedule together.
//!
//! A candidate is kept if it breaks the same rule and is simpler. Quick passes try each edit under
//! the old decisions. Thorough ones then search the schedules of an edit before giving it up,
//! because an operation that the bug does not need may still be what lines the others up.
//! The result depends only on the failure: every seed is a counter, and the budget counts runs.

mod case_edits;
mod decision_edits;
mod schedules;
mod values;

use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

pub(crate) use schedules::nearby_plan;

use crate::decision::Decision;
use crate::failure::Failure;
use crate::runtime::{Outcome, Plan};
use crate::scenario::{AnyCase, PlainCase, Runner, Settings};

pub(crate) const DEFAULT_RUNS: u64 = 30_000;
/// A long run counts as several, so that a livelock takes no longer to shrink than anything else.
const STEPS_IN_A_RUN: u64 = 5_000;
const STEPS_IN_A_TINY_RUN: u64 = 200;
/// Schedules to search before a smaller case is given up.
const THOROUGH: u32 = 100;

/// Compared field by field: less is simpler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    operations: usize,
    faults: usize,
    preemptions: u32,
    tasks: usize,
    unusual_settings: usize,
    size_of_values: u64,
    decisions: usize,
}

/// A case, and a run of it that fails.
#[derive(Clone)]
pub(crate) struct Failing {
    pub(crate) case: Arc<dyn AnyCase>,
    pub(crate) outcome: Outcome,
}

pub(crate) struct Request<'a> {
    pub(crate) defects: &'a [&'static str],
    /// Settings that the user has chosen. They stay as they are.
    pub(crate) forced: &'a Settings,
    pub(crate) runs: u64,
    /// Told the runs spent so far, and the operations left.
    pub(crate) progress: &'a dyn Fn(u64, usize),
}

struct Shrinker<'a> {
    runner: &'a mut Runner,
    request: Request<'a>,
    bug: Failure,
    default_settings: Value,
    best: Failing,
    plain: PlainCase,
    cost: Cost,
    spent: u64,
    /// The present phase stops when this many runs are spent.
    allowance: u64,
    rng: ChaCha8Rng,
}

pub(crate) fn shrink(runner: &mut Runner, failing: Failing, request: Request<'_>) -> Failing {
    let Some(bug) = failing.outcome.failure.clone() else { return failing };
    let (plain, runs) = (failing.case.plain(), request.runs);
    let default_settings = failing.case.scenario().empty_case().plain().settings;
    let mut shrinker = Shrinker {
        cost: cost(&plain, &failing.outcome, &default_settings),
        runner,
        request,
        bug,
        default_settings,
        best: failing,
        plain,
        spent: 0,
        allowance: 0,
        rng: ChaCha8Rng::seed_from_u64(0),
    };

    // Each phase has its share, so that a stubborn case cannot starve the later ones.
    shrinker.repeat(runs / 4, Shrinker::quick_passes);
    shrinker.repeat(runs * 6 / 10, |shrinker| {
        shrinker.delete_operations(THOROUGH * shrinker.effort());
        shrinker.quick_passes();
    });
    shrinker.repeat(runs * 8 / 10, |shrinker| {
        shrinker.seek_simpler_schedules((runs / 15) as u32 * shrinker.effort());
        shrinker.quick_passes();
        shrinker.delete_operations(THOROUGH / 4);
    });
    shrinker.repeat(runs * 19 / 20, |shrinker| {
        shrinker.simplify_settings(THOROUGH / 4);
        shrinker.simplify_arguments(THOROUGH / 10);
        shrinker.quick_passes();
    });
    shrinker.repeat(runs, Shrinker::quick_passes);
    if runs > 0 {
        shrinker.renumber_operations();
    }
    shrinker.best
}

fn cost(case: &PlainCase, outcome: &Outcome, default_settings: &Value) -> Cost {
    let operations = case.tasks.iter().flat_map(|task| &task.operations);
    let (unusual_settings, distance) = values::distance(&case.settings, default_settings);
    Cost {
        operations: case.operation_count(),
        faults: outcome.decisions.iter().filter(|it| it.action.is_fault()).count(),
        preemptions: outcome.preemptions,
        tasks: case.tasks.len(),
        unusual_settings,
        size_of_values: operations
            .map(|it| values::size(&it.1))
            .fold(distance, u64::saturating_add),
        decisions: outcome.decisions.len(),
    }
}

impl Shrinker<'_> {
    /// Repeats `passes` until they gain nothing, or `allowance` runs are spent in all.
    fn repeat(&mut self, allowance: u64, passes: impl Fn(&mut Self)) {
        self.allowance = allowance;
        loop {
            let before = self.cost;
            passes(self);
            if self.cost == before || self.is_spent() {
                return;
            }
        }
    }

    fn quick_passes(&mut self) {
        self.delete_operations(0);
        self.delete_decisions();
        self.join_tasks();
        self.simplify_settings(0);
        self.simplify_arguments(0);
        self.simplify_decisions();
    }

    /// How many times the usual schedules to search. A preemption that must line up with a second
    /// thing is seldom hit, and tiny runs cost next to nothing.
    fn effort(&self) -> u32 {
        let Cost { preemptions, faults, .. } = self.cost;
        let is_narrow = preemptions > 1 || (preemptions == 1 && faults > 0);
        if is_narrow && self.best.outcome.steps < STEPS_IN_A_TINY_RUN { 5 } else { 1 }
    }

    fn is_spent(&self) -> bool {
        self.spent >= self.allowance
    }

    /// Runs the case once, and returns the outcome if it shows the bug.
    fn reproduce(&mut self, case: &Arc<dyn AnyCase>, plan: Plan) -> Option<Outcome> {
        let outcome = self.runner.run(case, plan);
        self.spent += 1 + outcome.steps / STEPS_IN_A_RUN;
        (self.request.progress)(self.spent, self.cost.operations);
        outcome.failure.as_ref()?.is_same_bug(&self.bug).then_some(outcome)
    }

    /// Keeps the run if it shows the bug and is simpler than the best so far.
    fn attempt(&mut self, plain: &PlainCase, case: &Arc<dyn AnyCase>, plan: Plan) -> bool {
        if self.is_spent() {
            return false;
        }
        let Some(outcome) = self.reproduce(case, plan) else { return false };
        let cost = cost(plain, &outcome, &self.default_settings);
        if cost >= self.cost {
            return false;
        }
        (self.plain, self.cost) = (plain.clone(), cost);
        self.best = Failing { case: Arc::clone(case), outcome };
        true
    }

    /// Tries another case under the old decisions, and then under `schedules` new ones.
    fn try_case(&mut self, plain: &PlainCase, schedules: u32) -> bool {
        if self.is_spent() {
            return false;
        }
        let Ok(case) = self.best.case.scenario().case_from_plain(plain) else { return false };
        let old = Plan::scripted(self.best.outcome.decisions.clone(), self.request.defects);
        self.attempt(plain, &case, old)
            || (0..schedules).any(|_| {
                let plan = nearby_plan(&self.best.outcome, self.request.defects, &mut self.rng);
                self.attempt(plain, &case, plan)
            })
    }

    fn try_decisions(&mut self, decisions: Vec<Decision>) -> bool {
        let (plain, case) = (self.plain.clone(), Arc::clone(&self.best.case));
        self.attempt(&plain, &case, Plan::scripted(decisions, self.request.defects))
    }

    /// Tries to delete runs of items, from long runs down to single ones. `count` gives the
    /// number of items now, and `delete` tries the best failure without those in a range.
    fn delete_in_chunks(
        &mut self,
        count: impl Fn(&Self) -> usize,
        delete: impl Fn(&mut Self, std::ops::Range<usize>) -> bool,
    ) {
        let mut chunk = count(self).next_power_of_two();
        while chunk > 0 {
            // From the end, since what comes after the failure is the easiest to lose.
            let mut end = count(self);
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(chunk);
                delete(self, start..end);
                end = start.min(count(self));
            }
            chunk /= 2;
        }
    }
}
