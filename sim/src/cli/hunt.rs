//! `pinfall hunt`: a test of the tests. Each known defect must be found again from nothing.

use serde_json::json;

use super::campaign::{Campaign, Ending};
use super::interrupt::Interrupt;
use super::output::{self, say};
use super::shard::Shard;
use super::{Verdict, arguments, list};
use crate::campaign::Subject;
use crate::error::Error;
use crate::report::count;
use crate::scenario::Suite;

pub(super) fn hunt(suite: &Suite, arguments: &arguments::Hunt) -> Result<Verdict, Error> {
    let interrupt = Interrupt::catch();
    let shrinking = &arguments.searching.shrinking;
    let output = &shrinking.output;
    output::check_directory(&output.out)?;
    let named = arguments.searching.choice(&arguments.scenario, &arguments.defects);
    let mut defects = Subject::new(suite, &named)?.defects;
    if defects.is_empty() {
        defects = list::defects(suite).into_iter().map(|(name, _)| name).collect();
    }
    let width = defects.iter().map(|name| name.len()).max().unwrap_or(0);

    let (mut results, mut caught) = (Vec::new(), 0);
    for &name in &defects {
        let campaign = Campaign {
            label: name,
            choice: arguments.searching.choice(&arguments.scenario, &[name.to_owned()]),
            seeds: arguments.seeds.clone(),
            shard: Shard::WHOLE,
            time_limit: None,
            jobs: arguments.searching.jobs(),
            ends_at: |_| true,
            shrink_runs: shrinking.shrink_runs,
        };
        let mut ending = campaign.run(&interrupt)?;
        if let Some(finding) = ending.findings.first_mut() {
            finding.save(&output.out, &[name])?;
            caught += 1;
            if defects.len() == 1 && !output.json {
                say(format_args!("{finding}\n"));
            }
        }
        if !output.json {
            say(format_args!("{name:width$}  {}", describe(&ending)));
        }
        results.push(json!({
            "name": name,
            "runs": ending.tally.runs,
            "steps": ending.tally.steps,
            "seconds": ending.seconds,
            "failure": ending.findings.first(),
        }));
        if ending.interrupted {
            break;
        }
    }

    if output.json {
        say(json!({ "defects": results }));
    } else if defects.len() != 1 {
        let (all, directory) = (count(defects.len(), "defect"), output.out.display());
        say(format_args!("caught {caught} of {all}; the replay files are in {directory}"));
    }
    Ok(Verdict::good_if(caught == defects.len()))
}

fn describe(ending: &Ending) -> String {
    let effort = format!("{}, {:.1} s", output::runs(ending.tally.runs), ending.seconds);
    match ending.findings.first() {
        None if ending.interrupted => format!("interrupted after {effort}"),
        None => format!("NOT CAUGHT in {effort}"),
        Some(finding) => format!(
            "caught by {} in {effort}; shrunk to {}, {}",
            finding.rule,
            count(finding.operations, "operation"),
            count(finding.preemptions, "preemption"),
        ),
    }
}
