//! What a power cut leaves of one file's unsynced changes.
//!
//! The cache writes a sector with every earlier change in it. So each sector ends up as it was at
//! some moment: once it has lost one write, it loses all later ones. The changes are gone through
//! oldest first, and `stopped` collects the bytes that have reached their moment.

use std::ops::Range;
use std::path::Path;

use rangemap::RangeSet;
use rustc_hash::FxHashMap;

use super::content::{BLOCK_BYTES, Content, widen};
use super::fates::PowerCut;
use super::file::{Change, ChangeKind, FileNode, Reshape, Serial, Write};
use super::promises::Promises;
use crate::vocabulary::{Anchor, AtRisk, Fate, Stake, Unsynced};

impl FileNode {
    /// `journal_end` is the first change to metadata that the journal has lost, on any file.
    pub(super) fn cut_power(
        &mut self,
        path: &Path,
        promises: Promises,
        journal_end: Serial,
        cut: &mut PowerCut<'_>,
    ) {
        let changes = std::mem::take(&mut self.unsynced);
        if !changes.is_empty() {
            let mut crash = FileCrash {
                path,
                promises,
                journal_end,
                writes_ahead: count_by_first_sector(&changes, cut.sector_size),
                cut,
                before: self.durable.clone(),
                durable: &mut self.durable,
                stopped: RangeSet::new(),
            };
            for change in &changes {
                crash.decide(change);
            }
            // Sectors that landed beyond the surviving length are out of reach.
            self.durable.set_length(self.durable.length());
        }
        self.cached = self.durable.clone();
        self.dropped.clear();
        self.stale_length = self.length();
    }
}

fn count_by_first_sector(changes: &[Change], sector_size: u64) -> FxHashMap<u64, u32> {
    let mut counts = FxHashMap::default();
    for change in changes {
        if let ChangeKind::Write(write) = &change.kind {
            *counts.entry(write.offset / sector_size).or_default() += 1;
        }
    }
    counts
}

struct FileCrash<'a, 'b> {
    path: &'a Path,
    promises: Promises,
    journal_end: Serial,
    cut: &'a mut PowerCut<'b>,
    /// What was durable when the power failed.
    before: Content,
    durable: &'a mut Content,
    stopped: RangeSet<u64>,
    /// How many writes that begin in each sector are still to be decided.
    writes_ahead: FxHashMap<u64, u32>,
}

impl FileCrash<'_, '_> {
    fn decide(&mut self, change: &Change) {
        // New metadata cannot be durable if older metadata is not.
        let is_after_journal = change.serial >= self.journal_end;
        match &change.kind {
            ChangeKind::Write(write) => {
                let is_doomed = is_after_journal && self.promises.copies_on_write;
                self.decide_write(change.anchor, write, is_doomed);
            }
            ChangeKind::Grow { added } => {
                self.decide_growth(change.anchor, added, is_after_journal)
            }
            ChangeKind::Reshape(reshape) => self.decide_reshape(change.anchor, reshape),
        }
    }

    fn decide_write(&mut self, anchor: Anchor, write: &Write, is_doomed: bool) {
        let range = write.range();
        let sector_size = self.cut.sector_size;
        let first_sector = range.start / sector_size;
        let sectors = range.end.div_ceil(sector_size) - first_sector;
        let followers = self.writes_ahead.get_mut(&first_sector).expect("each write was counted");
        *followers -= 1;
        let followers = *followers;

        let is_stopped = self.stopped.gaps(&range).next().is_none();
        let would_be_torn = !self.cut.may_tear && self.stopped.overlaps(&range);
        let chosen = if is_doomed || is_stopped || would_be_torn {
            Fate::Lost
        } else if self.cut.may_tear && sectors > 1 {
            self.choose_tear(AtRisk { anchor, stake: Stake::Sectors(sectors), followers }, &range)
        } else {
            self.cut.fates.choose(AtRisk { anchor, stake: Stake::Whole, followers })
        };
        match chosen {
            Fate::Lost => self.stop(&range),
            Fate::Torn(lost) => {
                for sector in lost {
                    let start = (first_sector + sector) * sector_size;
                    self.stop(&(start..start + sector_size));
                }
            }
            Fate::Kept | Fate::Short(_) => {}
        }

        for landed in self.stopped.gaps(&range) {
            write.store(&landed, self.durable);
        }
        let mut lost_sectors = Vec::new();
        for lost in self.lost_parts(&range) {
            let numbers = lost.start / sector_size..lost.end.div_ceil(sector_size);
            lost_sectors.extend(numbers.map(|number| number - first_sector));
        }
        lost_sectors.dedup();
        let fate = match lost_sectors.len() as u64 {
            0 => Fate::Kept,
            lost if lost == sectors => Fate::Lost,
            _ => Fate::Torn(lost_sectors),
        };
        let change =
            Unsynced::Write { offset: range.start, length: range.end - range.start, sectors };
        self.cut.fates.report(anchor, self.path, change, fate);
        if self.cut.may_expose_garbage {
            self.decide_garbage(anchor, write);
        }
    }

