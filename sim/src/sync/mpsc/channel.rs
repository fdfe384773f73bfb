//! The queue between the two ends of a channel, and how either end waits for it to change.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::runtime::{self, Identity, PointKind, Wait, WaitKind, Woken};

pub(super) struct Message<T> {
    pub(super) value: T,
    /// Lets a sender that waits find its message again.
    pub(super) number: u64,
    pub(super) is_from_the_dead: bool,
}

pub(super) struct State<T> {
    /// The senders of the messages beyond the capacity are still waiting.
    pub(super) queue: VecDeque<Message<T>>,
    pub(super) sent: u64,
    pub(super) senders: usize,
    /// A crash unwound a sender, which may have owed an answer.
    pub(super) lost_a_sender: bool,
    pub(super) has_receiver: bool,
    pub(super) receiver_waits: bool,
}

pub(super) struct Channel<T> {
    pub(super) capacity: usize,
    identity: Identity,
    /// Never held across a scheduling point, or while a message is dropped.
    state: Mutex<State<T>>,
    /// For real threads.
    changed: Condvar,
}

/// Whether the caller is a task that is being torn down.
pub(super) fn is_dead() -> bool {
    runtime::with(|run| run.is_tearing_down()) == Some(true)
}

impl<T> Channel<T> {
    pub(super) fn new(capacity: usize) -> Self {
        let state = State {
            queue: VecDeque::new(),
            sent: 0,
            senders: 1,
            lost_a_sender: false,
            has_receiver: true,
            receiver_waits: false,
        };
        Channel {
            capacity,
            identity: Identity::new(),
            state: state.into(),
            changed: Condvar::new(),
        }
    }

    #[track_caller]
    pub(super) fn pass_point(&self, kind: PointKind) {
        runtime::touch(&self.identity, kind);
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes both ends, to look at the state again.
    pub(super) fn announce_change(&self) {
        let woke_tasks = runtime::with(|run| {
            let object = self.identity.number(run);
            run.wake_all_if_observed(object);
        });
        if woke_tasks.is_none() {
            self.identity.check_unclaimed();
            self.changed.notify_all();
        }
    }

    /// Calls `attempt` after each change until it gives a value. Gives `None` after `timeout`.
    #[track_caller]
    pub(super) fn wait_for<R>(
        &self,
        timeout: Option<Duration>,
        mut attempt: impl FnMut(&mut State<T>) -> Option<R>,
    ) -> Option<R> {
        let simulated = runtime::with(|run| {
            (self.identity.number(run), timeout.and_then(|timeout| run.deadline_after(timeout)))
        });
        let Some((object, deadline)) = simulated else { return self.really_wait(timeout, attempt) };
        let wait = Wait { kind: WaitKind::Channel, object, deadline, location: Location::caller() };
        let mut woken = Woken::Early;
        loop {
            let found = attempt(&mut self.state());
            if found.is_some() || woken == Woken::TimedOut {
                return found;
            }
            woken = runtime::block(wait);
        }
    }

    fn really_wait<R>(
        &self,
        timeout: Option<Duration>,
        mut attempt: impl FnMut(&mut State<T>) -> Option<R>,
    ) -> Option<R> {
        let (start, mut state) = (Instant::now(), self.state());
        loop {
            if let Some(found) = attempt(&mut state) {
                return Some(found);
            }
            let left = timeout.unwrap_or(Duration::MAX).checked_sub(start.elapsed())?;
            state =
                self.changed.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
