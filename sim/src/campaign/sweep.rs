//! Spreads seeds over several workers, with a result that does not depend on how many.
//!
//! Batches are handed out in order and added up in order. Adding stops at the first failure that
//! ends the sweep, so the lowest such seed is reported, and only the seeds up to it are counted.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::Tally;
use crate::error::Error;
use crate::failure::Failure;

/// Handing a batch over costs more than a short run, so quick batches grow.
const BATCH_SEEDS: RangeInclusive<usize> = 32..=8192;
const QUICK_BATCH: Duration = Duration::from_millis(5);

pub(crate) struct Sweep<'a> {
    pub(crate) jobs: usize,
    /// Whether a failure ends the sweep.
    pub(crate) ends_at: fn(&Failure) -> bool,
    /// Asked before each batch. A batch that has begun is finished, so no seed is skipped.
    pub(crate) should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Sweep<'_> {
    /// A worker runs the seeds that it is given in order: at least one, and none after a failure.
    /// `watch` sees the total whenever it may have grown.
    pub(crate) fn run<Worker: FnMut(&[u64]) -> Result<Tally, Error>>(
        &self,
        seeds: impl Iterator<Item = u64> + Send,
        new_worker: impl Fn() -> Worker + Sync,
        mut watch: impl FnMut(&Tally),
    ) -> Result<Tally, Error> {
        let (unclaimed, ended) = (Mutex::new((0_u64, seeds)), AtomicBool::new(false));
        let take_batch = |size| {
            if ended.load(Relaxed) || (self.should_stop)() {
                return None;
            }
            let (number, seeds) = &mut *unclaimed.lock().unwrap_or_else(PoisonError::into_inner);
            let batch: Vec<u64> = seeds.by_ref().take(size).collect();
            *number += 1;
            (!batch.is_empty()).then_some((*number, batch))
        };

        let (done, results) = mpsc::channel();
        std::thread::scope(|scope| {
            for done in vec![done; self.jobs] {
                let (take_batch, new_worker, ended) = (&take_batch, &new_worker, &ended);
                scope.spawn(move || {
                    let (mut worker, mut size) = (new_worker(), *BATCH_SEEDS.start());
                    while let Some((number, seeds)) = take_batch(size) {
                        let start = Instant::now();
                        let tally = self.finish_batch(&mut worker, &seeds);
                        size = if start.elapsed() < QUICK_BATCH { size * 2 } else { size / 2 };
                        size = size.clamp(*BATCH_SEEDS.start(), *BATCH_SEEDS.end());
                        ended.fetch_or(tally.as_ref().map_or(true, |it| self.is_over(it)), Relaxed);
                        let _ = done.send((number, tally));
                    }
                });
            }

            let (mut total, mut early, mut due) = (Tally::default(), BTreeMap::new(), 1);
            for (number, tally) in results {
                early.insert(number, tally);
                while let Some(tally) = early.remove(&due).filter(|_| !self.is_over(&total)) {
                    total.add(tally?);
                    due += 1;
                }
                watch(&total);
            }
            Ok(total)
        })
    }

    fn finish_batch(
        &self,
        worker: &mut impl FnMut(&[u64]) -> Result<Tally, Error>,
        seeds: &[u64],
    ) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        while (tally.runs as usize) < seeds.len() && !self.is_over(&tally) {
            tally.add(worker(&seeds[tally.runs as usize..])?);
        }
        Ok(tally)
    }

    fn is_over(&self, tally: &Tally) -> bool {
        tally.failures.iter().any(|found| (self.ends_at)(&found.failure))
    }
}
