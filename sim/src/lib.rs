//! Deterministic simulation testing for storage engines.
//!
//! Code under test takes [`sync`], [`thread`], [`time`], [`fs`] and [`hint`] from this crate in
//! place of std's.
//!
//! | Build | What those modules are |
//! |---|---|
//! | default features | std's own items, at no cost |
//! | feature `sim`, outside a run | std's behaviour |
//! | feature `sim`, inside a run | simulated: a seed decides every thread switch, fault and crash |
//!
//! With `sim`, a `Search` runs a closure or a `Scenario` under many seeds, and shrinks the first
//! failure to a short `Report` and a replay file. The feature `cli` adds a whole command line.

pub mod collections;
pub mod fs;
pub mod hint;
#[cfg(feature = "parking_lot")]
pub mod parking_lot;
mod probe;
pub mod sync;
pub mod thread;
pub mod time;

#[cfg(feature = "sim")]
mod campaign;
#[cfg(feature = "sim")]
mod check;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "sim")]
mod decision;
#[cfg(feature = "sim")]
mod disk;
#[cfg(feature = "sim")]
mod error;
#[cfg(feature = "sim")]
mod failure;
#[cfg(feature = "sim")]
mod fault;
#[cfg(feature = "sim")]
mod harness;
#[cfg(feature = "sim")]
mod machine;
#[cfg(feature = "sim")]
mod oracle;
#[cfg(feature = "sim")]
mod replay;
#[cfg(feature = "sim")]
mod report;
#[cfg(feature = "sim")]
mod runtime;
#[cfg(feature = "sim")]
mod scenario;
#[cfg(feature = "sim")]
mod schedule;
#[cfg(feature = "sim")]
mod shrink;
#[cfg(feature = "sim")]
mod site;
#[cfg(feature = "sim")]
mod trace;

#[doc(hidden)]
pub use probe::support as __private;
pub use probe::yield_point;
#[cfg(not(feature = "sim"))]
pub use std::thread_local;
#[cfg(feature = "sim")]
pub use {
    arbitrary,
    campaign::{FuzzTarget, Replayed, Search, Summary},
    check::check,
    error::Error,
    failure::Failure,
    fault::{Crash, Fault, Faults},
    fs::event::{DiskAction, DiskEvent},
    harness::{Witness, draw, fail, foreign, listen, progress, set_stall_limit},
    machine::Machine,
    oracle::{Oracle, PendingWrite},
    report::Report,
    scenario::{Case, Operation, Scenario, Suite, Task},
};
