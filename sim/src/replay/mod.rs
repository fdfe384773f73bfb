//! Replay files: a case and its decisions, as versioned text that people read, diff and write.

mod read;
mod write;

use std::sync::Arc;

pub(crate) use read::read;

use crate::decision::Decision;
use crate::scenario::AnyCase;

/// The format that this release writes. It reads every version up to this one.
const VERSION: u32 = 1;

#[derive(Clone)]
pub(crate) struct Replay {
    pub(crate) case: Arc<dyn AnyCase>,
    pub(crate) defects: Vec<&'static str>,
    /// The rule that it broke when it was saved.
    pub(crate) rule: Option<String>,
    /// `None` if the file gives none: the schedules of the case are to be searched.
    pub(crate) decisions: Option<Vec<Decision>>,
}
