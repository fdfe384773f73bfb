//! Workers: the threads or processes that do the driver's running.
//!
//! Both kinds get the same requests and answer them with the same code. A thread shares the test's
//! state and starts at once. A process is this program started again. It can die, leak or be killed
//! in the middle of a run, and the campaign loses nothing.
//!
//! | File | Job |
//! |---|---|
//! | `handle` | The driver's view of a worker: start it, ask it, replace it |
//! | `protocol` | The requests and replies |
//! | `thread`, `process` | The two kinds of link to a worker |
//! | `serve` | The `main` of a worker process |
//! | `server` | The answers |

mod death;
mod handle;
mod process;
mod protocol;
mod serve;
mod server;
mod socket;
mod thread;

pub(super) use death::Death;
pub(crate) use handle::Placement;
pub(super) use handle::{Answer, GiveUp, Worker};
#[cfg(feature = "cli")]
pub(super) use process::this_program;
pub(crate) use process::{Launch, WorkerOutput};
pub(super) use protocol::{CaseSource, Reply, Request};
pub(crate) use serve::serve;
