//! The rule that any write of a page could be torn, and recovery could still rebuild the page.
//!
//! It is judged at the write, since few crashes land there and tear just that page.

use super::history::{History, Record};
use super::{Effect, Server};
use crate::rules::{Rule, Verdict};
use crate::vocabulary::{Actor, Page};

impl History {
    /// The pages that a record, which has taken effect, gives without their earlier versions:
    /// those that were blank, and those whose whole content stands in its bytes.
    pub(super) fn rebuilt_by(&self, record: &Record) -> Vec<Page> {
        let is_copied = |page: &Page| {
            let content = self.content(*page, record.end);
            record.bytes.windows(content.len()).any(|window| window == content)
        };
        let was_blank = |page: &Page| self.content(*page, record.start) == self.blank;
        match &record.effect {
            Effect::Change(edits) => {
                edits.iter().map(|it| it.0).filter(|it| was_blank(it) || is_copied(it)).collect()
            }
            Effect::Nothing => {
                self.pages.keys().copied().filter(|it| !was_blank(it) && is_copied(it)).collect()
            }
            Effect::Create(_) | Effect::Truncate(_) | Effect::Drop(_) => Vec::new(),
        }
    }
}

impl Server<'_> {
    pub(super) fn require_image(&self, actor: &Actor, page: Page) -> Verdict {
        let (redo, durable) = (self.machine.process.redo, self.machine.durable);
        let replayed = self.history.after(redo).iter().take_while(|it| it.end <= durable);
        if !self.expects_images || replayed.flat_map(|it| &it.rebuilds).any(|it| *it == page) {
            return Ok(());
        }
        Rule::LOG_IMAGE.broken(
            format!("{actor} wrote {page}, which could not be repaired if the write were torn"),
            format!("a whole copy in the durable log, after {redo}"),
            "there is none",
            &[&page, &"checkpoint"],
        )
    }
}
