//! Contests: the points at which two or more tasks can run, and which of them are worth a choice.

use rustc_hash::FxHashSet;

use super::chooser::{Access, Alternatives, Position, Switch};
use crate::vocabulary::{ObjectId, Place, PointKind, Readiness, TaskId, Turn};

#[derive(Clone, Copy)]
pub(super) struct Contest<'a> {
    /// At least two, in the order in which they became runnable.
    pub(super) runnable: &'a [TaskId],
    pub(super) current: TaskId,
    pub(super) turn: Turn,
    /// Where the current task stands.
    pub(super) place: Place,
    /// The task that the quiet default would pick.
    pub(super) default: TaskId,
    /// Every task's next access, by task number.
    pub(super) accesses: &'a [Access],
}

/// Leaves out switches that can show nothing new.
///
/// A switch just before an unlock differs from one just after it only to a task that tries the
/// lock without waiting. Unlocks are a large share of all points, so most runs spend no choice
/// there until the lock has been tried.
pub(super) struct Pruning {
    tried_locks: FxHashSet<ObjectId>,
    /// The first try of a lock can find it held only in a run that has this on.
    switches_before_any_unlock: bool,
}

impl Pruning {
    pub(super) fn new(switches_before_any_unlock: bool) -> Self {
        Pruning { tried_locks: FxHashSet::default(), switches_before_any_unlock }
    }

    pub(super) fn note_tried(&mut self, lock: ObjectId) {
        self.tried_locks.insert(lock);
    }

    /// Lets `pick` choose a runnable task, if this is a contest worth a choice.
    #[inline(always)]
    pub(super) fn hold_contest(
        &self,
        at: &Position,
        alternatives: &Alternatives<'_>,
        pick: impl FnOnce(&Contest<'_>) -> TaskId,
    ) -> Option<Switch> {
        if alternatives.runnable.len() < 2 {
            return None;
        }
        let is_untried_unlock =
            at.kind == PointKind::Unlock && !self.tried_locks.contains(&at.object);
        if is_untried_unlock && !self.switches_before_any_unlock {
            return None;
        }
        let task = pick(&Contest {
            runnable: alternatives.runnable,
            current: at.task,
            turn: at.turn,
            place: at.place,
            default: alternatives.default,
            accesses: alternatives.accesses,
        });
        if is_untried_unlock {
            let next = alternatives.accesses[task.index()];
            let would_only_wait = next.kind.waits() && next.object == at.object;
            if would_only_wait {
                return None;
            }
        }
        Some(Switch { task, readiness: Readiness::Runnable })
    }
}
