//! The chooser of one run of an exhaustive search: it follows a route, and notes every other way.
//!
//! | Choice | Ways | Cost of a way that is not the default |
//! |---|---|---|
//! | Who runs, after a task has blocked or ended | Any runnable task | Nothing |
//! | Who runs, anywhere else | The same | A preemption |
//! | A spurious wake-up, an early timer, a failed exchange | Each that is possible | One of `spurious` |
//! | A crash, at any point or within a long write | Each machine, and each kind | A crash |
//! | What a power cut loses | Every fate of every change | Nothing |
//! | A draw | Every value | Nothing |
//!
//! A task that yields hands over to the next in turn, and any other choice counts as a preemption.
//! If those were free, two tasks that spin could keep a third waiting for ever, in endless ways.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::chooser::{Alternatives, Chooser, Position, Switch};
use crate::vocabulary::{
    Anchor, AtRisk, Bounds, Crash, Fate, Fault, Faults, Fork, MachineId, Outcome, Readiness,
    TaskId, Trail, Turn,
};

/// A draw of more values than this, such as the key of a hasher, is left at 0.
pub(crate) const WIDEST_DRAW: u64 = 256;

/// One run among all those within some bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub(crate) bounds: Bounds,
    /// Earliest first. At any other fork the run takes the default.
    pub(crate) turnings: Vec<Turning>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Turning {
    /// How many forks come before it.
    pub(crate) fork: usize,
    pub(crate) way: u64,
}

pub(super) struct Exhaustive {
    /// What the run has not yet spent.
    left: Bounds,
    /// Those still to come, latest first.
    turnings: Vec<Turning>,
    /// The kernel's, at the present point.
    fingerprint: Option<u64>,
    trail: Trail,
}

/// The choices that have a state. Two of them can come at one point.
#[derive(Clone, Copy)]
enum Question {
    Crash(TaskId),
    /// The task, unless it has stopped, since it then makes no difference which it was.
    Switch(Option<TaskId>),
}

impl Exhaustive {
    pub(super) fn new(route: &Route) -> Self {
        let turnings = route.turnings.iter().rev().copied().collect();
        Exhaustive { left: route.bounds, turnings, fingerprint: None, trail: Trail::default() }
    }

    /// Which of `ways` the route takes here.
    fn fork(&mut self, ways: u64, question: Option<Question>) -> u64 {
        if ways < 2 {
            return 0;
        }
        let state = question.and_then(|question| self.state(question));
        let number = self.trail.forks.len();
        self.trail.forks.push(Fork { ways, state, preemptions_left: self.left.preemptions });
        let turning = self.turnings.pop_if(|turning| turning.fork == number);
        // It is out of range only if the test is not deterministic, which the search then sees.
        turning.map_or(0, |turning| turning.way % ways)
    }

    /// All that decides what can follow, but for the preemptions that are left.
    fn state(&self, question: Question) -> Option<u64> {
        let (kind, task) = match question {
            Question::Crash(task) => (0, task.0),
            Question::Switch(Some(task)) => (1, task.0),
            Question::Switch(None) => (2, 0),
        };
        let Bounds { crashes, spurious, .. } = self.left;
        let parts = [self.fingerprint?, kind, task.into(), crashes.into(), spurious.into()];
        Some(xxh3_64(parts.map(u64::to_le_bytes).as_flattened()))
    }

    /// The default, or one of `others`.
    fn one_of<T>(
        &mut self,
        mut others: impl Iterator<Item = T> + Clone,
        question: Question,
    ) -> Option<T> {
        let way = self.fork(1 + others.clone().count() as u64, Some(question));
        others.nth(way.checked_sub(1)? as usize)
    }

    fn yes_or_no(&mut self) -> bool {
        self.fork(2, None) == 1
    }
}

