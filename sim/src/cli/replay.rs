//! `pinfall replay`

use serde_json::json;

use super::output::{self, grouped, say};
use super::progress::Bar;
use super::{Verdict, arguments};
use crate::campaign::{self, Defects, Replayed};
use crate::error::Error;
use crate::scenario::Suite;

pub(super) fn replay(suite: &Suite, arguments: &arguments::Replay) -> Result<Verdict, Error> {
    let defects = if arguments.fixed { Defects::Off } else { Defects::AsSaved };
    let mut replayed = {
        let bar = Bar::new("search", None);
        campaign::replay(suite, &arguments.file, defects, &|progress| bar.show(progress))?
    };
    match &mut replayed.report {
        Some(report) if report.path.is_some() => output::adopt(report),
        Some(report) => output::save(report, &arguments.output.out)?,
        None => {}
    }

    if arguments.output.json {
        say(json!({
            "diverged": replayed.divergence,
            "schedules_searched": replayed.schedules_searched,
            "failure": replayed.report.as_ref().map(output::failure_json),
        }));
    } else {
        print(&replayed, arguments.trace);
    }
    Ok(Verdict::good_if(replayed.report.is_none()))
}

fn print(replayed: &Replayed, trace: bool) {
    if let Some(divergence) = &replayed.divergence {
        say(format_args!("The replay {divergence}."));
    }
    let searched = grouped(replayed.schedules_searched);
    let Some(report) = &replayed.report else {
        return say(format_args!("Searched {searched} schedules of its case: none fails."));
    };
    if replayed.schedules_searched > 0 {
        say(format_args!("Searched the schedules of its case: number {searched} fails.\n"));
    }
    say(if trace { report.trace() } else { report.to_string() }.trim_end());
}
