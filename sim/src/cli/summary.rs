//! The end of `run` and `merge`: save what was found, print the summary, and judge it.

use std::path::Path;

use super::arguments::{Concluding, Output};
use super::finding::printable;
use super::output::{self, grouped, note, rate, say, span, to_json};
use super::results::Results;
use super::{Verdict, shard::Shard};
use crate::error::Error;
use crate::replay::write_whole;
use crate::report::count;

pub(super) fn check_paths(concluding: &Concluding, output: &Output) -> Result<(), Error> {
    output::check_directory(&output.out)?;
    concluding.save.as_deref().map_or(Ok(()), output::check_file)
}

pub(super) fn conclude(
    mut results: Results,
    concluding: &Concluding,
    output: &Output,
) -> Result<Verdict, Error> {
    // A file that cannot be written must not cost the rest, so errors wait until the end.
    let mut saved = Ok(());
    for finding in &mut results.failures {
        saved = saved.and(finding.save(&output.out, &results.campaign.defects));
    }
    let save = |path: &Path| write_whole(path, &(to_json(&results) + "\n"));
    saved = saved.and(concluding.save.as_deref().map_or(Ok(()), save));

    let unreached = results.unreached_marks().count();
    let lacks_marks = concluding.require_marks && unreached > 0;
    let is_good = results.failures.is_empty() && !lacks_marks;
    if !output.json {
        print_failures(&results);
        print_marks(&results);
        print_totals(&results, is_good);
    } else {
        say(to_json(&results));
        if lacks_marks {
            note(format_args!("{} never reached", count(unreached, "mark")));
        }
    }
    saved.map(|()| Verdict::good_if(is_good))
}

fn print_failures(results: &Results) {
    for finding in &results.failures {
        say(format_args!("{finding}\n"));
    }
    if results.campaign.keep_going && !results.failures.is_empty() {
        say("Seeds that broke each rule:");
        for finding in &results.failures {
            let seeds = grouped(finding.failing_seeds.unwrap_or(1));
            say(format_args!("{seeds:>12}  {}", printable(&finding.rule)));
        }
    }
}

fn print_marks(results: &Results) {
    // The marks of a campaign that a failure cut short say nothing.
    let is_cut_short = !results.failures.is_empty() && !results.campaign.keep_going;
    if is_cut_short || results.marks.is_empty() {
        return;
    }
    say("Runs that reached each mark:");
    for (mark, runs) in results.marks.iter().filter(|(_, runs)| **runs > 0) {
        say(format_args!("{:>12}  {}", grouped(*runs), printable(mark)));
    }
    for mark in results.unreached_marks() {
        say(format_args!("{:>12}  {}", "never", printable(mark)));
    }
    let reached = results.marks.len() - results.unreached_marks().count();
    say(format_args!("{reached} of {} reached", count(results.marks.len(), "mark")));
}

fn print_totals(results: &Results, is_good: bool) {
    if results.leaked_tasks > 0 {
        say(format_args!("{} tasks could not be torn down, and were leaked", results.leaked_tasks));
    }
    let mut verdict = String::from(if is_good { "passed" } else { "failed" });
    if results.shard != Shard::WHOLE {
        verdict += &format!(", shard {}", results.shard);
    }
    if results.interrupted {
        verdict += ", interrupted";
    }
    say(format_args!(
        "{verdict}: {}, {} steps, {} ({} runs/s), {} simulated, digest {}",
        output::runs(results.runs),
        grouped(results.steps),
        span(results.seconds),
        rate(results.runs, results.seconds),
        span(results.simulated.as_secs_f64()),
        String::from(results.digest),
    ));
}
