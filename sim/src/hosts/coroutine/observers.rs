//! Code that looks at a run without being part of it: listeners, events, marks, log fields and
//! `Witness::with`.
//!
//! Nothing that an observer does is a scheduling point, so no other task runs until it is done.
//! It therefore cannot wait for one, or start one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::current::{inside, with};
use super::run::{Instruction, Run};
use crate::kernel::Point;
use crate::vocabulary::{ObjectId, PointKind};

/// An observer that passes this many points is spinning on something that cannot change.
const MOST_POINTS: u32 = 10_000_000;
/// A yield says as much, so it counts as this many.
const POINTS_IN_A_YIELD: u32 = 10_000;

/// The payload that unwinds a condition which would have to wait.
struct WouldWait;

/// Calls `look` as an observer, so that looking cannot change the run.
#[inline]
pub(crate) fn observe<R>(look: impl FnOnce() -> R) -> R {
    struct Restore;
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            with(Run::end_observing);
        }
    }
    with(Run::begin_observing);
    let _restore = Restore;
    look()
}

/// Evaluates a mark's condition. One that needs a lock that is held counts as false.
pub(crate) fn evaluate_condition(condition: impl FnOnce() -> bool) -> bool {
    let outer = inside(|run| std::mem::replace(&mut run.observer.is_condition, true));
    let result = catch_unwind(AssertUnwindSafe(|| observe(condition)));
    inside(|run| {
        run.observer.is_condition = outer;
        run.observer.is_giving_up = false;
    });
    match result {
        Ok(holds) => holds,
        Err(payload) if payload.is::<WouldWait>() => false,
        Err(payload) => resume_unwind(payload),
    }
}

#[cold]
pub(super) fn give_up_condition() -> ! {
    resume_unwind(Box::new(WouldWait))
}

impl Run {
    #[inline]
    pub(super) fn begin_observing(&mut self) {
        if !self.kernel.in_observer() {
            self.observer.points = 0;
            // Witnesses, oracles and models all keep what they see.
            self.kernel.touch(ObjectId::WORLD);
        }
        self.kernel.observer_depth += 1;
    }

    #[inline]
    pub(super) fn end_observing(&mut self) {
        // It is 0 already if the observer has been made an ordinary part of its task.
        self.kernel.observer_depth = self.kernel.observer_depth.saturating_sub(1);
    }

    /// What an observer does at a point.
    pub(super) fn step_in_observer(&mut self, Point { kind, object, .. }: Point) -> Instruction {
        self.kernel.touch_as_observer(object);
        self.observer.points += if kind == PointKind::Yield { POINTS_IN_A_YIELD } else { 1 };
        if self.observer.points < MOST_POINTS {
            return Instruction::Continue;
        }
        self.observer_must_wait()
    }

    /// Gives a condition up. Any other observer fails the run, and may then wait like any task.
    #[cold]
    pub(super) fn observer_must_wait(&mut self) -> Instruction {
        if self.observer.is_condition && !self.observer.is_giving_up {
            self.observer.is_giving_up = true;
            self.observer.points = 0;
            return Instruction::GiveUp;
        }
        self.fail_observer("wait for another task");
        Instruction::Continue
    }
}
