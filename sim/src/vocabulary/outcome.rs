//! What comes out of one run.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bounds::Trail;
use super::coverage::Coverage;
use super::decision::Decision;
use super::failure::{Failure, optional_failure};
use super::image::KeptDisk;
use super::itinerary::Itinerary;
use super::profile::Profile;
use super::step::Step;
use super::survey::Survey;
use super::wire::{StaticStr, read_names};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    #[serde(with = "optional_failure")]
    pub(crate) failure: Option<Failure>,
    /// Covers every step, decision, event and byte written.
    pub(crate) digest: u64,
    pub(crate) steps: u64,
    /// The steps at which two or more tasks could run.
    pub(crate) contests: u64,
    pub(crate) time: Duration,
    /// What was decided, if the run failed. As a script, it gives the same run again.
    pub(crate) decisions: Vec<Decision>,
    /// Switches away from a task that could have gone on.
    pub(crate) preemptions: u32,
    /// The first decision of the script that the run did not follow.
    pub(crate) diverged_at: Option<Decision>,
    /// The marks reached, each once.
    #[serde(deserialize_with = "read_names")]
    pub(crate) marks: Vec<StaticStr>,
    /// The profiles of the test's machines, each once. It is empty if there was no machine.
    pub(crate) profiles: Vec<Profile>,
    /// Tasks that teardown could not finish.
    pub(crate) leaked_tasks: u32,
    /// Empty unless the run was traced.
    pub(crate) trace: Vec<Step>,
    /// Empty unless the plan asked for them.
    pub(crate) disks: Vec<KeptDisk>,
    /// What the run saw, if it was a survey.
    pub(crate) survey: Option<Box<Survey>>,
    /// The forks that it passed, if it was part of an exhaustive search.
    pub(crate) trail: Option<Box<Trail>>,
    /// The order of its steps, if it was guided by one.
    pub(crate) itinerary: Option<Box<Itinerary>>,
    pub(crate) coverage: Coverage,
    /// It evaluated a log line, which a run that is not traced never does.
    pub(crate) has_log_lines: bool,
    /// It ended in an abort, which has cost a thread.
    pub(crate) has_aborted: bool,
}

impl Outcome {
    /// Counts another run of the same seed as part of this one.
    pub(crate) fn add_effort_of(&mut self, other: &Outcome) {
        self.digest = self.digest.rotate_left(1) ^ other.digest;
        self.steps += other.steps;
        self.time += other.time;
        self.leaked_tasks += other.leaked_tasks;
        self.coverage += other.coverage;
    }

    /// A run of which nothing is known but its failure.
    pub(crate) fn failed(failure: Failure) -> Self {
        Outcome { failure: Some(failure), ..Outcome::default() }
    }
}
