//! What a scheduling strategy must supply, and the picks that several have in common.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::choose::chooser::{Access, Alternatives, Position, Switch};
use crate::choose::contest::Contest;
use crate::vocabulary::{Survey, TaskId};

/// Decides contests for one run. `Seeded` makes a whole chooser of it.
#[allow(unused_variables, reason = "the defaults ignore them, and the names document them")]
pub(super) trait Strategy: 'static {
    /// One of the contest's runnable tasks.
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId;

    /// The current task has come to a point, be that a contest or not.
    fn note_point(&mut self, at: &Position) {}

    /// A sleeper to wake by its timer, though another task could run. It is asked at every point.
    fn let_time_pass(
        &mut self,
        at: &Position,
        alternatives: &Alternatives<'_>,
        rng: &mut ChaCha8Rng,
    ) -> Option<Switch> {
        None
    }

    /// This task goes next, and makes this access.
    fn note_access(&mut self, task: TaskId, access: Access) {}

    fn take_survey(&mut self) -> Option<Survey> {
        None
    }
}

impl Contest<'_> {
    #[inline]
    pub(super) fn any(&self, rng: &mut ChaCha8Rng) -> TaskId {
        self.runnable[rng.random_range(0..self.runnable.len() as u32) as usize]
    }

    /// Any runnable task but the current one. A contest always has one.
    pub(super) fn any_other(&self, rng: &mut ChaCha8Rng) -> TaskId {
        loop {
            let task = self.any(rng);
            if task != self.current {
                return task;
            }
        }
    }

    /// The runnable task of the highest priority. `priorities` is by task number.
    #[inline]
    pub(super) fn highest(&self, priorities: &[u32]) -> TaskId {
        let tasks = self.runnable.iter().copied();
        tasks.max_by_key(|task| priorities[task.index()]).unwrap_or(self.default)
    }
}
