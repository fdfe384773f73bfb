//! A seeded sample of the states, for a recording that has too many to try all.
//!
//! Most bugs need one thing lost, at a moment when a sync is due or a name has just changed.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::imager::Fingerprint;
use super::state::{Crash, Loss, Risk, State, risks};
use super::timeline::Timeline;
use crate::hosts::recorded::Action;
use crate::vocabulary::Fate;

#[derive(Clone, Copy)]
enum Recipe {
    Kill,
    LoseOne,
    TearOne,
    LoseSome,
    LoseAllButOne,
    LoseAll,
}

const RECIPES: [(Recipe, u32); 6] = [
    (Recipe::Kill, 3),
    (Recipe::LoseOne, 8),
    (Recipe::TearOne, 4),
    (Recipe::LoseSome, 2),
    (Recipe::LoseAllButOne, 1),
    (Recipe::LoseAll, 2),
];

/// The last few changes are picked more often. Each older one has many other moments to be picked at.
const RECENT_CHANGES: usize = 4;
/// The sample ends early once this many crashes in a row have left no new state.
const MOST_REPEATS: usize = 2000;
/// A round costs one playback of the whole recording, so it should not be much shorter.
const LEAST_ROUND: usize = 16;

/// Gives different states, for as long as it finds any.
pub(super) struct Sample<'a, 'r> {
    timeline: &'a mut Timeline<'r>,
    random: ChaCha8Rng,
    kinds_of_moment: Vec<Vec<usize>>,
    /// The rest of this round's moments, last first. In order, they share one playback.
    round: Vec<usize>,
    seen: FxHashSet<Fingerprint>,
    wanted: usize,
}

impl<'a, 'r> Sample<'a, 'r> {
    /// It gives at most `wanted` states, none of them `known`.
    pub(super) fn new(
        timeline: &'a mut Timeline<'r>,
        seed: u64,
        wanted: usize,
        known: Fingerprint,
    ) -> Self {
        Sample {
            kinds_of_moment: kinds_of_moment(timeline),
            timeline,
            random: ChaCha8Rng::seed_from_u64(seed),
            round: Vec::new(),
            seen: FxHashSet::from_iter([known]),
            wanted,
        }
    }

    fn next_moment(&mut self) -> usize {
        if self.round.is_empty() {
            let length = self.wanted.clamp(LEAST_ROUND, 1 << 20);
            self.round = (0..length).map(|_| self.draw_moment()).collect();
            self.round.sort_unstable_by(|a, b| b.cmp(a));
        }
        self.round.pop().expect("a round is not empty")
    }

    fn draw_moment(&mut self) -> usize {
        let kind = self.kinds_of_moment.choose(&mut self.random).expect("one kind is all moments");
        *kind.choose(&mut self.random).expect("no kind is empty")
    }

    fn draw_losses(&mut self, moment: usize) -> Vec<Loss> {
        let random = &mut self.random;
        let (recipe, _) =
            *RECIPES.choose_weighted(random, |it| it.1).expect("the weights are valid");
        let risks = match recipe {
            Recipe::Kill => return Vec::new(),
            _ => risks(self.timeline.at(moment)),
        };
        let all: Vec<&Risk> = risks.iter().collect();
        let lose = |risk: &Risk| risk.loss(Fate::Lost);
        match recipe {
            Recipe::Kill => unreachable!("it has returned"),
            Recipe::LoseOne => Vec::from_iter(pick(&all, random).map(lose)),
            Recipe::TearOne => {
                let can_tear = |risk: &&Risk| risk.parts.len() > 1 || risk.stake.shortfalls() > 0;
                let tearable: Vec<&Risk> = risks.iter().filter(can_tear).collect();
                Vec::from_iter(pick(&tearable, random).map(|risk| risk.loss(tear(risk, random))))
            }
            Recipe::LoseSome => {
                let share = random.random_range(0.0..0.6);
                risks.iter().filter(|_| random.random_bool(share)).map(lose).collect()
            }
            Recipe::LoseAllButOne => {
                let kept = pick(&all, random).map(|risk| risk.change.call);
                risks.iter().filter(|risk| Some(risk.change.call) != kept).map(lose).collect()
            }
            Recipe::LoseAll => risks.iter().map(lose).collect(),
        }
    }
}

impl Iterator for Sample<'_, '_> {
    type Item = (Crash, State);

    fn next(&mut self) -> Option<(Crash, State)> {
        if self.wanted == 0 {
            return None;
        }
        for _ in 0..MOST_REPEATS {
            let moment = self.next_moment();
            let crash = Crash::new(moment, self.draw_losses(moment));
            let state = self.timeline.state(&crash);
            if self.seen.insert(state.fingerprint) {
                self.wanted -= 1;
                return Some((crash, state));
            }
        }
        None
    }
}

/// Each kind is drawn as often as another, so a program's one rename is not drowned by its writes.
fn kinds_of_moment(timeline: &Timeline) -> Vec<Vec<usize>> {
    let mut around_syncs = Vec::new();
    let mut after_renames = Vec::new();
    let mut after_other_metadata = Vec::new();
    // To end is a promise too.
    let mut after_promises = vec![timeline.end()];
    for (index, call) in timeline.recording.calls.iter().enumerate() {
        let after = timeline.moments[timeline.index_of(index + 1)];
        match call.action {
            Action::Print(_) => after_promises.push(after),
            _ if call.caller.is_none() => {}
            Action::Write { .. } | Action::Store { .. } => {}
            Action::Sync { .. } | Action::SyncEverything => around_syncs.extend([index, after]),
            Action::Rename { .. } | Action::Exchange { .. } => after_renames.push(after),
            _ => after_other_metadata.push(after),
        }
    }
    let any = timeline.moments.clone();
    let kinds = [any, around_syncs, after_renames, after_other_metadata, after_promises];
    kinds.into_iter().filter(|kind| !kind.is_empty()).collect()
}

fn pick<'a>(risks: &[&'a Risk], random: &mut ChaCha8Rng) -> Option<&'a Risk> {
    let is_recent = random.random_bool(0.5);
    let first = if is_recent { risks.len().saturating_sub(RECENT_CHANGES) } else { 0 };
    risks[first..].choose(random).copied()
}

/// A tear that keeps the start, the end or any parts. A growth stops anywhere.
fn tear(risk: &Risk, random: &mut ChaCha8Rng) -> Fate {
    if risk.change.is_growth {
        return risk.stake.shortfall(random.random_range(0..risk.stake.shortfalls()));
    }
    let boundary = random.random_range(1..risk.parts.len());
    match random.random_range(0..3) {
        0 => risk.tear(|part| part >= boundary),
        1 => risk.tear(|part| part < boundary),
        _ => risk.tear(|_| random.random_bool(0.5)),
    }
}
