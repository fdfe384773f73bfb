//! A cell that is written once.
//!
//! These are often statics, filled by whichever run comes first and read by parallel tests. So a
//! cell belongs to no run, and each call passes exactly one point whether or not the cell is full.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ownership::ignoring_poison;
use crate::runtime::{self, PointKind, WaitKind};
use crate::schedule::ObjectId;

/// Stands in for [`std::sync::OnceLock`]. A `static` one keeps its value between runs.
pub struct OnceLock<T> {
    real: std::sync::OnceLock<T>,
    /// Held while the cell is filled, so that no task ever blocks inside `real`.
    filling: Mutex<()>,
    /// The serial number of the run whose task holds `filling`, or 0.
    filling_run: AtomicU64,
}

struct Filling<'a> {
    _guard: MutexGuard<'a, ()>,
    run: &'a AtomicU64,
}

impl Drop for Filling<'_> {
    fn drop(&mut self) {
        self.run.store(0, Relaxed);
        runtime::with(|run| run.released(ObjectId::ONCE));
    }
}

impl<T> OnceLock<T> {
    /// An empty cell.
    #[must_use]
    pub const fn new() -> Self {
        let (filling, filling_run) = (Mutex::new(()), AtomicU64::new(0));
        OnceLock { real: std::sync::OnceLock::new(), filling, filling_run }
    }

    /// The value, if it has been set.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        runtime::point(PointKind::Load, ObjectId::ONCE, Location::caller());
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
        runtime::point(PointKind::Lock, ObjectId::ONCE, Location::caller());
        if let Some(value) = self.real.get() {
            return value;
        }
        let _filling = self.begin_filling();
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

    #[track_caller]
    fn begin_filling(&self) -> Filling<'_> {
        let really_wait = || self.filling.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(serial) = runtime::with(|run| run.serial) else {
            return Filling { _guard: really_wait(), run: &self.filling_run };
        };
        let guard = runtime::acquire(ObjectId::ONCE, WaitKind::Lock, Location::caller(), || {
            // A holder on another OS thread gets on without this run.
            let is_held_elsewhere = || self.filling_run.load(Relaxed) != serial;
            ignoring_poison(self.filling.try_lock())
                .or_else(|| is_held_elsewhere().then(really_wait))
        });
        self.filling_run.store(serial, Relaxed);
        Filling { _guard: guard, run: &self.filling_run }
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        OnceLock::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    fn from(value: T) -> Self {
        OnceLock { real: value.into(), ..OnceLock::new() }
    }
}

impl<T: Clone> Clone for OnceLock<T> {
    fn clone(&self) -> Self {
        OnceLock { real: self.real.clone(), ..OnceLock::new() }
    }
}

impl<T: PartialEq> PartialEq for OnceLock<T> {
    fn eq(&self, other: &Self) -> bool {
        self.real == other.real
    }
}

impl<T: Eq> Eq for OnceLock<T> {}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