    fn choose_tear(&mut self, risk: AtRisk, range: &Range<u64>) -> Fate {
        let FileCrash { promises, before, stopped, cut, .. } = self;
        let sector_size = cut.sector_size;
        let first_sector = range.start / sector_size;
        let mut position = range.start;
        let parts = std::iter::from_fn(|| {
            let is_whole = lands_whole(*promises, before, position / BLOCK_BYTES * BLOCK_BYTES);
            let unit = if is_whole { BLOCK_BYTES.max(sector_size) } else { sector_size };
            let part = position..range.end.min((position / unit + 1).saturating_mul(unit));
            position = part.end;
            (!part.is_empty()).then_some(part)
        });
        let mut parts = parts.filter(|part| stopped.gaps(part).next().is_some()).map(|part| {
            part.start / sector_size - first_sector..part.end.div_ceil(sector_size) - first_sector
        });
        cut.fates.choose_tear(risk, &mut parts)
    }

    fn lost_parts(&self, range: &Range<u64>) -> Vec<Range<u64>> {
        let overlapping = self.stopped.overlapping(range);
        overlapping.map(|lost| lost.start.max(range.start)..lost.end.min(range.end)).collect()
    }

    /// Stops the sectors of `range`, and the rest of each block that is saved only as a whole.
    fn stop(&mut self, range: &Range<u64>) {
        let sectors = widen(range, self.cut.sector_size);
        self.stopped.insert(sectors.clone());
        // Only the first and last can be stopped in part.
        for byte in [sectors.start, sectors.end - 1] {
            let block = widen(&(byte..byte + 1), BLOCK_BYTES);
            if lands_whole(self.promises, &self.before, block.start) {
                self.stopped.insert(block);
            }
        }
    }

    /// Where a write beyond the end was lost, the disk still has whatever it held before.
    fn decide_garbage(&mut self, anchor: Anchor, write: &Write) {
        let range = write.range();
        let beyond_end = range.start.max(write.old_length).max(self.durable.length())..range.end;
        if beyond_end.is_empty() {
            return;
        }
        let lost = self.lost_parts(&beyond_end);
        if lost.is_empty() || !self.cut.fates.choose_garbage(anchor) {
            return;
        }
        for part in lost {
            self.durable.store(part.start, &part.clone().map(garbage_at).collect::<Vec<u8>>());
            let change = Unsynced::Zeros { offset: part.start, length: part.end - part.start };
            self.cut.fates.report(anchor, self.path, change, Fate::Lost);
        }
    }

    fn decide_growth(&mut self, anchor: Anchor, added: &Range<u64>, is_doomed: bool) {
        let unit = self.promises.growth_unit(self.cut.sector_size);
        let boundary_below = |length: u64| (length - 1) / unit * unit;
        let can_stop_short = self.cut.may_tear && boundary_below(added.end) > added.start;

        let bytes = if can_stop_short { added.end - added.start } else { 0 };
        let risk = AtRisk { anchor, stake: Stake::Growth { bytes, unit }, followers: 0 };
        let mut length = match if is_doomed { Fate::Lost } else { self.cut.fates.choose(risk) } {
            Fate::Kept | Fate::Torn(_) => added.end,
            Fate::Short(missing) => (added.end - missing) / unit * unit,
            Fate::Lost => 0,
        };
        // A journal records a length only once the block that ends there is written. Blocks before
        // that one may still be missing, and read as zeros.
        if self.promises.has_journal() && !self.cut.may_expose_garbage {
            while length > added.start && self.stopped.overlaps(&(boundary_below(length)..length)) {
                length = if can_stop_short { boundary_below(length) } else { 0 };
            }
        }

        let fate = match length {
            _ if length <= added.start => Fate::Lost,
            _ if length == added.end => Fate::Kept,
            _ => Fate::Short(added.end - length),
        };
        if fate != Fate::Lost {
            self.durable.grow(length);
        }
        self.cut.fates.report(anchor, self.path, Unsynced::Growth { length: added.end }, fate);
    }

    fn decide_reshape(&mut self, anchor: Anchor, reshape: &Reshape) {
        if self.promises.has_journal() {
            // The journal has lost it, or it would not be here. Later writes to that range went
            // to blocks that the file never got.
            self.stopped.insert(reshape.range());
            return;
        }
        let fate = self.cut.fates.choose(AtRisk { anchor, stake: Stake::Whole, followers: 0 });
        if fate == Fate::Kept {
            reshape.apply(self.durable);
        }
        self.cut.fates.report(anchor, self.path, describe(reshape), fate);
    }
}

/// A new block becomes part of its file only after all of it has been written.
fn lands_whole(promises: Promises, durable: &Content, block_start: u64) -> bool {
    promises.has_journal() && (promises.copies_on_write || !durable.has_block_at(block_start))
}

pub(super) fn describe(reshape: &Reshape) -> Unsynced {
    match reshape {
        Reshape::SetLength { to, .. } => Unsynced::Length { length: *to },
        Reshape::PunchHole(hole) => {
            Unsynced::Hole { offset: hole.start, length: hole.end - hole.start }
        }
    }
}

/// A byte that is never zero, and that follows no pattern which a format would accept.
fn garbage_at(offset: u64) -> u8 {
    let mixed = offset.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 56).max(1) as u8
}
