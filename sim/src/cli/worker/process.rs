//! One worker process, from its start to its death.

use std::fmt;
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use libc::{SIGABRT, SIGBUS, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM};

use super::Channel;
use crate::campaign::Choice;
use crate::error::Error;

/// The file of the running program. Linux can name it even after a rebuild has replaced it.
pub(in crate::cli) fn this_program() -> Result<PathBuf, Error> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe().map_err(cannot_start) }
}

fn cannot_start(error: io::Error) -> Error {
    Error::Worker(format!("could not start: {error}"))
}

pub(super) struct Process {
    child: Child,
    pub(super) channel: Channel,
}

impl Process {
    pub(super) fn start(choice: &Choice) -> Result<Self, Error> {
        let (ours, theirs) = UnixStream::pair().map_err(cannot_start)?;
        let child = Command::new(this_program()?)
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg("worker")
            .stdin(OwnedFd::from(theirs))
            .stdout(io::stderr())
            .spawn()
            .map_err(cannot_start)?;
        let channel = Channel(BufReader::new(ours));
        // If it has died already, the first reply will not come either.
        let _ = channel.send(choice);
        Ok(Process { child, channel })
    }

    /// How it ended, once it has stopped answering.
    pub(super) fn death(mut self) -> Result<Death, Error> {
        let _ = self.channel.0.get_ref().shutdown(std::net::Shutdown::Both);
        self.child.wait().map(Death).map_err(|error| Error::Worker(format!("was lost: {error}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(super) struct Death(ExitStatus);

impl Death {
    /// Whether a person or the system may have ended it, and not the run.
    pub(super) fn may_be_from_outside(&self) -> bool {
        matches!(self.0.signal(), Some(SIGKILL | SIGTERM | SIGINT | SIGHUP))
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hint = match self.0.signal() {
            Some(SIGSEGV | SIGBUS) => ", probably because a task overflowed its stack",
            Some(SIGABRT) => ", perhaps because a destructor panicked",
            Some(SIGKILL) => ", perhaps for want of memory",
            _ => "",
        };
        // Not `ExitStatus`'s own text, which depends on whether this machine keeps core dumps.
        match (self.0.signal(), self.0.code()) {
            (Some(signal), _) => {
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                write!(f, "died of {name}{hint}")
            }
            (None, code) => write!(f, "exited with status {}", code.unwrap_or(0)),
        }
    }
}
