//! Many runs: searching seeds, and replaying saved failures.

mod batch;
mod explain;
mod replaying;
mod search;
mod workers;

pub use replaying::Replayed;
pub(crate) use replaying::{Defects, replay};
pub use search::{Search, Summary};

/// How far a long job has come.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
pub(crate) enum Progress {
    Searching { runs: u64 },
    Shrinking { runs: u64, budget: u64, operations: usize },
}

pub(crate) type Watcher<'a> = &'a dyn Fn(Progress);
