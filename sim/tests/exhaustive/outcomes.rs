//! The whole set of results that a test can give.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use pinfall::{Bounds, Search};

pub(crate) struct Outcomes<T> {
    pub(crate) set: BTreeSet<T>,
    pub(crate) runs: u64,
}

fn collect<T: Ord + Send + 'static>(
    test: impl Fn() -> T + Send + Sync + 'static,
    search: impl FnOnce(Search) -> u64,
) -> Outcomes<T> {
    let set = Arc::new(Mutex::new(BTreeSet::new()));
    let theirs = Arc::clone(&set);
    let runs = search(Search::new(move || {
        let outcome = test();
        theirs.lock().unwrap().insert(outcome);
    }));
    Outcomes { set: std::mem::take(&mut set.lock().unwrap()), runs }
}

pub(crate) fn within<T: Ord + Send + 'static>(
    bounds: Bounds,
    test: impl Fn() -> T + Send + Sync + 'static,
) -> Outcomes<T> {
    collect(test, |search| {
        let exploration = search.shrink_runs(0).exhaust(bounds).unwrap();
        assert!(exploration.is_complete(), "{exploration}");
        exploration.runs()
    })
}

pub(crate) fn of_seeds<T: Ord + Send + 'static>(
    seeds: u64,
    test: impl Fn() -> T + Send + Sync + 'static,
) -> Outcomes<T> {
    collect(test, |search| {
        let summary = search.seeds(0..seeds).run().unwrap();
        assert!(summary.reports().is_empty(), "{}", summary.reports()[0]);
        summary.runs()
    })
}
