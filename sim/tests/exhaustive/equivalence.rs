//! Skipping equivalent schedules must lose no outcome that brute force finds.

use pinfall::{Bounds, Profile};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::outcomes::within;
use crate::programs::{FAMILIES, Program};

/// How many times the usual number of programs to try. Raise it after a change to the kernel.
fn effort() -> u64 {
    std::env::var("EFFORT").map_or(1, |effort| effort.parse().expect("EFFORT is a number"))
}

fn random_program(seed: u64, tasks: usize, most_steps: usize) -> Program {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut steps = FAMILIES[seed as usize % FAMILIES.len()].to_vec();
    if rng.random() {
        steps.extend(*FAMILIES.choose(rng).unwrap());
    }
    let task =
        |_| (0..rng.random_range(1..=most_steps)).map(|_| *steps.choose(rng).unwrap()).collect();
    Program((0..tasks).map(task).collect())
}

fn compare(bounds: Bounds, programs: u64, tasks: usize, most_steps: usize) {
    let mut runs_saved = 0;
    for seed in 0..programs * effort() {
        let program = random_program(seed, tasks, most_steps);
        let [reduced, all] = [bounds, bounds.brute_force()].map(|bounds| {
            let program = program.clone();
            within(bounds, move || program.run_on(Profile::Posix))
        });
        let differing: Vec<_> = all.set.symmetric_difference(&reduced.set).collect();
        assert!(differing.is_empty(), "{program:?} loses {differing:?}");
        runs_saved += all.runs.saturating_sub(reduced.runs);
    }
    assert!(runs_saved > 0, "nothing was skipped, so nothing was compared");
}

#[test]
fn two_tasks_under_three_preemptions() {
    compare(Bounds::preemptions(3).crashes(0), 90, 2, 3);
}

#[test]
fn three_tasks() {
    compare(Bounds::preemptions(1).crashes(0), 45, 3, 2);
    compare(Bounds::preemptions(2).crashes(0), 18, 3, 1);
}

#[test]
fn with_a_spurious_event() {
    compare(Bounds::preemptions(2).crashes(0).spurious(1), 45, 2, 2);
}

#[test]
fn with_a_crash() {
    compare(Bounds::preemptions(1), 45, 2, 2);
}
