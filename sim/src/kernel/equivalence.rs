//! Keeping the tasks' [histories](super::histories), in a run whose chooser wants them.

use std::hash::Hash;

use super::histories::combine;
use super::scheduling::Point;
use super::state::Kernel;
use super::tasks::Task;
use crate::choose::Access;
use crate::vocabulary::{ObjectId, PointKind};

impl Kernel {
    /// Says that the current step reads or changes `object`, besides that of its point.
    #[inline]
    pub(crate) fn touch(&mut self, object: ObjectId) {
        if self.histories.is_some() {
            self.note_write(object);
        }
    }

    #[cold]
    #[inline(never)]
    fn note_write(&mut self, object: ObjectId) {
        if let Some(histories) = &mut self.histories {
            histories.write(self.current, object);
        }
    }

    /// Says that an observer uses `object`, which has no number if no task has used it yet.
    #[inline]
    pub(crate) fn touch_as_observer(&mut self, object: ObjectId) {
        if object == ObjectId::NONE { self.raise_barrier() } else { self.touch(object) }
    }

    /// Says that the current task has been told `value`, which no object accounts for.
    #[inline]
    pub(super) fn tell(&mut self, value: impl Hash) {
        if let Some(histories) = &mut self.histories {
            histories.note_hashed(self.current, value);
        }
    }

    /// Says that the run depends on something that no history has.
    pub(crate) fn note_hidden_state(&mut self) {
        self.chooser.note_hidden_state();
    }

    /// Makes all that has happened so far come before all that follows.
    #[inline]
    pub(super) fn raise_barrier(&mut self) {
        if self.histories.is_some() {
            self.note_last_access();
            let state = combine(self.fingerprint(), self.current.0.into());
            self.histories.as_mut().expect("it was just seen").raise_barrier(state);
        }
    }

    /// The current task has come to `point`, so its step is over.
    #[cold]
    #[inline(never)]
    pub(super) fn end_step(&mut self, point: Point) {
        self.note_last_access();
        if let Some(histories) = &mut self.histories {
            histories.note(self.current, point.kind as u64);
        }
        // A user places a point where tasks share something that is not simulated.
        if point.kind == PointKind::Placed {
            self.note_hidden_state();
        }
    }

    /// A step begins with the access that the task's last point announced.
    pub(super) fn note_last_access(&mut self) {
        let Some(histories) = &mut self.histories else { return };
        let Access { kind, object } = self.tasks.accesses[self.current.index()];
        // Even a shared lock changes what others can do.
        if kind == PointKind::Load {
            histories.read(self.current, object);
        } else {
            histories.write(self.current, object);
        }
    }

    /// Equal fingerprints have equal futures, once the same task is chosen to run.
    #[cold]
    #[inline(never)]
    pub(super) fn fingerprint(&mut self) -> u64 {
        let histories = self.histories.as_mut().expect("only a run with histories asks");
        let tasks = histories.fingerprint(self.tasks.all().iter().map(Task::standing));
        combine(tasks, self.now.as_nanos() as u64)
    }
}
