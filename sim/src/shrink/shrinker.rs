//! The best failure so far, the budget, and the trial of one candidate.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::cost::Cost;
use super::nearby::nearby_plan;
use crate::choose::{Conditions, Plan};
use crate::scenario::{AnyCase, PlainCase, Runner, Settings, Value};
use crate::vocabulary::{Decision, Failure, Outcome};

/// A long run counts as several, so that a livelock takes no longer to shrink than anything else.
const STEPS_IN_A_RUN: u64 = 5_000;
/// An abort costs the process a thread for good, so only a few dozen fit in the budget.
const RUNS_IN_AN_ABORT: u64 = 500;

/// A case, and a run of it that fails.
#[derive(Clone)]
pub(crate) struct Failing {
    pub(crate) case: Arc<dyn AnyCase>,
    pub(crate) outcome: Outcome,
}

pub(crate) struct Request<'a> {
    pub(crate) conditions: &'a Conditions,
    /// Settings that the user has chosen. They stay as they are.
    pub(crate) forced: &'a Settings,
    pub(crate) runs: u64,
    /// Told the runs spent so far, and the operations left.
    pub(crate) progress: &'a dyn Fn(u64, usize),
}

pub(super) struct Shrinker<'a> {
    runner: &'a mut Runner,
    pub(super) request: Request<'a>,
    /// The first failure. Every candidate is compared with it, so the bug cannot drift.
    bug: Failure,
    pub(super) default_settings: Value,
    pub(super) best: Failing,
    /// The case of `best`, in the form that passes edit.
    pub(super) plain: PlainCase,
    /// The cost of `best`.
    pub(super) cost: Cost,
    spent: u64,
    /// The present phase stops when this many runs are spent.
    allowance: u64,
    pub(super) rng: ChaCha8Rng,
}

impl<'a> Shrinker<'a> {
    pub(super) fn new(
        runner: &'a mut Runner,
        failing: Failing,
        bug: Failure,
        request: Request<'a>,
    ) -> Self {
        let plain = failing.case.plain();
        let default_settings = failing.case.scenario().empty_case().plain().settings;
        Shrinker {
            cost: Cost::of(&plain, &failing.outcome, &default_settings),
            runner,
            request,
            bug,
            default_settings,
            best: failing,
            plain,
            spent: 0,
            allowance: 0,
            rng: ChaCha8Rng::seed_from_u64(0),
        }
    }

    /// Repeats `passes` until they gain nothing, or `allowance` runs are spent in all.
    pub(super) fn repeat(&mut self, allowance: u64, passes: impl Fn(&mut Self)) {
        self.allowance = allowance;
        loop {
            let before = self.cost;
            passes(self);
            assert!(self.cost <= before, "a pass never makes the failure worse");
            if self.cost == before || self.is_spent() {
                return;
            }
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent >= self.allowance
    }

    /// The case that `plain` stands for, unless the scenario or its types refuse it.
    pub(super) fn build(&self, plain: &PlainCase) -> Option<Arc<dyn AnyCase>> {
        self.best.case.scenario().case_from_plain(plain).ok()
    }

    /// Runs the case once, and returns the outcome if it shows the bug.
    pub(super) fn reproduce(&mut self, case: &Arc<dyn AnyCase>, plan: Plan) -> Option<Outcome> {
        let outcome = self.runner.run(case, plan);
        self.spent += 1 + outcome.steps / STEPS_IN_A_RUN;
        if outcome.has_aborted {
            self.spent += RUNS_IN_AN_ABORT;
        }
        (self.request.progress)(self.spent, self.cost.operations);
        outcome.failure.as_ref()?.is_same_bug(&self.bug).then_some(outcome)
    }

    /// Keeps the run if it shows the bug and is simpler than the best so far.
    pub(super) fn attempt(&mut self, case: &Arc<dyn AnyCase>, plan: Plan) -> bool {
        if self.is_spent() {
            return false;
        }
        let Some(outcome) = self.reproduce(case, plan) else { return false };
        // The cost is that of the case which ran, and not of the edit which made it. Its types may
        // have filled in a default, or merged two keys of a map.
        let plain = case.plain();
        let cost = Cost::of(&plain, &outcome, &self.default_settings);
        if cost >= self.cost {
            return false;
        }
        self.best = Failing { case: Arc::clone(case), outcome };
        self.plain = plain;
        self.cost = cost;
        true
    }

    /// Tries another case under the old decisions, in the old order, and then under `schedules` new ones.
    pub(super) fn try_case(&mut self, plain: &PlainCase, schedules: u32) -> bool {
        if self.is_spent() {
            return false;
        }
        let Some(case) = self.build(plain) else { return false };
        let old_plan = Plan::scripted(self.best.outcome.decisions.clone(), self.request.conditions);
        if self.attempt(&case, old_plan) {
            return true;
        }
        // Without a choice of task or a crash in the old run, its order has nothing to add.
        let script = self.script_for_an_itinerary();
        if script.len() < self.best.outcome.decisions.len() {
            let itinerary = self.itinerary();
            if self.attempt(&case, self.guided(script, itinerary)) {
                return true;
            }
        }
        for _ in 0..schedules {
            let plan = nearby_plan(&self.best.outcome, self.request.conditions, &mut self.rng);
            if self.attempt(&case, plan) {
                return true;
            }
        }
        false
    }

    /// Tries the best case under other decisions.
    pub(super) fn try_decisions(&mut self, decisions: Vec<Decision>) {
        let case = Arc::clone(&self.best.case);
        self.attempt(&case, Plan::scripted(decisions, self.request.conditions));
    }

    /// Tries to delete stretches of items, from long ones down to single items. `count` gives the
    /// number of items now, and `delete` tries the best failure without those in a range.
    pub(super) fn delete_in_chunks(
        &mut self,
        count: impl Fn(&Self) -> usize,
        delete: impl Fn(&mut Self, Range<usize>),
    ) {
        let mut chunk = count(self).next_power_of_two();
        while chunk > 0 {
            // Begin at the end, since what comes after the failure is the easiest to lose.
            let mut end = count(self);
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(chunk);
                delete(self, start..end);
                // A run that was kept may have lost more than was deleted.
                end = start.min(count(self));
            }
            chunk /= 2;
        }
    }
}
