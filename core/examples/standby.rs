//! A primary and its standby on real files: feed it, read from it, and fail over.
//!
//!     cargo run -p pinfall-core --example standby

use pinfall_core::{Backend, BlockNumber, Engine, Fork, RelationId, Result, Settings, Standby};

const NOTES: RelationId = RelationId(1);

fn append(backend: &Backend, note: &str) -> Result<()> {
    let pin = backend.open(NOTES)?.extend(Fork::Main)?;
    let position = backend.change().write(&mut pin.lock_exclusive(), 0, note.as_bytes()).log()?;
    backend.commit(position)
}

fn notes(backend: &Backend) -> Result<Vec<String>> {
    let relation = backend.open(NOTES)?;
    let read = |block| {
        let pin = relation.read(Fork::Main, BlockNumber(block))?;
        Ok(String::from_utf8_lossy(pin.lock_shared().bytes()).trim_end_matches('\0').to_owned())
    };
    (0..relation.size(Fork::Main)).map(read).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let mut settings = Settings::default();
    settings.keep_log_for_standby = true;
    let primary = Engine::open(scratch.path().join("primary"), settings)?;
    let standby = Standby::open(scratch.path().join("standby"), Settings::default())?;

    primary.backend().create(NOTES)?;
    append(&primary.backend(), "written on the primary")?;
    // A shipment is only bytes: in real use it would cross a network here.
    while let Some(shipment) = primary.ship_log(standby.stored(), 1 << 20)? {
        standby.receive(&shipment)?;
    }
    standby.wait_for_replay(standby.stored())?;
    println!("the standby reads {:?}", notes(&standby.backend()?)?);

    drop(primary);
    let promoted = standby.promote()?;
    append(&promoted.backend(), "written after the promotion")?;
    println!("the new primary reads {:?}", notes(&promoted.backend())?);
    Ok(promoted.shut_down()?)
}
