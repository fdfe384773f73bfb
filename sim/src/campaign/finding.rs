//! A failure as a campaign's result stores it: plain data, whole without any other file.

use serde::{Deserialize, Serialize};

use super::tally::{Example, Found};
use crate::choose::original_of;
use crate::report::{Disks, Explanation};

/// Scripts depend on these fields: add to them, and change none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) seed: Option<u64>,
    pub(crate) rule: String,
    /// Where a panic was raised. It tells two failed assertions apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<String>,
    message: String,
    /// Where its replay file is.
    pub(crate) replay: Option<String>,
    /// Why no replay file would give it again, if none would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) replay_flaw: Option<String>,
    /// `None` in a result that was saved before disks had profiles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    disks: Option<Disks>,
    pub(crate) operations: usize,
    tasks: usize,
    pub(crate) preemptions: usize,
    faults: usize,
    /// How many seeds of the campaign showed the bug.
    pub(crate) failing_seeds: Option<u64>,
    /// The length of the seed's own run.
    unshrunk_steps: Option<u64>,
    pub(crate) report: String,
    pub(crate) replay_text: String,
}

impl Finding {
    pub(crate) fn new(explanation: &Explanation) -> Self {
        Finding {
            seed: explanation.seed,
            rule: explanation.failure.rule.clone(),
            site: explanation.failure.site.clone(),
            message: explanation.failure.message.clone(),
            replay: None,
            replay_flaw: explanation.replay_flaw.clone(),
            disks: Some(explanation.disks.clone()),
            operations: explanation.operations,
            tasks: explanation.tasks,
            preemptions: explanation.preemptions,
            faults: explanation.faults,
            failing_seeds: None,
            unshrunk_steps: None,
            report: explanation.story.clone(),
            replay_text: explanation.replay_text.clone(),
        }
    }

    /// The seed of the campaign's range that led to it, which is not `seed` after a further run.
    pub(super) fn original_seed(&self) -> Option<u64> {
        self.seed.map(original_of)
    }

    pub(super) fn of_seed(found: &Found, explanation: &Explanation) -> Self {
        Finding {
            failing_seeds: Some(found.failing_seeds),
            unshrunk_steps: Some(found.steps),
            ..Finding::new(explanation)
        }
    }
}

impl Example for Finding {
    fn is_same_bug(&self, other: &Finding) -> bool {
        self.rule == other.rule && self.site == other.site
    }

    fn is_smaller(&self, other: &Finding) -> bool {
        (self.unshrunk_steps, self.original_seed()) < (other.unshrunk_steps, other.original_seed())
    }

    fn stand_for(&mut self, other: &Finding) {
        let both = self.failing_seeds.zip(other.failing_seeds);
        self.failing_seeds = both.map(|(ours, theirs)| ours.saturating_add(theirs));
    }
}
