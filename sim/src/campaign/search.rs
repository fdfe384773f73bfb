//! A search of many seeds for a failure.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::batch::Subject;
use super::explain::Explainer;
use super::{Watcher, workers};
use crate::error::Error;
use crate::report::Report;
use crate::runtime::Plan;
use crate::scenario::{AnyScenario, Runner, Settings, Suite, find_defect};
use crate::{shrink, site};

/// Runs seeds in order until one fails, and shrinks that failure.
///
/// ```
/// use pinfall::sync::atomic::{AtomicU32, Ordering::SeqCst};
///
/// let summary = pinfall::Search::new(|| {
///     let count = AtomicU32::new(0);
///     let increment = || count.store(count.load(SeqCst) + 1, SeqCst);
///     pinfall::thread::scope(|scope| {
///         scope.spawn(increment);
///         scope.spawn(increment);
///     });
///     assert_eq!(count.load(SeqCst), 2);
/// })
/// .run()?;
/// assert_eq!(summary.reports()[0].preemptions(), 1);
/// # Ok::<(), pinfall::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a search does nothing until it is run"]
pub struct Search {
    suite: Suite,
    scenario: Option<String>,
    defects: Vec<String>,
    forced: Vec<(String, String)>,
    seeds: Range<u64>,
    time_limit: Option<Duration>,
    jobs: usize,
    shrink_runs: u64,
}

/// What a [`Search`] did and found.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) runs: u64,
    pub(crate) steps: u64,
    pub(crate) elapsed: Duration,
    pub(crate) simulated: Duration,
    pub(crate) digest: u64,
    pub(crate) marks: BTreeMap<&'static str, u64>,
    pub(crate) leaked_tasks: u64,
    pub(crate) reports: Vec<Report>,
}

impl Search {
    /// A search of seeds 0 to 999 of a closure, a scenario or a suite, on one thread.
    pub fn new(suite: impl Into<Suite>) -> Self {
        Search {
            suite: suite.into(),
            scenario: None,
            defects: Vec::new(),
            forced: Vec::new(),
            seeds: 0..1000,
            time_limit: None,
            jobs: 1,
            shrink_runs: shrink::DEFAULT_RUNS,
        }
    }

    /// Runs only this scenario of the suite.
    pub fn scenario(mut self, name: impl Into<String>) -> Self {
        self.scenario = Some(name.into());
        self
    }

    /// Switches a [`defect!`](crate::defect) on.
    pub fn defect(mut self, name: impl Into<String>) -> Self {
        self.defects.push(name.into());
        self
    }

    /// Gives a setting this value in every case. The value is JSON, or a bare word.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.forced.push((key.into(), value.into()));
        self
    }

    /// Runs these seeds.
    pub fn seeds(mut self, seeds: Range<u64>) -> Self {
        self.seeds = seeds;
        self
    }

    /// Starts no more seeds after this much real time.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Runs this many seeds at once. The result is the same.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs.max(1);
        self
    }

    /// Spends at most this many runs on shrinking a failure: 30,000 unless told.
    pub fn shrink_runs(mut self, runs: u64) -> Self {
        self.shrink_runs = runs.min(u64::from(u32::MAX));
        self
    }

    /// Runs the search. A failure is in the summary: an error means that it could not start.
    pub fn run(&self) -> Result<Summary, Error> {
        self.run_watched(&|_| {})
    }

    pub(crate) fn run_watched(&self, watcher: Watcher<'_>) -> Result<Summary, Error> {
        let (subject, start) = (Arc::new(self.subject()?), Instant::now());
        let deadline = self.time_limit.and_then(|limit| start.checked_add(limit));
        let tally = workers::run_seeds(&subject, self.seeds.clone(), deadline, self.jobs, watcher);
        let elapsed = start.elapsed();

        let mut explainer = Explainer {
            runner: Runner::default(),
            suite: &self.suite,
            forced: &subject.forced,
            shrink_runs: self.shrink_runs,
            watcher,
        };
        let mut reports = Vec::new();
        for (seed, failure) in tally.failures {
            let case = subject.case(seed).map_err(Error::BadSetting)?;
            let report = explainer.explain(case, &Plan::seeded(seed, &subject.defects), failure);
            reports.push(Report { seed: Some(seed), ..report });
        }
        let mut marks = tally.marks;
        for mark in site::names(&site::MARKS) {
            marks.entry(mark).or_default();
        }
        Ok(Summary {
            runs: tally.runs,
            steps: tally.steps,
            elapsed,
            simulated: tally.simulated,
            digest: tally.digest,
            marks,
            leaked_tasks: tally.leaked_tasks,
            reports,
        })
    }

    fn subject(&self) -> Result<Subject, Error> {
        let usual = self.suite.scenarios.iter().filter(|(_, is_usual)| *is_usual);
        let mut scenarios: Vec<_> = usual.map(|(scenario, _)| Arc::clone(scenario)).collect();
        if self.scenario.is_some() || scenarios.is_empty() {
            scenarios = vec![self.suite.find(self.scenario.as_deref().unwrap_or("default"))?];
        }
        let defects =
            self.defects.iter().map(|name| find_defect(name)).collect::<Result<_, _>>()?;
        let mut forced = Settings::new();
        for (key, text) in &self.forced {
            let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()));
            check_setting(&scenarios, key, &value)?;
            forced.insert(key.clone(), value);
        }
        Ok(Subject { scenarios, defects, forced })
    }
}

/// Checks that some scenario has the setting, and that all which do accept the value.
fn check_setting(
    scenarios: &[Arc<dyn AnyScenario>],
    key: &str,
    value: &Value,
) -> Result<(), Error> {
    let mut known = Settings::new();
    for scenario in scenarios {
        let mut case = Arc::clone(scenario).empty_case().plain();
        known.extend(case.settings.as_object().cloned().unwrap_or_default());
        if let Some(setting) = case.settings.get_mut(key) {
            *setting = value.clone();
            let built = Arc::clone(scenario).case_from_plain(&case);
            built.map_err(|cause| Error::BadSetting(format!("{key}={value}: {cause}")))?;
        }
    }
    if known.contains_key(key) {
        Ok(())
    } else {
        Err(Error::unknown("setting", key, known.keys().map(String::as_str)))
    }
}

impl Summary {
    /// The seeds that ran, up to and including one that failed.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The scheduling points that they passed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The real time that they took, without shrinking.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The virtual time that they covered.
    pub fn simulated(&self) -> Duration {
        self.simulated
    }

    /// A hash of every step, event and byte written. It is the same in every process and build.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Every [`sometimes!`](crate::sometimes) of the program, with the runs that reached it.
    pub fn marks(&self) -> impl Iterator<Item = (&str, u64)> {
        self.marks.iter().map(|(name, runs)| (*name, *runs))
    }

    /// Tasks whose teardown could not finish, and whose memory is therefore never freed.
    pub fn leaked_tasks(&self) -> u64 {
        self.leaked_tasks
    }

    /// The failures, shrunk.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }
}
