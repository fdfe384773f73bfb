//! `pinfall hunt`: a test of the tests. Each known defect must be found again from nothing.

use serde_json::json;

use super::output::{self, grouped, say};
use super::progress::Bar;
use super::{Verdict, arguments, list};
use crate::campaign::Summary;
use crate::error::Error;
use crate::report::count;
use crate::scenario::{Suite, find_defect};

pub(super) fn hunt(suite: &Suite, arguments: &arguments::Hunt) -> Result<Verdict, Error> {
    let named = arguments.defects.iter().map(|name| find_defect(name));
    let mut defects = named.collect::<Result<Vec<_>, _>>()?;
    if defects.is_empty() {
        defects = list::defects(suite).into_iter().map(|(name, _)| name).collect();
    }
    let (seeds, output) = (&arguments.seeds, &arguments.searching.output);
    let search =
        arguments.searching.search(suite, arguments.scenario.as_ref()).seeds(seeds.clone());
    let width = defects.iter().map(|name| name.len()).max().unwrap_or(0);

    let (mut results, mut caught) = (Vec::new(), 0);
    for &name in &defects {
        let mut summary = {
            let bar = Bar::new(name, Some(seeds.end - seeds.start));
            search.clone().defect(name).run_watched(&|progress| bar.show(progress))?
        };
        if let Some(report) = summary.reports.first_mut() {
            output::save(report, &output.out)?;
            caught += 1;
            if defects.len() == 1 && !output.json {
                say(report);
            }
        }
        if !output.json {
            say(format_args!("{name:width$}  {}", describe(&summary)));
        }
        results.push(json!({
            "name": name,
            "runs": summary.runs,
            "steps": summary.steps,
            "seconds": summary.elapsed.as_secs_f64(),
            "failure": summary.reports.first().map(output::failure_json),
        }));
    }

    if output.json {
        say(json!({ "defects": results }));
    } else if defects.len() != 1 {
        let (all, directory) = (count(defects.len(), "defect"), output.out.display());
        say(format_args!("caught {caught} of {all}; the replay files are in {directory}"));
    }
    Ok(Verdict::good_if(caught == defects.len()))
}

fn describe(summary: &Summary) -> String {
    let effort = format!("{} runs, {:.1} s", grouped(summary.runs), summary.elapsed.as_secs_f64());
    let Some(report) = summary.reports.first() else { return format!("NOT CAUGHT in {effort}") };
    format!(
        "caught by {} in {effort}; shrunk to {}, {}",
        report.failure().rule(),
        count(report.operations(), "operation"),
        count(report.preemptions(), "preemption"),
    )
}
