//! Pages that the log changes and the files lack.
//!
//! That is no error yet: the files may already reflect a truncate or drop that lies later in the
//! log. But such a record must come, for every one of them.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::ids::{Fork, PageId, RelationId};

#[derive(Default)]
pub(super) struct InvalidPages(BTreeSet<PageId>);

impl InvalidPages {
    pub(super) fn note(&mut self, page: PageId) {
        pinfall::sometimes!("replay meets a page that a later record removes", true);
        self.0.insert(page);
    }

    pub(super) fn forget_truncated(&mut self, relation: RelationId, fork: Fork, blocks: u32) {
        self.0
            .retain(|page| (page.relation, page.fork) != (relation, fork) || page.block.0 < blocks);
    }

    pub(super) fn forget_dropped(&mut self, relations: &[RelationId]) {
        self.0.retain(|page| !relations.contains(&page.relation));
    }

    pub(super) fn check_none_left(&self) -> Result<()> {
        match self.0.first() {
            None => Ok(()),
            Some(page) => {
                Err(Error::DamagedLog(format!("it changes {page}, which the files lack")))
            }
        }
    }
}
