//! Holds tasks still at places in the code that the run has seldom passed.
//!
//! A race is a gap between two particular lines. Spreading preemptions evenly over a run spends
//! nearly all of them in its hot loops, whose gaps have been tried thousands of times. Here the
//! `n`th visit to a place has one `n`th of the chance of the first, so every place gets its share.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use super::{Contest, Strategy, TaskId, Turn, log_uniform};

/// Only whether two are equal matters, so moving code changes no run.
type Place = &'static std::panic::Location<'static>;

pub(super) struct RarePlaces {
    ranking: Ranking,
    /// A first visit demotes its task one time in this many.
    odds: u32,
    /// A place is known by the one before it too, which tells the callers of a helper apart.
    visits: FxHashMap<(Option<Place>, Place), u32>,
    /// By task number.
    last_places: Vec<Option<Place>>,
}

impl RarePlaces {
    pub(super) fn new(rng: &mut ChaCha8Rng) -> Self {
        let (ranking, visits, last_places) = Default::default();
        RarePlaces { ranking, odds: log_uniform(rng, 2, 7), visits, last_places }
    }
}

impl Strategy for RarePlaces {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        self.last_places.resize(contest.accesses.len(), None);
        let before = self.last_places[contest.current.index()].replace(contest.location);
        let visits = self.visits.entry((before, contest.location)).or_default();
        *visits = visits.saturating_add(1);
        let demotes = rng.random_range(0..self.odds.saturating_mul(*visits)) == 0;
        self.ranking.pick(contest, demotes || contest.turn == Turn::Yields, rng)
    }
}
