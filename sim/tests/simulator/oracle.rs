//! Small histories, each with all the answers that the oracle accepts.

use pinfall::{Oracle, Search};

type Store = Oracle<char, u8>;

fn broken_rule(history: impl Fn(&Store) + Send + Sync + 'static) -> Option<String> {
    let summary = Search::new(move || history(&Oracle::new())).seeds(1..2).shrink_runs(0).run();
    summary.unwrap().reports().first().map(|report| report.failure().rule().to_owned())
}

fn put(oracle: &Store, value: u8) {
    oracle.acknowledge(oracle.begin([('a', Some(value))]));
}

fn read(oracle: &Store, answer: Option<u8>, meanwhile: impl FnOnce()) {
    let perform = || {
        meanwhile();
        Ok::<_, ()>(answer)
    };
    assert_eq!(oracle.read(&'a', perform), Ok(answer));
}

/// After `history`, reads and recovery may give `allowed` for key `a`, and nothing else.
#[track_caller]
fn allows(allowed: &[Option<u8>], history: fn(&Store)) {
    for answer in [None, Some(1), Some(2), Some(3)] {
        let expected = |rule: &str| (!allowed.contains(&answer)).then(|| rule.to_owned());
        let by_read = broken_rule(move |oracle| {
            history(oracle);
            read(oracle, answer, || {});
        });
        let by_recovery = broken_rule(move |oracle| {
            history(oracle);
            oracle.check_recovered(answer.map(|value| ('a', value)));
        });
        assert_eq!(by_read, expected("oracle.read"), "{answer:?}");
        assert_eq!(by_recovery, expected("oracle.recovery"), "{answer:?}");
    }
}

#[test]
fn only_the_last_acknowledged_write_may_be_seen() {
    allows(&[None], |_| {});
    allows(&[Some(2)], |oracle| (1..=2).for_each(|value| put(oracle, value)));
    allows(&[None], |oracle| {
        put(oracle, 1);
        oracle.acknowledge(oracle.begin([('a', None)]));
    });
}

#[test]
fn a_write_that_failed_or_has_not_ended_may_have_happened() {
    allows(&[None, Some(1)], |oracle| _ = oracle.write('a', 1, || Err::<(), ()>(())));
    allows(&[Some(1), Some(2)], |oracle| {
        let _unfinished = oracle.begin([('a', Some(1))]);
        put(oracle, 2);
    });
}

#[test]
fn a_write_that_failed_or_crashed_cannot_replace_a_later_one() {
    allows(&[Some(2)], |oracle| {
        _ = oracle.write('a', 1, || Err::<(), ()>(()));
        put(oracle, 2);
    });
    allows(&[Some(2)], |oracle| {
        let _crashed = oracle.begin([('a', Some(1))]);
        oracle.check_recovered([]);
        put(oracle, 2);
    });
}

#[test]
fn concurrent_writes_land_in_either_order() {
    allows(&[Some(1), Some(2)], |oracle| {
        let first = oracle.begin([('a', Some(1))]);
        put(oracle, 2);
        oracle.acknowledge(first);
    });
}

#[test]
fn a_read_may_miss_a_write_that_it_overlaps() {
    for answer in [None, Some(1)] {
        assert_eq!(broken_rule(move |oracle| read(oracle, answer, || put(oracle, 1))), None);
    }
}

#[test]
fn recovery_keeps_all_of_a_write_or_none() {
    let recovering = |entries: &'static [(char, u8)]| {
        broken_rule(move |oracle| {
            let _crashed = oracle.begin([('a', Some(1)), ('b', Some(1))]);
            oracle.check_recovered(entries.iter().copied());
        })
    };
    assert_eq!(recovering(&[]), None);
    assert_eq!(recovering(&[('a', 1), ('b', 1)]), None);
    assert_eq!(recovering(&[('b', 1)]).as_deref(), Some("oracle.atomic"));
}

#[test]
fn a_long_value_is_cut_short_in_the_report() {
    let report =
        crate::searches::failure_of(|| Oracle::new().check_recovered([(1, vec![7; 9000])]));
    crate::searches::assert_mentions(&report, "actual:   [7, 7, ");
    assert!(report.to_string().contains("7,...") && report.to_string().len() < 500, "{report}");
}
