//! How far an exhaustive search goes, and what each of its runs tells it.

use serde::{Deserialize, Serialize};

/// How far an [exhaustive search](crate::Search::exhaust) goes. Each bound is for one run.
///
/// ```
/// let bounds = pinfall::Bounds::preemptions(2).crashes(2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Bounds {
    pub(crate) preemptions: u32,
    pub(crate) crashes: u32,
    pub(crate) spurious: u32,
    pub(crate) skips_equivalent: bool,
}

impl Bounds {
    /// Up to this many preemptions, one crash, and nothing spurious.
    ///
    /// A preemption is a switch away from a task that could have gone on. When a task blocks or
    /// ends, any other may follow for free.
    pub fn preemptions(most: u32) -> Self {
        Bounds { preemptions: most, crashes: 1, spurious: 0, skips_equivalent: true }
    }

    /// Up to this many crashes, besides those that the test itself calls for.
    pub fn crashes(self, most: u32) -> Self {
        Bounds { crashes: most, ..self }
    }

    /// Up to this many spurious wake-ups, early timers and failed weak exchanges, all together.
    pub fn spurious(self, most: u32) -> Self {
        Bounds { spurious: most, ..self }
    }

    /// Runs even the schedules that look equivalent. Use it if tasks tell each other something
    /// where Pinfall cannot see, such as through std's own atomics or the count of an `Arc`.
    pub fn brute_force(self) -> Self {
        Bounds { skips_equivalent: false, ..self }
    }
}

/// A choice that had more than one way to go within the bounds. Way 0 is the quiet default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fork {
    pub(crate) ways: u64,
    /// Equal states have the same futures. There is none in the middle of a step.
    pub(crate) state: Option<u64>,
    pub(crate) preemptions_left: u32,
}

/// What one run of an exhaustive search has passed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    pub(crate) forks: Vec<Fork>,
    /// One more preemption would have opened another way.
    pub(crate) lacked_preemptions: bool,
    /// A draw had too many values to try.
    pub(crate) had_wide_draw: bool,
    /// The run has depended on something that its states leave out.
    pub(crate) has_hidden_state: bool,
}
