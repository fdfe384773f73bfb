//! Rules that only a standby has. What its readers see is judged with the other contents.

use super::{Role, Server};
use crate::rules::{Rule, Verdict};
use crate::vocabulary::{Actor, Position};

impl Server<'_> {
    /// The standby says that it has durably stored the log through `position`.
    pub fn stored(&mut self, actor: &Actor, position: Position) -> Verdict {
        self.acknowledged(actor, position)?;
        if position <= self.other.durable {
            return Ok(());
        }
        let message =
            format!("the standby has the log to {position}, which the primary could lose");
        let actual = format!("it is durable to {}", self.other.durable);
        Rule::STANDBY_SHIPPED.broken(
            message,
            "the primary's log is durable that far",
            actual,
            &[&"log"],
        )
    }

    /// The disk durably holds a control file with this minimum recovery point.
    pub fn minimum_is_durable(&mut self, minimum: Position) {
        self.machine.minimum = minimum;
    }

    /// A process that has just started will replay from `redo`.
    pub fn restarts_from(&mut self, redo: Position) {
        (self.machine.process.redo, self.machine.process.replayed) = (redo, redo);
    }

    /// The standby has become a primary: whatever it had not durably stored never happened.
    pub fn promoted(&mut self) {
        (self.machine.process.role, self.machine.process.is_promoting) = (Role::Primary, true);
        self.abandon_after(self.machine.durable);
    }

    /// A client has been told that the promotion is complete, so writes must now be accepted.
    pub fn promotion_ended(&mut self) {
        self.machine.process.is_promoting = false;
    }
}
