use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use pinfall::sync::{Arc, Mutex, mpsc};
use pinfall::{Search, thread};

use crate::searches::{OnDrop, assert_mentions, failure_of, outcomes, passes};

#[test]
fn a_deadlock_under_destructors_that_lock_gives_one_report() {
    let test = || {
        let (a, b) = (Mutex::new(()), Mutex::new(()));
        let take = |first: &Mutex<()>, second: &Mutex<()>| {
            let _cleanup = OnDrop(|| drop(second.lock().unwrap()));
            let _both = (first.lock().unwrap(), second.lock().unwrap());
        };
        thread::scope(|scope| {
            scope.spawn(|| take(&a, &b));
            scope.spawn(|| take(&b, &a));
        });
    };
    let summary = Search::new(test).run().unwrap();
    let rules: Vec<_> = summary.reports().iter().map(|it| it.failure().rule()).collect();
    assert_eq!((rules, summary.leaked_tasks()), (vec!["deadlock"], 0));
    passes(|| assert!(!thread::panicking()));
}

#[test]
fn a_caught_panic_poisons_only_its_own_lock() {
    passes(|| {
        let (first, second) = (Mutex::new(()), Mutex::new(()));
        thread::scope(|scope| {
            scope.spawn(|| {
                let caught = catch_unwind(|| {
                    let _guard = first.lock();
                    let _busy = OnDrop(pinfall::yield_point);
                    panic!("expected");
                });
                assert!(caught.is_err());
            });
            scope.spawn(|| {
                let _guard = second.lock();
                thread::yield_now();
                assert!(!thread::panicking() && !std::thread::panicking());
            });
        });
        assert_eq!((first.is_poisoned(), second.is_poisoned()), (true, false));
    });
}

#[test]
fn a_deadlock_report_names_holders_waiters_and_lines() {
    const LINE: u32 = line!();
    fn take(first: &Mutex<()>, second: &Mutex<()>) {
        let _first = first.lock();
        let _second = second.lock();
    }
    let report = failure_of(|| {
        let (a, b) = (Mutex::new(()), Mutex::new(()));
        thread::scope(|scope| {
            for (name, first, second) in [("writer", &a, &b), ("flusher", &b, &a)] {
                let builder = thread::Builder::new().name(name.to_owned());
                builder.spawn_scoped(scope, move || take(first, second)).unwrap();
            }
        });
    });
    let (taken, waits) = (format!("{}:{}", file!(), LINE + 2), format!("{}:{}", file!(), LINE + 3));
    for (task, other) in [("writer", "flusher"), ("flusher", "writer")] {
        let message = report.failure().message();
        let mut lines = message.lines().skip_while(|line| !line.starts_with(task));
        assert_mentions(lines.next().unwrap(), &format!("(held by {other}) at {waits}"));
        assert_mentions(lines.next().unwrap(), &format!("taken at {taken}"));
    }
}

#[test]
fn parallel_tests_never_give_a_static_mutex_two_holders() {
    static LOCK: Mutex<()> = Mutex::new(());
    static HOLDERS: AtomicU32 = AtomicU32::new(0);
    static MOST_HOLDERS: AtomicU32 = AtomicU32::new(0);
    let test = || {
        let _guard = LOCK.lock();
        MOST_HOLDERS.fetch_max(HOLDERS.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::yield_now();
        HOLDERS.fetch_sub(1, SeqCst);
    };
    for search in [(); 2].map(|()| std::thread::spawn(move || Search::new(test).run().unwrap())) {
        for report in search.join().unwrap().reports() {
            assert_mentions(report, "another run is using, probably a `static`");
        }
    }
    assert_eq!(MOST_HOLDERS.load(SeqCst), 1);
    passes(test);
}

#[test]
fn a_parent_holds_a_lock_and_joins_a_child_that_only_tries_it() {
    let child_got_it = outcomes(|| {
        let lock = Mutex::new(());
        let _guard = lock.lock();
        thread::scope(|scope| scope.spawn(|| lock.try_lock().is_ok()).join().unwrap())
    });
    assert_eq!(child_got_it, [false]);
}

#[test]
fn the_watchdog_names_a_task_that_blocks_on_a_real_lock() {
    let report = failure_of(|| {
        let real = Arc::new(std::sync::Mutex::new(()));
        let theirs = Arc::clone(&real);
        let _guard = real.lock();
        let stuck = thread::Builder::new().name("compactor".into());
        stuck.spawn(move || drop(theirs.lock())).unwrap().join().unwrap();
    });
    assert_eq!((report.failure().rule(), report.seed()), ("usage", Some(0)));
    assert_mentions(&report, "compactor has passed no scheduling point");
    assert_mentions(&report, "blocked outside the simulator");
}

#[test]
fn a_real_thread_that_touches_a_simulated_object_is_named_as_the_mistake() {
    let through_lock = failure_of(|| {
        let lock = Mutex::new(());
        let _guard = lock.lock();
        std::thread::scope(|scope| drop(scope.spawn(|| drop(lock.lock())).join()));
    });
    assert_mentions(through_lock, "start threads with `pinfall::thread::spawn`");

    let through_channel = failure_of(|| {
        let (sender, receiver) = mpsc::channel();
        sender.send(1).unwrap();
        drop(std::thread::spawn(move || sender.send(2)).join());
        assert_eq!(receiver.iter().count(), 2);
    });
    assert_mentions(through_channel, "a real thread touched");
}
