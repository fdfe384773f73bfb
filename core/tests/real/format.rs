//! A directory that an earlier release left must always open.

use std::path::Path;

use pinfall_core::{BlockNumber, Engine, Fork, RelationId};

use crate::{fill, load, small, values};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/format-1");

pub(crate) fn copy_directory(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy_directory(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// How `format-1` was made. Its log still holds every kind of record. Never make it again.
fn write_sample(directory: &Path) {
    let engine = Engine::open(directory, small()).unwrap();
    let backend = engine.backend();
    load(&backend, RelationId(1), 10..20);
    load(&backend, RelationId(2), 20..25);
    load(&backend, RelationId(3), [30]);
    engine.checkpoint().unwrap();

    load(&backend, RelationId(4), [40, 41]);
    backend.truncate(RelationId(2), &[(Fork::Main, 2)]).unwrap();
    backend.drop_relations(&[RelationId(3)]).unwrap();
    let first = backend.open(RelationId(1)).unwrap();
    fill(&backend, &first.extend(Fork::Visibility).unwrap(), 7);
    let pin = first.read(Fork::Main, BlockNumber(9)).unwrap();
    fill(&backend, &pin, 98);
    backend.commit(fill(&backend, &pin, 99)).unwrap();
}

fn check_sample(directory: &Path) {
    let engine = Engine::open(directory, small()).unwrap();
    let backend = engine.backend();
    assert_eq!(engine.statistics().records_replayed, 9);
    assert_eq!(backend.relations(), [1, 2, 4].map(RelationId));
    assert_eq!(values(&backend, RelationId(1)), [10, 11, 12, 13, 14, 15, 16, 17, 18, 99]);
    assert_eq!(values(&backend, RelationId(2)), [20, 21]);
    assert_eq!(values(&backend, RelationId(4)), [40, 41]);
    let map = backend.open(RelationId(1)).unwrap().read(Fork::Visibility, BlockNumber(0)).unwrap();
    assert_eq!(crate::value_in(map.lock_shared().bytes()), 7);
}

#[test]
fn format_1_opens_and_replays() {
    let directory = tempfile::tempdir().unwrap();
    copy_directory(Path::new(FORMAT_1), directory.path());
    check_sample(directory.path());
}

#[test]
fn the_same_steps_give_the_same_data_today() {
    let directory = tempfile::tempdir().unwrap();
    write_sample(directory.path());
    check_sample(directory.path());
}
