//! What each task has seen, as a hash. An exhaustive search tells equivalent schedules by these.
//!
//! A task is deterministic, so all that it holds follows from what it has read. Its *history* is a
//! hash of its steps, each with the write that it saw. A write is known by the history of its task at
//! that moment. So two schedules give the same histories exactly if every read sees the same write,
//! whatever the order of the steps that share nothing. (Musuvathi and Qadeer, 2007, use the same
//! idea in CHESS.)
//!
//! That is sound only if every way for one task to affect another is noted here:
//!
//! | What a step does | Counts as |
//! |---|---|
//! | Loads an atomic, or asks whether a task has ended | A read of that object |
//! | Anything else to a lock, an atomic or a task: also to wait on it, or wake its waiters | A write of it |
//! | Uses a file, a machine, a channel or parking_lot's queues; starts a task; emits an event; calls a witness or an oracle | A write of [`ObjectId::WORLD`] |
//! | Reads the clock, sets a timer, draws, or is woken | A value in its history |
//! | Stops a machine, whose dying tasks may do anything | A barrier |
//!
//! Plain memory needs no note, since Rust lets tasks share it only through those. What is left is
//! *hidden state*, such as a file's times. Where the kernel hears of it, the search skips nothing.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use crate::vocabulary::{ObjectId, TaskId};

#[derive(Default)]
pub(super) struct Histories {
    /// By task number. Those that have ended stay, since others may depend on what they did.
    tasks: Vec<u64>,
    /// The last write of each object. An object's number depends on the schedule, and is in no hash.
    last_writes: FxHashMap<ObjectId, u64>,
    /// The whole state at the last barrier.
    barrier: u64,
}

/// A collision would skip a schedule that is not equivalent, so this is a stronger hash than the
/// digest's.
pub(super) fn combine(first: u64, second: u64) -> u64 {
    xxh3_64([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

impl Histories {
    fn of(&mut self, task: TaskId) -> &mut u64 {
        while self.tasks.len() <= task.index() {
            self.tasks.push(1 + self.tasks.len() as u64);
        }
        &mut self.tasks[task.index()]
    }

    pub(super) fn note(&mut self, task: TaskId, value: u64) {
        let history = self.of(task);
        *history = combine(*history, value);
    }

    pub(super) fn note_hashed(&mut self, task: TaskId, value: impl Hash) {
        self.note(task, Xxh3DefaultBuilder.hash_one(value));
    }

    pub(super) fn read(&mut self, task: TaskId, object: ObjectId) {
        self.note(task, self.last_writes.get(&object).copied().unwrap_or(0));
    }

    pub(super) fn write(&mut self, task: TaskId, object: ObjectId) {
        if object != ObjectId::NONE {
            self.read(task, object);
            let write = *self.of(task);
            self.last_writes.insert(object, write);
        }
    }

    /// No step before this is equivalent to one after it.
    pub(super) fn raise_barrier(&mut self, state: u64) {
        self.barrier = state;
    }

    /// A hash of them all. `standings` has what the kernel knows of each task besides.
    pub(super) fn fingerprint(&mut self, standings: impl Iterator<Item = u64>) -> u64 {
        let mut all = self.barrier;
        for (task, standing) in (0..).map(TaskId).zip(standings) {
            all = combine(all, self.of(task).wrapping_add(standing));
        }
        all
    }
}
