//! `Once` and `LazyLock`, both made of a [`OnceLock`]. A crash poisons neither.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::OnceLock;
use crate::runtime;

/// Stands in for [`std::sync::Once`]. A `static` one stays completed between runs.
#[derive(Debug)]
pub struct Once {
    completed: OnceLock<()>,
    poisoned: AtomicBool,
}

/// Stands in for [`std::sync::OnceState`].
#[derive(Debug)]
pub struct OnceState {
    is_poisoned: bool,
}

impl OnceState {
    /// Whether an earlier call panicked.
    pub fn is_poisoned(&self) -> bool {
        self.is_poisoned
    }
}

impl Once {
    /// One that has not been called.
    #[must_use]
    #[expect(clippy::new_without_default, reason = "std has none")]
    pub const fn new() -> Self {
        Once { completed: OnceLock::new(), poisoned: AtomicBool::new(false) }
    }

    /// Calls `action` if no call has completed. Other callers wait for it.
    ///
    /// # Panics
    /// If an earlier call panicked.
    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, action: F) {
        self.call_once_force(|state| {
            assert!(!state.is_poisoned, "Once instance has previously been poisoned");
            action();
        });
    }

    /// Like [`call_once`](Self::call_once), even after a call that panicked.
    #[track_caller]
    pub fn call_once_force<F: FnOnce(&OnceState)>(&self, action: F) {
        struct PoisonOnPanic<'a>(&'a AtomicBool);
        impl Drop for PoisonOnPanic<'_> {
            fn drop(&mut self) {
                if runtime::with(|run| run.is_muted()) != Some(true) {
                    self.0.store(true, Relaxed);
                }
            }
        }

        self.completed.get_or_init(|| {
            let guard = PoisonOnPanic(&self.poisoned);
            action(&OnceState { is_poisoned: self.poisoned.load(Relaxed) });
            std::mem::forget(guard);
        });
    }

    /// Whether a call has completed.
    #[track_caller]
    pub fn is_completed(&self) -> bool {
        self.completed.get().is_some()
    }
}

/// Stands in for [`std::sync::LazyLock`]. Its function must be `Fn`, since a crash may cut one
/// call short.
pub struct LazyLock<T, F = fn() -> T> {
    value: OnceLock<T>,
    make: F,
}

impl<T, F: Fn() -> T> LazyLock<T, F> {
    /// A value that `make` will make when it is first used.
    pub const fn new(make: F) -> Self {
        LazyLock { value: OnceLock::new(), make }
    }

    /// The value, made now if need be.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        this.value.get_or_init(&this.make)
    }
}

impl<T, F: Fn() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        LazyLock::force(self)
    }
}

impl<T: Default> Default for LazyLock<T> {
    fn default() -> Self {
        LazyLock::new(T::default)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LazyLock").field(&self.value).finish()
    }
}
