//! Reading, adding and changing pages.

use pinfall_core::{BlockNumber, ExclusivePage, Fork, LogPosition, PageId, Pin, Result};
use pinfall_model::{Effect, Position};
use pinfall_pool::workload::operation::Ring;

use super::handles::OpenRelation;
use super::state::Client;
use crate::judge::{buffer_of, fork_of, page_of};
use crate::workload::limits;

const MOST_HELD_PINS: usize = 12;

/// What either kind of guard shows of a page.
struct View<'a> {
    bytes: &'a [u8],
    hint: u32,
    position: LogPosition,
    is_exclusive: bool,
}

macro_rules! view {
    ($guard:expr, exclusive: $is_exclusive:literal) => {
        View {
            hint: $guard.hint(),
            position: $guard.position(),
            bytes: $guard.bytes(),
            is_exclusive: $is_exclusive,
        }
    };
}

impl Client<'_> {
    /// `wanted`, modulo the size of the fork. `None` if the fork is empty.
    pub(super) fn block(
        &mut self,
        relation: &OpenRelation,
        fork: Fork,
        wanted: u8,
    ) -> Option<BlockNumber> {
        u32::from(wanted).checked_rem(self.size(relation, fork)).map(BlockNumber)
    }

    /// Pins a page, and checks that it is the one that was asked for.
    pub(super) fn read(
        &self,
        relation: &OpenRelation,
        fork: Fork,
        block: BlockNumber,
    ) -> Result<Pin> {
        let pin = Self::through(self.judge, relation.ring, || relation.handle.read(fork, block))?;
        let page = page_of(PageId::new(relation.id, fork, block));
        self.judge.check(|server, actor| {
            server.pool().found(actor, buffer_of(&pin), page)?;
            server.pool().found(actor, buffer_of(&pin), page_of(pin.page()))
        });
        Ok(pin)
    }

    /// Pins a page of the main fork, unless that is empty.
    pub(super) fn pin(
        &mut self,
        relation: u8,
        block: u8,
        ring: Option<Ring>,
    ) -> Result<Option<Pin>> {
        let relation = self.open(relation, ring)?;
        let Some(block) = self.block(&relation, Fork::Main, block) else { return Ok(None) };
        self.read(&relation, Fork::Main, block).map(Some)
    }

    pub(super) fn extend(
        &mut self,
        relation: u8,
        fork: Fork,
        wanted: u32,
        ring: Option<Ring>,
    ) -> Result<Vec<Pin>> {
        let relation = self.open(relation, ring)?;
        let since = self.judge.now();
        let pinned = self.buffers_pinned();
        let pins = Self::through(self.judge, relation.ring, || match wanted {
            1 => relation.handle.extend(fork).map(|pin| vec![pin]),
            _ => relation.handle.extend_by(fork, wanted),
        })?;
        let buffers: Vec<_> = pins.iter().map(buffer_of).collect();
        let fork = fork_of(relation.id, fork);
        let share = limits::share_of_pins(&self.judge.settings);
        self.judge.check(|server, actor| {
            server.work_accepted(actor, since)?;
            server.extension_succeeded(actor, fork, wanted, &buffers)?;
            server.extension_was_full(actor, fork, (wanted as usize, pins.len()), (pinned, share))
        });
        self.check_share(pinned + 1);
        Ok(pins)
    }

    fn check_page(&self, id: PageId, pin: &Pin, view: &View<'_>) {
        let page = page_of(id);
        self.judge.check(|server, actor| {
            server.pool().found(actor, buffer_of(pin), page)?;
            server.pool().client_has_lock(actor, buffer_of(pin), view.is_exclusive)?;
            server.saw_block(actor, page)?;
            server.saw_page(actor, page, view.bytes)?;
            server.saw_header(actor, page, view.bytes, (view.hint, Position(view.position.0)))
        });
    }

    /// Checks what a page holds, and then releases the pin or keeps it.
    pub(super) fn look_at(&mut self, page: PageId, pin: Pin, hold: bool) {
        let locked = pin.lock_shared();
        self.check_page(page, &pin, &view!(locked, exclusive: false));
        drop(locked);
        if hold && self.held.len() < MOST_HELD_PINS {
            self.held.push_back((page, pin));
        }
    }

    pub(super) fn set_hint(&mut self, relation: u8, block: u8, exclusive: bool) -> Result<()> {
        let Some(pin) = self.pin(relation, block, None)? else { return Ok(()) };
        let hint = u32::from_le_bytes(self.judge.new_stamp());
        let page = page_of(pin.page());
        self.judge.ask(|server, _| server.sets_hint(page, hint));
        if exclusive {
            let locked = pin.lock_exclusive();
            locked.set_hint(hint);
            // Nobody else can set one meanwhile, and a blank page takes none.
            let due = if locked.position() == LogPosition(0) { 0 } else { hint };
            let got = locked.hint();
            self.judge.check(|server, actor| server.answered(actor, "hint back", due, got));
        } else {
            pin.lock_shared().set_hint(hint);
        }
        self.look_at(pin.page(), pin, false);
        Ok(())
    }

    pub(super) fn commit_page(&mut self, relation: u8, block: u8) -> Result<()> {
        let Some(pin) = self.pin(relation, block, None)? else { return Ok(()) };
        let locked = pin.lock_shared();
        let view = view!(locked, exclusive: false);
        self.check_page(pin.page(), &pin, &view);
        self.backend.commit(view.position)?;
        self.judge
            .check_durable(|server, actor| server.acknowledged(actor, Position(view.position.0)));
        Ok(())
    }

    /// Changes the pages with one record. They must be in order, so that two writers cannot deadlock.
    pub(super) fn write(&mut self, pins: &[Pin], slot: u8, untidy: bool) -> Result<()> {
        if pins.is_empty() {
            return Ok(());
        }
        self.judge.ask(|server, actor| server.pool().client_is_locking(actor, true));
        let mut pages: Vec<_> = pins.iter().map(|pin| (pin, pin.lock_exclusive())).collect();
        self.judge.ask(|server, actor| server.pool().client_is_locking(actor, false));
        if untidy {
            pages.reverse();
        }
        self.change(&mut pages, slot, untidy)
    }

    /// Stamps each page near its start and near its end, so that a torn page matches no version.
    /// The other slots keep older stamps, so that a lost change shows.
    fn change(
        &mut self,
        pages: &mut [(&Pin, ExclusivePage<'_>)],
        slot: u8,
        untidy: bool,
    ) -> Result<()> {
        let mut change = self.backend.change();
        let mut effect = Vec::new();
        for (pin, page) in pages {
            let id = pin.page();
            let stamp = self.judge.new_stamp().to_vec();
            let length = page.bytes().len();
            self.check_page(id, pin, &view!(page, exclusive: true));
            let near = usize::from(slot) * stamp.len() % (length / 2);
            let far = length - stamp.len() - near;
            let mut edits = vec![(near, stamp.clone()), (far, stamp.clone())];
            if untidy {
                let whole = self.judge.new_stamp().repeat(length / stamp.len());
                edits.splice(..0, [(length, Vec::new()), (0, whole)]);
            }
            change = change.write(page, edits[0].0, &edits[0].1);
            for (offset, bytes) in &edits[1..] {
                change = change.write_more(*offset, bytes);
            }
            let real = edits.into_iter().filter(|(_, bytes)| !bytes.is_empty());
            effect.extend(real.map(|(offset, bytes)| (page_of(id), offset, bytes)));
        }
        self.last_change = self.log(Effect::Change(effect), || {
            let position = change.log()?;
            self.judge.check(|server, actor| {
                server.change_succeeded(actor)?;
                server.change_returned(actor, Position(position.0))
            });
            Ok(position)
        })?;
        Ok(())
    }

    pub(super) fn clean_up(&mut self, relation: u8, block: u8, try_only: bool) -> Result<()> {
        // Two backends that each waited with a pin that the other awaits would wait for ever.
        if !try_only {
            self.let_go();
        }
        let Some(pin) = self.pin(relation, block, None)? else { return Ok(()) };
        let buffer = buffer_of(&pin);
        let before = self.judge.ask(|server, _| server.pool().quiet(buffer)).flatten();
        let page =
            if try_only { pin.try_lock_for_cleanup() } else { Some(pin.lock_for_cleanup()?) };
        let Some(page) = page else {
            self.judge
                .check(|server, actor| server.pool().cleanup_try_failed(actor, buffer, before));
            return Ok(());
        };
        self.judge.check(|server, actor| server.pool().client_has_cleanup_lock(actor, buffer));
        self.change(&mut [(&pin, page)], 1, false)
    }
}
