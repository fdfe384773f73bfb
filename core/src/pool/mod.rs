//! The buffer pool.
//!
//! Rules, which the other files cite by number:
//!
//! 1. A *pin* keeps a buffer's page from changing. Each backend counts its own pins; only its
//!    first pin and last unpin change the shared count.
//! 2. The *content lock* needs a pin. Reading and writing out take it shared, changing takes it
//!    exclusively, and a hint may be set under either.
//! 3. The *header lock* is a spinlock in the state word. It guards that word, the tag, the page's
//!    log position and the cleanup waiter. Its holder unlocks with a plain store, so everybody
//!    else waits for it and then uses compare-and-swap.
//! 4. The *I/O claim* is the sole right to fill a buffer or write it out. It needs a pin.
//! 5. A page is in the mapping table exactly when a buffer is tagged with it. Both change under
//!    the partition's exclusive lock.
//! 6. Locks are taken in this order: relation, extension, partition, header. For write-out:
//!    content, claim, log. Nobody waits for I/O or content while holding a partition.
//! 7. Filling a buffer takes the content lock while holding the claim. That is safe, because
//!    nobody else locks a buffer that is not valid.
//! 8. A page is written only when the log is durable through its position.

mod change;
mod claim;
mod cleanup;
mod client;
mod content;
mod descriptor;
mod discard;
mod extend;
mod handle;
mod lookup;
mod mapping;
mod pin_table;
mod read_jobs;
mod replacement;
mod ring;
mod state;
mod victim;
mod write_out;

use pinfall::sync::Arc;

pub use change::Change;
pub(crate) use claim::Claim;
pub(crate) use client::{Client, Duty};
pub use content::{ExclusivePage, SharedPage};
pub(crate) use handle::Handle;
pub use handle::Pin;
pub(crate) use read_jobs::ReadJob;
pub(crate) use ring::RingSlots;
pub use ring::{Ring, RingKind};
pub(crate) use state::{Flags, State};

use self::descriptor::{Descriptor, Tags};
use self::mapping::Mapping;
use self::read_jobs::ReadQueue;
use self::replacement::Replacement;
use crate::files::HeldLock;
use crate::health::Health;
use crate::ids::BufferId;
use crate::settings::Settings;
use crate::statistics::Counters;
use crate::storage::Storage;
use crate::wal::Log;

/// Everything that the backends of one engine share.
pub(crate) struct Pool {
    pub(crate) settings: Settings,
    pub(crate) health: Arc<Health>,
    pub(crate) storage: Storage,
    pub(crate) log: Log,
    pub(crate) counters: Counters,
    descriptors: Box<[Descriptor]>,
    pub(crate) tags: Tags,
    pub(crate) mapping: Mapping,
    pub(crate) replacement: Replacement,
    reads: ReadQueue,
    /// The directory stays locked for as long as anybody could write to it.
    _directory_lock: HeldLock,
}

impl Pool {
    pub(crate) fn new(
        settings: Settings,
        health: Arc<Health>,
        storage: Storage,
        log: Log,
        lock: HeldLock,
    ) -> Self {
        let buffers = settings.buffers;
        Pool {
            descriptors: (0..buffers).map(|_| Descriptor::default()).collect(),
            tags: Tags::new(buffers),
            mapping: Mapping::new(buffers),
            replacement: Replacement::new(&health, buffers),
            reads: ReadQueue::new(&health, Default::default()),
            counters: Counters::default(),
            settings,
            health,
            storage,
            log,
            _directory_lock: lock,
        }
    }

    #[inline]
    pub(crate) fn descriptor(&self, buffer: BufferId) -> &Descriptor {
        &self.descriptors[buffer.index()]
    }

    pub(crate) fn buffers(&self) -> impl Iterator<Item = BufferId> + use<> {
        (0..self.settings.buffers).map(BufferId)
    }
}
