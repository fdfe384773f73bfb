//! Two threads, each on a table of its own, against one.

use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::common::{Estimate, print_table, take_turns};
use crate::hits::{PASSES, Pass};
use crate::{Cached, TABLE_BLOCKS, TABLES};

const ROUNDS: usize = 41;
const BLOCKS_FOR_EACH_THREAD: u32 = 800_000;

pub fn measure() {
    if allowed_cores().len() < 2 {
        return println!("\nTwo threads need two cores, so they were not measured.");
    }
    let mut rows = Vec::new();
    for blocks in TABLE_BLOCKS {
        let (pool, other_pool) = (Cached::new(blocks), Cached::new(blocks));
        for (name, pass) in PASSES {
            // Threads with a pool each share nothing, so they show the best that the machine allows.
            let sides: [&[&Cached]; 3] = [&[&pool], &[&pool, &pool], &[&pool, &other_pool]];
            let [one, together, apart] =
                take_turns(ROUNDS, sides, |pools| blocks_per_second(pools, pass, blocks));
            let [together, apart] = [together, apart]
                .map(|two| Estimate::of_ratios(&two, &one).show(|ratio| format!("{ratio:.2}")));
            rows.push(format!("{name} | {blocks} | {together} | {apart}"));
        }
        pool.assert_all_were_hits();
    }
    print_table(
        "The throughput of two threads, over that of one:",
        "Access | Blocks for each | In one pool | In a pool each",
        &rows,
    );
}

/// Starts a thread for each entry of `pools`. The slowest sets the time.
fn blocks_per_second(pools: &[&Cached], pass: Pass, blocks: u32) -> f64 {
    let ready = Barrier::new(pools.len());
    let work = |number: usize| {
        stay_on_core(allowed_cores()[number]);
        let relation = pools[number].engine.backend().open(TABLES[number]).unwrap();
        ready.wait();
        let started = Instant::now();
        (0..BLOCKS_FOR_EACH_THREAD / blocks).for_each(|_| pass(&relation, blocks));
        (started, Instant::now())
    };
    let (starts, ends): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let spawn = |number| scope.spawn(move || work(number));
        let threads: Vec<_> = (0..pools.len()).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let elapsed = *ends.iter().max().unwrap() - *starts.iter().min().unwrap();
    f64::from(BLOCKS_FOR_EACH_THREAD) * pools.len() as f64 / elapsed.as_secs_f64()
}

fn allowed_cores() -> Vec<usize> {
    let allowed = sched_getaffinity(None).unwrap();
    (0..CpuSet::MAX_CPU).filter(|core| allowed.is_set(*core)).collect()
}

/// Left to itself, the kernel may run two short-lived threads on one core.
fn stay_on_core(core: usize) {
    let mut only = CpuSet::new();
    only.set(core);
    sched_setaffinity(None, &only).unwrap();
}
