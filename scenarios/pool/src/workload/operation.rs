//! What a backend can be asked to do.
//!
//! Each operation adapts to what it finds, so that it stays runnable when others are deleted. A
//! block number is taken modulo its fork's size, and an operation on something missing does nothing.
//! A field that is left out is zero, false or none.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ring {
    BulkRead,
    BulkWrite,
    Vacuum,
    /// Whatever the engine picks for a scan of the main fork.
    ForScan,
}

/// A call that the engine must refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Arbitrary)]
#[serde(rename_all = "snake_case")]
pub enum Misuse {
    #[default]
    EmptyChange,
    /// An edit comes before any page.
    StrayEdit,
    EditPastPage,
    CommitPastEnd,
    TruncateWhileOpen,
    DropWhilePinned,
    CleanupWhilePinned,
    /// This one is no error, but must add nothing.
    ExtendByNone,
    OpenAgain,
    ShipFromFuture,
}

/// An open that the engine must refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Arbitrary)]
#[serde(rename_all = "snake_case")]
pub enum Misopen {
    #[default]
    OutOfRange,
    /// With another size of page or file than the directory's.
    OtherSize,
    /// A primary's directory as a standby's, or the reverse.
    OtherRole,
}

/// A kind of file to damage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Data,
    Log,
    Control,
    Manifest,
    FlushNote,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Arbitrary)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    #[default]
    Lose,
    Cut,
    /// A part of the file becomes zeros.
    Wipe,
    /// The same, but every page that it touches does, as when a device loses whole blocks.
    WipePages,
}

/// The fields of [`Operation::Damage`].
#[derive(Clone, Copy)]
pub struct Damage {
    pub target: Target,
    pub file: u8,
    pub harm: Harm,
    pub depth: u8,
}

/// Declares the operations, with every field optional in a replay file.
macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident $({ $($field:ident: $type:ty),* })?,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case", deny_unknown_fields)]
        pub enum Operation {$(
            $(#[$doc])*
            $name $({$(
                #[serde(default, skip_serializing_if = "is_default")]
                $field: $type,
            )*})?,
        )*}
    };
}

operations! {
    /// Reads a page, and perhaps holds the pin. With `past_end`, the block is beyond the size,
    /// and 255 is the highest that there is.
    Read { relation: u8, fork: u8, block: u8, ring: Option<Ring>, hold: bool, past_end: bool },
    /// Reads one page while it has another locked, as the search of a tree does. With `split`, it
    /// adds that page.
    Descend { relation: u8, parent: u8, child: u8, split: bool, ring: Option<Ring> },
    /// Looks again at the page that it has held longest, and releases it.
    Release,
    /// Changes some pages with one record. `slot` says where in each. Each of `others` is a
    /// relation, a fork and a block. If `untidy`, the pages come last first, with edits that overlap,
    /// are empty, and cover the whole page.
    Write {
        relation: u8, fork: u8, blocks: Vec<u8>, slot: u8, ring: Option<Ring>,
        others: Vec<(u8, u8, u8)>, untidy: bool
    },
    /// Makes this backend's changes durable.
    Commit,
    /// Makes a page's last change durable, whoever made it.
    CommitPage { relation: u8, block: u8 },
    /// Sets a page's hint, under the shared lock or the exclusive one.
    Hint { relation: u8, block: u8, exclusive: bool },
    /// Adds one block and `more`, and perhaps writes them.
    Extend { relation: u8, fork: u8, more: u8, write: bool, ring: Option<Ring> },
    /// Takes a page's cleanup lock, or with `try_only` tries to, and changes the page.
    Cleanup { relation: u8, block: u8, try_only: bool },
    /// Opens one of the backend's streams, or resets it if it is open, and takes some pages.
    /// Each entry of `runs` is a first block and a count. A reset keeps the relation and options.
    /// With `past_end`, the runs do not stop at the end of the fork.
    Stream {
        stream: u8, relation: u8, runs: Vec<(u8, u8)>, take: u8, hold: bool,
        full_scan: bool, maintenance: bool, with_data: bool, ring: Option<Ring>,
        fork: u8, past_end: bool
    },
    /// Takes more pages from a stream, and perhaps holds their pins.
    Advance { stream: u8, take: u8, hold: bool },
    /// Drops a stream, wherever it has got to.
    Abandon { stream: u8 },
    /// Reads every page of a relation.
    Verify { relation: u8, ring: Option<Ring> },
    Create { relation: u8 },
    /// Cuts the main fork to `keep` blocks, modulo one more than its size, and perhaps the others.
    Truncate { relation: u8, keep: u8, all_forks: bool },
    /// Cuts any forks, in any order and perhaps twice. Each of `cuts` is a fork and the blocks to
    /// keep, modulo two more than its size.
    TruncateForks { relation: u8, cuts: Vec<(u8, u8)> },
    /// Drops those of the relations that exist, with one record. With `as_given` it passes them all,
    /// in this order.
    Drop { relations: Vec<u8>, as_given: bool },
    /// Makes a call that must be refused.
    Misuse { how: Misuse, relation: u8, block: u8 },
    /// Takes a checkpoint, or on a standby a restartpoint.
    Checkpoint,
    /// Lets timers fire.
    Sleep { ms: u8 },
    /// On a standby, waits until there is log to replay, and reads a relation while it is replayed.
    Follow { relation: u8 },
    /// Shuts the engine down, or `abruptly` just drops it, with whatever else it is doing. The task's
    /// own backend goes first, unless it is kept.
    ShutDown { keep_backend: bool, abruptly: bool },
    /// Has a file damaged before the next boot. `file` counts back from the last of its kind, and
    /// `depth` from its end, in 256ths.
    Damage { target: Target, file: u8, harm: Harm, depth: u8 },
    /// Has the directory opened wrongly before the next boot. `which` picks the setting.
    Misopen { how: Misopen, which: u8 },
    /// Kills the process, with whatever else it is doing.
    Kill,
    PowerCut,
}

impl Operation {
    /// Adds blocks to the main fork, and writes them.
    pub fn fill(relation: u8, blocks: u8) -> Self {
        Operation::Extend { relation, fork: 0, more: blocks - 1, write: true, ring: None }
    }

    /// Changes one page of the main fork.
    pub fn write(relation: u8, block: u8) -> Self {
        Operation::write_all(relation, vec![block])
    }

    /// Changes some pages of the main fork.
    pub fn write_all(relation: u8, blocks: Vec<u8>) -> Self {
        let others = Vec::new();
        Operation::Write { relation, fork: 0, blocks, slot: 0, ring: None, others, untidy: false }
    }

    /// Whether a standby would refuse it.
    pub fn needs_primary(&self) -> bool {
        use Operation::{Create, Drop, Extend, Truncate, TruncateForks, Write};
        matches!(
            self,
            Write { .. }
                | Extend { .. }
                | Create { .. }
                | Truncate { .. }
                | TruncateForks { .. }
                | Drop { .. }
        )
    }
}
