//! Rules about recovery: where it starts, where it finds the end of the log, and what it replays.

use super::server::{Applying, Server};
use super::sizes::cut_sizes;
use crate::rules::{Rule, Verdict};
use crate::vocabulary::{Actor, Position, Stored};

/// Enough of the start of a record to know it by.
const HEAD_BYTES: usize = 8;

impl Server<'_> {
    /// The disk durably holds a control file with this redo pointer and minimum recovery point.
    pub fn control_is_durable(&mut self, redo: Position, minimum: Position) {
        self.machine.redo = redo;
        self.minimum_is_durable(minimum);
        // Once replay has begun, a later restartpoint does not move it.
        if !self.machine.process.has_replayed {
            self.restarts_from(redo);
            // With no log at all, a standby has nothing to show.
            self.machine.process.consistent_from = minimum.max(Position(1));
        }
    }

    /// The disk durably holds a control file that names the checkpoint record at `record`.
    /// A crash may have undone a later one, which is then new again when it is repeated.
    pub fn checkpoint_is_durable(&mut self, record: Position) {
        let process = &self.machine.process;
        if !process.has_replayed && !process.has_logged {
            self.machine.checkpoint = Some(record);
        }
    }

    /// The disk durably holds a control file with this minimum recovery point.
    pub fn minimum_is_durable(&mut self, minimum: Position) {
        self.machine.minimum = minimum;
    }

    /// A process that has just started will replay from `redo`.
    pub fn restarts_from(&mut self, redo: Position) {
        self.machine.process.redo = redo;
        self.machine.process.replayed = redo;
        self.machine.process.replayed_before = redo;
    }

    /// A process that has just started, and has synced its files, says where its log ends.
    pub fn log_ends(&mut self, end: Position) -> Verdict {
        if end != self.machine.durable {
            let expected = format!("{}, where the durable log ends", self.machine.durable);
            return self.rule_for_loss(Stored::Log, Rule::RECOVERY_PREFIX).broken(
                "recovery found the wrong end of the log",
                expected,
                end,
                &[&Stored::Log],
            );
        }
        self.machine.acknowledged = end;
        self.machine.damaged.retain(|stored| *stored != Stored::Log);
        // A standby will be sent the rest again. A primary's is gone for good.
        if !self.is_standby() {
            self.abandon_after(end);
        }
        Ok(())
    }

    /// The records after `end` never happened, and must be erased before the log goes on.
    pub(super) fn abandon_after(&mut self, end: Position) {
        self.machine.abandoned.extend_from_slice(self.history.after(end));
        self.history.cut(end);
    }

    /// The actor is about to log. A record that outlived a torn one would become valid again if
    /// new records happened to end where it starts. `holds` is as for [`Self::look_at_log`].
    pub fn log_resumes(
        &mut self,
        actor: &Actor,
        mut holds: impl FnMut(Position, &[u8]) -> bool,
    ) -> Verdict {
        // Few crashes leave a whole record behind a torn one, and many leave the head of one.
        // An engine that overlooks the head would have overlooked the whole.
        let mut abandoned = self.machine.abandoned.drain(..);
        let old = abandoned.find(|it| holds(it.start, &it.bytes[..it.bytes.len().min(HEAD_BYTES)]));
        drop(abandoned);
        let Some(old) = old else { return Ok(()) };
        Rule::RECOVERY_ERASED.broken(
            format!("{actor} logs from {}", self.history.end()),
            "no old record beyond that",
            format!("the disk still has some or all of the one at {}", old.start),
            &[&Stored::Log],
        )
    }

    /// Like [`replaying`](Self::replaying), and checks that no record is skipped or repeated.
    pub fn replaying_next(&mut self, actor: &Actor, end: Position) -> Verdict {
        let replayed = self.machine.process.replayed;
        if self.history.after(replayed).first().is_none_or(|next| next.end != end) {
            return Rule::RECOVERY_PREFIX.broken(
                format!("{actor} replays a record out of turn"),
                format!("the one that starts at {replayed}"),
                format!("one that ends at {end}"),
                &[&Stored::Log],
            );
        }
        self.replaying(actor, end)
    }

    /// Replay begins on the record that ends at `end`.
    pub fn replaying(&mut self, actor: &Actor, end: Position) -> Verdict {
        let Some(record) = self.history.record_ending_at(end) else {
            let message = format!("{actor} replays a record that ends at {end}");
            return Rule::RECOVERY_PREFIX.broken(
                message,
                "a record that was logged",
                "none ends there",
                &[&Stored::Log],
            );
        };
        self.machine.process.has_replayed = true;
        let effect = record.effect.clone();
        // A crash may have undone the control file of the checkpoint that saved those blocks.
        cut_sizes(&mut self.machine.least_sizes, &effect);
        self.machine.process.applying.insert(actor.clone(), Applying { end, effect });
        Ok(())
    }
}
