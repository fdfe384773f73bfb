//! Turning a candidate into an empty, clean, pinned buffer.

use pinfall::{defect, sometimes};

use super::client::Pinned;
use super::content::SharedLock;
use super::{Client, Flags, RingKind, RingSlots, State};
use crate::error::Result;
use crate::event::Departure;
use crate::health::IgnorePoison;
use crate::ids::BufferId;

struct Candidate<'a> {
    pinned: Pinned<'a>,
    /// Its state when it was chosen.
    state: State,
    came_from_ring: bool,
}

impl Client {
    pub(super) fn victim(&self, ring: Option<&RingSlots>) -> Result<Pinned<'_>> {
        loop {
            let candidate = self.candidate(ring)?;
            let Candidate { pinned, state, .. } = &candidate;
            let is_clean = !state.has(Flags::DIRTY) || self.clean(&candidate, ring)?;
            if is_clean && (!state.has(Flags::TAGGED) || self.evict(pinned.buffer)) {
                return Ok(candidate.pinned);
            }
        }
    }

    /// Gives back a victim that turned out not to be needed.
    pub(super) fn return_victim(&self, victim: Pinned<'_>) {
        let buffer = victim.buffer;
        drop(victim);
        self.pool.replacement.free(buffer);
    }

    fn candidate(&self, ring: Option<&RingSlots>) -> Result<Candidate<'_>> {
        // A ring reuses its own buffer, whatever that now holds, unless somebody else wants it.
        let is_ours = |buffer: &BufferId| buffer.0 < self.pool.settings.buffers;
        let reused = ring.and_then(RingSlots::advance).filter(is_ours).and_then(|buffer| {
            let header = self.pool.descriptor(buffer).lock_header();
            (header.state.pins() == 0 && header.state.usage() <= 1).then_some((buffer, header))
        });
        let came_from_ring = reused.is_some();
        sometimes!("a ring reuses a buffer", came_from_ring);
        let (buffer, header) = reused.map_or_else(|| self.pool.candidate(), Ok)?;
        ring.inspect(|ring| ring.fill_current(Some(buffer)));
        Ok(Candidate {
            state: header.state,
            pinned: self.pin_and_unlock(buffer, header),
            came_from_ring,
        })
    }

    /// Writes a dirty candidate out. Returns false if another should be chosen instead.
    fn clean(&self, candidate: &Candidate<'_>, ring: Option<&RingSlots>) -> Result<bool> {
        let buffer = candidate.pinned.buffer;
        // Waiting could deadlock: the holder may want a content lock that our caller holds.
        let Some(content) = SharedLock::try_new(&self.pool, buffer) else { return Ok(false) };
        if let Some(ring) =
            ring.filter(|ring| ring.kind == RingKind::BulkRead && candidate.came_from_ring)
            && self.pool.log.needs_covering(self.pool.descriptor(buffer).position())
        {
            // Emptying the slot means that the ring cannot offer this buffer again.
            sometimes!("a bulk read rejects a dirty buffer", true);
            ring.fill_current(None);
            return Ok(false);
        }
        self.write_out(&content).map(|()| true)
    }

    /// Takes a pinned buffer from its page, unless somebody has used it since it was chosen.
    fn evict(&self, buffer: BufferId) -> bool {
        let page = self.pool.tags.get(buffer);
        let mut entries = self.pool.mapping.partition(page).write().ignore_poison();
        let header = self.pool.descriptor(buffer).lock_header();
        let is_wanted = header.state.pins() > 1 && !defect!("evict-without-recheck");
        sometimes!("a victim is pinned before it can be evicted", is_wanted);
        if is_wanted || header.state.has(Flags::DIRTY) {
            return false;
        }
        self.pool.untag(&mut entries, header, (buffer, page), Departure::Evicted);
        true
    }
}
