//! What these locks remember during one run. It is kept apart from the locks, so that a `static`
//! one carries none of it into the next run.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use rustc_hash::{FxHashMap, FxHashSet};

use super::queue::Queue;
use crate::hosts::coroutine::{self as host, Run};
use crate::vocabulary::{ObjectId, TaskId};

#[derive(Default)]
pub(super) struct RunState {
    /// The serial number of the run that the rest belongs to.
    serial: u64,
    pub(super) queue: Queue,
    /// What `RawThreadId` has told each task.
    pub(super) thread_ids: FxHashMap<TaskId, NonZeroUsize>,
    /// The reentrant mutexes that each task has unlocked.
    pub(super) reentrant_unlocks: FxHashSet<(TaskId, ObjectId)>,
}

thread_local! {
    static STATE: RefCell<RunState> = RefCell::default();
}

/// Calls `action` with the current run and its state. There must be a run.
pub(super) fn with_state<R>(action: impl FnOnce(&mut RunState, &mut Run) -> R) -> R {
    host::inside(|run| {
        run.kernel.touch(ObjectId::WORLD);
        STATE.with_borrow_mut(|state| {
            if state.serial != run.serial {
                *state = RunState { serial: run.serial, ..RunState::default() };
            }
            // A task that was leaked while it waited never left the queue.
            state.queue.retain(|task| !run.kernel.task(task).is_finished());
            action(state, run)
        })
    })
}

pub(super) fn with_queue<R>(action: impl FnOnce(&mut Queue, &mut Run) -> R) -> R {
    with_state(|state, run| action(&mut state.queue, run))
}
