//! The saved shards of a campaign, added up as if one machine had run them all.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::FxHasher;
use serde::Deserialize;
use serde_json::{Value, json};

use super::finding::Finding;
use super::results::{Results, VERSION};
use super::scope::AfterFailure;
use super::shard::Shard;
use super::tally::{Hash, add_example};
use super::worker::this_program;
use crate::replay::{FileKind, read_text};
use crate::vocabulary::{Error, FailureKind};

/// Room for an unshrunk failure of each of many bugs.
const MOST_BYTES: usize = 256 << 20;

/// Missing shards to name. More than these are counted.
const MOST_NAMED: usize = 50;

struct Part<'a> {
    path: &'a Path,
    results: Results,
}

/// A hash of this program's file, by which [`merge`] knows that shards ran the same code.
pub(crate) fn this_build() -> Result<Hash, Error> {
    let path = this_program()?;
    let mut file = std::fs::File::open(&path).map_err(Error::io(&path))?;
    let mut hasher = FxHasher::default();
    let mut block = Vec::new();
    while file.by_ref().take(1 << 16).read_to_end(&mut block).map_err(Error::io(&path))? > 0 {
        hasher.write(&block);
        block.clear();
    }
    Ok(Hash(hasher.finish()))
}

/// Adds up the results in `paths`, which must be each shard of one campaign, once.
pub(crate) fn merge(paths: &[PathBuf]) -> Result<Results, Error> {
    let mut parts = Vec::new();
    for path in paths {
        parts.push(Part { path, results: read(path)? });
    }
    for part in &parts {
        check_alike(&parts[0], part).map_err(Error::CannotMerge)?;
    }
    check_complete(&parts).map_err(Error::CannotMerge)?;

    let mut shards = parts.into_iter().map(|part| part.results);
    let mut whole = shards.next().expect("there is at least one file");
    for shard in shards {
        whole.interrupted |= shard.interrupted;
        whole.seconds += shard.seconds;
        whole.totals.add(shard.totals);
        whole.failures.extend(shard.failures);
    }
    whole.shard = Shard::WHOLE;
    let after_failure = AfterFailure::of_command(whole.campaign.keep_going);
    whole.failures = choose_failures(whole.failures, after_failure);
    Ok(whole)
}

fn read(path: &Path) -> Result<Results, Error> {
    /// Read first and alone, since a later version may change everything else.
    #[derive(Deserialize)]
    #[serde(expecting = "the result of `run --json`")]
    struct Version {
        version: u32,
    }

    let text = read_text(path, MOST_BYTES)?;
    let bad = |line, cause| Error::BadFile { path: path.to_owned(), line, cause };
    let syntax = |error: serde_json::Error| match FileKind::of(&text) {
        Some(kind @ FileKind::Replay) => kind.misplaced(path),
        _ => bad(error.line().max(1), format!("this is not a result of `run`: {error}")),
    };
    let Version { version } = serde_json::from_str(&text).map_err(syntax)?;
    if !(1..=VERSION).contains(&version) {
        let cause = format!("this release reads result versions up to {VERSION}, not {version}");
        return Err(bad(1, cause));
    }
    serde_json::from_str(&text).map_err(syntax)
}

fn check_alike(first: &Part, other: &Part) -> Result<(), String> {
    let terms = |results: &Results| {
        let mut terms = json!(results.campaign);
        terms["number of shards"] = Value::from(results.shard.of);
        terms
    };
    let ours = terms(&first.results);
    let theirs = terms(&other.results);
    // A term that was not chosen is left out, so either may have a key that the other lacks.
    let mut keys = [&ours, &theirs].into_iter().flat_map(Value::as_object).flat_map(|it| it.keys());
    let Some(key) = keys.find(|key| ours[key] != theirs[key]) else { return Ok(()) };
    let shown = |term: &Value| if term.is_null() { "none".to_owned() } else { term.to_string() };
    Err(format!(
        "{} and {} differ in {}: {} and {}",
        first.path.display(),
        other.path.display(),
        key.replace('_', "-"),
        shown(&ours[key]),
        shown(&theirs[key]),
    ))
}

fn check_complete(parts: &[Part]) -> Result<(), String> {
    let mut present = BTreeMap::new();
    for Part { path, results } in parts {
        let shard = results.shard;
        if let Some(twin) = present.insert(shard.number, path) {
            return Err(format!(
                "{} and {} are both shard {shard}",
                twin.display(),
                path.display()
            ));
        }
    }
    let of = parts[0].results.shard.of;
    let missing = (1..=of).filter(|number| !present.contains_key(number)).take(MOST_NAMED);
    let named: Vec<String> = missing.map(|number| Shard { number, of }.to_string()).collect();
    let named = named.join(", ");
    match of as usize - present.len() {
        0 => Ok(()),
        1 => Err(format!("shard {named} is missing")),
        2..=MOST_NAMED => Err(format!("shards {named} are missing")),
        all => Err(format!("shards {named} and {} more are missing", all - MOST_NAMED)),
    }
}

/// Of the shards' failures, those that a campaign over the whole range would have reported.
fn choose_failures(mut all: Vec<Finding>, after_failure: AfterFailure) -> Vec<Finding> {
    let endings = all.iter().filter(|it| after_failure.stops_at(FailureKind::of_rule(&it.rule)));
    if let Some(last_seed) = endings.map(Finding::original_seed).min() {
        all.retain(|finding| finding.original_seed() <= last_seed);
    }
    let mut chosen = Vec::new();
    for finding in all {
        add_example(&mut chosen, finding);
    }
    chosen.sort_by_key(Finding::original_seed);
    chosen
}
