//! `pinfall run`

use serde_json::{Value, json};

use super::output::{self, grouped, say};
use super::progress::Bar;
use super::{Verdict, arguments};
use crate::campaign::{Search, Summary};
use crate::error::Error;
use crate::scenario::Suite;

const DEFAULT_SEEDS: u64 = 10_000;

pub(super) fn run(suite: &Suite, arguments: &arguments::Run) -> Result<Verdict, Error> {
    let given = arguments.seed.map(|seed| seed..seed + 1).or(arguments.seeds.clone());
    let end = if arguments.time_limit.is_some() { u64::MAX } else { DEFAULT_SEEDS };
    let seeds = given.unwrap_or(0..end);
    let length = arguments.time_limit.is_none().then_some(seeds.end - seeds.start);

    let search = arguments.searching.search(suite, arguments.scenario.as_ref()).seeds(seeds);
    let search = arguments.defect.iter().fold(search, Search::defect);
    let search = arguments.time_limit.into_iter().fold(search, Search::time_limit);
    let mut summary = {
        let bar = Bar::new("run", length);
        search.run_watched(&|progress| bar.show(progress))?
    };

    let output = &arguments.searching.output;
    for report in &mut summary.reports {
        output::save(report, &output.out)?;
    }
    if output.json {
        say(to_json(&summary));
    } else {
        print(&summary);
    }
    Ok(Verdict::good_if(summary.reports.is_empty()))
}

fn to_json(summary: &Summary) -> Value {
    json!({
        "runs": summary.runs,
        "steps": summary.steps,
        "seconds": summary.elapsed.as_secs_f64(),
        "simulated_seconds": summary.simulated.as_secs_f64(),
        "digest": format!("{:016x}", summary.digest),
        "marks": summary.marks,
        "leaked_tasks": summary.leaked_tasks,
        "failures": summary.reports.iter().map(output::failure_json).collect::<Vec<_>>(),
    })
}

fn print(summary: &Summary) {
    for report in &summary.reports {
        say(report);
    }
    if summary.reports.is_empty() {
        for (mark, runs) in summary.marks() {
            say(format_args!(
                "{:>12}  {mark}",
                if runs == 0 { "never".into() } else { grouped(runs) }
            ));
        }
    }
    if summary.leaked_tasks > 0 {
        say(format_args!("{} tasks could not be torn down, and were leaked", summary.leaked_tasks));
    }
    say(format_args!(
        "{}: {} runs, {} steps, {:.1} s, digest {:016x}",
        if summary.reports.is_empty() { "passed" } else { "failed" },
        grouped(summary.runs),
        grouped(summary.steps),
        summary.elapsed.as_secs_f64(),
        summary.digest,
    ));
}
