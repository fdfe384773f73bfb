//! What one run has seen of a case, for the strategy of the next to plan by.

use serde::{Deserialize, Serialize};

use super::ids::ObjectId;
use super::place::Site;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// How often the strategy had to pick among tasks.
    pub(crate) contests: u32,
    /// In the order in which they took effect. A long run keeps only its first ones.
    pub(crate) visits: Vec<Visit>,
}

/// One access by one task.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Visit {
    /// The task's number. In the next run that may be another task, so it is only a hint.
    pub(crate) task: u32,
    pub(crate) site: Site,
    /// Objects are numbered by first use, so this means nothing in another run.
    pub(crate) object: ObjectId,
    pub(crate) writes: bool,
}
