use std::collections::VecDeque;
use std::panic::Location;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::MutexGuard;
use crate::runtime::{self, Identity, PointKind, Wait, WaitKind, Woken};
use crate::time::Instant;

/// Stands in for [`parking_lot::Condvar`]. Like it, and unlike std's, it
/// wakes waiters in order and never spuriously.
#[derive(Default)]
pub struct Condvar {
    identity: Identity,
    /// Never held across a scheduling point.
    waiters: Mutex<Waiters>,
    /// For real threads.
    notified: std::sync::Condvar,
}

#[derive(Default)]
struct Waiters {
    /// The tickets of those who have not been notified, oldest first.
    queue: VecDeque<u64>,
    tickets: u64,
}

/// A place in the queue, which is given up however the wait ends.
struct Ticket<'a>(&'a Condvar, u64);

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.0.waiters().queue.retain(|ticket| *ticket != self.1);
    }
}

/// Stands in for [`parking_lot::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the wait ended because its time was up.
    pub fn timed_out(self) -> bool {
        self.0
    }
}

impl Condvar {
    /// Creates a condition variable.
    pub const fn new() -> Self {
        let waiters = Mutex::new(Waiters { queue: VecDeque::new(), tickets: 0 });
        Condvar { identity: Identity::new(), waiters, notified: std::sync::Condvar::new() }
    }

    /// Wakes the longest waiter, and says whether there was one.
    #[track_caller]
    pub fn notify_one(&self) -> bool {
        self.notify(1) == 1
    }

    /// Wakes every waiter, and says how many there were.
    #[track_caller]
    pub fn notify_all(&self) -> usize {
        self.notify(usize::MAX)
    }

    /// Unlocks, sleeps until notified, and locks again.
    #[track_caller]
    pub fn wait<T: ?Sized>(&self, guard: &mut MutexGuard<'_, T>) {
        self.wait_for(guard, Duration::MAX);
    }

    /// Like [`wait`](Self::wait), until `deadline` at the latest.
    #[track_caller]
    pub fn wait_until<T: ?Sized>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        deadline: Instant,
    ) -> WaitTimeoutResult {
        self.wait_for(guard, deadline - Instant::now())
    }

    /// Like [`wait`](Self::wait), for at most `timeout`.
    #[track_caller]
    pub fn wait_for<T: ?Sized>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        timeout: Duration,
    ) -> WaitTimeoutResult {
        let (object, location) =
            (runtime::touch(&self.identity, PointKind::Wait), Location::caller());
        let ticket = self.join_queue();
        MutexGuard::unlocked(guard, || {
            let is_waiting = |waiters: &mut Waiters| waiters.queue.contains(&ticket.1);
            if let Some(object) = object {
                let deadline = runtime::inside(|run| run.deadline_after(timeout));
                let wait = Wait { kind: WaitKind::Condvar, object, deadline, location };
                while is_waiting(&mut self.waiters()) && runtime::block(wait) == Woken::Early {}
            } else {
                drop(self.notified.wait_timeout_while(self.waiters(), timeout, is_waiting));
            }
            let timed_out = is_waiting(&mut self.waiters());
            drop(ticket);
            WaitTimeoutResult(timed_out)
        })
    }

    /// Waits for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<T: ?Sized, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut condition: F,
    ) {
        while condition(guard) {
            self.wait(guard);
        }
    }

    /// Like [`wait_while`](Self::wait_while), until `deadline` at the latest.
    #[track_caller]
    pub fn wait_while_until<T: ?Sized, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
        deadline: Instant,
    ) -> WaitTimeoutResult {
        self.wait_while_for(guard, condition, deadline - Instant::now())
    }

    /// Like [`wait_while`](Self::wait_while), for at most `timeout`.
    #[track_caller]
    pub fn wait_while_for<T: ?Sized, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut condition: F,
        timeout: Duration,
    ) -> WaitTimeoutResult {
        let (start, mut result) = (Instant::now(), WaitTimeoutResult(false));
        while !result.timed_out() && condition(guard) {
            result = self.wait_for(guard, timeout.saturating_sub(start.elapsed()));
        }
        result
    }

    fn waiters(&self) -> std::sync::MutexGuard<'_, Waiters> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn join_queue(&self) -> Ticket<'_> {
        let waiters = &mut *self.waiters();
        waiters.tickets += 1;
        waiters.queue.push_back(waiters.tickets);
        Ticket(self, waiters.tickets)
    }

    #[track_caller]
    fn notify(&self, most: usize) -> usize {
        let object = runtime::touch(&self.identity, PointKind::Notify);
        let queue = &mut self.waiters().queue;
        let count = queue.drain(..most.min(queue.len())).count();
        match object {
            Some(object) => runtime::inside(|run| run.wake_all(object)),
            None => self.notified.notify_all(),
        }
        count
    }
}

impl std::fmt::Debug for Condvar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
