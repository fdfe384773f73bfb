//! The one driver of campaigns and replays. Its workers do the running.

use std::time::{Duration, Instant};

use super::account::Account;
use super::census;
use super::finding::Finding;
use super::news::{Event, Watcher};
use super::results::{Results, Terms, VERSION};
use super::scope::{AfterFailure, Campaign};
use super::stop::{Interrupt, Stop};
use super::subject::{Choice, Subject};
use super::summary::Summary;
use super::sweep::{Screen, Sweep};
use super::tally::{Found, Tally};
use super::vacuity::find_vacuity;
use super::worker::{Placement, Request, Worker};
use crate::report::{Explanation, Report};
use crate::scenario::Suite;
use crate::vocabulary::{Error, FailureKind};

pub(crate) struct Driver<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) placement: Placement,
    /// One interrupt ends a search. Another, or one that comes later, ends the shrinking.
    pub(crate) interrupt: Interrupt,
    pub(crate) watcher: Watcher<'a>,
}

/// The seeds of a campaign, run but not yet explained.
pub(super) struct Swept<'a> {
    subject: Subject,
    pub(super) tally: Tally,
    pub(super) elapsed: Duration,
    stop: Stop<'a>,
}

impl<'a> Driver<'a> {
    /// A driver that works in this process and tells nobody.
    pub(super) fn quiet(suite: &'a Suite) -> Self {
        Driver {
            suite,
            placement: Placement::Thread,
            interrupt: Interrupt::default(),
            watcher: &|_| {},
        }
    }

    /// Runs the campaign's seeds and explains their failures.
    #[cfg(feature = "cli")]
    pub(crate) fn run(&self, campaign: &Campaign) -> Result<Summary, Error> {
        let mut swept = self.sweep(campaign, &|_, _, _| Ok(true))?;
        // A command that was stopped before its first run has found no mistake in the test.
        if swept.tally.totals.runs > 0 {
            swept.fail_if_vacuous(campaign);
        }
        self.conclude(campaign, swept)
    }

    /// Whether a failure of this kind ends the campaign.
    pub(super) fn stops_at(&self, after_failure: AfterFailure, kind: FailureKind) -> bool {
        // Only a process can be replaced to get back what a ruinous run has taken.
        after_failure.stops_at(kind) || (kind.is_ruinous() && !self.placement.is_process())
    }

    /// Runs the campaign's seeds, and keeps the failures that pass the screen.
    pub(super) fn sweep(&self, campaign: &Campaign, screen: Screen) -> Result<Swept<'_>, Error> {
        let subject = Subject::new(self.suite, &campaign.choice)?;
        let start = Instant::now();
        let stop = Stop::new(&self.interrupt, campaign.time_limit);
        let ends_at = |found: &Found| self.stops_at(campaign.after_failure, found.failure.kind());

        let all_seeds = campaign.seeds.end.saturating_sub(campaign.seeds.start);
        let runs = all_seeds.div_ceil(campaign.shard.of.into());
        (self.watcher)(Event::SearchBegins { runs: campaign.time_limit.is_none().then_some(runs) });
        let mut announced = 0;
        let mut watch = |tally: &Tally| {
            // Said at once, so that not even a power cut on this machine loses a seed.
            for found in tally.failures[announced..].iter().filter(|found| !ends_at(found)) {
                (self.watcher)(Event::NewBug(found));
            }
            announced = tally.failures.len();
            (self.watcher)(Event::Searched(tally));
        };

