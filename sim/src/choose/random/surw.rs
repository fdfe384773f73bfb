//! The selectively uniform random walk (Zhao, Wolff, Mathur and Roychoudhury, ASPLOS 2025).
//!
//! A walk that picks any task at every point favours schedules in which tasks keep in step. To
//! make all orders equally likely, each task must weigh as much as it has left to do. Over a whole
//! run there are far too many orders for that to help. So only the accesses to one shared object
//! are *selected* for it, and between those the walk is a plain one.
//!
//! The paper's program has named variables. Here an object is known by the sites that access it,
//! since it has another number in every run.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::strategy::Strategy;
use crate::choose::chooser::{Access, Position};
use crate::choose::contest::Contest;
use crate::vocabulary::{ObjectId, Site, Survey, TaskId, Turn};

pub(super) struct Surw {
    selected: FxHashSet<Site>,
    /// By task number: how many selected accesses each has left, if it does as in the survey.
    remaining: Vec<u32>,
    /// By task number: whether its next access is a selected one.
    is_at_selected: Vec<bool>,
    /// The task that is to make the next selected access. It may not have been started yet.
    intended: Option<TaskId>,
}

impl Surw {
    pub(super) fn new(survey: &Survey, rng: &mut ChaCha8Rng) -> Self {
        let object = shared_objects(survey).choose(rng).copied();
        let on_object = survey.visits.iter().filter(|visit| Some(visit.object) == object);
        let selected: FxHashSet<Site> = on_object.map(|visit| visit.site).collect();
        let mut remaining = Vec::new();
        for visit in survey.visits.iter().filter(|visit| selected.contains(&visit.site)) {
            remaining.resize(remaining.len().max(visit.task as usize + 1), 0);
            remaining[visit.task as usize] += 1;
        }
        let is_at_selected = Vec::new();
        Surw { selected, remaining, is_at_selected, intended: None }
    }

    fn draw_intended(&self, rng: &mut ChaCha8Rng) -> Option<TaskId> {
        let tasks = (0..self.remaining.len() as u32).map(TaskId);
        draw_by_weight(tasks, |task| self.remaining[task.index()], rng)
    }

    /// Whether the task must wait for the intended one.
    fn is_held(&self, task: TaskId) -> bool {
        let is_at_selected = self.is_at_selected.get(task.index()) == Some(&true);
        is_at_selected && self.intended.is_some_and(|intended| intended != task)
    }
}

impl Strategy for Surw {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        // A spinner may be waiting for a task that is held.
        if contest.turn == Turn::Yields {
            return contest.any_other(rng);
        }
        if self.intended.is_none() {
            self.intended = self.draw_intended(rng);
        }
        let runnable = contest.runnable.iter().copied();
        let free = draw_by_weight(runnable.clone(), |task| u32::from(!self.is_held(task)), rng);
        free.unwrap_or_else(|| {
            // The intended task cannot get there. The survey may be wrong, so nobody weighs nothing.
            let weight = |task: TaskId| self.remaining.get(task.index()).map_or(1, |it| 1.max(*it));
            draw_by_weight(runnable, weight, rng).unwrap_or(contest.default)
        })
    }

    fn note_point(&mut self, at: &Position) {
        self.is_at_selected.resize(self.is_at_selected.len().max(at.task.index() + 1), false);
        self.is_at_selected[at.task.index()] = self.selected.contains(&at.place.site(at.kind));
    }

    fn note_access(&mut self, task: TaskId, _: Access) {
        if self.is_at_selected.get(task.index()) != Some(&true) {
            return;
        }
        if let Some(remaining) = self.remaining.get_mut(task.index()) {
            *remaining = remaining.saturating_sub(1);
        }
        self.intended = None;
    }
}

/// The locks, atomics and files that two tasks have used and one has changed, each once.
fn shared_objects(survey: &Survey) -> Vec<ObjectId> {
    struct Usage {
        first_task: u32,
        is_changed: bool,
        is_used_by_two: bool,
    }
    let mut usages = FxHashMap::default();
    let mut shared = Vec::new();
    for visit in survey.visits.iter().filter(|visit| !visit.object.is_of_a_task()) {
        let unused = Usage { first_task: visit.task, is_changed: false, is_used_by_two: false };
        let usage = usages.entry(visit.object).or_insert(unused);
        let was_shared = usage.is_changed && usage.is_used_by_two;
        usage.is_changed |= visit.writes;
        usage.is_used_by_two |= visit.task != usage.first_task;
        if usage.is_changed && usage.is_used_by_two && !was_shared {
            shared.push(visit.object);
        }
    }
    shared
}

/// `None` if they all weigh nothing.
fn draw_by_weight(
    mut tasks: impl Iterator<Item = TaskId> + Clone,
    weight: impl Fn(TaskId) -> u32,
    rng: &mut ChaCha8Rng,
) -> Option<TaskId> {
    let total: u32 = tasks.clone().map(&weight).sum();
    if total == 0 {
        return None;
    }
    let drawn = rng.random_range(0..total);
    let mut passed = 0;
    tasks.find(|task| {
        passed += weight(*task);
        passed > drawn
    })
}
