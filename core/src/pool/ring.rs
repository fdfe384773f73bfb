//! Rings: a few buffers that a bulk operation reuses, so that it does not flush the whole pool.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::ids::BufferId;
use crate::settings::Settings;

/// The least that a bulk-read ring has, before the cap.
const BULK_READ_BUFFERS: u32 = 32;

/// What a [`Ring`] is for, which decides its size.
///
/// In PostgreSQL: `BufferAccessStrategyType`.
#[doc(alias = "BufferAccessStrategyType")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RingKind {
    /// A large scan. It leaves a dirty buffer to others rather than flush the log.
    ///
    /// In PostgreSQL: `BAS_BULKREAD`.
    #[doc(alias = "BAS_BULKREAD")]
    BulkRead,
    /// A large load.
    ///
    /// In PostgreSQL: `BAS_BULKWRITE`.
    #[doc(alias = "BAS_BULKWRITE")]
    BulkWrite,
    /// A pass that reads and changes many pages.
    ///
    /// In PostgreSQL: `BAS_VACUUM`.
    #[doc(alias = "BAS_VACUUM")]
    Vacuum,
}

/// A private set of buffers for a bulk operation to reuse. Clones share it. It holds no pins.
///
/// In PostgreSQL: `BufferAccessStrategy`.
#[doc(alias = "BufferAccessStrategy")]
#[derive(Clone, Debug)]
pub struct Ring(Rc<RingSlots>);

#[derive(Debug)]
pub(crate) struct RingSlots {
    pub(super) kind: RingKind,
    /// The number of slots that it was made with.
    size: usize,
    slots: RefCell<Vec<Option<BufferId>>>,
    cursor: Cell<usize>,
}

impl Ring {
    pub(crate) fn new(kind: RingKind, settings: &Settings) -> Self {
        let wanted = match kind {
            RingKind::BulkRead => settings.bulk_read_ring.unwrap_or_else(|| {
                let for_a_stream =
                    BULK_READ_BUFFERS + settings.io_combine_limit * settings.io_concurrency;
                for_a_stream.min(BULK_READ_BUFFERS.max(settings.pins_per_backend() as u32))
            }),
            RingKind::BulkWrite => settings.bulk_write_ring,
            RingKind::Vacuum => settings.vacuum_ring,
        };
        let size =
            wanted.min(settings.ring_cap.unwrap_or(settings.buffers / 8)).min(settings.buffers);
        let size = size as usize;
        let slots = RefCell::new(vec![None; size]);
        Ring(Rc::new(RingSlots { kind, size, slots, cursor: Cell::new(0) }))
    }

    /// How many buffers it reuses. A ring of none changes nothing. If its user has more pages than
    /// this pinned at once, it reuses that many.
    ///
    /// In PostgreSQL: `GetAccessStrategyBufferCount`.
    #[doc(alias = "GetAccessStrategyBufferCount")]
    pub fn buffers(&self) -> usize {
        self.0.size
    }

    #[inline]
    pub(crate) fn slots(&self) -> Option<&RingSlots> {
        (self.buffers() > 0).then_some(&self.0)
    }
}

impl RingSlots {
    /// The pins that a stream may hold. A ring that writes keeps half for pages being written.
    pub(crate) fn pin_limit(&self) -> usize {
        if self.kind == RingKind::BulkRead { self.size } else { self.size / 2 }
    }

    /// Moves to the next slot whose buffer the caller is not using, and returns what it holds.
    ///
    /// A stream and its consumer can together pin more buffers than the ring has. Replacing one of
    /// those would leave its page behind in the pool, on every lap. So the ring grows instead.
    pub(super) fn advance(&self, is_in_use: impl Fn(BufferId) -> bool) -> Option<BufferId> {
        let mut slots = self.slots.borrow_mut();
        let next = self.cursor.get() + 1;
        let mut lap = (next..next + slots.len()).map(|slot| slot % slots.len());
        let slot = lap.find(|slot| !slots[*slot].is_some_and(&is_in_use));
        pinfall::sometimes!("a ring grows", slot.is_none());
        let slot = slot.unwrap_or_else(|| {
            slots.insert(next, None);
            next
        });
        self.cursor.set(slot);
        slots[slot]
    }

    pub(super) fn fill_current(&self, buffer: Option<BufferId>) {
        let mut slots = self.slots.borrow_mut();
        // The clock may offer a buffer that the ring has already. With one pin taking up two
        // slots, the ring would grow before it was full.
        for slot in slots.iter_mut().filter(|slot| **slot == buffer) {
            *slot = None;
        }
        slots[self.cursor.get()] = buffer;
    }
}
