//! Stretches of a task in which it can be neither suspended nor unwound.
//!
//! The scheduler and teardown both heed the task's flag. A crash does suspend such a task, but
//! only for as long as it takes to copy the disk: no other task runs meanwhile.

use super::{Location, PointKind, point, with};
use crate::schedule::ObjectId;

pub(crate) fn run_foreign<T>(location: Location, call: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            with(|run| run.task().foreign = self.0);
        }
    }

    // Other tasks get their turn, and a dead task its end, between two calls.
    let is_dead = with(|run| run.is_tearing_down()) == Some(true);
    point(if is_dead { PointKind::Yield } else { PointKind::Placed }, ObjectId::PLACED, location);
    let _restore = with(|run| Restore(std::mem::replace(&mut run.task().foreign, true)));
    call()
}
