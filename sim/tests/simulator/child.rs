//! Runs the current test again in a process of its own, which may abort or have other variables.

use std::process::Command;

const ROLE: &str = "PINFALL_TEST_ROLE";

/// What the parent asked for, if this process is the child.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Whether the child passed, and all that it printed.
pub fn run(role: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]);
    output_of(command.envs(variables.iter().copied()), role)
}

pub fn output_of(command: &mut Command, role: &str) -> (bool, String) {
    let output = command.env(ROLE, role).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
