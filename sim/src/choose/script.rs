//! The chooser of a replay: it makes the decisions that it has been given.
//!
//! A decision that cannot be followed, because its task does not exist or cannot run, is passed
//! over. That is how the shrinker tries an edited case under the old decisions.

use std::ops::Range;

use super::chooser::{Alternatives, Chooser, Position, Switch};
use crate::vocabulary::{
    Action, Anchor, AtRisk, Counter, Crash, Decision, Fate, Fault, Faults, MachineId, ObjectId,
    Outcome, Readiness, Scope, ScopeKey, Stake, TaskId, TaskName,
};

pub(super) struct Script {
    /// Sorted by scope, and then by place in the scope.
    entries: Vec<Entry>,
    /// The scope last asked about, and its entries. Most questions are about the same one.
    recent: Option<(ScopeKey, Range<usize>)>,
    /// By number. Decisions name tasks and machines, and the kernel numbers them.
    task_names: Vec<String>,
    machine_names: Vec<String>,
    /// Answers where the script is silent.
    improviser: Box<dyn Chooser>,
}

struct Entry {
    decision: Decision,
    /// Its index in the order given.
    rank: usize,
    is_followed: bool,
}

impl Entry {
    /// The task's name, if it is a round, and the number of the operation or round.
    fn scope(&self) -> (Option<&str>, u32) {
        match &self.decision.scope {
            Scope::Operation(id) => (None, *id),
            Scope::Round(task, round) => (Some(task), *round),
        }
    }

    fn place(&self) -> (Counter, u32) {
        (self.decision.action.counter(), self.decision.position)
    }
}

impl Script {
    pub(super) fn new(decisions: &[Decision], improviser: Box<dyn Chooser>) -> Self {
        let ranked = decisions.iter().cloned().enumerate();
        let mut entries: Vec<Entry> =
            ranked.map(|(rank, decision)| Entry { decision, rank, is_followed: false }).collect();
        entries.sort_by(|a, b| (a.scope(), a.place()).cmp(&(b.scope(), b.place())));
        Script {
            entries,
            recent: None,
            task_names: Vec::new(),
            machine_names: Vec::new(),
            improviser,
        }
    }

    fn entries_in(&mut self, key: ScopeKey) -> Range<usize> {
        if let Some((recent, entries)) = &self.recent
            && *recent == key
        {
            return entries.clone();
        }
        let scope = match key {
            ScopeKey::Operation(id) => (None, id),
            ScopeKey::Round(task, round) => (Some(self.task_names[task.index()].as_str()), round),
        };
        let start = self.entries.partition_point(|entry| entry.scope() < scope);
        let end = self.entries.partition_point(|entry| entry.scope() <= scope);
        self.recent = Some((key, start..end));
        start..end
    }

    fn entries_at(&mut self, anchor: Anchor, counter: Counter) -> Range<usize> {
        let scope = self.entries_in(anchor.scope);
        let within = &self.entries[scope.clone()];
        let place = (counter, anchor.position);
        let start = within.partition_point(|entry| entry.place() < place);
        let end = within.partition_point(|entry| entry.place() <= place);
        scope.start + start..scope.start + end
    }

    /// Follows the first decision at `anchor` that `accept` can turn into an answer.
    fn follow<Answer>(
        &mut self,
        anchor: Anchor,
        counter: Counter,
        accept: impl Fn(Action<u32>) -> Option<Answer>,
    ) -> Option<Answer> {
        for index in self.entries_at(anchor, counter) {
            let action = self.entries[index].decision.action.rename(
                |name| number_of(name, &self.task_names),
                |name| number_of(name, &self.machine_names),
            );
            if let Some(answer) = action.and_then(&accept) {
                self.entries[index].is_followed = true;
                return Some(answer);
            }
        }
        None
    }
}

fn number_of(name: &str, names: &[String]) -> Option<u32> {
    names.iter().position(|known| known == name).map(|index| index as u32)
}

