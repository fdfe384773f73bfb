//! Virtual time, and the timers that it fires.

use std::time::Duration;

use super::Run;
use super::task::Woken;
use crate::schedule::{TaskId, Turn};

/// Time moves at every point, or a task that spins could wait for a sleeper for ever.
const STEP_TIME: Duration = Duration::from_micros(1);
const YIELD_TIME: Duration = Duration::from_micros(100);

impl Run {
    #[inline]
    pub(super) fn tick(&mut self, turn: Turn) {
        let tick = if turn == Turn::Yields { YIELD_TIME } else { STEP_TIME };
        self.now = self.now.saturating_add(tick);
        if self.now >= self.next_timer {
            self.fire_timers();
        }
    }

    pub(super) fn earliest_timer(&self) -> Option<(TaskId, Duration)> {
        let deadline = |id: &TaskId| Some((*id, self.tasks[id.index()].wait()?.deadline?));
        self.waiting.iter().filter_map(deadline).min_by_key(|(_, deadline)| *deadline)
    }

    pub(super) fn advance_clock(&mut self, to: Duration) {
        self.now = self.now.max(to);
        if self.now >= self.next_timer {
            self.fire_timers();
        }
    }

    #[inline(never)]
    fn fire_timers(&mut self) {
        self.next_timer = Duration::MAX;
        while let Some((task, deadline)) = self.earliest_timer() {
            if deadline > self.now {
                self.next_timer = deadline;
                break;
            }
            self.wake(task, Woken::TimedOut);
        }
    }
}
