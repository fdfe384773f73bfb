//! `pinfall merge`: the shards of a campaign, added up as if one machine had run them all.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::finding::Finding;
use super::results::Results;
use super::shard::Shard;
use super::{Verdict, arguments, summary};
use crate::error::Error;
use crate::failure::PROCESS_DIED;

/// Missing shards to name. More than these are counted.
const MOST_NAMED: usize = 50;

type Part<'a> = (&'a Path, Results);

pub(super) fn merge(arguments: &arguments::Merge) -> Result<Verdict, Error> {
    summary::check_paths(&arguments.concluding, &arguments.output)?;
    let parts = arguments.files.iter().map(|path| Ok((path.as_path(), Results::read(path)?)));
    let parts = parts.collect::<Result<Vec<Part>, Error>>()?;
    parts.iter().try_for_each(|part| check_alike(&parts[0], part)).map_err(Error::CannotMerge)?;
    check_complete(&parts).map_err(Error::CannotMerge)?;

    let whole = parts.into_iter().map(|(_, results)| results).reduce(add);
    let mut whole = whole.expect("the command takes at least one file");
    whole.shard = Shard::WHOLE;
    whole.failures = choose_failures(whole.failures, whole.campaign.keep_going);
    summary::conclude(whole, &arguments.concluding, &arguments.output)
}

fn check_alike((first_path, first): &Part, (path, other): &Part) -> Result<(), String> {
    let terms = |results: &Results| {
        let mut terms = json!(results.campaign);
        terms["number of shards"] = Value::from(results.shard.of);
        terms
    };
    let (ours, theirs) = (terms(first), terms(other));
    let mut keys = ours.as_object().into_iter().flat_map(|terms| terms.keys());
    let Some(key) = keys.find(|key| ours[key] != theirs[key]) else { return Ok(()) };
    let shown = |term: &Value| if term.is_null() { "none".to_owned() } else { term.to_string() };
    Err(format!(
        "{} and {} differ in {}: {} and {}",
        first_path.display(),
        path.display(),
        key.replace('_', "-"),
        shown(&ours[key]),
        shown(&theirs[key]),
    ))
}

fn check_complete(parts: &[Part]) -> Result<(), String> {
    let mut present = BTreeMap::new();
    for (path, results) in parts {
        if let Some(twin) = present.insert(results.shard.number, path) {
            let (twin, path) = (twin.display(), path.display());
            return Err(format!("{twin} and {path} are both shard {}", results.shard));
        }
    }
    let of = parts[0].1.shard.of;
    let missing = (1..=of).filter(|number| !present.contains_key(number)).take(MOST_NAMED);
    let named: Vec<String> = missing.map(|number| Shard { number, of }.to_string()).collect();
    match (of as usize - present.len(), named.join(", ")) {
        (0, _) => Ok(()),
        (1, named) => Err(format!("shard {named} is missing")),
        (2..=MOST_NAMED, named) => Err(format!("shards {named} are missing")),
        (all, named) => Err(format!("shards {named} and {} more are missing", all - MOST_NAMED)),
    }
}

fn add(mut total: Results, part: Results) -> Results {
    total.interrupted |= part.interrupted;
    total.runs = total.runs.saturating_add(part.runs);
    total.steps = total.steps.saturating_add(part.steps);
    total.seconds += part.seconds;
    total.simulated = total.simulated.saturating_add(part.simulated);
    total.digest.0 = total.digest.0.wrapping_add(part.digest.0);
    for (mark, runs) in part.marks {
        let sum = total.marks.entry(mark).or_default();
        *sum = sum.saturating_add(runs);
    }
    total.leaked_tasks = total.leaked_tasks.saturating_add(part.leaked_tasks);
    total.failures.extend(part.failures);
    total
}

/// Of the shards' failures, those that a campaign over the whole range would have reported.
fn choose_failures(mut all: Vec<Finding>, keep_going: bool) -> Vec<Finding> {
    let ends = all.iter().filter(|it| !keep_going && it.rule != PROCESS_DIED).map(|it| it.seed);
    if let Some(end) = ends.min() {
        all.retain(|finding| finding.seed <= end);
    }
    all.sort_by_key(|finding| (finding.unshrunk_steps, finding.seed));
    let mut chosen: Vec<Finding> = Vec::new();
    for finding in all {
        match chosen.iter_mut().find(|smaller| smaller.rule == finding.rule) {
            Some(smaller) => {
                let both = smaller.failing_seeds.zip(finding.failing_seeds);
                smaller.failing_seeds = both.map(|(ours, theirs)| ours.saturating_add(theirs));
            }
            None => chosen.push(finding),
        }
    }
    chosen.sort_by_key(|finding| finding.seed);
    chosen
}
