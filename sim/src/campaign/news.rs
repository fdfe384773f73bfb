//! What is told of a long job while it goes on.

use serde::{Deserialize, Serialize};

use super::exploration::Extent;
use super::tally::{Found, Tally};
use crate::report::Explanation;

/// How far the work on one case has come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Progress {
    Searching { runs: u64 },
    Shrinking { runs: u64, budget: u64, operations: usize },
}

/// What a worker tells the driver before it answers.
#[derive(Serialize, Deserialize)]
pub(super) enum News {
    Progress(Progress),
    Explored(Extent),
    /// A replay did not go as its file says.
    Diverged(String),
    /// The failure is shrunk and traced, and is now sought under another profile.
    TryingProfile,
    /// The best account of a failure so far. It is kept if the worker dies or is cut off.
    Draft(Box<Explanation>),
}

pub(super) type Listener<'a> = &'a dyn Fn(News);

/// What the driver tells whoever started it.
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows all"))]
pub(crate) enum Event<'a> {
    /// A search of seeds begins. It has this many, unless only time will end it.
    SearchBegins {
        runs: Option<u64>,
    },
    /// The sum of the seeds so far.
    Searched(&'a Tally),
    /// The first seed to show a bug, when the search goes on past it.
    NewBug(&'a Found),
    ShrinkingBegins(&'a Found),
    Progress(Progress),
    /// Something that a person should know, and that changes no verdict.
    Notice(String),
}

pub(super) type Watcher<'a> = &'a (dyn Fn(Event<'_>) + Sync);
