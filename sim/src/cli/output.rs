//! Results, as the commands print and save them.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::error::Error;
use crate::report::Report;

/// Prints a line. A reader that has gone, as `head` does, is no reason to panic.
pub(super) fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// The command that started this program, as it can be typed again from the same directory.
fn program() -> String {
    let started_as = std::env::args_os().next().unwrap_or_default();
    let path = Path::new(&started_as);
    let here = std::env::current_dir().unwrap_or_default();
    match path.strip_prefix(here) {
        Ok(below) if path.is_absolute() => Path::new(".").join(below).display().to_string(),
        _ => path.display().to_string(),
    }
}

/// Makes the report show a command for this program.
pub(super) fn adopt(report: &mut Report) {
    report.command = format!("{} replay {{}}", crate::report::shell_word(Path::new(&program())));
}

/// Saves the report's replay in `directory`. If that fails, the finding is printed, not lost.
pub(super) fn save(report: &mut Report, directory: &Path) -> Result<(), Error> {
    adopt(report);
    let subject = report.replay.defects.first().copied().unwrap_or(report.failure.rule());
    let name = match report.seed {
        Some(seed) => format!("{subject}-seed-{seed}"),
        None => subject.to_owned(),
    };
    report
        .save_in(directory, &name)
        .inspect_err(|_| eprintln!("{report}\n{}", report.replay_text()))
}

pub(super) fn failure_json(report: &Report) -> Value {
    json!({
        "seed": report.seed(),
        "rule": report.failure().rule(),
        "message": report.failure().message(),
        "replay": report.path.as_ref().map(|path| path.to_string_lossy()),
        "operations": report.operations(),
        "tasks": report.tasks(),
        "preemptions": report.preemptions(),
        "faults": report.faults(),
    })
}

/// A number with its thousands apart.
pub(super) fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
