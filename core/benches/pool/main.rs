//! The cost of a hit, how it scales to two threads, and what the look-alikes add to it.

#[path = "../common/mod.rs"]
mod common;
mod hits;
mod look_alikes;
mod threads;

use pinfall_core::{Engine, RelationId, Settings};
use tempfile::TempDir;

/// The sizes at which PostgreSQL was measured. Two of the larger just fit in the default pool.
const TABLE_BLOCKS: [u32; 2] = [200, 8000];
const TABLES: [RelationId; 2] = [RelationId(1), RelationId(2)];

/// An engine with the default settings, whose tables are wholly in its pool.
struct Cached {
    engine: Engine,
    _directory: TempDir,
}

impl Cached {
    fn new(blocks: u32) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let engine = Engine::open(directory.path(), Settings::default()).unwrap();
        TABLES.into_iter().for_each(|table| common::load(&engine.backend(), table, blocks));
        engine.checkpoint().unwrap();
        Cached { engine, _directory: directory }
    }

    fn assert_all_were_hits(&self) {
        assert_eq!(self.engine.statistics().pages_read, 0);
    }
}

fn main() {
    common::require_real_benchmark();
    hits::measure();
    threads::measure();
    look_alikes::measure();
}
