//! Replay files: a case and its decisions, as versioned text that people read, diff and write.

mod read;
mod store;
mod text;
mod write;

use std::sync::Arc;

pub(crate) use read::read;
pub(crate) use store::{free_path, write_whole};
#[cfg(feature = "cli")]
pub(crate) use {read::parse, text::read_text};

use crate::decision::Decision;
use crate::runtime::Plan;
use crate::scenario::AnyCase;
use crate::schedule::NamedStrategy;

/// The format that this release writes. It reads every version up to this one.
const VERSION: u32 = 1;

#[derive(Clone)]
pub(crate) struct Replay {
    pub(crate) case: Arc<dyn AnyCase>,
    pub(crate) defects: Vec<&'static str>,
    /// The rule that it broke when it was saved.
    pub(crate) rule: Option<String>,
    /// Stands in for the decisions of a run that did not live to hand them over.
    pub(crate) seed: Option<u64>,
    /// The strategy that the seed was made to use. A file has it only beside a seed.
    pub(crate) strategy: Option<&'static NamedStrategy>,
    /// `None` if the file gives none: the schedules of the case are to be searched.
    pub(crate) decisions: Option<Vec<Decision>>,
}

impl Replay {
    pub(crate) fn plan(&self) -> Plan {
        match self.seed {
            Some(seed) => Plan::seeded(seed, self.strategy, &self.defects),
            None => Plan::scripted(self.decisions.clone().unwrap_or_default(), &self.defects),
        }
    }
}
