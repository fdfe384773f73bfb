//! How a campaign learns which marks are rare: it counts them over its first seeds.
//!
//! Every shard counts over the same seeds, and no later seed begins until that is done. So what is
//! learnt depends on neither the jobs nor the shards.

use std::collections::BTreeSet;
use std::ops::Range;

use super::scope::Campaign;
use super::tally::Totals;
use crate::probe::sites;

const SEEDS: u64 = 1000;
/// A mark is rare if fewer of those seeds than this reach it.
const COMMON: u64 = 5;

/// The seeds to count over. There are none if no seed would follow, or the program has no marks.
pub(super) fn seeds(campaign: &Campaign) -> Range<u64> {
    let start = campaign.seeds.start;
    let end = start.saturating_add(SEEDS);
    let is_of_use = campaign.own_seeds().any(|seed| seed >= end) && !marks().is_empty();
    if is_of_use { start..end } else { start..start }
}

/// The seeds of the census that other shards own. This one runs them only for their marks.
pub(super) fn seeds_of_others(campaign: &Campaign) -> Vec<u64> {
    let own: BTreeSet<u64> = campaign.shard.seeds(seeds(campaign)).collect();
    seeds(campaign).filter(|seed| !own.contains(seed)).collect()
}

/// The rare marks, given the totals of all the census's seeds.
pub(super) fn rare_marks(totals: &Totals) -> impl Iterator<Item = String> {
    let is_rare = |mark: &&str| totals.marks.get(*mark).is_none_or(|runs| *runs < COMMON);
    marks().into_iter().filter(is_rare).map(str::to_owned)
}

fn marks() -> Vec<&'static str> {
    sites::names(&sites::MARKS)
}
