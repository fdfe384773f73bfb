//! parking_lot's raw locks, with scheduling points around them. `lock_api` builds the rest.
#![allow(unsafe_code)]

use std::panic::Location;
use std::time::Duration;

use ::parking_lot::lock_api::{
    self, GuardNoSend, RawMutexTimed, RawRwLockDowngrade, RawRwLockTimed, RawRwLockUpgrade,
    RawRwLockUpgradeDowngrade,
};

use crate::runtime::WaitKind::{Lock, SharedLock};
use crate::runtime::{self, Identity, PointKind, Wait, WaitKind, Woken};
use crate::schedule::ObjectId;
use crate::time::Instant;

/// Stands in for [`parking_lot::RawMutex`].
pub struct RawMutex {
    identity: Identity,
    real: ::parking_lot::RawMutex,
}

/// Stands in for [`parking_lot::RawRwLock`].
pub struct RawRwLock {
    identity: Identity,
    real: ::parking_lot::RawRwLock,
}

/// Takes a lock through `attempt`. Returns `false`, having done nothing, outside a run.
#[track_caller]
fn wait_for(identity: &Identity, kind: WaitKind, attempt: impl Fn() -> bool) -> bool {
    let point = if kind == Lock { PointKind::Lock } else { PointKind::SharedLock };
    let Some(object) = runtime::touch(identity, point) else { return false };
    runtime::acquire(object, kind, Location::caller(), || attempt().then_some(()));
    true
}

/// Takes a lock through `attempt` if it can within `timeout`. Returns `None` outside a run.
#[track_caller]
fn try_for(
    identity: &Identity,
    kind: WaitKind,
    timeout: Duration,
    attempt: impl Fn() -> bool,
) -> Option<bool> {
    let (object, location) = (runtime::touch(identity, PointKind::TryLock)?, Location::caller());
    let deadline = runtime::inside(|run| run.deadline_after(timeout));
    while runtime::try_acquire(object, kind, location, || attempt().then_some(())).is_none() {
        if timeout.is_zero() {
            return Some(false);
        }
        if runtime::block(Wait { kind, object, deadline, location }) == Woken::TimedOut {
            // Readers may have queued behind this writer.
            runtime::inside(|run| run.wake_all(object));
            return Some(false);
        }
    }
    Some(true)
}

/// Calls `change`, which lets a lock go or weakens it, and wakes the lock's waiters.
#[track_caller]
fn give_way(identity: &Identity, change: impl FnOnce()) -> Option<ObjectId> {
    let object = runtime::touch(identity, PointKind::Unlock);
    // A crash may have unwound this task while it was taking the lock back for an old guard.
    let is_not_held = |object| runtime::inside(|run| run.is_tearing_down() && !run.holds(object));
    if !object.is_some_and(is_not_held) {
        change();
    }
    object.inspect(|&object| runtime::inside(|run| run.wake_all_if_observed(object)))
}

#[track_caller]
fn release(identity: &Identity, unlock: impl FnOnce()) {
    if let Some(object) = give_way(identity, unlock) {
        runtime::inside(|run| run.released(object));
    }
}

/// Defines the three ways to take a lock in one mode, each ending in the real lock's.
macro_rules! mode {
    ($kind:ident: $lock:ident, $try_lock:ident, $unlock:ident) => {
        #[track_caller]
        fn $lock(&self) {
            if !wait_for(&self.identity, $kind, || self.real.$try_lock()) {
                self.real.$lock();
            }
        }

        #[track_caller]
        fn $try_lock(&self) -> bool {
            let attempt = || self.real.$try_lock();
            try_for(&self.identity, $kind, Duration::ZERO, attempt).unwrap_or_else(attempt)
        }

        #[track_caller]
        unsafe fn $unlock(&self) {
            // SAFETY: the caller holds the lock in this mode, and so holds the real one.
            release(&self.identity, || unsafe { self.real.$unlock() });
        }
    };
}

