//! The pool passes, and each of its mistakes is caught and shrunk, with events and without.

use pinfall::{Report, Search};

use crate::adapter::Adapter;

/// A lost change shows at the next read or after the next restart, whichever the case has first.
/// If it was to a new page, the file is too short to read.
const LOST_CHANGE: &[&str] = &["reads.latest", "flush.durable", "errors.explained"];

/// Each mistake, with the rules that it may break first when the model hears events.
const MISTAKES: [(&str, &[&str]); 12] = [
    ("late-pin", &["pins.held"]),
    ("leaked-pin", &["pins.released"]),
    ("pin-is-a-flag", &["pins.counted"]),
    ("evicts-pinned-page", &["mapping.stable"]),
    ("evicts-dirty-page", LOST_CHANGE),
    ("drop-misses-frame", &["removal.complete"]),
    ("drop-races-write-out", &["mapping.stable"]),
    ("failed-truncate-discards", LOST_CHANGE),
    ("cleaned-after-write-out", LOST_CHANGE),
    ("new-page-not-blank", &["mapping.stable"]),
    ("directory-not-synced", &["removal.complete", "flush.durable"]),
    ("sync-tried-again", &["flush.durable"]),
];

#[test]
fn the_pool_keeps_its_promises() {
    pinfall::check(pinfall_pool::suite::<Adapter>());
}

fn search() -> Search {
    Search::new(pinfall_pool::suite::<Adapter>())
}

/// The report of the first seed that fails.
fn catch(search: Search, mistake: &str) -> Report {
    let summary = search.defect(mistake).seeds(0..20_000).run().unwrap();
    summary.reports().first().unwrap_or_else(|| panic!("{mistake} is missed")).clone()
}

#[test]
fn each_mistake_is_caught_with_events() {
    for (mistake, rules) in MISTAKES {
        let report = catch(search().shrink_runs(2000), mistake);
        assert!(rules.contains(&report.failure().rule()), "{report}");
        assert!(report.operations() <= 8, "{report}");
    }
}

#[test]
fn each_mistake_is_caught_without_events() {
    for (mistake, _) in MISTAKES {
        let report = catch(search().set("events", "false").shrink_runs(0), mistake);
        assert!(!["usage", "panic"].contains(&report.failure().rule()), "{report}");
    }
}

#[test]
fn a_fuzzer_can_drive_it() {
    let inputs = || (0..=u8::MAX).map(|byte| [byte; 256]);
    let sound = search().fuzz_target().unwrap();
    inputs().for_each(|input| sound.check(&input));
    let broken = search().defect("pin-is-a-flag").shrink_runs(0).fuzz_target().unwrap();
    assert!(inputs().any(|input| broken.shrink(&input).is_some()));
}

/// There the look-alikes are std's own, as they are in a pool that never heard of Pinfall.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
fn it_works_through_the_native_door() {
    pinfall::native::check(pinfall_pool::suite::<Adapter>());
    let search = search().native().defect("drop-misses-frame").shrink_runs(0);
    assert_eq!(search.run().unwrap().reports()[0].failure().rule(), "removal.complete");
}
