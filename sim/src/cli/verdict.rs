//! What a command concludes, which is its exit status.

use std::process::ExitCode;

use crate::campaign::Replayed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// All is as it should be.
    Good = 0,
    Finding = 1,
    /// It could not do what was asked, so it says nothing about the code under test.
    Inconclusive = 2,
}

impl Verdict {
    /// The verdict on one case. A search of it that was interrupted has not passed.
    pub(super) fn of_case(replayed: &Replayed) -> Self {
        match replayed.report {
            Some(_) => Verdict::Finding,
            None if replayed.interrupted => Verdict::Inconclusive,
            None if replayed.extent.as_ref().is_some_and(|it| !it.is_complete()) => {
                Verdict::Inconclusive
            }
            None => Verdict::Good,
        }
    }
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        ExitCode::from(verdict as u8)
    }
}
