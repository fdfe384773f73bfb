use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::OnceLock;
use crate::hosts::coroutine as host;
use crate::vocabulary::ObjectId;

/// Stands in for [`std::sync::LazyLock`]. A `static` one keeps its value between runs.
///
/// A panic in its function poisons it. If a crash cuts the function short, the next use calls it
/// again, provided that it is a `fn` pointer, as it is in a `static`. A closure is gone by then.
pub struct LazyLock<T, F = fn() -> T> {
    value: OnceLock<T>,
    /// `None` once it has been called. If there is no value then, the call did not return.
    make: Mutex<Option<F>>,
}

/// Puts a function back if a crash unwinds its call.
struct Retry<'a, T, F> {
    lazy: &'a LazyLock<T, F>,
    spare: Option<F>,
}

impl<T, F> Drop for Retry<'_, T, F> {
    fn drop(&mut self) {
        if !host::unwind_poisons() {
            *self.lazy.function() = self.spare.take();
        }
    }
}

/// A copy of `make`, if it is a `fn` pointer. A bound of `Copy` would refuse what std accepts.
#[allow(unsafe_code)]
fn copy_if_pointer<T, F>(make: &F) -> Option<F> {
    let is_pointer = typeid::of::<F>() == typeid::of::<fn() -> T>();
    // SAFETY: `F` is `fn() -> T` but for lifetimes, and every `fn` pointer is `Copy`.
    is_pointer.then(|| unsafe { std::ptr::read(make) })
}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    /// A value that `make` will make when it is first used.
    pub const fn new(make: F) -> Self {
        LazyLock { value: OnceLock::new(), make: Mutex::new(Some(make)) }
    }

    /// The value, made now if need be.
    ///
    /// # Panics
    /// If an earlier call of the function did not return.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        this.value.get_or_init(|| {
            let make = this.function().take();
            let make = make.expect("LazyLock instance has previously been poisoned");
            let _retry = Retry { lazy: this, spare: copy_if_pointer::<T, F>(&make) };
            make()
        })
    }

    /// Borrows the value, made now if need be.
    #[track_caller]
    pub fn force_mut(this: &mut Self) -> &mut T {
        LazyLock::force(this);
        this.value.get_mut().expect("the value has just been made")
    }
}

impl<T, F> LazyLock<T, F> {
    /// The value, if it has been made.
    #[track_caller]
    pub fn get(this: &Self) -> Option<&T> {
        this.value.get()
    }

    /// Borrows the value, if it has been made.
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.value.get_mut()
    }

    fn function(&self) -> MutexGuard<'_, Option<F>> {
        self.make.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        LazyLock::force(self)
    }
}

impl<T, F: FnOnce() -> T> DerefMut for LazyLock<T, F> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        LazyLock::force_mut(self)
    }
}

impl<T: Default> Default for LazyLock<T> {
    fn default() -> Self {
        LazyLock::new(T::default)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        host::note_use(ObjectId::ONCE);
        match self.value.peek() {
            Some(value) => f.debug_tuple("LazyLock").field(value).finish(),
            None => f.debug_tuple("LazyLock").field(&format_args!("<uninit>")).finish(),
        }
    }
}