        let sweep = Sweep { jobs: campaign.jobs, screen, ends_at: &ends_at, stop: &stop };
        let census = census::seeds(campaign);
        let mut choice = campaign.choice.clone();
        let mut tally = Tally::default();
        if !census.is_empty() {
            let first_seeds = campaign.shard.seeds(census.clone());
            tally = sweep.run(tally, first_seeds, || self.worker(&choice), &mut watch)?;
            if sweep.is_over(&tally) || stop.is_asked() {
                return Ok(Swept { subject, tally, elapsed: start.elapsed(), stop });
            }
            choice.rare_marks = self.learn_rare_marks(campaign, &tally, &stop)?;
        }
        let later_seeds = campaign.own_seeds().skip_while(|seed| census.contains(seed));
        let tally = sweep.run(tally, later_seeds, || self.worker(&choice), watch)?;
        Ok(Swept { subject, tally, elapsed: start.elapsed(), stop })
    }

    /// Completes the census, of which this shard's `own` seeds have run.
    fn learn_rare_marks(
        &self,
        campaign: &Campaign,
        own: &Tally,
        stop: &Stop,
    ) -> Result<Vec<String>, Error> {
        // Their failures are for their own shards to report.
        let ends_at = |found: &Found| self.stops_at(AfterFailure::KeepGoing, found.failure.kind());
        let screen: Screen = &|_, _, _| Ok(true);
        let sweep = Sweep { jobs: campaign.jobs, screen, ends_at: &ends_at, stop };
        let others = census::seeds_of_others(campaign).into_iter();
        let all = sweep.run(own.clone(), others, || self.worker(&campaign.choice), |_| {})?;
        Ok(census::rare_marks(&all.totals).collect())
    }

    /// Explains each failure of a sweep.
    pub(super) fn conclude(&self, campaign: &Campaign, swept: Swept) -> Result<Summary, Error> {
        let Swept { subject, tally: Tally { mut totals, mut failures }, elapsed, stop } = swept;
        // The stop must see the interrupt before it is forgotten.
        let was_cut_short = stop.is_asked() && self.interrupt.take();
        if was_cut_short && !failures.is_empty() {
            let advice = "Shrinking what was found. Interrupt again to save it as it is.";
            (self.watcher)(Event::Notice(advice.to_owned()));
        }
        // Nothing can stop a thread, and it would go on calling the test after the search returned.
        let stop =
            if self.placement.is_process() { stop } else { Stop::new(&self.interrupt, None) };

        failures.sort_by_key(|found| found.seed);
        let mut findings = Vec::new();
        let mut reports = Vec::new();
        for found in &failures {
            let explanation = self.explain(campaign, found, &stop)?;
            findings.push(Finding::of_seed(found, &explanation));
            reports.push(Report::new(explanation));
        }
        totals.list_every_mark();
        let results = Results {
            version: VERSION,
            campaign: Terms::of(campaign, &subject),
            shard: campaign.shard,
            interrupted: was_cut_short || self.interrupt.has_arrived(),
            seconds: elapsed.as_secs_f64(),
            totals,
            failures: findings,
        };
        Ok(Summary { results, reports })
    }

    fn explain(
        &self,
        campaign: &Campaign,
        found: &Found,
        stop: &Stop,
    ) -> Result<Explanation, Error> {
        (self.watcher)(Event::ShrinkingBegins(found));
        let shrink_runs = if self.interrupt.has_arrived() { 0 } else { campaign.shrink_runs };
        let request = Request::Explain { found: found.clone(), shrink_runs };
        let account = Account::ask(self.worker(&campaign.choice), request, stop, self.watcher)?;
        // The first draft needs no run, so only the generator can have prevented it.
        account.explanation.ok_or_else(|| {
            let death = account.death.expect("a worker that lives explains a failure");
            Error::Worker(format!("making the case of seed {} {death}", found.seed))
        })
    }

    pub(super) fn worker<'w>(&'w self, choice: &'w Choice) -> Worker<'w> {
        Worker::new(self.suite, choice, &self.placement, self.watcher)
    }
}

impl Swept<'_> {
    /// If nothing was found because nothing could have been, adds a failure of the rule `usage`.
    pub(super) fn fail_if_vacuous(&mut self, campaign: &Campaign) {
        if !self.tally.failures.is_empty() {
            return;
        }
        let runs = self.tally.totals.runs;
        let seeds = campaign.own_seeds().take(runs as usize);
        let coverage = self.tally.totals.coverage.expect("runs of this release count it");
        if let Some(failure) = find_vacuity(&self.subject, seeds, &coverage) {
            let seed = campaign.own_seeds().next().unwrap_or(campaign.seeds.start);
            self.tally.add_failure(Found {
                seed,
                variant: seed,
                steps: 0,
                failure,
                failing_seeds: runs,
            });
        }
    }
}
