//! Two threads, each on a table of its own, against one.

use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use crate::common::{Estimate, print_table, take_turns};
use crate::hits::{PASSES, Pass};
use crate::{Cached, TABLE_BLOCKS, TABLES};

const ROUNDS: usize = 41;
const BLOCKS_FOR_EACH_THREAD: u32 = 800_000;

pub fn measure() {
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
    let work = |pool: &Cached, table| {
        let relation = pool.engine.backend().open(table).unwrap();
        ready.wait();
        let started = Instant::now();
        (0..BLOCKS_FOR_EACH_THREAD / blocks).for_each(|_| pass(&relation, blocks));
        (started, Instant::now())
    };
    let (starts, ends): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let spawn = |(&pool, table)| scope.spawn(move || work(pool, table));
        let threads: Vec<_> = pools.iter().zip(TABLES).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let elapsed = *ends.iter().max().unwrap() - *starts.iter().min().unwrap();
    f64::from(BLOCKS_FOR_EACH_THREAD) * pools.len() as f64 / elapsed.as_secs_f64()
}
