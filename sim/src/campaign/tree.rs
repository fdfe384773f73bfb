//! The tree of all the runs within some bounds, and how far a walk of it has come.
//!
//! Each run is made from the start, takes the default at every fork beyond its route, and reports
//! those forks. Their other ways are then run in turn, depth first.
//!
//! A fork is skipped, with all that follows it, if an earlier run has been in the same state with at
//! least as many preemptions left. Every way on from there has been run, or is waiting on the stack.

use rustc_hash::FxHashMap;

use crate::choose::{Route, Turning};
use crate::vocabulary::{Bounds, Fork};

/// About 300 MB. Beyond that, states are forgotten, which only makes the search slower.
const MOST_STATES: usize = 14_000_000;

pub(super) struct Tree {
    /// That of the next run, unless there is none.
    route: Option<Route>,
    /// Earliest first. The last is the one at which the route takes its last turning.
    stack: Vec<Pending>,
    /// For each state, the most preemptions that a run has had left there.
    seen: FxHashMap<u64, u32>,
}

/// A fork whose other ways are being tried.
struct Pending {
    /// How many turnings lead to it.
    depth: usize,
    /// The latest way that has been taken.
    turning: Turning,
    fork: Fork,
}

impl Tree {
    pub(super) fn new(bounds: Bounds) -> Self {
        let route = Some(Route { bounds, turnings: Vec::new() });
        Tree { route, stack: Vec::new(), seen: FxHashMap::default() }
    }

    /// `None` once the whole tree has been walked.
    pub(super) fn next_route(&self) -> Option<&Route> {
        self.route.as_ref()
    }

    /// Whether a run of the next route has come to the fork that the route was made for.
    pub(super) fn is_on_route(&self, forks: &[Fork]) -> bool {
        self.stack.last().is_none_or(|last| forks.get(last.turning.fork) == Some(&last.fork))
    }

    /// Takes the forks of a run of the next route, and moves on. Returns whether any were skipped.
    pub(super) fn advance(&mut self, forks: &[Fork]) -> bool {
        let mut route = self.route.take().expect("only a route can have been run");
        let first_new = route.turnings.last().map_or(0, |turning| turning.fork + 1);
        let mut has_skipped = false;
        for (number, &fork) in forks.iter().enumerate().skip(first_new) {
            if !self.visit(fork) {
                has_skipped = true;
                break;
            }
            let turning = Turning { fork: number, way: 0 };
            self.stack.push(Pending { depth: route.turnings.len(), turning, fork });
        }

        while self.stack.pop_if(|last| last.turning.way + 1 == last.fork.ways).is_some() {}
        if let Some(next) = self.stack.last_mut() {
            next.turning.way += 1;
            route.turnings.truncate(next.depth);
            route.turnings.push(next.turning);
            self.route = Some(route);
        }
        has_skipped
    }

    /// Notes that a run has come to `fork`. Returns whether any way on from there may be new.
    fn visit(&mut self, fork: Fork) -> bool {
        let Some(state) = fork.state else { return true };
        if self.seen.get(&state).is_some_and(|left| *left >= fork.preemptions_left) {
            return false;
        }
        if self.seen.len() < MOST_STATES {
            self.seen.insert(state, fork.preemptions_left);
        }
        true
    }
}
