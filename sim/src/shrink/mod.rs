//! Shrinks a failure: its tasks, operations, arguments, settings, faults and schedule together.
//!
//! A *candidate* is the best failure so far with one edit. It is kept if it breaks the same rule
//! and costs less. A *pass* tries every edit of one kind. Quick passes try each edit under the old
//! decisions, and in the old order of steps. Thorough ones then search the schedules of an edit before giving it up, because an
//! operation that the bug does not need may still be what lines the others up.
//!
//! The result depends only on the failure: every seed is a counter, and the budget counts runs.
#![cfg(feature = "sim")]

mod case_edits;
mod cost;
mod decision_edits;
mod nearby;
mod order_edits;
mod phases;
mod schedules;
mod shrinker;
mod size;
mod values;

pub(crate) use nearby::nearby_plan;
pub(crate) use phases::{DEFAULT_RUNS, shrink};
pub(crate) use shrinker::{Failing, Request};