macro_rules! timed_mode {
    ($kind:ident: $try_for:ident, $try_until:ident, $try_lock:path) => {
        #[track_caller]
        fn $try_for(&self, timeout: Duration) -> bool {
            try_for(&self.identity, $kind, timeout, || $try_lock(&self.real))
                .unwrap_or_else(|| self.real.$try_for(timeout))
        }

        #[track_caller]
        fn $try_until(&self, deadline: Instant) -> bool {
            self.$try_for(deadline - Instant::now())
        }
    };
}

macro_rules! downgrade {
    ($method:ident) => {
        #[track_caller]
        unsafe fn $method(&self) {
            // SAFETY: the caller holds the lock in the stronger mode, and so holds the real one.
            give_way(&self.identity, || unsafe { self.real.$method() });
        }
    };
}

// SAFETY: this lock is held exactly when the real one is, and that one is exclusive.
unsafe impl lock_api::RawMutex for RawMutex {
    const INIT: Self = RawMutex { identity: Identity::new(), real: lock_api::RawMutex::INIT };
    type GuardMarker = GuardNoSend;

    mode!(Lock: lock, try_lock, unlock);
}

// SAFETY: it succeeds only by taking the real lock.
unsafe impl RawMutexTimed for RawMutex {
    type Duration = Duration;
    type Instant = Instant;

    timed_mode!(Lock: try_lock_for, try_lock_until, lock_api::RawMutex::try_lock);
}

// SAFETY: this lock is held in a mode exactly when the real one is.
unsafe impl lock_api::RawRwLock for RawRwLock {
    const INIT: Self = RawRwLock { identity: Identity::new(), real: lock_api::RawRwLock::INIT };
    type GuardMarker = GuardNoSend;

    mode!(SharedLock: lock_shared, try_lock_shared, unlock_shared);
    mode!(Lock: lock_exclusive, try_lock_exclusive, unlock_exclusive);
}

// SAFETY: it succeeds only by taking the real lock in the same mode.
unsafe impl RawRwLockTimed for RawRwLock {
    type Duration = Duration;
    type Instant = Instant;

    timed_mode!(SharedLock: try_lock_shared_for, try_lock_shared_until,
        lock_api::RawRwLock::try_lock_shared);
    timed_mode!(Lock: try_lock_exclusive_for, try_lock_exclusive_until,
        lock_api::RawRwLock::try_lock_exclusive);
}

// SAFETY: every change of mode is the real lock's. An upgrade that a crash unwinds has changed
// nothing, so the caller's guard is still right.
unsafe impl RawRwLockUpgrade for RawRwLock {
    mode!(SharedLock: lock_upgradable, try_lock_upgradable, unlock_upgradable);

    #[track_caller]
    unsafe fn upgrade(&self) {
        // SAFETY: the caller holds the upgradable lock until one of these has succeeded.
        unsafe {
            if !wait_for(&self.identity, Lock, || self.real.try_upgrade()) {
                self.real.upgrade();
            }
        }
        self.forget_weaker_hold();
    }

    #[track_caller]
    unsafe fn try_upgrade(&self) -> bool {
        runtime::touch(&self.identity, PointKind::TryLock);
        // SAFETY: the caller holds the upgradable lock.
        unsafe { self.real.try_upgrade() }
    }
}

// SAFETY: the change of mode is the real lock's.
unsafe impl RawRwLockDowngrade for RawRwLock {
    downgrade!(downgrade);
}

// SAFETY: both changes of mode are the real lock's.
unsafe impl RawRwLockUpgradeDowngrade for RawRwLock {
    downgrade!(downgrade_upgradable);
    downgrade!(downgrade_to_upgradable);
}

impl RawRwLock {
    /// After an upgrade, the run has the lock listed twice.
    fn forget_weaker_hold(&self) {
        runtime::with(|run| {
            let object = self.identity.number(run);
            run.released(object)
        });
    }
}
