//! `pinfall shrink`: from a fuzzer's crashing input to an ordinary replay file.

use std::io::Read;

use serde_json::json;

use super::finding::Finding;
use super::output::{self, say};
use super::progress::Bar;
use super::{Verdict, arguments};
use crate::campaign::FuzzTarget;
use crate::error::Error;
use crate::scenario::Suite;

/// Fuzzers make inputs of a few kilobytes.
const MOST_BYTES: u64 = 32 << 20;

pub(super) fn shrink(suite: &Suite, arguments: &arguments::Shrink) -> Result<Verdict, Error> {
    let (shrinking, output) = (&arguments.shrinking, &arguments.shrinking.output);
    output::check_directory(&output.out)?;
    let choice = shrinking.choice(&arguments.scenario, &arguments.defect);
    let target = FuzzTarget::new(suite, &choice, shrinking.shrink_runs)?;
    let mut input = Vec::new();
    std::fs::File::open(&arguments.input)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut input))
        .and_then(|length| match length as u64 {
            ..=MOST_BYTES => Ok(()),
            _ => Err(std::io::ErrorKind::FileTooLarge.into()),
        })
        .map_err(Error::io(&arguments.input))?;

    let mut finding = {
        let bar = Bar::new("shrink", None);
        target.shrink_watched(&input, &|progress| bar.show(progress)).as_ref().map(Finding::new)
    };
    if let Some(finding) = &mut finding {
        finding.save(&output.out, &arguments.defect)?;
    }
    match &finding {
        _ if output.json => say(json!({ "failure": finding })),
        Some(finding) => say(finding),
        None => {
            say("This input passes. Give the --scenario, --defect and --set of its fuzz target.")
        }
    }
    Ok(Verdict::good_if(finding.is_none()))
}
