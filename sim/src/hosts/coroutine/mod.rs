//! The host of the look-alikes: each task is a coroutine, and a crash ends it by unwinding.
//!
//! A run lives on one OS thread, so exactly one of its tasks runs at a time, and only the kernel
//! says which. The look-alikes reach the run through [`with`]. Each row uses only those below it:
//!
//! | Files | Job |
//! |---|---|
//! | `executor` | The OS thread that runs live on |
//! | `driver`, `logging` | The loop that resumes tasks, from the first step to the last teardown |
//! | `files`, then `locks`, `events`, `foreign`, `locals`, `machines`, `dying_calls` | What the look-alikes call |
//! | `points`, `identity` | Passing a point, and waiting |
//! | `observers`, `dying`, `unwinding` | Code that only looks, and code that is being ended |
//! | `current`, `run`, `teardown`, `task`, `stacks` | The host's state |
//! | `process/` | What the whole process shares: signals, the watchdog, stray threads |

mod current;
mod driver;
mod dying;
mod dying_calls;
mod events;
mod executor;
mod files;
mod foreign;
mod identity;
mod locals;
mod locks;
mod logging;
mod machines;
mod observers;
mod points;
mod process;
mod run;
mod stacks;
mod task;
mod teardown;
mod unwinding;

pub(crate) use current::{in_run, inside, is_dead, with};
pub(crate) use driver::{execute, thread_is_spoiled};
#[cfg(feature = "parking_lot")]
pub(crate) use dying::Shield;
pub(crate) use dying_calls::{
    JoinClaim, is_dying, is_dying_in_destructor, join_without_result, unwind_poisons,
    wait_for_borrower,
};
pub(crate) use events::{add_listener, emit};
pub(crate) use executor::Executor;
pub(crate) use files::{check_real_file, file_call, lock_file, read_file, uses_real_disk};
pub(crate) use foreign::run_foreign;
pub(crate) use identity::Identity;
pub(crate) use locals::task_local;
#[cfg(feature = "parking_lot")]
pub(crate) use locks::block_as_rival;
pub(crate) use locks::{acquire, release, try_acquire};
pub(crate) use machines::stop_machine;
pub(crate) use observers::{evaluate_condition, observe};
pub(crate) use points::{
    block, block_until_finished, fails_spuriously, note_hidden_state, note_use, point, read_clock,
    read_wall_clock, touch,
};
#[cfg(feature = "cli")]
pub(crate) use process::signals::is_ignored;
pub(crate) use process::signals::note_supervised;
pub(crate) use run::Run;
pub(crate) use unwinding::{outlive, panicking};
