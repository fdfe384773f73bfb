//! Deadlocks and livelocks.
//!
//! A strategy may starve a task and a fault may last, so a stretch without progress proves
//! nothing by itself. It is followed by an equally long calm stretch: tasks take strict turns and
//! no fault strikes. Only if nothing finishes then does the run fail.

use std::fmt::Write;

use super::task::{State, Task, WaitKind};
use super::{Location, Run};
use crate::failure::{DEADLOCK, Failure, LIVELOCK};
use crate::schedule::{ObjectId, TaskId};

const DEFAULT_LIMIT: u64 = 250_000;

/// While calm, the next timer fires this often, in steps.
const TIMER_GAP: u64 = 256;

pub(super) struct Stall {
    /// The length of each stretch, in steps.
    limit: u64,
    calm_from: u64,
    gives_up_at: u64,
}

impl Default for Stall {
    fn default() -> Self {
        Stall::from_step(0, DEFAULT_LIMIT)
    }
}

impl Stall {
    fn from_step(step: u64, limit: u64) -> Self {
        let calm_from = step.saturating_add(limit);
        Stall { limit, calm_from, gives_up_at: calm_from.saturating_add(limit) }
    }
}

fn place(location: Location) -> String {
    format!(" at {}:{}", location.file(), location.line())
}

fn name(lock: ObjectId) -> String {
    match lock {
        ObjectId::ONCE => "a one-time initialisation".to_owned(),
        ObjectId(ObjectId::LIMIT..) => "a file's lock".to_owned(),
        ObjectId(number) => format!("lock {number}"),
    }
}

impl Run {
    #[inline]
    pub(crate) fn note_progress(&mut self) {
        self.set_stall_limit(self.stall.limit);
    }

    pub(crate) fn set_stall_limit(&mut self, steps: u64) {
        if !self.is_muted() {
            self.stall = Stall::from_step(self.outcome.steps, steps.max(1));
        }
    }

    #[inline]
    pub(super) fn is_calm(&self) -> bool {
        self.outcome.steps > self.stall.calm_from
    }

    fn slept_through_calm(&self, task: &Task) -> bool {
        matches!(task.state, State::Waiting { since_step, .. } if since_step < self.stall.calm_from)
    }

    /// Called at each calm step.
    #[cold]
    pub(super) fn watch_stall(&mut self) {
        if self.outcome.steps.is_multiple_of(TIMER_GAP)
            && let Some((_, deadline)) = self.earliest_timer()
        {
            self.advance_clock(deadline);
        }
        if self.outcome.steps < self.stall.gives_up_at {
            return;
        }
        // A long sleep, drowned out by busier timers, may yet end the stall.
        let sleepers = || self.tasks.iter().filter(|task| self.slept_through_calm(task));
        if let Some(deadline) = sleepers().filter_map(|task| task.wait()?.deadline).min() {
            self.advance_clock(deadline);
            self.stall.gives_up_at += self.stall.limit;
            return;
        }

        // Background tasks keep ticking through a deadlock of the tasks that matter.
        let stuck = sleepers().any(|task| task.is_in_operation() || waits_for_lock(task));
        let busy = self.tasks.iter().any(|task| {
            task.is_in_operation() && !task.is_finished() && !self.slept_through_calm(task)
        });
        let failure = if stuck && !busy {
            self.stalled(DEADLOCK, "tasks wait for ever")
        } else {
            let limit = self.stall.limit;
            self.stalled(
                LIVELOCK,
                &format!("nothing finished in {limit} fair steps without faults"),
            )
        };
        self.fail(failure);
    }

    /// Called when no task can run. Idle tasks may outlive the main one, as threads do.
    pub(super) fn check_for_deadlock(&mut self) {
        if !self.tasks[0].is_finished() || self.tasks.iter().any(waits_for_lock) {
            let failure = self.stalled(DEADLOCK, "tasks wait for ever");
            self.fail(failure);
        }
    }

    fn stalled(&self, rule: &str, headline: &str) -> Failure {
        let mut message = headline.to_owned();
        for (id, task) in self.numbered_tasks().filter(|(_, task)| !task.is_finished()) {
            let _ = write!(message, "\n{} {}", self.label(id), self.describe_wait(task));
            for (lock, location) in &task.held {
                let _ = write!(message, "\n  and holds {}, taken{}", name(*lock), place(location));
            }
        }
        Failure::new(rule, message)
    }

    fn describe_wait(&self, task: &Task) -> String {
        let Some(wait) = task.wait() else { return "keeps running".to_owned() };
        let what = match wait.kind {
            WaitKind::Lock | WaitKind::SharedLock => {
                let holds = |task: &Task| task.held.iter().any(|(lock, _)| *lock == wait.object);
                let holders = self.numbered_tasks().filter(|(_, task)| holds(task));
                let names: Vec<&str> = holders.map(|(id, _)| self.label(id)).collect();
                match names.join(", ").as_str() {
                    "" => format!("waits for {}", name(wait.object)),
                    names => format!("waits for {} (held by {names})", name(wait.object)),
                }
            }
            WaitKind::Condvar => "waits on a condition variable".to_owned(),
            WaitKind::Channel => "waits on a channel".to_owned(),
            WaitKind::Park => "is parked".to_owned(),
            WaitKind::Sleep => "sleeps".to_owned(),
            WaitKind::Join(other) => format!("waits for {} to end", self.label(other)),
            WaitKind::Disk => "waits for the disk".to_owned(),
        };
        what + &place(wait.location)
    }

    pub(super) fn numbered_tasks(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        (0..).map(TaskId).zip(&self.tasks)
    }
}

fn waits_for_lock(task: &Task) -> bool {
    task.wait().is_some_and(|wait| wait.kind.is_lock())
}
