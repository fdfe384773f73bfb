//! Spreads seeds over several threads, with a result that does not depend on how many.
//!
//! Batches are handed out in order and added up in order. Adding stops at the first batch that
//! fails, so the lowest failing seed is reported, and only the seeds up to it are counted.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::batch::{Subject, Tally, run_batch};
use super::{Progress, Watcher};
use crate::runtime::Executor;

const BATCH_SEEDS: u64 = 32;

pub(super) fn run_seeds(
    subject: &Arc<Subject>,
    seeds: Range<u64>,
    deadline: Option<Instant>,
    jobs: usize,
    watcher: Watcher<'_>,
) -> Tally {
    let (next_batch, failed) = (AtomicU64::new(0), AtomicBool::new(false));
    let take_batch = || {
        if failed.load(Relaxed) || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return None;
        }
        let number = next_batch.fetch_add(1, Relaxed);
        let start = seeds.start.checked_add(number * BATCH_SEEDS).filter(|it| *it < seeds.end)?;
        Some((number, start..start.saturating_add(BATCH_SEEDS).min(seeds.end)))
    };

    let (done, results) = mpsc::channel();
    std::thread::scope(|scope| {
        for done in vec![done; jobs] {
            let (take_batch, failed) = (&take_batch, &failed);
            scope.spawn(move || {
                let mut executor = Executor::default();
                while let Some((number, seeds)) = take_batch() {
                    let tally = run_batch(&mut executor, subject, seeds);
                    failed.fetch_or(!tally.failures.is_empty(), Relaxed);
                    let _ = done.send((number, tally));
                }
            });
        }

        let (mut total, mut early, mut due) = (Tally::default(), BTreeMap::new(), 0);
        for (number, tally) in results {
            early.insert(number, tally);
            while let Some(tally) = early.remove(&due).filter(|_| total.failures.is_empty()) {
                total.add(tally);
                due += 1;
            }
            watcher(Progress::Searching { runs: total.runs });
        }
        total
    })
}
