//! `pinfall refresh`: keeps committed replays exact after the code under test has changed.

use std::path::Path;

use super::output::say;
use super::progress::Bar;
use super::{Verdict, arguments};
use crate::campaign::{self, Defects, Search};
use crate::error::Error;
use crate::replay;
use crate::report::Report;
use crate::scenario::Suite;

/// Seeds to search for a defect that its saved case no longer shows.
const SEEDS: u64 = 200_000;

pub(super) fn refresh(suite: &Suite, arguments: &arguments::Refresh) -> Result<Verdict, Error> {
    let mut all_fail = true;
    for path in &arguments.files {
        let outcome = match refreshed(suite, path)? {
            Refreshed::Exact => "unchanged",
            Refreshed::Found(mut report) => report.save(path).map(|()| "rewritten")?,
            Refreshed::Passes => {
                all_fail = false;
                "no longer fails; left as it is"
            }
        };
        say(format_args!("{}: {outcome}", path.display()));
    }
    Ok(Verdict::good_if(all_fail))
}

enum Refreshed {
    Exact,
    Found(Box<Report>),
    Passes,
}

fn refreshed(suite: &Suite, path: &Path) -> Result<Refreshed, Error> {
    let bar = Bar::new(&path.display().to_string(), None);
    let replayed = campaign::replay(suite, path, Defects::AsSaved, &|it| bar.show(it))?;
    let is_exact = replayed.divergence.is_none() && replayed.schedules_searched == 0;
    let saved = replay::read(suite, path)?;
    let found = match replayed.report {
        Some(_) if is_exact => return Ok(Refreshed::Exact),
        None if !saved.defects.is_empty() => {
            let search = Search::new(suite.clone()).scenario(saved.case.scenario().name());
            let search = saved.defects.into_iter().fold(search, Search::defect);
            let search = search.seeds(0..SEEDS).jobs(arguments::every_core());
            search.run_watched(&|it| bar.show(it))?.reports.pop()
        }
        found => found,
    };
    Ok(found.map_or(Refreshed::Passes, |report| Refreshed::Found(Box::new(report))))
}
