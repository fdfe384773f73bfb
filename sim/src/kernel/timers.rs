//! The queue of deadlines.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::choose::Clock;
use crate::vocabulary::TaskId;

/// Timers fire in the order of their keys: by deadline, and then in the order they were set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TimerKey {
    deadline: Duration,
    serial: u64,
}

pub(super) struct Timers {
    queue: BTreeMap<TimerKey, TaskId>,
    timers_set: u64,
    /// The first deadline in the queue, or the end of time. Every point looks at it.
    horizon: Duration,
}

impl Timers {
    pub(super) fn new() -> Self {
        Timers { queue: BTreeMap::new(), timers_set: 0, horizon: Duration::MAX }
    }

    pub(super) fn set(&mut self, task: TaskId, deadline: Duration) -> TimerKey {
        self.timers_set += 1;
        let key = TimerKey { deadline, serial: self.timers_set };
        self.queue.insert(key, task);
        self.horizon = self.horizon.min(deadline);
        key
    }

    #[inline(never)]
    pub(super) fn cancel(&mut self, key: TimerKey) {
        let task = self.queue.remove(&key);
        assert!(task.is_some(), "a timer is cancelled once");
        self.horizon = self.next_deadline().unwrap_or(Duration::MAX);
    }

    /// No timer is due before this.
    #[inline]
    pub(super) fn horizon(&self) -> Duration {
        self.horizon
    }

    pub(super) fn next_deadline(&self) -> Option<Duration> {
        self.first().map(|(_, deadline)| deadline)
    }

    pub(super) fn first(&self) -> Option<(TaskId, Duration)> {
        self.queue.first_key_value().map(|(key, task)| (*task, key.deadline))
    }

    /// The task whose timer fires first, if that is due at `now`.
    pub(super) fn first_due(&self, now: Duration) -> Option<TaskId> {
        let (task, deadline) = self.first()?;
        (deadline <= now).then_some(task)
    }
}

/// The clock as a chooser sees it.
pub(super) struct ClockFace<'a> {
    pub(super) now: &'a Duration,
    pub(super) timers: &'a Timers,
}

impl Clock for ClockFace<'_> {
    fn now(&self) -> Duration {
        *self.now
    }

    fn next_timer(&self) -> Option<(TaskId, Duration)> {
        self.timers.first()
    }
}
