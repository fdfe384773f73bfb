//! Starting, feeding and promoting a standby, and the feeds that it must refuse.

use pinfall_core::{Engine, Error, Fork, LogPosition, RelationId, Settings, Standby};

use crate::format::copy_directory;
use crate::{TABLE, load, small, values};

fn keeping_log() -> Settings {
    let mut settings = small();
    settings.keep_log_for_standby = true;
    settings
}

fn catch_up(primary: &Engine, standby: &Standby) {
    while let Some(shipment) = primary.ship_log(standby.stored(), 500).unwrap() {
        standby.receive(&shipment).unwrap();
    }
    standby.wait_for_replay(standby.stored()).unwrap();
}

#[test]
fn a_copy_of_a_primary_follows_it_and_takes_over() {
    let [here, there] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let primary = Engine::open(here.path(), small()).unwrap();
    load(&primary.backend(), TABLE, 0..100);
    primary.shut_down().unwrap();
    copy_directory(here.path(), there.path());

    let primary = Engine::open(here.path(), keeping_log()).unwrap();
    primary.backend().truncate(TABLE, &[(Fork::Main, 2)]).unwrap();
    let standby = Standby::open(there.path(), small()).unwrap();
    catch_up(&primary, &standby);
    let reader = standby.backend().unwrap();
    assert_eq!(values(&reader, TABLE), [0, 1]);
    assert!(matches!(reader.create(RelationId(2)), Err(Error::ReadOnly)));
    assert!(matches!(reader.open(TABLE).unwrap().extend(Fork::Main), Err(Error::ReadOnly)));

    let promoted = standby.promote().unwrap();
    load(&reader, RelationId(2), [7]);
    drop((reader, promoted));
    assert_eq!(values(&Engine::open(there.path(), small()).unwrap().backend(), RelationId(2)), [7]);
}

#[test]
fn a_bad_feed_changes_nothing() {
    let [ours, theirs, there] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [primary, stranger] =
        [&ours, &theirs].map(|it| Engine::open(it.path(), keeping_log()).unwrap());
    let standby = Standby::open(there.path(), small()).unwrap();
    assert!(matches!(standby.backend(), Err(Error::NotConsistent)));
    let first = primary.ship_log(LogPosition(0), usize::MAX).unwrap().unwrap();
    let stored = standby.receive(&first).unwrap();

    load(&stranger.backend(), TABLE, [9]);
    load(&primary.backend(), TABLE, [1, 2]);
    let next = primary.ship_log(stored, usize::MAX).unwrap().unwrap();
    let one_record = primary.ship_log(stored, 1).unwrap().unwrap().len() - 28;
    let later = primary.ship_log(LogPosition(stored.0 + one_record as u64), 1).unwrap().unwrap();
    assert!(matches!(standby.receive(&later), Err(Error::LogGap { .. })));
    assert!(matches!(
        standby.receive(&stranger.ship_log(stored, 1).unwrap().unwrap()),
        Err(Error::ForeignLog)
    ));
    assert!(matches!(standby.receive(&next[..next.len() - 1]), Err(Error::BadRequest(_))));
    assert_eq!(standby.receive(&first).unwrap(), stored);

    standby.wait_for_replay(standby.receive(&next).unwrap()).unwrap();
    assert_eq!(values(&standby.backend().unwrap(), TABLE), [1, 2]);
    drop(standby);
    assert!(matches!(Engine::open(there.path(), small()), Err(Error::WrongRole(_))));
}

#[test]
fn the_primary_keeps_the_log_until_its_standby_has_it() {
    let [here, there] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let primary = Engine::open(here.path(), keeping_log()).unwrap();
    load(&primary.backend(), TABLE, 0..100);
    primary.checkpoint().unwrap();
    let standby = Standby::open(there.path(), small()).unwrap();
    catch_up(&primary, &standby);
    assert_eq!(values(&standby.backend().unwrap(), TABLE).len(), 100);

    primary.checkpoint().unwrap();
    assert!(matches!(primary.ship_log(LogPosition(0), 1), Err(Error::LogGap { .. })));
}