impl Chooser for Script {
    fn crash(&mut self, at: &Position, allowed: &[Faults]) -> Option<(MachineId, Crash)> {
        let scripted = self.follow(at.anchor, Counter::Points, |action| {
            let (machine, crash) = match action {
                Action::Kill(machine) => (MachineId(machine), Crash::Kill),
                Action::PowerCut(machine) => (MachineId(machine), Crash::PowerCut),
                _ => return None,
            };
            allowed[machine.index()].contains(crash.fault()).then_some((machine, crash))
        });
        scripted.or_else(|| self.improviser.crash(at, allowed))
    }

    fn switch(&mut self, at: &Position, alternatives: &Alternatives<'_>) -> Option<Switch> {
        let scripted = self.follow(at.anchor, Counter::Points, |action| {
            let (task, readiness) = match action {
                Action::Switch(task) => (task, Readiness::Runnable),
                Action::Wake(task) => (task, Readiness::SpuriousWakeUp),
                Action::Timeout(task) => (task, Readiness::EarlyTimer),
                _ => return None,
            };
            let switch = Switch { task: TaskId(task), readiness };
            alternatives.allows(switch).then_some(switch)
        });
        scripted.or_else(|| self.improviser.switch(at, alternatives))
    }

    fn fails_exchange(&mut self, at: Anchor) -> bool {
        let scripted = self
            .follow(at, Counter::Points, |action| (action == Action::FailExchange).then_some(()));
        scripted.is_some() || self.improviser.fails_exchange(at)
    }

    fn fault(&mut self, at: Anchor, fault: Fault, most: u64) -> Option<u64> {
        let scripted = self.follow(at, Counter::DiskCalls, |action| match action {
            Action::Fault(named, extent) if named == fault => Some(extent),
            _ => None,
        });
        scripted.or_else(|| self.improviser.fault(at, fault, most))
    }

    fn fate(&mut self, change: AtRisk) -> Fate {
        let mut is_lost = false;
        let mut lost_sectors = Vec::new();
        let mut missing = None;
        for index in self.entries_at(change.anchor, Counter::DiskCalls) {
            let entry = &mut self.entries[index];
            match (&entry.decision.action, change.stake) {
                (Action::Lose, Stake::Whole | Stake::Sectors(_)) => is_lost = true,
                (Action::LoseGrowth, Stake::Growth { .. }) => is_lost = true,
                (&Action::LoseSector(sector), Stake::Sectors(sectors)) if sector < sectors => {
                    lost_sectors.push(sector)
                }
                (&Action::ShortenGrowth(by), Stake::Growth { bytes, .. })
                    if (1..bytes).contains(&by) =>
                {
                    missing = Some(by)
                }
                _ => continue,
            }
            entry.is_followed = true;
        }
        lost_sectors.sort_unstable();
        lost_sectors.dedup();
        if is_lost {
            Fate::Lost
        } else if let Some(missing) = missing {
            Fate::Short(missing)
        } else if lost_sectors.is_empty() {
            self.improviser.fate(change)
        } else {
            Fate::Torn(lost_sectors)
        }
    }

    fn draw(&mut self, at: Anchor, bound: u64) -> u64 {
        let scripted = self.follow(at, Counter::Draws, |action| match action {
            Action::Draw(value) if value < bound => Some(value),
            _ => None,
        });
        scripted.unwrap_or_else(|| self.improviser.draw(at, bound))
    }

    fn note_task(&mut self, name: &TaskName) {
        self.task_names.push(name.to_string());
        self.improviser.note_task(name);
    }

    fn note_machine(&mut self, name: &str) {
        self.machine_names.push(name.to_owned());
        self.improviser.note_machine(name);
    }

    fn note_faults_set(&mut self, machine: MachineId) {
        self.improviser.note_faults_set(machine);
    }

    fn note_crash_invited(&mut self, machine: MachineId) {
        self.improviser.note_crash_invited(machine);
    }

    fn note_power_cut(&mut self) {
        self.improviser.note_power_cut();
    }

    fn note_tried(&mut self, lock: ObjectId) {
        self.improviser.note_tried(lock);
    }

    fn note_mark(&mut self) {
        self.improviser.note_mark();
    }

    fn hand_over(&mut self, outcome: &mut Outcome) {
        let unfollowed = self.entries.iter().filter(|entry| !entry.is_followed);
        let first = unfollowed.min_by_key(|entry| entry.rank);
        outcome.diverged_at = first.map(|entry| entry.decision.clone());
    }
}
