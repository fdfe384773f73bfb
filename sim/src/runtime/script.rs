//! The decisions that a run has been told to make, and which of them it has made.

use std::ops::Range;

use crate::decision::{Counter, Decision, Scope};

#[derive(Default)]
pub(super) struct Script {
    /// Sorted by place. The number is the decision's rank in the order given.
    decisions: Vec<(usize, Decision)>,
    used: Vec<bool>,
}

fn place(decision: &Decision) -> (Counter, u32) {
    (decision.action.counter(), decision.position)
}

impl Script {
    pub(super) fn new(decisions: &[Decision]) -> Self {
        let mut decisions: Vec<_> = decisions.iter().cloned().enumerate().collect();
        decisions.sort_by(|(_, a), (_, b)| (&a.scope, place(a)).cmp(&(&b.scope, place(b))));
        Script { used: vec![false; decisions.len()], decisions }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.decisions.is_empty()
    }

    pub(super) fn in_scope(&self, scope: &Scope) -> Range<usize> {
        let start = self.decisions.partition_point(|(_, it)| it.scope < *scope);
        start..self.decisions.partition_point(|(_, it)| it.scope <= *scope)
    }

    /// Narrows a scope's decisions to those at one place.
    #[inline]
    pub(super) fn at(&self, scope: &Range<usize>, counter: Counter, position: u32) -> Range<usize> {
        let within = &self.decisions[scope.clone()];
        let start = within.partition_point(|(_, it)| place(it) < (counter, position));
        let end = within.partition_point(|(_, it)| place(it) <= (counter, position));
        scope.start + start..scope.start + end
    }

    pub(super) fn get(&self, index: usize) -> &Decision {
        &self.decisions[index].1
    }

    pub(super) fn mark_used(&mut self, index: usize) {
        self.used[index] = true;
    }

    /// The earliest decision that the run never came to, or could not follow.
    pub(super) fn first_unused(&self) -> Option<Decision> {
        let unused = self.decisions.iter().zip(&self.used).filter(|(_, used)| !**used);
        unused.map(|(entry, _)| entry).min_by_key(|(rank, _)| *rank).map(|(_, it)| it.clone())
    }
}
