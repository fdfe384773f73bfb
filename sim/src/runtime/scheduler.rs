//! The one place where a run decides who goes next.
//!
//! At each point the script speaks first, then the improviser, then the quiet default: stay on the
//! task; the lowest runnable task when it blocks or ends; the next in turn when it yields.
//! Whatever differs from the default is recorded, so the record alone gives the same run.

use std::hash::Hasher;
use std::time::Duration;

use super::point::{Next, PointKind};
use super::task::{State, Woken};
use super::{Location, Run};
use crate::decision::{Action, Anchor, Counter};
use crate::fault::Crash;
use crate::schedule::{Access, Contest, ObjectId, TaskId, Turn};
use crate::trace::StepKind;

/// Time moves at every point, or a task that spins could wait for a sleeper for ever.
const STEP_TIME: Duration = Duration::from_micros(1);
const YIELD_TIME: Duration = Duration::from_micros(100);

/// This many reads in a row of one object are a spin, and count as a yield.
const SPIN_READS: u32 = 16;

impl Run {
    pub(super) fn step(&mut self, kind: PointKind, object: ObjectId, location: Location) -> Next {
        if self.is_unobserved() {
            return Next::Continue;
        }
        self.pulse.beat(location);
        let turn = self.turn_at(kind, object);
        let unwinding = self.is_unwinding();
        if self.teardown.is_some() {
            return self.step_in_teardown(kind, turn);
        }
        if self.outcome.failure.is_some() {
            return Next::Suspend;
        }

        let current = self.current;
        self.outcome.steps += 1;
        self.digest
            .write_u64(u64::from(current.0) << 40 | (kind as u64) << 32 | u64::from(object.0));
        self.accesses[current.index()] = Access { object, writes: kind.writes() };
        self.task().cursor.points = self.task().cursor.points.wrapping_add(1);
        self.trace(StepKind::Point, Some(location), |_| match object.0 {
            1..ObjectId::LIMIT => format!("{} (object {})", kind.verb(), object.0),
            _ => kind.verb().to_owned(),
        });
        let tick = if turn == Turn::Yields { YIELD_TIME } else { STEP_TIME };
        self.advance_clock(self.now.saturating_add(tick));

        // std's `panicking` is per OS thread, so others would see this task's panic as their own.
        if unwinding && turn == Turn::Continues {
            return Next::Continue;
        }
        match self.choose(kind, turn, location) {
            Some(next) if next == current => Next::Continue,
            Some(next) => {
                self.next = Some(next);
                Next::Suspend
            }
            None => Next::Suspend,
        }
    }

    #[inline]
    fn turn_at(&mut self, kind: PointKind, object: ObjectId) -> Turn {
        let rereads = &mut self.task().rereads;
        let polls = matches!(kind, PointKind::Load | PointKind::TryLock);
        *rereads = (object, if polls && rereads.0 == object { rereads.1 + 1 } else { 0 });
        match kind {
            PointKind::Block | PointKind::Exit => Turn::Stops,
            PointKind::Yield => Turn::Yields,
            _ if rereads.1 >= SPIN_READS => Turn::Yields,
            _ => Turn::Continues,
        }
    }

    /// The task to run next, or `None` if the driver must first stop a machine or the run.
    #[inline]
    fn choose(&mut self, kind: PointKind, turn: Turn, location: Location) -> Option<TaskId> {
        let must_stay = turn == Turn::Continues && self.task().foreign;
        if self.is_calm() {
            self.watch_stall();
            let turn = if must_stay { turn } else { Turn::Yields };
            return self.default_task(turn).filter(|_| self.outcome.failure.is_none());
        }
        if let Some(crash) = self.crash_here(kind) {
            self.stopping = Some(crash);
            return None;
        }
        if must_stay {
            return Some(self.current);
        }
        let default = self.default_task(turn)?;
        if self.setting_up {
            return Some(default);
        }
        let action = self.scripted_switch().or_else(|| self.improvised_switch(kind, turn, default));
        self.outcome.contests += u64::from(self.runnable.len() > 1);
        match action {
            Some(action) if action != Action::Switch(default.0) => {
                Some(self.depart(action, turn, location))
            }
            _ => Some(default),
        }
    }

