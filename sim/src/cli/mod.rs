//! The command line, for any suite of scenarios.
//!
//! It exits with 0 when all is as it should be, 1 on a finding, and 2 on bad usage or input.
//! Results go to standard output, and progress to standard error.

mod arguments;
mod campaign;
mod finding;
mod hunt;
mod interrupt;
mod list;
mod merge;
mod output;
mod progress;
mod refresh;
mod replay;
mod results;
mod run;
mod shard;
mod shrink;
mod summary;
mod worker;

use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command};
use crate::scenario::Suite;

/// Whether all is as it should be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Good,
    Finding,
}

impl Verdict {
    fn good_if(is_good: bool) -> Self {
        if is_good { Verdict::Good } else { Verdict::Finding }
    }
}

impl Suite {
    /// Runs the command in the program's arguments: `run`, `hunt`, `replay`, `list` and the rest.
    ///
    /// `run` and `hunt` start the program again for their workers, with other arguments. So call
    /// this from `main`, on a suite that is the same every time.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     pinfall::Suite::new().scenario(|| { /* a test */ }).main()
    /// }
    /// ```
    pub fn main(&self) -> ExitCode {
        let done = match Arguments::parse().command {
            Command::Run(arguments) => run::run(self, &arguments),
            Command::Hunt(arguments) => hunt::hunt(self, &arguments),
            Command::Replay(arguments) => replay::replay(self, &arguments),
            Command::Refresh(arguments) => refresh::refresh(self, &arguments),
            Command::Merge(arguments) => merge::merge(&arguments),
            Command::Shrink(arguments) => shrink::shrink(self, &arguments),
            Command::List(arguments) => Ok(list::list(self, &arguments)),
            Command::Worker => worker::serve(self).map(|()| Verdict::Good),
        };
        match done {
            Ok(Verdict::Good) => ExitCode::SUCCESS,
            Ok(Verdict::Finding) => ExitCode::from(1),
            Err(error) => {
                output::note(format_args!("error: {error}"));
                ExitCode::from(2)
            }
        }
    }
}
