//! A schedule as the order of its steps, which the shrinker edits.
//!
//! Decisions say where to depart from the default, so taking one thing out of a run can make all
//! later ones miss. An order survives that: whatever steps are left still come as they did.

use serde::{Deserialize, Serialize};

use super::fault::{Crash, CrashVariants};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Itinerary {
    pub(crate) legs: Vec<Leg>,
    /// The step that each task was about to make when the run ended.
    pub(crate) never_made: Vec<StepName>,
    pub(crate) crashes: Vec<PlannedCrash>,
}

/// Steps that one task has made in a row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leg {
    /// It only tells the legs of one itinerary apart.
    pub(crate) task: u32,
    pub(crate) steps: Vec<StepName>,
    /// It began with a wake-up for no reason.
    pub(crate) is_spurious: bool,
    /// It ended though its task could have gone on.
    pub(crate) is_preempted: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PlannedCrash {
    /// The steps of one task that it came between. Either may have been deleted since.
    pub(crate) between: [StepName; 2],
    pub(crate) machine: u32,
    #[serde(with = "CrashVariants")]
    pub(crate) crash: Crash,
}

/// A hash of "the `n`th visit to this site in this scope". Unlike the step's position, it stays
/// the same when a wait or a retry comes or goes before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct StepName(pub(crate) u64);
