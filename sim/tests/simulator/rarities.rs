//! Ways for a test to spend more of a search on what chance seldom reaches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pinfall::fs::File;
use pinfall::{Failure, Machine, Search, Suite, Summary, sometimes};

use crate::searches::{assert_mentions, passes};

const MARK: &str = "the die shows a six";

/// Breaks a rule in one schedule of twelve. Those never reach the mark.
fn roll() {
    let roll = pinfall::draw(12);
    sometimes!("the die shows a six", roll == 6);
    if roll == 11 {
        pinfall::fail(Failure::new("dice.fair", "the die shows eleven"));
    }
}

fn search(suite: Suite, jobs: usize) -> Summary {
    Search::new(suite).seeds(0..600).keep_going().jobs(jobs).run().unwrap()
}

#[test]
fn a_case_that_reaches_a_rare_mark_gets_more_schedules() {
    let plain = search(roll.into(), 1);
    let marked = search(Suite::from(roll).rare_mark(MARK), 1);
    assert!(marked.steps() > plain.steps());
    assert_eq!(marked.runs(), plain.runs());
    assert!(marked.marks().eq(plain.marks()), "further schedules must not hide how rare one is");
    assert_eq!(marked.digest(), search(Suite::from(roll).rare_mark(MARK), 2).digest());
}

#[test]
fn a_failure_in_a_further_schedule_is_reported_for_its_seed() {
    let alone = |suite: Suite, seed: u64| Search::new(suite).seeds(seed..seed + 1).run().unwrap();
    let passing_seeds = (0..100).filter(|seed| alone(roll.into(), *seed).reports().is_empty());
    let mut searches = passing_seeds.map(|seed| alone(Suite::from(roll).rare_mark(MARK), seed));
    let found = searches.find(|summary| !summary.reports().is_empty()).unwrap();
    assert_eq!(found.reports()[0].failure().rule(), "dice.fair");
    let seed = found.reports()[0].seed().unwrap();
    assert_eq!(alone(roll.into(), seed).reports().len(), 1, "a further run has a seed of its own");
}

/// The second number is drawn only in the few runs that reach the mark.
fn two_rare_numbers() {
    let is_rare = pinfall::draw(2000) == 7;
    sometimes!("the first number is seven", is_rare);
    assert!(!(is_rare && pinfall::draw(20) == 7));
}

#[test]
fn a_campaign_learns_which_marks_are_rare() {
    let search = Search::new(two_rare_numbers).seeds(0..40_000).keep_going().shrink_runs(0);
    let whole = search.run().unwrap();
    assert_mentions(&whole, "further schedules");
    assert!(whole.reports()[0].seed() > Some(40_000), "only a further run has such a seed");

    assert_eq!(search.clone().jobs(3).run().unwrap().digest(), whole.digest());
    let shards = [1, 2, 3].map(|number| search.clone().shard(number, 3).run().unwrap().digest());
    assert_eq!(shards.into_iter().fold(0, u64::wrapping_add), whole.digest());
}

#[test]
fn a_common_mark_gets_no_further_runs() {
    let summary = Search::new(roll).seeds(0..3000).keep_going().run().unwrap();
    assert!(!summary.to_string().contains("further"), "{summary}");
}

#[test]
fn a_rare_mark_must_exist() {
    let error = Search::new(Suite::from(roll).rare_mark("the die shows a 6")).run().unwrap_err();
    assert_mentions(error, MARK);
}

/// In how many runs a crash strikes within a short stretch, which comes after a long one.
fn crashes_in_the_stretch(invites: bool) -> u32 {
    let crashes = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&crashes);
    passes(move || {
        let machine = Machine::new("server");
        let mut is_in_stretch = false;
        let ended = machine.boot(|| {
            let Ok(file) = File::create("file") else { return };
            for sync in 0..24 {
                if sync == 20 {
                    is_in_stretch = true;
                    if invites {
                        machine.invite_crash();
                    }
                }
                let _ = file.set_len(sync).and_then(|()| file.sync_all());
            }
        });
        counted.fetch_add(u32::from(is_in_stretch && ended.is_err()), Relaxed);
    });
    crashes.load(Relaxed)
}

#[test]
fn an_invited_crash_comes_soon() {
    let [plain, invited] = [false, true].map(crashes_in_the_stretch);
    assert!(invited > 2 * plain, "{invited} against {plain}");
}
