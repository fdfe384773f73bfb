//! `pinfall run`

use super::campaign::Campaign;
use super::interrupt::Interrupt;
use super::results::{self, Hash, Results, Terms};
use super::{Verdict, arguments, summary};
use crate::campaign::Subject;
use crate::error::Error;
use crate::failure::PROCESS_DIED;
use crate::scenario::Suite;

const DEFAULT_SEEDS: u64 = 10_000;

pub(super) fn run(suite: &Suite, arguments: &arguments::Run) -> Result<Verdict, Error> {
    let interrupt = Interrupt::catch();
    let shrinking = &arguments.searching.shrinking;
    summary::check_paths(&arguments.concluding, &shrinking.output)?;
    let given = arguments.seed.map(|seed| seed..seed + 1).or(arguments.seeds.clone());
    let end = if arguments.time_limit.is_some() { u64::MAX } else { DEFAULT_SEEDS };
    let campaign = Campaign {
        label: "run",
        choice: arguments.searching.choice(&arguments.scenario, &arguments.defect),
        seeds: given.unwrap_or(0..end),
        shard: arguments.shard,
        time_limit: arguments.time_limit,
        jobs: arguments.searching.jobs(),
        ends_at: if arguments.keep_going { |_| false } else { |it| it.rule != PROCESS_DIED },
        shrink_runs: shrinking.shrink_runs,
    };
    let terms = terms(suite, &campaign, arguments.keep_going)?;

    let ending = campaign.run(&interrupt)?;
    let results = Results {
        version: results::VERSION,
        campaign: terms,
        shard: campaign.shard,
        interrupted: ending.interrupted,
        runs: ending.tally.runs,
        steps: ending.tally.steps,
        seconds: ending.seconds,
        simulated: ending.tally.simulated,
        digest: Hash(ending.tally.digest),
        marks: ending.tally.every_mark(),
        leaked_tasks: ending.tally.leaked_tasks,
        failures: ending.findings,
    };
    summary::conclude(results, &arguments.concluding, &shrinking.output)
}

fn terms(suite: &Suite, campaign: &Campaign<'_>, keep_going: bool) -> Result<Terms, Error> {
    let subject = Subject::new(suite, &campaign.choice)?;
    let mut defects = campaign.choice.defects.clone();
    defects.sort_unstable();
    defects.dedup();
    Ok(Terms {
        build: results::this_build()?,
        scenarios: subject.scenarios.iter().map(|it| it.name().to_owned()).collect(),
        defects,
        settings: subject.forced,
        strategy: campaign.choice.strategy.clone(),
        seeds: format!("{:?}", campaign.seeds),
        keep_going,
        shrink_runs: campaign.shrink_runs,
    })
}
