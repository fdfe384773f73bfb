use pinfall::sync::atomic::{AtomicU32, Ordering::SeqCst};
use pinfall::{Search, Suite, thread};

use crate::searches::{assert_mentions, failure_of};

/// Two increments, each after some loads that have nothing to do with them.
fn increments(unrelated_loads: u32, is_fixed: bool) -> impl Fn() + Send + Sync {
    move || {
        let (count, unrelated) = (AtomicU32::new(0), AtomicU32::new(0));
        let increment = || {
            (0..unrelated_loads).for_each(|_| _ = unrelated.load(SeqCst));
            match is_fixed {
                true => _ = count.fetch_add(1, SeqCst),
                false => count.store(count.load(SeqCst) + 1, SeqCst),
            }
        };
        thread::scope(|scope| {
            scope.spawn(increment);
            scope.spawn(increment);
        });
        assert_eq!(count.into_inner(), 2);
    }
}

#[test]
fn a_replay_of_edited_code_never_passes_silently() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("race.ron");
    failure_of(increments(0, false)).save(&path).unwrap();
    let replay = |loads, is_fixed| Suite::from(increments(loads, is_fixed)).replay(&path).unwrap();

    let same = replay(0, false);
    assert!(same.report().is_some() && same.divergence().is_none());
    for loads in 1..4 {
        let edited = replay(loads, false);
        assert_eq!(edited.report().expect("the bug is found again").failure().rule(), "panic");
    }
    let fixed = replay(1, true);
    assert!(fixed.report().is_none());
    assert_mentions(fixed.divergence().unwrap(), "diverged at");
}

#[test]
fn each_log_line_carries_the_span_of_its_own_task() {
    let report = failure_of(|| {
        thread::scope(|scope| {
            for client in [1, 2] {
                scope.spawn(move || {
                    let _span = tracing::info_span!("request", client).entered();
                    thread::yield_now();
                    tracing::info!("served client {client}");
                    thread::yield_now();
                });
            }
        });
        panic!("only a failure is traced");
    });
    assert_mentions(&report, "  request{client=1}: served client 1\n");
    assert_mentions(&report, "  request{client=2}: served client 2\n");
}

#[test]
fn eight_workers_give_one_report_of_the_lowest_failing_seed() {
    let rarely = || assert_ne!(pinfall::draw(500), 7);
    let search = |jobs| Search::new(rarely).seeds(0..u64::MAX).jobs(jobs).run().unwrap();
    let (alone, together) = (search(1), search(8));
    assert_eq!((together.reports().len(), together.leaked_tasks()), (1, 0));
    assert_eq!(together.reports()[0].to_string(), alone.reports()[0].to_string());
    assert_eq!(together.runs(), alone.runs());
}
