//! The exhaustive search: what it finds, what it says, and that it loses no outcome.
#![cfg(feature = "sim")]

mod bounds;
mod equivalence;
mod outcomes;
mod programs;
mod verdicts;