impl Chooser for Exhaustive {
    fn crash(&mut self, at: &Position, allowed: &[Faults]) -> Option<(MachineId, Crash)> {
        if self.left.crashes == 0 {
            return None;
        }
        // No two points are alike to a crash: between any two, a process can change a plain
        // variable that the test looks at afterwards.
        let machines = (0..).map(MachineId).zip(allowed);
        let crashes = machines.flat_map(|(machine, faults)| {
            let kinds = [Crash::PowerCut, Crash::Kill].into_iter();
            kinds.filter(|crash| faults.contains(crash.fault())).map(move |crash| (machine, crash))
        });
        let crash = self.one_of(crashes, Question::Crash(at.task))?;
        self.left.crashes -= 1;
        Some(crash)
    }

    fn switch(&mut self, at: &Position, alternatives: &Alternatives<'_>) -> Option<Switch> {
        let is_free = at.turn == Turn::Stops;
        let may_switch = is_free || self.left.preemptions > 0;
        self.trail.lacked_preemptions |= !may_switch && alternatives.runnable.len() > 1;
        let runnable = if may_switch { alternatives.runnable } else { &[] };
        let switches = runnable.iter().filter(|task| **task != alternatives.default);
        let switches = switches.map(|&task| Switch { task, readiness: Readiness::Runnable });

        let waiters = if self.left.spurious > 0 { alternatives.waiters } else { &[] };
        let wake_ups = waiters.iter().flat_map(|waiter| {
            [Readiness::SpuriousWakeUp, Readiness::EarlyTimer]
                .map(|readiness| Switch { task: waiter.task, readiness })
        });
        let wake_ups = wake_ups.filter(|switch| alternatives.allows(*switch));

        let question = Question::Switch((!is_free).then_some(at.task));
        let switch = self.one_of(switches.chain(wake_ups), question)?;
        if switch.readiness != Readiness::Runnable {
            self.left.spurious -= 1;
        } else if !is_free {
            self.left.preemptions -= 1;
        }
        Some(switch)
    }

    fn fails_exchange(&mut self, _: Anchor) -> bool {
        let fails = self.left.spurious > 0 && self.yes_or_no();
        self.left.spurious -= u32::from(fails);
        fails
    }

    /// No disk call fails. These two are asked about as faults, and are what a crash can leave.
    fn fault(&mut self, _: Anchor, fault: Fault, most: u64) -> Option<u64> {
        match fault {
            Fault::Garbage => self.yes_or_no().then_some(1),
            // A kill that comes between two pages of a write.
            Fault::TornWrite if self.left.crashes > 0 => {
                let pages = Some(self.fork(1 + most, None)).filter(|pages| *pages > 0)?;
                self.left.crashes -= 1;
                Some(pages)
            }
            _ => None,
        }
    }

    fn fate(&mut self, change: AtRisk) -> Fate {
        match self.fork(2 + change.stake.shortfalls(), None) {
            0 => Fate::Kept,
            1 => Fate::Lost,
            way => change.stake.shortfall(way - 2),
        }
    }

    fn tear(&mut self, _: AtRisk, parts: &mut dyn Iterator<Item = Range<u64>>) -> Fate {
        let lost: Vec<u64> = parts.filter(|_| self.yes_or_no()).flatten().collect();
        if lost.is_empty() { Fate::Kept } else { Fate::Torn(lost) }
    }

    fn draw(&mut self, _: Anchor, bound: u64) -> u64 {
        if bound > WIDEST_DRAW {
            self.trail.had_wide_draw = true;
            return 0;
        }
        self.fork(bound, None)
    }

    fn wants_fingerprints(&self) -> bool {
        self.left.skips_equivalent
    }

    fn note_fingerprint(&mut self, fingerprint: u64) {
        self.fingerprint = Some(fingerprint);
    }

    fn note_hidden_state(&mut self) {
        self.trail.has_hidden_state = true;
    }

    fn hand_over(&mut self, outcome: &mut Outcome) {
        outcome.trail = Some(Box::new(std::mem::take(&mut self.trail)));
    }
}
