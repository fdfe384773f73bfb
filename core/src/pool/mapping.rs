//! The table from pages to buffers, in partitions so that backends seldom meet.

use std::hash::BuildHasher;

use pinfall::sync::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ids::{BufferId, PageId};

const PARTITIONS: usize = 128;

pub(super) type Entries = FxHashMap<PageId, BufferId>;

/// Aligned to a cache line, or readers of neighbouring partitions would slow each other.
#[derive(Default)]
#[repr(align(64))]
struct Partition(RwLock<Entries>);

pub(crate) struct Mapping {
    partitions: Box<[Partition]>,
}

impl Default for Mapping {
    fn default() -> Self {
        Mapping { partitions: (0..PARTITIONS).map(|_| Partition::default()).collect() }
    }
}

impl Mapping {
    #[inline]
    pub(super) fn partition(&self, page: PageId) -> &RwLock<Entries> {
        // The map inside uses the hash's lowest and highest bits, so take others.
        &self.partitions[(FxBuildHasher.hash_one(page) >> 40) as usize % PARTITIONS].0
    }

    /// The entries of every partition that is not being changed.
    pub(crate) fn entries(&self) -> Vec<(PageId, BufferId)> {
        let partitions = self.partitions.iter().filter_map(|partition| partition.0.try_read().ok());
        partitions.flat_map(|entries| entries.clone()).collect()
    }
}
