//! The run that comes first when a strategy must know the case: how long it is, or what is shared.
//!
//! It is an ordinary run in bursts, and may fail like any other.

use rand_chacha::ChaCha8Rng;

use super::bursts::Bursts;
use super::sites::Sites;
use super::strategy::Strategy;
use crate::choose::chooser::{Access, Position};
use crate::choose::contest::Contest;
use crate::vocabulary::{ObjectId, Survey, TaskId, Visit};

const MOST_VISITS: usize = 1 << 16;

pub(super) struct Surveyor {
    bursts: Bursts,
    sites: Sites,
    survey: Survey,
}

impl Surveyor {
    pub(super) fn new(rng: &mut ChaCha8Rng) -> Self {
        Surveyor { bursts: Bursts::new(rng), sites: Sites::default(), survey: Survey::default() }
    }
}

impl Strategy for Surveyor {
    fn pick(&mut self, contest: &Contest<'_>, rng: &mut ChaCha8Rng) -> TaskId {
        self.survey.contests = self.survey.contests.saturating_add(1);
        self.bursts.pick(contest, rng)
    }

    fn note_point(&mut self, at: &Position) {
        self.sites.note(at);
    }

    fn note_access(&mut self, task: TaskId, access: Access) {
        if access.object != ObjectId::NONE && self.survey.visits.len() < MOST_VISITS {
            self.survey.visits.push(Visit {
                task: task.0,
                site: self.sites.of(task),
                object: access.object,
                writes: access.kind.writes(),
            });
        }
    }

    fn take_survey(&mut self) -> Option<Survey> {
        Some(std::mem::take(&mut self.survey))
    }
}
