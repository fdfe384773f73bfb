//! What an exhaustive search says.

use std::sync::atomic::{AtomicU32 as RealAtomic, Ordering::Relaxed};
use std::time::Duration;

use pinfall::collections::HashSet;
use pinfall::sync::LazyLock;
use pinfall::sync::atomic::{AtomicU32, Ordering::SeqCst};
use pinfall::{Bounds, Exploration, Faults, Machine, Oracle, Search, thread};

use crate::outcomes::within;

fn explore(bounds: Bounds, test: impl Fn() + Send + Sync + 'static) -> Exploration {
    Search::new(test).exhaust(bounds).unwrap()
}

fn lost_update() {
    let count = AtomicU32::new(0);
    let increment = || count.store(count.load(SeqCst) + 1, SeqCst);
    thread::scope(|scope| drop([scope.spawn(increment), scope.spawn(increment)]));
    assert_eq!(count.into_inner(), 2);
}

#[test]
fn a_bug_beyond_the_bounds_passes_and_one_within_them_fails() {
    let passed = explore(Bounds::preemptions(0), lost_update);
    assert!(passed.is_complete());
    let verdict = "Complete within these bounds: 0 preemptions, 1 crash, 0 spurious events";
    assert!(passed.to_string().starts_with(verdict), "{passed}");

    let failed = explore(Bounds::preemptions(5), lost_update);
    assert!(!failed.is_complete());
    assert_eq!(failed.report().unwrap().preemptions(), 1);
    assert!(failed.to_string().contains("No run of up to 0 preemptions fails.\n\nFAILED panic"));
}

#[test]
fn a_search_that_runs_out_of_time_is_not_complete() {
    let search = Search::new(|| _ = [(); 100].map(|()| pinfall::draw(2)));
    let stopped = search.time_limit(Duration::from_millis(50)).exhaust(Bounds::preemptions(0));
    let stopped = stopped.unwrap();
    assert!(!stopped.is_complete() && stopped.report().is_none());
    assert!(stopped.to_string().starts_with("Not complete"), "{stopped}");
}

#[test]
fn it_says_that_it_has_left_a_wide_draw_alone() {
    let exploration = explore(Bounds::preemptions(0), || drop(HashSet::from([1, 2])));
    assert!(exploration.to_string().contains("hash map's order"), "{exploration}");
}

#[test]
fn a_test_that_is_not_deterministic_fails() {
    static RUNS: RealAtomic = RealAtomic::new(0);
    let exploration = explore(Bounds::preemptions(0), || {
        pinfall::draw(2 + u64::from(RUNS.fetch_add(1, Relaxed) % 2));
    });
    assert_eq!(exploration.report().unwrap().failure().rule(), "not-deterministic");
}

#[test]
fn a_test_that_no_crash_could_fail_is_a_mistake() {
    let exploration = explore(Bounds::preemptions(0), || {
        let (machine, oracle) = (Machine::new("server"), Oracle::<u8, u8>::new());
        machine.set_faults(Faults::crashes());
        let _may_crash = machine.boot(thread::yield_now);
        oracle.check_recovered([]);
    });
    assert!(!exploration.is_complete());
    assert_eq!(exploration.report().unwrap().failure().rule(), "usage");
}

#[test]
fn a_placed_point_keeps_it_from_skipping() {
    let outcomes = within(Bounds::preemptions(2), || {
        let (hidden, own) = (RealAtomic::new(0), [AtomicU32::new(0), AtomicU32::new(0)]);
        let append = |digit: u32| {
            pinfall::yield_point();
            own[digit as usize - 1].store(1, SeqCst);
            hidden.store(hidden.load(Relaxed) * 10 + digit, Relaxed);
        };
        thread::scope(|scope| drop([scope.spawn(|| append(1)), scope.spawn(|| append(2))]));
        hidden.into_inner()
    });
    assert_eq!(outcomes.set, [12, 21].into());
    let exploration = explore(Bounds::preemptions(0), pinfall::yield_point);
    assert!(exploration.to_string().ends_with("nothing skipped."), "{exploration}");
}

#[test]
fn a_static_that_the_first_run_fills_is_harmless() {
    static LIMIT: LazyLock<u32> = LazyLock::new(|| 2);
    let exploration = explore(Bounds::preemptions(1), || {
        assert_eq!(*LIMIT, 2);
        thread::scope(|scope| drop([scope.spawn(|| {}), scope.spawn(|| {})]));
    });
    assert!(exploration.is_complete(), "{exploration}");
}

#[test]
fn a_wrong_name_is_an_error() {
    let search = Search::new(lost_update).scenario("other");
    assert!(search.exhaust(Bounds::preemptions(0)).is_err());
}
