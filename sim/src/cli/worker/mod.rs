//! Worker processes: this program, started again to run seeds for the command that started it.
//!
//! A run can overflow its stack, abort, or leak memory. In a process of its own, that costs the
//! campaign nothing. The two sides exchange lines of JSON on a socket, which is the worker's
//! standard input: the code under test may print what it likes.

mod handle;
mod process;
mod serve;

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use handle::Worker;
pub(super) use process::this_program;
pub(super) use serve::serve;

use super::finding::Finding;
use crate::campaign::{Found, Tally};

/// What a worker is asked, once it has been sent the `Choice` of what to run.
#[derive(Serialize, Deserialize)]
enum Request {
    Run { seeds: Vec<u64> },
    Explain { found: Found, shrink_runs: u64 },
    Replay { text: String },
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Ran(Tally),
    /// Any number of these come before `Explained`.
    Shrinking {
        runs: u64,
        operations: usize,
    },
    Explained(Finding),
    BadSetting(String),
    Replayed,
}

struct Channel(BufReader<UnixStream>);

impl Channel {
    fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.get_ref().write_all(&line)
    }

    /// `None` if the other side has gone.
    fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }
}
