//! Spreads seeds over several workers, with a result that does not depend on how many.
//!
//! Batches are handed out in order and added up in order. Adding stops at the first failure that
//! ends the sweep, so the lowest such seed is reported. It also stops at a seed that was cut off.
//! So the seeds that are counted are always the first ones, with none missing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::stop::Stop;
use super::tally::{Example, Found, Tally};
use super::worker::{GiveUp, Worker};
use crate::vocabulary::Error;

/// Handing a batch over costs more than a short run, so a batch that is quicker than this grows.
/// A slower one shrinks, so that little is in hand when the sweep is asked to end.
const QUICK_BATCH: Duration = Duration::from_millis(10);
const LARGEST_BATCH: usize = 8192;

/// Once the sweep is asked to end, its batches have this long to finish before they are cut off.
const GRACE: Duration = Duration::from_secs(2);

/// Says whether a failure counts. It may put the worker that found it to work on that.
pub(super) type Screen<'a> =
    &'a (dyn Fn(&Found, &mut Worker<'_>, GiveUp<'_>) -> Result<bool, Error> + Sync);

pub(super) struct Sweep<'a> {
    pub(super) jobs: usize,
    pub(super) screen: Screen<'a>,
    /// Whether a failure that counts ends the sweep.
    pub(super) ends_at: &'a (dyn Fn(&Found) -> bool + Sync),
    pub(super) stop: &'a Stop<'a>,
}

/// The seeds that no job has taken yet.
struct Queue<Seeds> {
    seeds: Mutex<(u64, Seeds)>,
    /// The number of the earliest batch that has ended the sweep. Later ones are of no use.
    last_batch: AtomicU64,
}

/// What became of one batch.
struct Part {
    number: u64,
    tally: Tally,
    /// Whether every one of its seeds ran.
    is_whole: bool,
}

impl<Seeds: Iterator<Item = u64>> Queue<Seeds> {
    /// The next batch, with its number.
    fn take(&self, size: usize) -> Option<(u64, Vec<u64>)> {
        let (taken, seeds) = &mut *self.seeds.lock().unwrap_or_else(PoisonError::into_inner);
        let number = *taken;
        *taken += 1;
        let batch: Vec<u64> = seeds.take(size).collect();
        (self.is_wanted(number) && !batch.is_empty()).then_some((number, batch))
    }

    fn is_wanted(&self, number: u64) -> bool {
        number <= self.last_batch.load(SeqCst)
    }

    fn end_at(&self, number: u64) {
        self.last_batch.fetch_min(number, SeqCst);
    }
}

impl Sweep<'_> {
    /// Adds the runs of `seeds` to `total`. `watch` sees that whenever it has grown.
    pub(super) fn run<'w>(
        &self,
        total: Tally,
        seeds: impl Iterator<Item = u64> + Send,
        new_worker: impl Fn() -> Worker<'w> + Sync,
        watch: impl FnMut(&Tally),
    ) -> Result<Tally, Error> {
        let queue = Queue { seeds: Mutex::new((0, seeds)), last_batch: AtomicU64::new(u64::MAX) };
        let (sender, parts) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; self.jobs] {
                scope.spawn(|| self.work(new_worker(), &queue, sender));
            }
            self.add_up(total, parts, watch)
        })
    }

    /// One job: takes batches and runs them, until none is left or wanted.
    fn work(
        &self,
        mut worker: Worker<'_>,
        queue: &Queue<impl Iterator<Item = u64>>,
        parts: mpsc::Sender<Result<Part, Error>>,
    ) {
        let mut size = 1;
        while !self.stop.is_asked()
            && let Some((number, seeds)) = queue.take(size)
        {
            let start = Instant::now();
            let give_up = || !queue.is_wanted(number) || self.stop.overtime() > GRACE;
            let part = self.run_batch(&mut worker, &seeds, &give_up).map(|tally| {
                let is_whole = tally.remaining(&seeds).is_empty();
                Part { number, tally, is_whole }
            });
            match &part {
                Ok(part) if self.is_over(&part.tally) => queue.end_at(number),
                Ok(_) => {}
                Err(_) => queue.end_at(0),
            }
            // The receiver has gone only if another job has met an error.
            let _ = parts.send(part);

            size = if start.elapsed() < QUICK_BATCH { size * 2 } else { size / 2 };
            size = size.clamp(1, LARGEST_BATCH);
        }
    }

    /// A worker stops at each failure, so it may have to be asked several times.
    fn run_batch(
        &self,
        worker: &mut Worker<'_>,
        seeds: &[u64],
        give_up: GiveUp<'_>,
    ) -> Result<Tally, Error> {
        let mut total = Tally::default();
        while !total.remaining(seeds).is_empty() && !self.is_over(&total) && !give_up() {
            let Tally { totals, failures } = worker.run_seeds(total.remaining(seeds), give_up)?;
            total.totals.add(totals);
            for found in failures {
                if (self.screen)(&found, worker, give_up)? {
                    total.add_failure(found);
                }
            }
        }
        Ok(total)
    }

    fn add_up(
        &self,
        mut total: Tally,
        parts: mpsc::Receiver<Result<Part, Error>>,
        mut watch: impl FnMut(&Tally),
    ) -> Result<Tally, Error> {
        let mut waiting = BTreeMap::new();
        let mut due = 0;
        let mut has_gap = false;
        for part in parts {
            let part = part?;
            waiting.insert(part.number, part);
            while !has_gap
                && !self.is_over(&total)
                && let Some(part) = waiting.remove(&due)
            {
                total.add(part.tally);
                has_gap = !part.is_whole;
                due += 1;
                watch(&total);
            }
        }
        // The seeds beyond one that was cut off are not counted, but a bug among them is not lost.
        for found in waiting.into_values().flat_map(|part| part.tally.failures) {
            let is_new = !total.failures.iter().any(|known| known.is_same_bug(&found));
            if is_new && !self.is_over(&total) {
                total.add_failure(found);
            }
        }
        Ok(total)
    }

    pub(super) fn is_over(&self, tally: &Tally) -> bool {
        tally.failures.iter().any(self.ends_at)
    }
}
