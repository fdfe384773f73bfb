//! The name of a segment file.

use std::fmt;

use crate::ids::{Fork, RelationId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SegmentName {
    pub(crate) relation: RelationId,
    pub(crate) fork: Fork,
    pub(crate) number: u32,
}

impl SegmentName {
    /// `None` for a file that is not ours, which is then left alone.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (relation, rest) = text.split_once('.')?;
        let (fork, number) = rest.split_once('.')?;
        let name = SegmentName {
            relation: RelationId(relation.parse().ok()?),
            fork: Fork::ALL.into_iter().find(|it| it.name() == fork)?,
            number: number.parse().ok()?,
        };
        (name.to_string() == text).then_some(name)
    }
}

impl fmt::Display for SegmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.relation.0, self.fork.name(), self.number)
    }
}
