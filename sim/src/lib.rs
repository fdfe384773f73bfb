//! Deterministic simulation testing for storage engines.
//!
//! Code under test takes [`sync`], [`thread`], [`time`], [`fs`], [`hint`], [`collections`] and
//! [`thread_local!`] from this crate in place of std's. [`stdlib`] swaps them all in at once.
//!
//! | Build | What those modules are |
//! |---|---|
//! | default features | std's own items, at no cost |
//! | feature `sim`, outside a run | std's behaviour |
//! | feature `sim`, inside a run | simulated: a seed decides every thread switch, fault and crash |
//!
//! A test is one call. It tries a thousand seeds, and shrinks the first failure to a short report
//! and a replay file.
//!
//! ```
//! use pinfall::sync::atomic::{AtomicU32, Ordering::SeqCst};
//!
//! # #[cfg(feature = "sim")]
//! pinfall::check(|| {
//!     let count = AtomicU32::new(0);
//!     pinfall::thread::scope(|scope| {
//!         scope.spawn(|| count.fetch_add(1, SeqCst));
//!         scope.spawn(|| count.fetch_add(1, SeqCst));
//!     });
//!     assert_eq!(count.into_inner(), 2);
//! });
//! ```
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | test a closure | `check`, or `Search` for more control | `sim` |
//! | try every schedule and crash of a small test | `Search::exhaust` | `sim` |
//! | test a crate that knows nothing of Pinfall | `native::check` | `native` |
//! | test a map or a log with a ready workload | `ready` | `sim` |
//! | crash a process and fail its disk | `Machine`, `Faults` | `sim` |
//! | judge what survived | `Oracle`, or your own `Witness`, `listen` and `fail` | `sim` |
//! | generate and shrink operations | `Scenario`, `Case` | `sim`, or `proptest` |
//! | run code that keeps std's locks | `foreign` | `sim` |
//! | get a whole command line | `Suite::main` | `cli` |
//! | stand in for parking_lot | the module `parking_lot` | `parking_lot` |

// The layers, from the top. Each uses only those in the groups below it. All but the look-alikes
// and the probes are compiled only with a feature, which each names at its own top.
pub mod native;

mod check;
mod cli;

mod campaign;
mod crash;

mod report;
mod shrink;

pub mod ready;
mod replay;

mod scenario;

mod harness;
mod judge;

mod look_alikes;
mod probe;

mod hosts;

mod kernel;

mod choose;
mod disk;

mod vocabulary;

#[cfg(not(feature = "sim"))]
pub use std::thread_local;

#[cfg(feature = "parking_lot")]
pub use look_alikes::parking_lot;
pub use look_alikes::{collections, fs, hint, stdlib, sync, thread, time};
#[doc(hidden)]
pub use probe::support as __private;
pub use probe::yield_point;
#[cfg(feature = "sim")]
pub use {
    arbitrary,
    campaign::{Exploration, FuzzTarget, Replayed, Search, Summary},
    check::check,
    harness::{
        Machine, draw, foreign, progress, set_early_timers, set_joinable_panics, set_linger_limit,
        set_memory_limit, set_stall_limit, set_step_limit, set_task_limit, set_up, task_name,
    },
    judge::{Oracle, PendingWrite, Witness, fail, listen},
    report::Report,
    scenario::{Case, Operation, Scenario, Suite, Task},
    vocabulary::{
        Bounds, Crash, DiskAction, DiskEvent, DiskImage, Error, Failure, Fault, Faults, Profile,
    },
};
