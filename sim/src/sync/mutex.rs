use std::ops::DerefMut;
use std::sync::{LockResult, PoisonError, TryLockResult};

use super::ownership::{Held, LockState, guard_traits, lock_basics};
use crate::runtime::WaitKind;

/// Stands in for [`std::sync::Mutex`].
pub struct Mutex<T: ?Sized> {
    pub(super) state: LockState,
    real: std::sync::Mutex<T>,
}

/// Stands in for [`std::sync::MutexGuard`].
#[must_use = "if unused the Mutex will immediately unlock"]
pub struct MutexGuard<'a, T: ?Sized> {
    pub(super) mutex: &'a Mutex<T>,
    pub(super) held: Held<'a, std::sync::MutexGuard<'a, T>>,
}

lock_basics!(Mutex);
guard_traits!(MutexGuard);

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let held = self.state.lock(WaitKind::Lock, || self.real.lock(), || self.real.try_lock());
        self.state.checked(MutexGuard { mutex: self, held })
    }

    /// Takes the lock if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let held = self.state.try_lock(WaitKind::Lock, || self.real.try_lock());
        self.state.checked_attempt(held.map(|held| MutexGuard { mutex: self, held }))
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.held.guard_mut()
    }
}
