//! What some runs exercised. A pass means as much as this says, and no more.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Coverage {
    /// How often another task took over.
    pub(crate) switches: u64,
    pub(crate) disk_calls: u64,
    /// The disk calls on a machine's disk. The test's own disk never fails, and so tests nothing.
    pub(crate) machine_disk_calls: u64,
    pub(crate) crashes: u64,
    /// The disk calls that a fault struck.
    pub(crate) faults: u64,
    /// How often an oracle judged what survived a crash.
    pub(crate) recoveries_judged: u64,
    /// The runs that could not go on, because a task that borrowed from the test was leaked.
    pub(crate) runs_cut_short: u64,
    /// The schedules that cases got beyond their first, for reaching a rare mark.
    pub(crate) further_schedules: u64,
    /// The runs that came before a seed's own, for its strategy to plan by.
    pub(crate) surveys: u64,
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Coverage) {
        // Saved results can hold any number.
        let add = |total: &mut u64, part: u64| *total = total.saturating_add(part);
        add(&mut self.switches, other.switches);
        add(&mut self.disk_calls, other.disk_calls);
        add(&mut self.machine_disk_calls, other.machine_disk_calls);
        add(&mut self.crashes, other.crashes);
        add(&mut self.faults, other.faults);
        add(&mut self.recoveries_judged, other.recoveries_judged);
        add(&mut self.runs_cut_short, other.runs_cut_short);
        add(&mut self.further_schedules, other.further_schedules);
        add(&mut self.surveys, other.surveys);
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = |count, one, many| if count == 1 { one } else { many };
        write!(f, "{} {}", self.switches, noun(self.switches, "switch", "switches"))?;
        write!(f, ", {} disk {}", self.disk_calls, noun(self.disk_calls, "call", "calls"))?;
        write!(f, ", {} {}", self.crashes, noun(self.crashes, "crash", "crashes"))?;
        write!(f, ", {} {}", self.faults, noun(self.faults, "fault", "faults"))?;
        if self.further_schedules > 0 {
            let schedules = noun(self.further_schedules, "schedule", "schedules");
            write!(f, ", {} further {schedules} for rare marks", self.further_schedules)?;
        }
        if self.runs_cut_short > 0 {
            let runs = noun(self.runs_cut_short, "run", "runs");
            write!(f, ", {} {runs} cut short by a leaked task", self.runs_cut_short)?;
        }
        Ok(())
    }
}
