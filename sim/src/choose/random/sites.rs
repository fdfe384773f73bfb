//! Where each task stands, for the strategies that go by the code and not by the task.

use crate::choose::chooser::Position;
use crate::vocabulary::{Site, TaskId};

#[derive(Default)]
pub(super) struct Sites {
    /// By task number.
    latest: Vec<Site>,
}

impl Sites {
    #[inline]
    pub(super) fn note(&mut self, at: &Position) {
        if self.latest.len() <= at.task.index() {
            self.latest.resize(at.task.index() + 1, Site::NONE);
        }
        self.latest[at.task.index()] = at.place.site(at.kind);
    }

    /// The site of the task's next access. One that has not started has none.
    #[inline]
    pub(super) fn of(&self, task: TaskId) -> Site {
        self.latest.get(task.index()).copied().unwrap_or(Site::NONE)
    }
}
