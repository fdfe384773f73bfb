use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::mpsc::{RecvError, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use super::channel::{Channel, State, is_dead};
use crate::runtime::{self, PointKind};

/// Stands in for [`std::sync::mpsc::Receiver`].
pub struct Receiver<T> {
    channel: Arc<Channel<T>>,
    not_sync: PhantomData<Cell<()>>,
}

impl<T> State<T> {
    /// The next message, an error if there will be none, or `None` if it is too soon to say.
    fn pop(&mut self) -> Option<Result<T, RecvError>> {
        let is_dead = is_dead();
        match self.queue.iter().position(|message| is_dead || !message.is_from_the_dead) {
            Some(place) => self.queue.remove(place).map(|message| Ok(message.value)),
            None => (self.senders == 0).then_some(Err(RecvError)),
        }
    }
}

impl<T> Receiver<T> {
    pub(super) fn new(channel: Arc<Channel<T>>) -> Self {
        Receiver { channel, not_sync: PhantomData }
    }

    /// Waits for a message, or until every sender is gone.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        let received = self.receive(None).unwrap_or(Err(RecvError));
        // The answer was lost in the same crash. A destructor would unwrap the error and abort,
        // so it waits for ever, and is leaked.
        let is_lost = received.is_err() && self.channel.state().lost_a_sender;
        if is_lost && is_dead() && runtime::panicking() {
            self.channel.wait_for(None, |_| None::<()>);
        }
        received
    }

    /// Like [`recv`](Self::recv), for at most `timeout`.
    #[track_caller]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        Ok(self.receive(Some(timeout)).ok_or(RecvTimeoutError::Timeout)??)
    }

    /// Takes a message if there is one.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.channel.pass_point(PointKind::TryLock);
        let received = self.channel.state().pop().ok_or(TryRecvError::Empty)?;
        self.channel.announce_change();
        Ok(received?)
    }

    /// The messages, until every sender is gone.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// The messages that need no wait.
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self)
    }

    #[track_caller]
    fn receive(&self, timeout: Option<Duration>) -> Option<Result<T, RecvError>> {
        self.channel.pass_point(PointKind::Wait);
        let received = self.channel.wait_for(timeout, |state| {
            let received = state.pop();
            state.receiver_waits = received.is_none();
            received
        });
        // A real thread may have been promised a taker since the time ran out.
        let received = received.or_else(|| {
            let mut state = self.channel.state();
            state.receiver_waits = false;
            state.pop()
        });
        self.channel.announce_change();
        received
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.channel.pass_point(PointKind::Unlock);
        let mut state = self.channel.state();
        state.has_receiver = false;
        let accepted = state.queue.len().min(self.channel.capacity);
        let _unread: Vec<_> = state.queue.drain(..accepted).collect();
        drop(state);
        self.channel.announce_change();
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}

/// Stands in for [`std::sync::mpsc::Iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>);

/// Stands in for [`std::sync::mpsc::TryIter`].
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>);

/// Stands in for [`std::sync::mpsc::IntoIter`].
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>);

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.receive(None)?.ok()
    }
}

impl<T> Iterator for TryIter<'_, T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.try_recv().ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.iter().next()
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}
