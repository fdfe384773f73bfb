//! Code that the simulator cannot see into.

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use pinfall::{Fault, Faults, Machine, fs, thread};

use crate::searches::{OnDrop, outcomes};

#[test]
fn foreign_calls_are_crashed_but_neither_switched_nor_unwound() {
    let lengths = outcomes(|| {
        let machine = Machine::new("server");
        machine.set_faults(Faults::none().with(Fault::Kill).with(Fault::SlowIo));
        let real_lock = std::sync::Mutex::new(());
        let append_twice = || {
            let _guard = real_lock.try_lock().expect("no other call was left half way");
            let mut log = fs::File::options().create(true).append(true).open("log").unwrap();
            (0..2).for_each(|_| log.write_all(b"x").unwrap());
        };
        let client = || {
            let _close = OnDrop(|| drop(real_lock.try_lock().expect("it is free for destructors")));
            pinfall::foreign(append_twice);
        };
        let _crash =
            machine.boot(|| thread::scope(|scope| (0..2).for_each(|_| drop(scope.spawn(client)))));
        assert!(real_lock.try_lock().is_ok());
        machine.set_faults(Faults::none());
        machine.boot(|| fs::read("log").unwrap_or_default().len()).unwrap()
    });
    assert_eq!(lengths, [0, 1, 2, 3, 4]);
}

#[test]
fn a_yield_point_lays_bare_a_race_on_unseen_state() {
    let totals = |between: fn()| {
        outcomes(move || {
            let unseen = AtomicU32::new(0);
            let increment = || {
                let count = unseen.load(SeqCst);
                between();
                unseen.store(count + 1, SeqCst);
            };
            thread::scope(|scope| (0..2).for_each(|_| drop(scope.spawn(increment))));
            unseen.into_inner()
        })
    };
    assert_eq!(totals(|| {}), [2]);
    assert_eq!(totals(pinfall::yield_point), [1, 2]);
}
