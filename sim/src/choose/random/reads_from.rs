//! Steers towards a read of a write that it has not read before, after RFF (Wolff, Shi, Duck,
//! Mathur and Roychoudhury, ASPLOS 2024).
//!
//! What a run computes depends on which write each read sees. A *pair* is the site of an access,
//! with the site of the last write to its object. Tasks that run the same code make the same
//! pairs, so fifty alike are no harder to steer than one.
//!
//! | An access whose pair | Goes |
//! |---|---|
//! | is new: neither the survey nor this run has had it | first, before another write spoils it |
//! | is one of the few that the seed forbids | last, so that another write or read may come between |
//! | is any other | by a random priority, as in `partial_order` |
//!
//! RFF keeps its pairs from run to run, and mutates them. Here a run depends on its seed alone.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use super::scale::log_uniform;
use super::sites::Sites;
use super::strategy::Strategy;
use crate::choose::chooser::{Access, Position};
use crate::choose::contest::Contest;
use crate::vocabulary::{ObjectId, Site, Survey, TaskId, Turn};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    write: Site,
    read: Site,
}

/// The greatest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Forbidden,
    Seen,
    New,
}

#[derive(Default)]
struct LastWrites(FxHashMap<ObjectId, Site>);

impl LastWrites {
    fn pair(&self, object: ObjectId, read: Site) -> Pair {
        Pair { write: self.0.get(&object).copied().unwrap_or(Site::NONE), read }
    }

    /// The pair that an access makes, which then becomes the last write if it is one.
    fn access(&mut self, object: ObjectId, site: Site, writes: bool) -> Pair {
        if !writes {
            return self.pair(object, site);
        }
        Pair { write: self.0.insert(object, site).unwrap_or(Site::NONE), read: site }
    }
}

pub(super) struct ReadsFrom {
    sites: Sites,
    last_writes: LastWrites,
    /// Every pair that is not new.
    known: FxHashMap<Pair, Standing>,
    /// By task number. It is `None` if the task's next access, or its pair, has changed.
    priorities: Vec<Option<(Standing, u32)>>,
    /// The object that each of those is about.
    objects: Vec<ObjectId>,
}

impl ReadsFrom {
    pub(super) fn new(survey: &Survey, rng: &mut ChaCha8Rng) -> Self {
        // A small test needs many of its pairs forbidden, and a large one few.
        let odds = 1 + log_uniform(rng, 0, 6);
        let mut last_writes = LastWrites::default();
        let mut known = FxHashMap::default();
        for visit in &survey.visits {
            let pair = last_writes.access(visit.object, visit.site, visit.writes);
            known.entry(pair).or_insert_with(|| {
                if rng.random_ratio(1, odds) { Standing::Forbidden } else { Standing::Seen }
            });
        }
        ReadsFrom {
            sites: Sites::default(),
            last_writes: LastWrites::default(),
            known,
            priorities: Vec::new(),
            objects: Vec::new(),
        }
    }

    fn priority(&mut self, task: TaskId, access: Access, rng: &mut ChaCha8Rng) -> (Standing, u32) {
        if let Some(priority) = self.priorities[task.index()] {
            return priority;
        }
        let standing = if access.object == ObjectId::NONE {
            Standing::Seen
        } else {
            let pair = self.last_writes.pair(access.object, self.sites.of(task));
            self.known.get(&pair).copied().unwrap_or(Standing::New)
        };
        self.objects[task.index()] = access.object;
        *self.priorities[task.index()].insert((standing, rng.random()))
    }
}

impl Strategy for ReadsFrom {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        // A spinner may be waiting for a task that goes last.
        if contest.turn == Turn::Yields {
            return contest.any_other(rng);
        }
        self.priorities.resize(contest.accesses.len(), None);
        self.objects.resize(contest.accesses.len(), ObjectId::NONE);
        let runnable = contest.runnable.iter().copied();
        let first = runnable.max_by_key(|it| self.priority(*it, contest.accesses[it.index()], rng));
        first.unwrap_or(contest.default)
    }

    fn note_point(&mut self, at: &Position) {
        self.sites.note(at);
        if let Some(priority) = self.priorities.get_mut(at.task.index()) {
            *priority = None;
        }
    }

    fn note_access(&mut self, task: TaskId, Access { kind, object }: Access) {
        if object == ObjectId::NONE {
            return;
        }
        let pair = self.last_writes.access(object, self.sites.of(task), kind.writes());
        let is_new = !self.known.contains_key(&pair);
        if is_new {
            self.known.insert(pair, Standing::Seen);
        }
        if is_new || kind.writes() {
            for (priority, theirs) in self.priorities.iter_mut().zip(&self.objects) {
                if *theirs == object {
                    *priority = None;
                }
            }
        }
    }
}