    /// The quiet default. If every task waits, time jumps to the next timer.
    #[inline]
    pub(super) fn default_task(&mut self, turn: Turn) -> Option<TaskId> {
        if turn == Turn::Continues {
            return Some(self.current);
        }
        if self.runnable.is_empty() && !self.tasks[0].is_finished() {
            let (_, deadline) = self.earliest_timer()?;
            self.advance_clock(deadline);
        }
        let tasks = || self.runnable.iter().copied();
        let later = tasks().filter(|task| turn == Turn::Yields && *task > self.current);
        later.min().or_else(|| tasks().min())
    }

    pub(super) fn point_anchor(&mut self) -> Anchor {
        let cursor = &self.task().cursor;
        Anchor { scope: cursor.scope, position: cursor.points }
    }

    /// The script's first decision at this point that `accept` takes.
    #[inline]
    fn scripted<T>(&mut self, accept: impl Fn(&Run, Action<u32>) -> Option<T>) -> Option<T> {
        let cursor = &self.tasks[self.current.index()].cursor;
        if cursor.scripted.is_empty() {
            return None;
        }
        let mut here = self.script.at(&cursor.scripted, Counter::Points, cursor.points);
        let (index, accepted) = here.find_map(|index| {
            let action = self.script.get(index).action.rename(
                |name| (0..self.tasks.len() as u32).find(|&id| self.label(TaskId(id)) == name),
                |name| self.machines.iter().position(|it| it.name == *name).map(|it| it as u32),
            )?;
            Some((index, accept(self, action)?))
        })?;
        self.script.mark_used(index);
        Some(accepted)
    }

    #[inline]
    fn crash_here(&mut self, kind: PointKind) -> Option<(usize, Option<Crash>)> {
        let scripted = self.scripted(|run, action| {
            let (machine, crash) = match action {
                Action::Kill(machine) => (machine as usize, Crash::Kill),
                Action::PowerCut(machine) => (machine as usize, Crash::PowerCut),
                _ => return None,
            };
            run.machines[machine].can_crash(crash).then_some((machine, crash))
        });
        let (machine, crash) = scripted.or_else(|| {
            let machine = self.tasks[self.current.index()].machine;
            let hazards = self.improviser.as_mut()?.hazards.as_mut()?;
            Some((machine, hazards.crash(machine, kind.is_disk(), self.machines[machine].faults)?))
        })?;
        let action = match crash {
            Crash::Kill => Action::Kill(machine as u32),
            Crash::PowerCut => Action::PowerCut(machine as u32),
        };
        let anchor = self.point_anchor();
        self.record(anchor, action);
        Some((machine, Some(crash)))
    }

    #[inline]
    fn scripted_switch(&mut self) -> Option<Action<u32>> {
        self.scripted(|run, action| {
            let task = |id: u32| &run.tasks[id as usize];
            let possible = match action {
                Action::Switch(id) => task(id).is_runnable(),
                Action::Wake(id) => task(id).wait().is_some_and(|it| it.kind.can_wake_spuriously()),
                Action::Timeout(id) => task(id).wait().is_some_and(|it| it.deadline.is_some()),
                _ => false,
            };
            possible.then_some(action)
        })
    }

    #[inline]
    fn improvised_switch(
        &mut self,
        kind: PointKind,
        turn: Turn,
        default: TaskId,
    ) -> Option<Action<u32>> {
        let improviser = self.improviser.as_mut()?;
        if improviser.disturbs() {
            return self.disturbance();
        }
        let unseen = kind == PointKind::Unlock
            && !improviser.switches_before_unlock
            && !self.tried_locks.contains(&self.accesses[self.current.index()].object);
        if self.runnable.len() < 2 || unseen {
            return None;
        }
        let (runnable, accesses) = (&self.runnable[..], &self.accesses[..]);
        let contest = Contest { runnable, current: self.current, turn, default, accesses };
        Some(Action::Switch(improviser.pick(&contest).0))
    }

