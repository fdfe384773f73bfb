//! `pinfall replay`

use std::path::Path;

use serde_json::json;

use super::finding::{Finding, printable};
use super::output::{self, grouped, note, say};
use super::progress::Bar;
use super::worker::Worker;
use super::{Verdict, arguments};
use crate::campaign::{self, Choice, Explainer, Replayed};
use crate::error::Error;
use crate::failure::PROCESS_DIED;
use crate::replay::{self, Replay};
use crate::report::Report;
use crate::runtime::Outcome;
use crate::scenario::{Settings, Suite};

pub(super) fn replay(suite: &Suite, arguments: &arguments::Replay) -> Result<Verdict, Error> {
    arguments.html.as_deref().map_or(Ok(()), output::check_file)?;
    let mut saved = replay::read(suite, &arguments.file)?;
    if arguments.fixed {
        saved.defects.clear();
    }
    let replayed = match die_again(suite, &saved)? {
        Some(report) => Replayed { report: Some(report), divergence: None, schedules_searched: 0 },
        None => {
            let bar = Bar::new("search", None);
            campaign::run_replay(suite, saved, None, &|progress| bar.show(progress))
        }
    };

    let mut finding = None;
    if let Some(report) = &replayed.report {
        let finding = finding.insert(Finding::new(report));
        if arguments.trace && !arguments.output.json {
            finding.report = report.trace();
        }
        // A failure that the file does not give as it stands needs a file of its own.
        if arguments.fixed || replayed.schedules_searched > 0 {
            finding.save(&arguments.output.out, &report.replay.defects)?;
        } else {
            finding.replay = Some(arguments.file.to_string_lossy().into_owned());
        }
    }
    if arguments.output.json {
        say(json!({
            "diverged": replayed.divergence,
            "schedules_searched": replayed.schedules_searched,
            "failure": finding,
        }));
    } else {
        print(&replayed, finding.as_ref(), arguments.fixed);
    }
    if let Some(path) = &arguments.html {
        draw(replayed.report.as_ref(), path)?;
    }
    Ok(Verdict::good_if(finding.is_none()))
}

/// A replay that once ended its process is tried in another before this one.
fn die_again(suite: &Suite, saved: &Replay) -> Result<Option<Report>, Error> {
    if saved.rule.as_deref() != Some(PROCESS_DIED) {
        return Ok(None);
    }
    let scenario = Some(saved.case.scenario().name().to_owned());
    let death = Worker::new(&Choice { scenario, ..Choice::default() }).replay(saved)?;
    let forced = Settings::new();
    let explainer = Explainer::new(suite, &forced, 0, &|_| {});
    Ok(death.map(|it| explainer.report(saved.case.clone(), &saved.plan(), it, Outcome::default())))
}

fn print(replayed: &Replayed, finding: Option<&Finding>, is_fixed: bool) {
    if let Some(divergence) = &replayed.divergence {
        let when = if is_fixed { "With its defects off, the" } else { "The" };
        say(format_args!("{when} replay {}.", printable(divergence)));
    }
    let searched = grouped(replayed.schedules_searched);
    let Some(finding) = finding else {
        return say(format_args!("Searched {searched} schedules of its case: none fails."));
    };
    if replayed.schedules_searched > 0 {
        say(format_args!("Searched the schedules of its case: number {searched} fails.\n"));
    }
    say(finding);
}

fn draw(report: Option<&Report>, path: &Path) -> Result<(), Error> {
    let Some(report) = report else {
        note(format_args!("There is no failure to draw, so {} is not written.", path.display()));
        return Ok(());
    };
    replay::write_whole(path, &report.html())
}
