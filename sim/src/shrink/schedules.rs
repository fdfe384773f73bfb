//! Searching the schedules of one case, near to a run that is known to fail.

use std::sync::Arc;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Shrinker;
use crate::decision::Decision;
use crate::runtime::{Outcome, Plan};
use crate::schedule::Improvise;

/// The faults and draws of `known`, sometimes with its crashes moved a little.
fn same_faults(known: &Outcome, rng: &mut ChaCha8Rng) -> Vec<Decision> {
    let faults = known.decisions.iter().filter(|it| !it.action.is_scheduling()).cloned();
    let mut script: Vec<Decision> = faults.collect();
    for crash in script.iter_mut().filter(|it| it.action.is_crash()) {
        if rng.random_ratio(1, 3) {
            crash.position = crash.position.saturating_add_signed(rng.random_range(-12..=12));
        }
    }
    script
}

fn nudges(known: &Outcome, preemptions: u32, rng: &mut ChaCha8Rng) -> Improvise {
    Improvise::Nudges {
        seed: rng.random(),
        preemptions,
        contests: known.contests,
        crashes_at_end: false,
    }
}

/// Like `known`, with a crash at the end of the process. Its own may hang on an operation or a
/// preemption that the bug does not need.
fn crash_at_end(known: &Outcome, rng: &mut ChaCha8Rng) -> (Vec<Decision>, Improvise) {
    let keeps_switches = rng.random_ratio(1, 3);
    let mut script = known.decisions.clone();
    script.retain(|it| !it.action.is_crash() && (keeps_switches || !it.action.is_scheduling()));
    let preemptions = rng.random_range(0..=known.preemptions.min(2)) * u32::from(!keeps_switches);
    let (seed, contests) = (rng.random(), known.contests);
    (script, Improvise::Nudges { seed, preemptions, contests, crashes_at_end: true })
}

/// A random plan that has a fair chance of failing as `known` did.
pub(crate) fn nearby_plan(known: &Outcome, defects: &[&'static str], rng: &mut ChaCha8Rng) -> Plan {
    let has_faults = known.decisions.iter().any(|it| it.action.is_fault());
    let has_crashes = known.decisions.iter().any(|it| it.action.is_crash());
    let (script, improvise) = match rng.random_range(0..if has_crashes { 12u32 } else { 8 }) {
        8.. => crash_at_end(known, rng),
        0 | 1 if has_faults => {
            (Vec::new(), Improvise::Everything { seed: rng.random(), strategy: None })
        }
        0..=3 => (same_faults(known, rng), Improvise::Schedule { seed: rng.random() }),
        4 => (known.decisions.clone(), nudges(known, rng.random_range(0..=1), rng)),
        _ => {
            let preemptions = rng.random_range(0..=known.preemptions.min(3));
            (same_faults(known, rng), nudges(known, preemptions, rng))
        }
    };
    Plan { improvise, ..Plan::scripted(script, defects) }
}

impl Shrinker<'_> {
    /// Tries schedules with fewer preemptions or faults than the best, some of them with an
    /// operation moved to another task.
    pub(super) fn seek_simpler_schedules(&mut self, schedules: u32) {
        for _ in 0..schedules {
            if self.is_spent() || self.best.outcome.decisions.is_empty() {
                return;
            }
            let (mut plain, mut case) = (self.plain.clone(), Arc::clone(&self.best.case));
            if self.rng.random_ratio(1, 3) {
                plain = self.with_an_operation_moved();
                let Ok(moved) = case.scenario().case_from_plain(&plain) else { continue };
                case = moved;
            }

            let (known, rng) = (&self.best.outcome, &mut self.rng);
            let most = known.preemptions.saturating_sub(1).min(3);
            let (mut script, mut preemptions) =
                (same_faults(known, rng), rng.random_range(0..=most));
            if rng.random_ratio(1, 3) {
                // Keep about half of the old switches, and look for one that does the rest's work.
                script = known.decisions.clone();
                script.retain(|it| !it.action.is_scheduling() || rng.random());
                preemptions = preemptions.min(1);
            }
            if !script.is_empty() && rng.random_ratio(1, 4) {
                // A slow call, say, may only have stood in for a preemption.
                script.remove(rng.random_range(0..script.len()));
                preemptions += 1;
            }
            let mut improvise = nudges(known, preemptions, rng);
            if script.iter().any(|it| it.action.is_crash()) && rng.random_ratio(1, 4) {
                (script, improvise) = crash_at_end(known, rng);
            }
            let plan = Plan { improvise, ..Plan::scripted(script, self.request.defects) };
            self.attempt(&plain, &case, plan);
        }
    }
}
