//! A cell that is written once.
//!
//! These are often statics, filled by whichever run comes first and read by parallel tests. So a
//! cell belongs to no run, and each call passes exactly one point whether or not the cell is full.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::hosts::coroutine as host;
use crate::kernel::{Wait, WaitKind};
use crate::vocabulary::{ObjectId, Place, PointKind};

/// Stands in for [`std::sync::OnceLock`]. A `static` one keeps its value between runs.
pub struct OnceLock<T> {
    real: std::sync::OnceLock<T>,
    turn: Turn,
}

/// The right to fill a cell. With it, no task ever blocks inside std's cell.
struct Turn {
    lock: Mutex<()>,
    /// The serial number of the run whose task holds `lock`, or 0.
    run: AtomicU64,
    /// Tells real threads that a turn has ended.
    ended: Condvar,
}

struct Filling<'a> {
    _guard: MutexGuard<'a, ()>,
    turn: &'a Turn,
}

impl Drop for Filling<'_> {
    fn drop(&mut self) {
        self.turn.run.store(0, Relaxed);
        self.turn.ended.notify_all();
        host::with(|run| run.kernel.released(ObjectId::ONCE));
    }
}

impl Turn {
    const fn new() -> Self {
        Turn { lock: Mutex::new(()), run: AtomicU64::new(0), ended: Condvar::new() }
    }

    fn really_wait(&self) -> MutexGuard<'_, ()> {
        self.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the lock, unless another task of the run `serial` has it. A holder on another OS
    /// thread gets on without this run, so it is waited for.
    fn lock_unless_held_in(&self, serial: u64) -> Option<MutexGuard<'_, ()>> {
        (self.run.load(Relaxed) != serial).then(|| self.really_wait())
    }

    #[track_caller]
    fn take(&self) -> Filling<'_> {
        let Some(serial) = host::with(|run| run.serial) else {
            return Filling { _guard: self.really_wait(), turn: self };
        };
        let attempt = || self.lock_unless_held_in(serial);
        let guard = host::acquire(ObjectId::ONCE, WaitKind::Lock, Place::caller(), attempt);
        self.run.store(serial, Relaxed);
        Filling { _guard: guard, turn: self }
    }
}

impl<T> OnceLock<T> {
    /// An empty cell.
    #[must_use]
    pub const fn new() -> Self {
        OnceLock { real: std::sync::OnceLock::new(), turn: Turn::new() }
    }

    /// Waits until the value has been set.
    #[track_caller]
    pub fn wait(&self) -> &T {
        self.wait_unless(|| false).expect("the wait ends only when the cell is full")
    }

    /// Waits for the value, but gives up if `is_hopeless` while nobody is filling the cell.
    #[track_caller]
    pub(super) fn wait_unless(&self, is_hopeless: impl Fn() -> bool) -> Option<&T> {
        let place = Place::caller();
        let must_wait = || self.real.get().is_none() && !is_hopeless();
        host::point(PointKind::Wait, ObjectId::ONCE, place);
        let Some(serial) = host::with(|run| run.serial) else {
            drop(self.turn.ended.wait_while(self.turn.really_wait(), |()| must_wait()));
            return self.real.get();
        };
        while self.turn.lock_unless_held_in(serial).is_none_or(|_guard| must_wait()) {
            let kind = WaitKind::Condvar;
            host::block(Wait { kind, object: ObjectId::ONCE, deadline: None, place });
        }
        self.real.get()
    }

    /// The value, if it has been set, with no scheduling point.
    pub(super) fn peek(&self) -> Option<&T> {
        self.real.get()
    }

    /// The value, if it has been set.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        host::point(PointKind::Load, ObjectId::ONCE, Place::caller());
        self.real.get()
    }

    /// Borrows the value, if it has been set.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.real.get_mut()
    }

    /// Stores `value`, or gives it back if the cell is full.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), T> {
        let mut unused = Some(value);
        self.get_or_init(|| unused.take().expect("the closure is called at most once"));
        unused.map_or(Ok(()), Err)
    }

    /// The value. One caller makes it with `make`, and the others wait.
    #[track_caller]
    pub fn get_or_init<F: FnOnce() -> T>(&self, make: F) -> &T {
        host::point(PointKind::Lock, ObjectId::ONCE, Place::caller());
        if let Some(value) = self.real.get() {
            return value;
        }
        let _filling = self.turn.take();
        self.real.get_or_init(make)
    }

    /// Returns the value, if it has been set.
    pub fn into_inner(self) -> Option<T> {
        self.real.into_inner()
    }

    /// Empties the cell.
    pub fn take(&mut self) -> Option<T> {
        self.real.take()
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        OnceLock::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    fn from(value: T) -> Self {
        OnceLock { real: value.into(), turn: Turn::new() }
    }
}

impl<T: Clone> Clone for OnceLock<T> {
    fn clone(&self) -> Self {
        host::note_use(ObjectId::ONCE);
        OnceLock { real: self.real.clone(), turn: Turn::new() }
    }
}

impl<T: PartialEq> PartialEq for OnceLock<T> {
    fn eq(&self, other: &Self) -> bool {
        host::note_use(ObjectId::ONCE);
        self.real == other.real
    }
}

impl<T: Eq> Eq for OnceLock<T> {}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        host::note_use(ObjectId::ONCE);
        self.real.fmt(f)
    }
}
