//! Stand-ins for [`std::sync::mpsc`].
//!
//! A channel may join tasks of different machines. What a task sends after its machine has crashed
//! never reaches a living one.

#[cfg(feature = "sim")]
mod channel;
#[cfg(feature = "sim")]
mod receiver;
#[cfg(feature = "sim")]
mod sender;

#[cfg(not(feature = "sim"))]
pub use std::sync::mpsc::{
    IntoIter, Iter, Receiver, Sender, SyncSender, TryIter, channel, sync_channel,
};
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

#[cfg(feature = "sim")]
pub use {
    receiver::{IntoIter, Iter, Receiver, TryIter},
    sender::{Sender, SyncSender, channel, sync_channel},
};
