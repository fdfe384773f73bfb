//! Stand-ins for [`std::sync`]. Inside a run, every call is a scheduling point.

pub mod atomic;

#[cfg(feature = "sim")]
mod condvar;
#[cfg(feature = "sim")]
mod mutex;
#[cfg(feature = "sim")]
mod ownership;
#[cfg(feature = "sim")]
mod rwlock;

pub use std::sync::{Arc, LockResult, PoisonError, TryLockError, TryLockResult, Weak};
#[cfg(not(feature = "sim"))]
pub use std::sync::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, WaitTimeoutResult,
};

#[cfg(feature = "sim")]
pub use {
    condvar::{Condvar, WaitTimeoutResult},
    mutex::{Mutex, MutexGuard},
    rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard},
};
