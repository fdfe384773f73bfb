//! Stand-ins for [`std::sync`]. Inside a run, every call is a scheduling point.

pub mod atomic;
pub mod mpsc;

#[cfg(feature = "sim")]
mod barrier;
#[cfg(feature = "sim")]
mod condvar;
#[cfg(feature = "sim")]
mod mutex;
#[cfg(feature = "sim")]
mod once;
#[cfg(feature = "sim")]
mod once_lock;
#[cfg(feature = "sim")]
mod ownership;
#[cfg(feature = "sim")]
mod rwlock;

pub use std::sync::{Arc, LockResult, PoisonError, TryLockError, TryLockResult, Weak};
#[cfg(not(feature = "sim"))]
pub use std::sync::{
    Barrier, BarrierWaitResult, Condvar, LazyLock, Mutex, MutexGuard, Once, OnceLock, OnceState,
    RwLock, RwLockReadGuard, RwLockWriteGuard, WaitTimeoutResult,
};

#[cfg(feature = "sim")]
pub use {
    barrier::{Barrier, BarrierWaitResult},
    condvar::{Condvar, WaitTimeoutResult},
    mutex::{Mutex, MutexGuard},
    once::{LazyLock, Once, OnceState},
    once_lock::OnceLock,
    rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard},
};
