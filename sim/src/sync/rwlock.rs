use std::ops::DerefMut;
use std::sync::{LockResult, PoisonError, TryLockResult};

use super::ownership::{Held, LockState, guard_traits, lock_basics};
use crate::runtime::WaitKind::{Lock, SharedLock};

/// Stands in for [`std::sync::RwLock`]. Readers queue behind a waiting writer, as on Linux.
pub struct RwLock<T: ?Sized> {
    state: LockState,
    real: std::sync::RwLock<T>,
}

/// Stands in for [`std::sync::RwLockReadGuard`].
#[must_use = "if unused the RwLock will immediately unlock"]
pub struct RwLockReadGuard<'a, T: ?Sized> {
    held: Held<'a, std::sync::RwLockReadGuard<'a, T>>,
}

/// Stands in for [`std::sync::RwLockWriteGuard`].
#[must_use = "if unused the RwLock will immediately unlock"]
pub struct RwLockWriteGuard<'a, T: ?Sized> {
    held: Held<'a, std::sync::RwLockWriteGuard<'a, T>>,
}

lock_basics!(RwLock);
guard_traits!(RwLockReadGuard);
guard_traits!(RwLockWriteGuard);

impl<T: ?Sized> RwLock<T> {
    /// Waits for a shared lock.
    #[inline]
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        let held = self.state.lock(SharedLock, || self.real.read(), || self.real.try_read());
        self.state.checked(RwLockReadGuard { held })
    }

    /// Waits for the exclusive lock.
    #[inline]
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        let held = self.state.lock(Lock, || self.real.write(), || self.real.try_write());
        self.state.checked(RwLockWriteGuard { held })
    }

    /// Takes a shared lock if that needs no wait.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        let held = self.state.try_lock(SharedLock, || self.real.try_read());
        self.state.checked_attempt(held.map(|held| RwLockReadGuard { held }))
    }

    /// Takes the exclusive lock if that needs no wait.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        let held = self.state.try_lock(Lock, || self.real.try_write());
        self.state.checked_attempt(held.map(|held| RwLockWriteGuard { held }))
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.held.guard_mut()
    }
}
