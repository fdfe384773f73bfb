//! Passes that edit the case.

use std::collections::HashMap;

use rand::RngExt;
use serde_json::Value;

use super::{Failing, Shrinker, values};
use crate::decision::{Decision, Scope};
use crate::runtime::Plan;
use crate::scenario::PlainCase;

impl Shrinker<'_> {
    pub(super) fn delete_operations(&mut self, schedules: u32) {
        for index in (0..self.plain.tasks.len()).rev() {
            let mut case = self.plain.clone();
            case.tasks.remove(index);
            self.try_case(&case, schedules);
        }
        self.delete_in_chunks(
            |shrinker| shrinker.cost.operations,
            |shrinker, doomed| {
                let (mut case, mut index) = (shrinker.plain.clone(), 0..);
                for task in &mut case.tasks {
                    task.operations
                        .retain(|_| index.next().is_some_and(|it| !doomed.contains(&it)));
                }
                // A large deletion most likely takes something needed with it.
                let effort = if doomed.len() > 1 { schedules / 4 } else { schedules };
                shrinker.try_case(&case, effort)
            },
        );
    }

    /// Tries to have one task do another's work, before or after its own.
    pub(super) fn join_tasks(&mut self) {
        for giver in (0..self.plain.tasks.len()).rev() {
            let choices = (0..self.plain.tasks.len() - 1).flat_map(|it| [(it, false), (it, true)]);
            for (taker, first) in choices {
                let mut case = self.plain.clone();
                let given = case.tasks.remove(giver).operations;
                let own = &mut case.tasks[taker].operations;
                let at = if first { 0 } else { own.len() };
                own.splice(at..at, given);
                if self.try_case(&case, 0) {
                    break;
                }
            }
        }
    }

    /// The best case with one random operation moved to a random place.
    pub(super) fn with_an_operation_moved(&mut self) -> PlainCase {
        let mut case = self.plain.clone();
        if case.tasks.is_empty() {
            return case;
        }
        let [from, to] = [(); 2].map(|()| self.rng.random_range(0..case.tasks.len()));
        let source = &mut case.tasks[from].operations;
        if !source.is_empty() {
            let moved = source.remove(self.rng.random_range(0..source.len()));
            let target = &mut case.tasks[to].operations;
            target.insert(self.rng.random_range(0..=target.len()), moved);
        }
        case.tasks.retain(|task| !task.operations.is_empty());
        case
    }

    pub(super) fn simplify_settings(&mut self, schedules: u32) {
        let Value::Object(defaults) = self.default_settings.clone() else {
            return self.simplify(schedules, |case| &mut case.settings, values::smaller);
        };
        for (key, default) in defaults.iter().filter(|it| !self.request.forced.contains_key(it.0)) {
            let nearer = |value: &Value| values::nearer(value, default);
            self.simplify(schedules, |case| &mut case.settings[key], nearer);
        }
    }

    pub(super) fn simplify_arguments(&mut self, schedules: u32) {
        for task in 0..self.plain.tasks.len() {
            for index in 0..self.plain.tasks[task].operations.len() {
                self.simplify(
                    schedules,
                    |it| &mut it.tasks[task].operations[index].1,
                    values::smaller,
                );
            }
        }
    }

    /// Replaces one value of the case by simpler ones for as long as the bug stays.
    fn simplify(
        &mut self,
        schedules: u32,
        locate: impl Fn(&mut PlainCase) -> &mut Value,
        simpler: impl Fn(&Value) -> Vec<Value>,
    ) {
        // After a success, go on from the same place: the earlier candidates have just failed.
        let mut next = 0;
        while !self.is_spent() {
            let mut case = self.plain.clone();
            let value = locate(&mut case);
            let Some(candidate) = simpler(value).into_iter().nth(next) else { return };
            *value = candidate;
            next += usize::from(!self.try_case(&case, schedules));
        }
    }

    /// Numbers the operations from 1, for the reader's sake.
    pub(super) fn renumber_operations(&mut self) {
        let mut plain = self.plain.clone();
        let operations = plain.tasks.iter_mut().flat_map(|task| &mut task.operations);
        let new_ids: HashMap<u32, u32> =
            operations.zip(1..).map(|(it, id)| (std::mem::replace(&mut it.0, id), id)).collect();
        let renumber = |decision: &Decision| match decision.scope {
            Scope::Operation(old) => {
                Some(Decision { scope: Scope::Operation(*new_ids.get(&old)?), ..decision.clone() })
            }
            Scope::Round(..) => Some(decision.clone()),
        };
        let decisions = self.best.outcome.decisions.iter().filter_map(renumber).collect();
        if let Ok(case) = self.best.case.scenario().case_from_plain(&plain)
            && let Some(outcome) =
                self.reproduce(&case, Plan::scripted(decisions, self.request.defects))
        {
            self.best = Failing { case, outcome };
        }
    }
}
