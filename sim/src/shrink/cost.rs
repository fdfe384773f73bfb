//! What makes one failure simpler than another.

use super::size::{Size, distance, size};
use crate::scenario::{PlainCase, Value};
use crate::vocabulary::Outcome;

/// Compared field by field, in this order: less is simpler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    pub(super) operations: usize,
    pub(super) faults: usize,
    pub(super) preemptions: u32,
    tasks: usize,
    unusual_settings: usize,
    size_of_values: Size,
    decisions: usize,
    /// So that no task has a turn before the failure unless it must.
    switches: u64,
}

impl Cost {
    pub(super) fn of(case: &PlainCase, outcome: &Outcome, default_settings: &Value) -> Cost {
        let distances = distances_of_unusual_settings(&case.settings, default_settings);
        let sizes = case.operations().map(|operation| size(&operation.1));
        Cost {
            operations: case.operation_count(),
            faults: outcome.decisions.iter().filter(|it| it.action.is_fault()).count(),
            preemptions: outcome.preemptions,
            tasks: case.tasks.len(),
            unusual_settings: distances.len(),
            size_of_values: sizes.chain(distances).sum(),
            decisions: outcome.decisions.len(),
            switches: outcome.coverage.switches,
        }
    }
}

/// For each setting that differs from its default, by how much.
fn distances_of_unusual_settings(settings: &Value, defaults: &Value) -> Vec<Size> {
    if settings == defaults {
        return Vec::new();
    }
    // Settings that have no fields count as a single setting.
    let Some(fields) = settings.fields() else { return vec![distance(settings, defaults)] };
    let mut distances = Vec::new();
    for (name, value) in fields {
        match defaults.field(name) {
            Some(default) if default == value => {}
            Some(default) => distances.push(distance(value, default)),
            None => distances.push(size(value)),
        }
    }
    distances
}
