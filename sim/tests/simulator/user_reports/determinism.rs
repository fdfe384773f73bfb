use std::cell::Cell;

use pinfall::fs::{self, FileExt};
use pinfall::sync::{LazyLock, Mutex};
use pinfall::{Search, thread};

use crate::searches::{assert_mentions, failure_of, outcomes, passes};

fn write_pages(pages: impl IntoIterator<Item = (u64, u8)>) -> Vec<u64> {
    let file = fs::File::create("pages").unwrap();
    let write = |(page, byte)| file.write_all_at(&[byte], page).map(|()| page).unwrap();
    pages.into_iter().map(write).collect()
}

#[test]
fn the_order_of_a_std_hash_map_is_not_deterministic() {
    let report = failure_of(|| {
        write_pages((0..16).map(|page| (page, 1)).collect::<std::collections::HashMap<_, _>>());
    });
    assert_eq!(report.failure().rule(), "not-deterministic");
    assert_mentions(&report, "first differ at step");
    assert_mentions(&report, "expected: main: wrote pages bytes");
}

#[test]
fn a_seeded_hash_map_is_deterministic_and_takes_every_order() {
    let orders =
        outcomes(|| write_pages(pinfall::collections::HashMap::from([(0, 1), (1, 1), (2, 1)])));
    assert_eq!(orders.len(), 6, "{orders:?}");
}

#[test]
fn the_real_clock_in_a_page_is_not_deterministic() {
    let report =
        failure_of(|| fs::write("page", format!("{:?}", std::time::SystemTime::now())).unwrap());
    assert_eq!(report.failure().rule(), "not-deterministic");
    passes(|| fs::write("page", format!("{:?}", pinfall::time::SystemTime::now())).unwrap());
}

#[test]
fn each_task_of_each_run_has_a_fresh_thread_local() {
    pinfall::thread_local!(static COUNT: Cell<u32> = const { Cell::new(0) });
    let test = || {
        let count = || {
            for expected in 0..3 {
                assert_eq!(COUNT.replace(expected + 1), expected);
                thread::yield_now();
            }
        };
        let other = thread::spawn(count);
        count();
        other.join().unwrap();
    };
    // Digests add up, so this compares the last seed alone with the same seed after the others.
    let digest = |seeds| Search::new(test).seeds(seeds).run().unwrap().digest();
    assert_eq!(passes(test).digest(), digest(0..999).wrapping_add(digest(999..1000)));
}

#[test]
fn a_lazy_static_is_deterministic_even_for_the_run_that_fills_it() {
    static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| (0..=255).collect());
    let test = || assert_eq!(*Mutex::new(TABLE[7]).lock().unwrap(), 7);
    assert!(Search::new(test).jobs(2).run().unwrap().reports().is_empty());
}
