//! A search on worker processes, which `run` and `hunt` share.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::finding::{Finding, printable};
use super::interrupt::Interrupt;
use super::progress::Bar;
use super::shard::Shard;
use super::worker::Worker;
use crate::campaign::{Choice, Sweep, Tally};
use crate::error::Error;
use crate::failure::Failure;

pub(super) struct Campaign<'a> {
    pub(super) label: &'a str,
    pub(super) choice: Choice,
    pub(super) seeds: Range<u64>,
    pub(super) shard: Shard,
    pub(super) time_limit: Option<Duration>,
    pub(super) jobs: usize,
    /// Whether a failure ends the campaign.
    pub(super) ends_at: fn(&Failure) -> bool,
    pub(super) shrink_runs: u64,
}

pub(super) struct Ending {
    pub(super) tally: Tally,
    /// The time of the search, without shrinking.
    pub(super) seconds: f64,
    pub(super) interrupted: bool,
    /// In the order of their seeds, and not yet saved.
    pub(super) findings: Vec<Finding>,
}

impl Campaign<'_> {
    /// One interrupt ends the search. Another, or one that comes later, ends the shrinking.
    pub(super) fn run(&self, interrupt: &Interrupt) -> Result<Ending, Error> {
        let start = Instant::now();
        let mut tally = self.search(interrupt, start)?;
        let (seconds, cut_short) = (start.elapsed().as_secs_f64(), interrupt.take());

        tally.failures.sort_by_key(|found| found.seed);
        let mut findings = Vec::new();
        for found in &tally.failures {
            let bar = Bar::new(&printable(found.failure.rule()), None);
            if cut_short && findings.is_empty() {
                bar.note("Shrinking what was found. Interrupt again to save it as it is.");
            }
            // Each gets a new process, so that what ran before it cannot matter.
            let mut worker = Worker::new(&self.choice);
            findings.push(worker.explain(found, self.shrink_runs, interrupt, &bar)?);
        }
        Ok(Ending { tally, seconds, interrupted: cut_short || interrupt.has_arrived(), findings })
    }

    fn search(&self, interrupt: &Interrupt, start: Instant) -> Result<Tally, Error> {
        let length = (self.seeds.end - self.seeds.start).div_ceil(self.shard.of.into());
        let bar = Bar::new(self.label, self.time_limit.is_none().then_some(length));
        let is_late = || self.time_limit.is_some_and(|limit| start.elapsed() >= limit);
        let sweep = Sweep {
            jobs: self.jobs,
            ends_at: self.ends_at,
            should_stop: &|| interrupt.has_arrived() || is_late(),
        };
        let new_worker = || {
            let mut worker = Worker::new(&self.choice);
            move |seeds: &[u64]| worker.run(seeds)
        };

        // Said at once, so that not even a power cut on this machine loses a seed.
        let mut announced = 0;
        sweep.run(self.shard.seeds(self.seeds.clone()), new_worker, |tally| {
            for found in
                tally.failures[announced..].iter().filter(|it| !(self.ends_at)(&it.failure))
            {
                bar.note(&printable(&format!("seed {} breaks {}", found.seed, found.failure.rule)));
            }
            announced = tally.failures.len();
            bar.show_tally(tally);
        })
    }
}
