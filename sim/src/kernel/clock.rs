//! Virtual time.

use std::time::{Duration, SystemTime};

use super::state::Kernel;
use super::wait::Woken;
use crate::vocabulary::{Anchor, Fault, MachineId, ScopeKey, StepKind, TaskId};

/// A task that has read the clock this often, and done nothing else but read, waits for it.
const PATIENT_POLLS: u32 = 10_000;

/// A wall clock is set back by at most an hour.
const LONGEST_STEP_MS: u64 = 3_600_000;

/// A wait this long is meant never to end. If its timer fired, the clock would jump so far that
/// later deadlines overflowed.
const FOR_EVER: Duration = Duration::from_secs(10_000 * 365 * 24 * 3600);

impl Kernel {
    /// The time since the run began. Looking is no reading of the clock.
    #[cfg(feature = "native")]
    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// `None` is never.
    pub(crate) fn deadline_after(&mut self, delay: Duration) -> Option<Duration> {
        self.tell(self.now);
        if delay >= FOR_EVER { None } else { self.now.checked_add(delay) }
    }

    /// Reads the clock. If every task that can run only waits for it, it gathers speed, much as
    /// it jumps when they all sleep.
    pub(crate) fn read_clock(&mut self) -> Duration {
        self.tell(self.now);
        if self.in_observer() {
            return self.now;
        }
        let polls = self.current_task().clock_polls.saturating_add(1);
        self.current_task().clock_polls = polls;
        let is_polling = |task: &TaskId| self.tasks[*task].clock_polls > PATIENT_POLLS;
        if polls > PATIENT_POLLS
            && self.is_running()
            && self.tasks.runnable().iter().all(is_polling)
        {
            // Each leap is a small part of the time so far, so no deadline is missed by much.
            let leap = Duration::from_micros(u64::from(polls - PATIENT_POLLS).pow(2));
            self.advance_clock(self.now.saturating_add(leap).min(self.tasks.timers().horizon()));
        }
        self.now
    }

    pub(crate) fn wall_clock(&mut self, machine: MachineId) -> SystemTime {
        self.need_test_machine();
        self.true_time() - self.machines[machine].clock_lag
    }

    /// Called as a machine's process begins, with its first task. After a restart, the wall clock
    /// may have been set again from a source that is behind.
    pub(crate) fn maybe_set_clock_back(&mut self, process: TaskId) {
        let id = self.tasks[process].machine;
        let machine = &self.machines[id];
        let is_restart = !machine.endings.is_empty();
        if !(is_restart && machine.allows(Fault::ClockStep) && self.may_choose()) {
            return;
        }
        let anchor = Anchor { scope: ScopeKey::Round(process, 0), position: 0 };
        let Some(extent) = self.ask_about_fault(anchor, Fault::ClockStep, LONGEST_STEP_MS) else {
            return;
        };
        let by = Duration::from_millis(extent.clamp(1, LONGEST_STEP_MS));
        self.machines[id].clock_lag += by;
        self.trace(StepKind::ClockSetBack { machine: self.machines[id].name.clone(), by }, None);
    }

    /// Moves the clock, never backwards, and wakes the tasks whose time is up.
    #[inline]
    pub(super) fn advance_clock(&mut self, to: Duration) {
        self.now = self.now.max(to);
        self.tasks.fire_timers(self.now);
    }

    /// Ends a dying task's timed wait. Other timers stay as they are, since the living must find
    /// the clock as they left it.
    pub(crate) fn time_out_dying(&mut self, task: TaskId) {
        assert!(!self.is_running(), "while the run is running, only the kernel fires timers");
        let deadline = self.tasks[task].wait().and_then(|wait| wait.deadline);
        self.now = self.now.max(deadline.expect("the task has a timer"));
        self.tasks.wake(task, Woken::TimedOut);
    }
}
