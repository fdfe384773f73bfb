//! Campaigns, replay files, pictures and fuzzing, on a toy bank.
//!
//! Workers are the running program started again. So this program is two things: the tests, and,
//! when they start it with a variable set, the command line that they test.

use std::process::ExitCode;

mod bank;
mod exhausting;
mod fuzzing;
mod hunting;
mod listing;
mod notebook;
mod outputs;
mod picture;
mod profiles;
mod refreshing;
mod replay_files;
mod running;
mod shards;
mod shell;
mod stopping;
mod workers;

fn main() -> ExitCode {
    if std::env::var_os(shell::BE_THE_COMMAND).is_some() {
        return bank::suite().main();
    }
    let tests = [
        exhausting::tests(),
        fuzzing::tests(),
        hunting::tests(),
        outputs::tests(),
        picture::tests(),
        profiles::tests(),
        refreshing::tests(),
        replay_files::tests(),
        running::tests(),
        shards::tests(),
        stopping::tests(),
        workers::tests(),
    ];
    let tests = tests.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
