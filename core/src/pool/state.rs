//! A buffer's state word: 18 bits of pin count, 4 of usage count, and flags.

use std::ops::BitOr;

const PIN_MASK: u32 = (1 << 18) - 1;
const USAGE_SHIFT: u32 = 18;
const USAGE_MASK: u32 = 0xF << USAGE_SHIFT;
const MOST_USAGE: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags(u32);

impl Flags {
    /// The header lock.
    pub(crate) const LOCKED: Flags = Flags(1 << 22);
    /// Memory holds changes that the file lacks.
    pub(crate) const DIRTY: Flags = Flags(1 << 23);
    /// The contents may be used.
    pub(crate) const VALID: Flags = Flags(1 << 24);
    /// The mapping table has an entry for it.
    pub(crate) const TAGGED: Flags = Flags(1 << 25);
    /// Somebody holds the I/O claim.
    pub(crate) const CLAIMED: Flags = Flags(1 << 26);
    /// The last I/O failed. That blocks nothing: the next claimant tries again.
    pub(crate) const IO_FAILED: Flags = Flags(1 << 27);
    /// Dirtied since the latest write began.
    pub(crate) const JUST_DIRTIED: Flags = Flags(1 << 28);
    /// A backend waits to become the only pinner.
    pub(crate) const CLEANUP_WAITER: Flags = Flags(1 << 29);
    /// The running checkpoint must see it written.
    pub(crate) const CHECKPOINT_NEEDED: Flags = Flags(1 << 30);
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct State(pub(super) u32);

impl State {
    /// One for each backend that holds a pin, and one for a read in flight.
    pub(crate) fn pins(self) -> u32 {
        self.0 & PIN_MASK
    }

    pub(crate) fn usage(self) -> u32 {
        (self.0 & USAGE_MASK) >> USAGE_SHIFT
    }

    /// Whether all of `flags` are set.
    pub(crate) fn has(self, flags: Flags) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub(crate) fn with(self, flags: Flags) -> State {
        State(self.0 | flags.0)
    }

    pub(crate) fn without(self, flags: Flags) -> State {
        State(self.0 & !flags.0)
    }

    #[inline]
    pub(crate) fn with_usage(self, usage: u32) -> State {
        State(self.0 & !USAGE_MASK | usage.min(MOST_USAGE) << USAGE_SHIFT)
    }

    pub(super) fn pinned(self) -> State {
        State(self.0 + 1)
    }

    pub(super) fn unpinned(self) -> State {
        State(self.0 & !PIN_MASK | self.pins().saturating_sub(1))
    }

    /// The state of a buffer that holds no page.
    pub(super) fn emptied(self) -> State {
        State(self.pins())
    }
}