    /// A timer that fires while others can run, or a spurious wake-up.
    fn disturbance(&mut self) -> Option<Action<u32>> {
        let improviser = self.improviser.as_mut()?;
        if self.waiting.is_empty() || self.tasks[0].is_finished() {
            return None;
        }
        let task = self.waiting[improviser.below(self.waiting.len() as u64) as usize];
        let wait = self.tasks[task.index()].wait()?;
        match (wait.deadline.is_some(), wait.kind.can_wake_spuriously()) {
            (true, true) if improviser.below(4) == 0 => Some(Action::Wake(task.0)),
            (true, _) => Some(Action::Timeout(task.0)),
            (false, true) => Some(Action::Wake(task.0)),
            (false, false) => None,
        }
    }

    /// Records a departure from the default schedule, and returns the task that it runs.
    fn depart(&mut self, action: Action<u32>, turn: Turn, location: Location) -> TaskId {
        let (Action::Switch(id) | Action::Wake(id) | Action::Timeout(id)) = action else {
            unreachable!("only scheduling decisions depart from the default schedule");
        };
        let (task, anchor) = (TaskId(id), self.point_anchor());
        self.record(anchor, action);
        self.outcome.preemptions += u32::from(turn == Turn::Continues);
        self.trace(StepKind::Switch, Some(location), |run| {
            let how = if turn == Turn::Continues { "is preempted by" } else { "gives way to" };
            let why = match action {
                Action::Wake(_) => ", woken spuriously",
                Action::Timeout(_) => ", whose timer fires",
                _ => "",
            };
            format!("{how} {}{why}", run.label(task))
        });
        match (action, self.tasks[task.index()].wait().and_then(|wait| wait.deadline)) {
            (Action::Wake(_), _) => self.wake(task, Woken::Early),
            (Action::Timeout(_), Some(deadline)) => self.advance_clock(deadline),
            _ => {}
        }
        task
    }

    pub(super) fn earliest_timer(&self) -> Option<(TaskId, Duration)> {
        let deadline = |id: &TaskId| Some((*id, self.tasks[id.index()].wait()?.deadline?));
        self.waiting.iter().filter_map(deadline).min_by_key(|(_, deadline)| *deadline)
    }

    #[inline]
    pub(super) fn advance_clock(&mut self, to: Duration) {
        self.now = self.now.max(to);
        if self.now >= self.next_timer {
            self.fire_timers();
        }
    }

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

    /// A recorded choice in `0..bound`, whose quiet default is 0.
    pub(crate) fn draw(&mut self, bound: u64) -> u64 {
        if bound < 2 || self.is_muted() || self.is_unobserved() {
            return 0;
        }
        let cursor = &mut self.tasks[self.current.index()].cursor;
        cursor.draws += 1;
        let anchor = Anchor { scope: cursor.scope, position: cursor.draws };
        let scripted = self.script.at(&cursor.scripted, Counter::Draws, cursor.draws).next();
        let value = match scripted.map(|index| (index, &self.script.get(index).action)) {
            Some((index, &Action::Draw(value))) if value < bound => {
                self.script.mark_used(index);
                value
            }
            _ => self.improviser.as_mut().map_or(0, |improviser| improviser.below(bound)),
        };
        if value != 0 {
            self.record(anchor, Action::Draw(value));
        }
        self.absorb(value);
        value
    }

    /// Takes a task out of the run, and wakes whoever joins it.
    pub(super) fn retire(&mut self, id: TaskId) {
        self.tasks[id.index()].state = State::Finished;
        self.runnable.retain(|task| *task != id);
        self.waiting.retain(|task| *task != id);
        self.wake_all(ObjectId::end_of(id));
    }
}
