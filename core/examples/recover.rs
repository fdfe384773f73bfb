//! Counts its own runs in a data directory, and never shuts down, so every run recovers.
//!
//!     cargo run -p pinfall-core --example recover -- DIRECTORY

use pinfall_core::{BlockNumber, Engine, Fork, RelationId, Settings};

const COUNTER: RelationId = RelationId(1);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = std::env::args_os().nth(1).ok_or("usage: recover DIRECTORY")?;
    let engine = Engine::open(directory, Settings::default())?;
    println!("replayed {} records", engine.statistics().records_replayed);

    let backend = engine.backend();
    if !backend.relations().contains(&COUNTER) {
        backend.create(COUNTER)?;
    }
    let relation = backend.open(COUNTER)?;
    let pin = match relation.size(Fork::Main) {
        0 => relation.extend(Fork::Main)?,
        _ => relation.read(Fork::Main, BlockNumber(0))?,
    };

    let mut page = pin.lock_exclusive();
    let runs = u64::from_le_bytes(page.bytes()[..8].try_into()?) + 1;
    let position = backend.change().write(&mut page, 0, &runs.to_le_bytes()).log()?;
    // Unlock first, so that others can use the page while the log is synced.
    drop(page);
    backend.commit(position)?;
    println!("this is run {runs}");
    Ok(())
}
