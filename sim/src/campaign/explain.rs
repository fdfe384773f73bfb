//! From a run that failed to a report: check that it repeats, shrink it, and trace it.

use std::sync::Arc;

use super::{Progress, Watcher};
use crate::failure::{Failure, NOT_DETERMINISTIC, USAGE};
use crate::replay::Replay;
use crate::report::Report;
use crate::runtime::{Outcome, Plan};
use crate::scenario::{AnyCase, Runner, Settings, Suite};
use crate::shrink::{self, Failing};

pub(super) struct Explainer<'a> {
    pub(super) runner: Runner,
    pub(super) suite: &'a Suite,
    pub(super) forced: &'a Settings,
    pub(super) shrink_runs: u64,
    pub(super) watcher: Watcher<'a>,
}

impl Explainer<'_> {
    /// Explains `failure`, which running `case` under `plan` has given.
    pub(super) fn explain(
        &mut self,
        case: Arc<dyn AnyCase>,
        plan: &Plan,
        failure: Failure,
    ) -> Report {
        // Running it again might hang, and would teach nothing.
        if failure.rule == USAGE {
            return self.report(case, plan, failure, Outcome::default());
        }
        let outcome = self.runner.run(&case, plan.clone());
        let scripted =
            self.runner.run(&case, Plan::scripted(outcome.decisions.clone(), &plan.defects));
        let repeats = outcome.failure.as_ref().is_some_and(|again| again.is_same_bug(&failure));
        if failure.rule == NOT_DETERMINISTIC || !repeats || scripted.digest != outcome.digest {
            return self.not_deterministic(case, plan, failure);
        }

        let (budget, watcher) = (self.shrink_runs, self.watcher);
        let request = shrink::Request {
            defects: &plan.defects,
            forced: self.forced,
            runs: budget,
            progress: &|runs, operations| watcher(Progress::Shrinking { runs, budget, operations }),
        };
        let Failing { case, outcome } =
            shrink::shrink(&mut self.runner, Failing { case, outcome }, request);
        let plan = Plan { traced: true, ..Plan::scripted(outcome.decisions, &plan.defects) };
        let mut traced = self.runner.run(&case, plan.clone());
        match traced.failure.take() {
            Some(failure) if traced.digest == outcome.digest => {
                self.report(case, &plan, failure, traced)
            }
            _ => self.not_deterministic(case, &plan, failure),
        }
    }

    fn not_deterministic(&mut self, case: Arc<dyn AnyCase>, plan: &Plan, first: Failure) -> Report {
        let mut outcome = self.runner.explain_difference(&case, plan);
        let mut failure = outcome.failure.take().unwrap_or_else(|| first.clone());
        if first.rule != NOT_DETERMINISTIC {
            failure.message += &format!("\nOne of the runs failed: {first}");
        }
        outcome.preemptions = 0;
        self.report(case, plan, failure, outcome)
    }

    pub(super) fn report(
        &self,
        case: Arc<dyn AnyCase>,
        plan: &Plan,
        failure: Failure,
        traced: Outcome,
    ) -> Report {
        let is_exact = !matches!(failure.rule(), USAGE | NOT_DETERMINISTIC);
        let replay = Replay {
            case,
            defects: plan.defects.clone(),
            rule: Some(failure.rule.clone()),
            decisions: is_exact.then_some(traced.decisions),
        };
        Report {
            rule_description: self.suite.describe_rule(&failure.rule),
            failure,
            seed: None,
            replay,
            preemptions: traced.preemptions,
            steps: traced.trace,
            path: None,
            command: "pinfall replay {}".to_owned(),
        }
    }
}
