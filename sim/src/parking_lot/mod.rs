//! Stand-ins for the `Mutex`, `RwLock` and `Condvar` of [`parking_lot`].
//!
//! ```
//! let pages = pinfall::parking_lot::RwLock::new(vec![1]);
//! pages.write().push(2);
//! assert_eq!(*pages.read(), [1, 2]);
//! ```
//!
//! A crash can strike while `unlocked` or `Condvar::wait` takes its lock back. The guard then
//! unwinds without the lock, so a destructor that reaches through it has no exclusion from the
//! other dead tasks.

#[cfg(feature = "sim")]
mod condvar;
#[cfg(feature = "sim")]
mod raw;

pub use ::parking_lot::lock_api;
#[cfg(not(feature = "sim"))]
pub use ::parking_lot::{Condvar, RawMutex, RawRwLock, WaitTimeoutResult};

#[cfg(feature = "sim")]
pub use {
    condvar::{Condvar, WaitTimeoutResult},
    raw::{RawMutex, RawRwLock},
};

/// Stands in for [`parking_lot::Mutex`].
pub type Mutex<T> = lock_api::Mutex<RawMutex, T>;
/// Stands in for [`parking_lot::RwLock`].
pub type RwLock<T> = lock_api::RwLock<RawRwLock, T>;

macro_rules! guards {
    ($raw:ty: $($guard:ident)*) => {$(
        #[doc = concat!("Stands in for parking_lot's `", stringify!($guard), "`.")]
        pub type $guard<'a, T> = lock_api::$guard<'a, $raw, T>;
    )*};
}

guards!(RawMutex: MutexGuard MappedMutexGuard);
guards!(RawRwLock: RwLockReadGuard RwLockWriteGuard RwLockUpgradableReadGuard);
guards!(RawRwLock: MappedRwLockReadGuard MappedRwLockWriteGuard);
