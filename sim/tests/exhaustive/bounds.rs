//! Each bound allows just what it says. The right sets are worked out by hand, or by seeds.

use std::collections::BTreeSet;
use std::io::Write;

use pinfall::fs::{self, File};
use pinfall::sync::atomic::{AtomicU32, Ordering::SeqCst};
use pinfall::sync::{Condvar, Mutex};
use pinfall::time::Duration;
use pinfall::{Bounds, Crash, Fault, Faults, Machine, Profile, thread};

use crate::outcomes::{of_seeds, within};
use crate::programs::{Program, Step};

/// The order in which two tasks make three steps each.
fn order() -> String {
    let turn = AtomicU32::new(0);
    let three_turns = || [(); 3].map(|()| turn.fetch_add(1, SeqCst));
    let firsts = thread::scope(|scope| {
        let first = scope.spawn(three_turns);
        scope.spawn(three_turns);
        first.join().unwrap()
    });
    (0..6).map(|turn| if firsts.contains(&turn) { 'a' } else { 'b' }).collect()
}

#[test]
fn each_preemption_allows_one_more_change_of_task() {
    let orders = |preemptions| within(Bounds::preemptions(preemptions), order).set;
    assert!(orders(0).iter().eq(["aaabbb", "bbbaaa"]));
    assert!(orders(1).iter().eq(["aaabbb", "aabbba", "abbbaa", "baaabb", "bbaaab", "bbbaaa"]));
    assert_eq!([2, 3, 4].map(|preemptions| orders(preemptions).len()), [14, 18, 20]);
    assert_eq!(orders(u32::MAX).len(), 20);
}

#[test]
fn a_spin_ends() {
    let outcomes = within(Bounds::preemptions(2), || {
        let flag = AtomicU32::new(0);
        let spin = || {
            while flag.load(SeqCst) == 0 {
                thread::yield_now();
            }
        };
        thread::scope(|scope| {
            scope.spawn(spin);
            scope.spawn(spin);
            scope.spawn(|| flag.store(7, SeqCst));
        });
        flag.into_inner()
    });
    assert_eq!(outcomes.set, [7].into());
}

#[test]
fn spurious_events_come_only_within_their_bound() {
    let waits = || {
        let (mutex, condvar) = (Mutex::new(()), Condvar::new());
        let wait = |()| condvar.wait_timeout(mutex.lock().unwrap(), Duration::from_secs(1));
        thread::scope(|scope| {
            // A timer that is the only thing left fires at once, so somebody else must have one too.
            scope.spawn(|| [(); 3].map(|()| thread::sleep(Duration::from_millis(900))));
            [(); 2].map(|()| wait(()).unwrap().1.timed_out())
        })
    };
    let outcomes = |spurious| within(Bounds::preemptions(0).spurious(spurious), waits).set;
    assert_eq!(outcomes(0), [[true, true]].into());
    assert_eq!(outcomes(1), [[true, true], [false, true], [true, false]].into());
    assert_eq!(outcomes(2).len(), 4);
}

#[test]
fn each_crash_counts() {
    let boots = || {
        let machine = Machine::new("server");
        (1..).find(|_| machine.boot(|| fs::exists("file")).is_ok()).unwrap()
    };
    for crashes in 0..3 {
        let outcomes = within(Bounds::preemptions(0).crashes(crashes), boots);
        assert_eq!(outcomes.set, (1..=crashes + 1).collect());
    }
}

/// What is left of `bytes`, which were appended to an empty file that is durable.
fn survivors(faults: Faults, crashes: u32, bytes: &'static [u8]) -> BTreeSet<Vec<u8>> {
    let test = move || {
        let machine = Machine::new("server");
        machine.set_sector_size(1);
        machine.set_faults(Faults::none());
        let _may_crash = machine.boot(|| {
            let mut file = File::create("file").unwrap();
            File::open(".").unwrap().sync_all().unwrap();
            machine.set_faults(faults);
            file.write_all(bytes).unwrap();
            if crashes == 0 {
                machine.crash(Crash::PowerCut);
            }
        });
        machine.set_faults(Faults::none());
        machine.boot(|| fs::read("file").unwrap()).unwrap()
    };
    within(Bounds::preemptions(0).crashes(crashes), test).set
}

#[test]
fn a_power_cut_leaves_every_length_and_every_tear() {
    let due: [&[u8]; 7] = [b"", b"\0", b"a", b"\0\0", b"\0b", b"a\0", b"ab"];
    let due = BTreeSet::from(due.map(Vec::from));
    assert_eq!(survivors(Faults::crashes(), 1, b"ab"), due);
    assert_eq!(survivors(Faults::crashes(), 0, b"ab"), due, "the test's own crash is free");

    let with_garbage = survivors(Faults::crashes().with(Fault::Garbage), 1, b"ab");
    assert!(with_garbage.is_superset(&due) && with_garbage.len() == 11, "{with_garbage:?}");
}

#[test]
fn a_kill_comes_between_any_two_pages_of_a_write() {
    let left = survivors(Faults::crashes().without(Fault::PowerCut), 1, &[1; 3 * 4096]);
    assert!(left.iter().map(Vec::len).eq([0, 4096, 2 * 4096, 3 * 4096]));
}

#[test]
fn no_seed_gives_an_outcome_that_it_misses() {
    use Step::{Append, Rename};
    for profile in [Profile::Posix, Profile::Ext4] {
        let program = Program(vec![vec![Append("a")], vec![Rename]]);
        let test = move || program.run_on(profile);
        let all = within(Bounds::preemptions(3), test.clone()).set;
        let sampled = of_seeds(10_000, test).set;
        assert_eq!(sampled.difference(&all).next(), None);
        assert!(2 * sampled.len() > all.len(), "{} of {} say little", sampled.len(), all.len());
    }
}
