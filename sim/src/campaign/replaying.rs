//! Running a replay file. If it no longer fits the code, its case is searched.

use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::explain::Explainer;
use super::{Progress, Watcher};
use crate::error::Error;
use crate::failure::{Failure, NOT_DETERMINISTIC};
use crate::replay::{self, Replay};
use crate::report::Report;
use crate::runtime::{Outcome, Plan};
use crate::scenario::{Runner, Settings, Suite};
use crate::shrink;

/// Schedules to search when the decisions do not give the failure.
const SCHEDULES: u64 = 4000;
/// The search stops early after this many steps, for cases with long runs.
const MOST_STEPS: u64 = 200_000_000;

/// What came of a replay file.
#[derive(Clone, Debug)]
pub struct Replayed {
    pub(crate) report: Option<Report>,
    pub(crate) divergence: Option<String>,
    pub(crate) schedules_searched: u64,
}

impl Replayed {
    /// The failure, if the decisions or the search gave one.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// Where the run departed from the file, if it did.
    pub fn divergence(&self) -> Option<&str> {
        self.divergence.as_deref()
    }

    /// How many other schedules of the case were tried. Zero if the decisions gave the failure.
    pub fn schedules_searched(&self) -> u64 {
        self.schedules_searched
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defects {
    AsSaved,
    Off,
}

impl Suite {
    /// Runs a replay file. If its decisions do not give its failure, or it has none, other
    /// schedules of its case are searched.
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Replayed, Error> {
        replay(self, path.as_ref(), Defects::AsSaved, &|_| {})
    }

    /// Like [`replay`](Self::replay), with the file's defects off. Nothing should fail.
    pub fn replay_fixed(&self, path: impl AsRef<Path>) -> Result<Replayed, Error> {
        replay(self, path.as_ref(), Defects::Off, &|_| {})
    }
}

pub(crate) fn replay(
    suite: &Suite,
    path: &Path,
    defects: Defects,
    watcher: Watcher<'_>,
) -> Result<Replayed, Error> {
    let mut saved = replay::read(suite, path)?;
    if defects == Defects::Off {
        saved.defects.clear();
    }
    // The file gives a failure again only with the defects that it names.
    Ok(run_replay(suite, saved, (defects == Defects::AsSaved).then_some(path), watcher))
}

/// `path` is the file that holds just this replay, if there is one.
pub(crate) fn run_replay(
    suite: &Suite,
    saved: Replay,
    path: Option<&Path>,
    watcher: Watcher<'_>,
) -> Replayed {
    let forced = Settings::new();
    let mut explainer = Explainer::new(suite, &forced, shrink::DEFAULT_RUNS, watcher);
    let plan = Plan { traced: true, ..saved.plan() };
    let mut outcome = explainer.runner.run(&saved.case, plan.clone());
    let divergence = saved.decisions.as_ref().and_then(|_| divergence(&saved, &outcome));
    if let Some(failure) = outcome.failure.take() {
        let mut report = explainer.report(saved.case, &plan, failure, outcome);
        report.path = path.map(Path::to_owned);
        return Replayed { report: Some(report), divergence, schedules_searched: 0 };
    }

    let known = Outcome { decisions: plan.script, preemptions: 3, ..outcome };
    let (found, schedules_searched) = search_case(&mut explainer.runner, &saved, &known, watcher);
    let report = found.map(|(plan, failure)| explainer.explain(saved.case, &plan, failure));
    Replayed { report, divergence, schedules_searched }
}

fn divergence(saved: &Replay, outcome: &Outcome) -> Option<String> {
    if let Some(decision) = &outcome.diverged_at {
        return Some(format!("diverged at {decision}: the run could not follow that decision"));
    }
    let (rule, steps) = (saved.rule.as_ref()?, outcome.steps);
    let happened = match &outcome.failure {
        Some(failure) if failure.rule == *rule => return None,
        Some(failure) => format!("it broke {}, not {rule}", failure.rule),
        None => format!("it ended without breaking {rule}"),
    };
    Some(format!("diverged at step {steps}: the run followed every decision, but {happened}"))
}

/// Returns the first schedule that fails, and how many were tried.
fn search_case(
    runner: &mut Runner,
    saved: &Replay,
    known: &Outcome,
    watcher: Watcher<'_>,
) -> (Option<(Plan, Failure)>, u64) {
    let (mut rng, mut runs, mut steps) = (ChaCha8Rng::seed_from_u64(0), 0, 0);
    while runs < SCHEDULES && steps < MOST_STEPS {
        let plan = match runs % 2 {
            0 => Plan::seeded(runs / 2, None, &saved.defects),
            _ => shrink::nearby_plan(known, &saved.defects, &mut rng),
        };
        let mut outcome = runner.run(&saved.case, plan.clone());
        (runs, steps) = (runs + 1, steps + outcome.steps);
        watcher(Progress::Searching { runs });
        if saved.rule.as_deref() == Some(NOT_DETERMINISTIC)
            && runner.run(&saved.case, plan.clone()).digest != outcome.digest
        {
            outcome.failure = Some(Failure::new(NOT_DETERMINISTIC, "two runs differ"));
        }
        if let Some(failure) = outcome.failure {
            return (Some((plan, failure)), runs);
        }
    }
    (None, runs)
}
