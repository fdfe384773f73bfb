//! The sum of some runs. Its size does not grow with their number, and their order is of no account.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::probe::sites;
use crate::vocabulary::{Coverage, Failure, FailureFields, Outcome};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) totals: Totals,
    /// One for each bug.
    pub(crate) failures: Vec<Found>,
}

/// Scripts depend on these fields: add to them, and change none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) runs: u64,
    pub(crate) steps: u64,
    /// Whole numbers, so that shards add up exactly.
    pub(crate) simulated: Duration,
    pub(crate) digest: Hash,
    /// For each mark, the runs that reached it.
    pub(crate) marks: BTreeMap<Cow<'static, str>, u64>,
    pub(crate) leaked_tasks: u64,
    /// `None` in a result of the first release, which did not count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<Coverage>,
}

/// Stored in hexadecimal, since many readers of JSON round large numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Hash(pub(super) u64);

/// The smallest run that showed a bug.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) seed: u64,
    /// The seed of the very run: `seed`, or one of its further runs.
    pub(crate) variant: u64,
    pub(crate) steps: u64,
    #[serde(with = "FailureFields")]
    pub(crate) failure: Failure,
    /// How many seeds showed the bug.
    pub(crate) failing_seeds: u64,
}

/// One failure that stands for every seed that showed the same bug, before or after shrinking.
pub(super) trait Example {
    fn is_same_bug(&self, other: &Self) -> bool;
    /// The run of fewest steps is the smallest, and among equals that of the lowest seed.
    fn is_smaller(&self, other: &Self) -> bool;
    /// Counts the seeds that `other` stood for as its own too.
    fn stand_for(&mut self, other: &Self);
}

/// Adds `new` to a list that has the smallest example of each bug.
pub(super) fn add_example<T: Example>(examples: &mut Vec<T>, mut new: T) {
    match examples.iter_mut().find(|kept| kept.is_same_bug(&new)) {
        Some(kept) if new.is_smaller(kept) => {
            new.stand_for(kept);
            *kept = new;
        }
        Some(kept) => kept.stand_for(&new),
        None => examples.push(new),
    }
}

impl Example for Found {
    fn is_same_bug(&self, other: &Found) -> bool {
        self.failure.is_same_bug(&other.failure)
    }

    fn is_smaller(&self, other: &Found) -> bool {
        (self.steps, self.seed) < (other.steps, other.seed)
    }

    fn stand_for(&mut self, other: &Found) {
        self.failing_seeds += other.failing_seeds;
    }
}

impl Tally {
    /// `variant` is the seed of the last run that `seed` was given.
    pub(super) fn add_run(&mut self, seed: u64, variant: u64, outcome: Outcome) {
        // The seed is mixed in, so that two seeds cannot swap their runs unnoticed.
        let mixed = (outcome.digest ^ seed).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        self.totals.add(Totals {
            runs: 1,
            steps: outcome.steps,
            simulated: outcome.time,
            digest: Hash(mixed ^ mixed >> 32),
            marks: BTreeMap::new(),
            leaked_tasks: outcome.leaked_tasks.into(),
            coverage: Some(outcome.coverage),
        });
        for mark in outcome.marks {
            self.totals.add_mark(mark.into(), 1);
        }
        if let Some(failure) = outcome.failure {
            self.add_failure(Found {
                seed,
                variant,
                steps: outcome.steps,
                failure,
                failing_seeds: 1,
            });
        }
    }

    pub(super) fn add_failure(&mut self, found: Found) {
        add_example(&mut self.failures, found);
    }

    pub(super) fn add(&mut self, other: Tally) {
        self.totals.add(other.totals);
        for found in other.failures {
            self.add_failure(found);
        }
    }

    /// Of `seeds`, which these runs were the first of, those that have not run.
    pub(super) fn remaining<'a>(&self, seeds: &'a [u64]) -> &'a [u64] {
        &seeds[self.totals.runs as usize..]
    }
}

impl Default for Totals {
    fn default() -> Self {
        Totals {
            runs: 0,
            steps: 0,
            simulated: Duration::ZERO,
            digest: Hash(0),
            marks: BTreeMap::new(),
            leaked_tasks: 0,
            coverage: Some(Coverage::default()),
        }
    }
}

impl Totals {
    /// The sums saturate, since a saved result can hold any number.
    pub(super) fn add(&mut self, other: Totals) {
        self.runs = self.runs.saturating_add(other.runs);
        self.steps = self.steps.saturating_add(other.steps);
        self.simulated = self.simulated.saturating_add(other.simulated);
        self.digest.0 = self.digest.0.wrapping_add(other.digest.0);
        self.leaked_tasks = self.leaked_tasks.saturating_add(other.leaked_tasks);
        match (&mut self.coverage, other.coverage) {
            (Some(ours), Some(theirs)) => *ours += theirs,
            _ => self.coverage = None,
        }
        for (mark, runs) in other.marks {
            self.add_mark(mark, runs);
        }
    }

    fn add_mark(&mut self, mark: Cow<'static, str>, runs: u64) {
        let sum = self.marks.entry(mark).or_default();
        *sum = sum.saturating_add(runs);
    }

    /// Adds the marks of the program that no run reached.
    pub(super) fn list_every_mark(&mut self) {
        for mark in sites::names(&sites::MARKS) {
            self.add_mark(mark.into(), 0);
        }
    }

    pub(crate) fn unreached_marks(&self) -> impl Iterator<Item = &str> {
        self.marks.iter().filter(|(_, runs)| **runs == 0).map(|(mark, _)| mark.as_ref())
    }
}

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Hash).map_err(|_| "expected a hexadecimal hash")
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> String {
        format!("{:016x}", hash.0)
    }
}
