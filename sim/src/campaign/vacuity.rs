//! Searches that found nothing because they tested nothing.

use super::subject::Subject;
use crate::vocabulary::{Coverage, Failure, USAGE};

/// Fewer crashes than this say too little about what the others would do.
const TELLING_CRASHES: u64 = 20;

/// The mistake, if the runs of `seeds` could not have failed whatever the code under test does.
pub(super) fn find_vacuity(
    subject: &Subject,
    seeds: impl Iterator<Item = u64>,
    coverage: &Coverage,
) -> Option<Failure> {
    let mut seeds = seeds.peekable();
    let mistake = if seeds.peek().is_none() {
        "the search ran no seed, so it tested nothing".to_owned()
    } else if let Some(scenario) = broken_generator(subject, seeds) {
        format!(
            "the generator of `{scenario}` failed for every seed, so only the empty case ran. \
             If it runs out of bytes, raise `Scenario::SEED_BYTES`."
        )
    } else {
        return find_idle_runs(coverage);
    };
    Some(Failure::new(USAGE, mistake))
}

/// The mistake, if runs that covered this much could not have failed.
pub(super) fn find_idle_runs(coverage: &Coverage) -> Option<Failure> {
    let mistake = if coverage.recoveries_judged > 0 && coverage.machine_disk_calls == 0 {
        "recovery from a crash was judged, but no machine ever made a simulated disk call, so no \
         crash could lose anything. Take `fs` from `pinfall` and not from std, or use the native door, \
         and open files inside `Machine::boot`."
    } else if coverage.crashes >= TELLING_CRASHES && coverage.runs_cut_short >= coverage.crashes {
        "every crash leaked the machine's process and so ended its run, which left nothing to judge. \
         A destructor waits for something that the crash has ended: skip the wait if \
         `thread::panicking()`."
    } else {
        return None;
    };
    Some(Failure::new(USAGE, mistake))
}

/// The name of a scenario whose generator fails for each of its seeds.
fn broken_generator(subject: &Subject, seeds: impl Iterator<Item = u64>) -> Option<&str> {
    let scenarios = &subject.scenarios;
    // For each scenario that has had a seed, whether one has given a case.
    let mut works: Vec<Option<bool>> = vec![None; scenarios.len()];
    for seed in seeds {
        let turn = (seed % scenarios.len() as u64) as usize;
        if works[turn] != Some(true) {
            works[turn] = Some(scenarios[turn].can_generate(seed));
        }
        if works.iter().all(|works| *works == Some(true)) {
            return None;
        }
    }
    let broken = works.iter().position(|works| *works == Some(false))?;
    Some(scenarios[broken].name())
}
