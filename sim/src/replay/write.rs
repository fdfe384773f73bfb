//! Writes a replay as RON, with one setting, operation or decision to a line so that diffs are small.

use std::fmt;

use super::{Replay, VERSION};
use crate::scenario::one_line;

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let case = self.case.text();
        writeln!(f, "(")?;
        writeln!(f, "    version: {VERSION},")?;
        writeln!(f, "    scenario: {},", one_line(&self.case.scenario().name()))?;
        if !self.defects.is_empty() {
            writeln!(f, "    defects: {},", one_line(&self.defects))?;
        }
        if let Some(rule) = &self.rule {
            writeln!(f, "    rule: {},", one_line(rule))?;
        }
        if case.settings != "()" {
            writeln!(f, "    settings: {},", case.settings.replace('\n', "\n    "))?;
        }
        if !case.tasks.is_empty() {
            writeln!(f, "    tasks: [")?;
            for task in &case.tasks {
                writeln!(f, "        (name: {}, operations: [", one_line(&task.name))?;
                for operation in &task.operations {
                    writeln!(f, "            ({}, {}),", operation.0, operation.1)?;
                }
                writeln!(f, "        ]),")?;
            }
            writeln!(f, "    ],")?;
        }
        if let Some(seed) = self.seed {
            writeln!(f, "    seed: {seed},")?;
            if let Some(strategy) = self.strategy {
                writeln!(f, "    strategy: {},", one_line(&strategy.name))?;
            }
        }
        if let Some(decisions) = &self.decisions {
            writeln!(f, "    decisions: [")?;
            for decision in decisions {
                writeln!(f, "        {},", one_line(decision))?;
            }
            writeln!(f, "    ],")?;
        }
        writeln!(f, ")")
    }
}
