//! A failure as the command line prints and stores it: plain data, whole without any other file.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::output::{note, replay_command};
use crate::error::Error;
use crate::replay::{free_path, write_whole};
use crate::report::Report;

/// Scripts depend on these fields: add to them, and change none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Finding {
    pub(super) seed: Option<u64>,
    pub(super) rule: String,
    message: String,
    /// Where its replay file is.
    pub(super) replay: Option<String>,
    pub(super) operations: usize,
    tasks: usize,
    pub(super) preemptions: usize,
    faults: usize,
    /// How many seeds of the campaign broke the rule.
    pub(super) failing_seeds: Option<u64>,
    /// The length of the seed's own run. Of two failures, the shorter is kept.
    pub(super) unshrunk_steps: Option<u64>,
    pub(super) report: String,
    replay_text: String,
}

impl Finding {
    pub(super) fn new(report: &Report) -> Self {
        Finding {
            seed: report.seed(),
            rule: report.failure().rule().to_owned(),
            message: report.failure().message().to_owned(),
            replay: None,
            operations: report.operations(),
            tasks: report.tasks(),
            preemptions: report.preemptions(),
            faults: report.faults(),
            failing_seeds: None,
            unshrunk_steps: None,
            report: report.to_string(),
            replay_text: report.replay_text(),
        }
    }

    /// Writes its replay file, named after the first of `defects` or else after its rule.
    /// If that fails, the replay is printed, not lost.
    pub(super) fn save(
        &mut self,
        directory: &Path,
        defects: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        let subject = defects.first().map_or(self.rule.as_str(), AsRef::as_ref);
        let name = match self.seed {
            Some(seed) => format!("{subject}-seed-{seed}"),
            None => subject.to_owned(),
        };
        let path = free_path(directory, &name, &self.replay_text);
        let written = write_whole(&path, &self.replay_text);
        self.replay = written.is_ok().then(|| path.to_string_lossy().into_owned());
        written.inspect_err(|_| note(format_args!("{self}\n{}", printable(&self.replay_text))))
    }
}

/// Stored text must not be able to drive a terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\n', "\u{fffd}")
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(printable(&self.report).trim_end())?;
        let command = self.replay.as_ref().map(|path| replay_command(Path::new(path)));
        command.map_or(Ok(()), |command| write!(f, "\n\nReplay: {command}"))
    }
}
