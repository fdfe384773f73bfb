//! Results, as the commands print them.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::Serialize;

use crate::error::Error;
use crate::report::shell_word;

/// Prints a line. A reader that has gone, as `head` does, is no reason to panic.
pub(super) fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub(super) fn to_json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("results are plain data")
}

/// Prints a line of progress or warning.
pub(super) fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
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

/// The command that replays the file at `path`.
pub(super) fn replay_command(path: &Path) -> String {
    format!("{} replay {}", shell_word(Path::new(&program())), shell_word(path))
}

/// Refuses a directory that cannot be made, now and not at the end of a night's work.
pub(super) fn check_directory(directory: &Path) -> Result<(), Error> {
    match directory.ancestors().find(|path| path.exists()) {
        Some(path) if !path.is_dir() => Err(Error::io(path)(ErrorKind::NotADirectory.into())),
        _ => Ok(()),
    }
}

/// Like [`check_directory`], for a file.
pub(super) fn check_file(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        return Err(Error::io(path)(ErrorKind::IsADirectory.into()));
    }
    path.parent().map_or(Ok(()), check_directory)
}

/// A number with its thousands apart.
pub(super) fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

pub(super) fn runs(number: u64) -> String {
    format!("{} {}", grouped(number), if number == 1 { "run" } else { "runs" })
}

/// A length of time, to two or three figures.
pub(super) fn span(seconds: f64) -> String {
    let units = [("days", 86_400.0), ("h", 3600.0), ("min", 60.0)];
    let fitting = units.into_iter().find(|(_, length)| seconds >= 2.0 * length);
    let (unit, length) = fitting.unwrap_or(("s", 1.0));
    format!("{:.1} {unit}", seconds / length)
}

/// Runs a second.
pub(super) fn rate(runs: u64, seconds: f64) -> String {
    grouped((runs as f64 / seconds.max(1e-6)) as u64)
}
