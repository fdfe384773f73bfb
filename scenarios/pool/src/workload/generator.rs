//! Draws the tasks of a case, and the arguments of their operations.
//!
//! Every case draws its own mix of operations and leaves many kinds out ("swarm testing"): a bug
//! that needs a lot of one kind, or that another kind hides, then has cases that suit it.
//!
//! No weight is set for any bug. Choices are equally likely, unless a comment says why not.

use arbitrary::{Result, Unstructured};

use super::operation::{Operation, Ring, Target};
use super::themes::{Chain, Kind, READING, Theme};

const RINGS: [Ring; 4] = [Ring::BulkRead, Ring::BulkWrite, Ring::Vacuum, Ring::ForScan];

/// A task's name and operations.
type Task = (String, Vec<Operation>);

/// What the operations of one chain are about.
#[derive(Clone, Copy)]
struct Subject {
    relation: u8,
    block: u8,
    stream: u8,
}

pub struct Generator<'a, 'bytes> {
    pub source: &'a mut Unstructured<'bytes>,
    /// The highest relation and block that operations name.
    last_relation: u8,
    last_block: u8,
    last_stream: u8,
    /// One use in this many has a rare option, such as a ring, another fork or an untidy argument.
    rarity: u8,
}

impl<'a, 'bytes> Generator<'a, 'bytes> {
    /// For a case that starts with this many relations, each of this many blocks.
    pub fn new(relations: u32, blocks: u32, source: &'a mut Unstructured<'bytes>) -> Result<Self> {
        let spare_relations = u32::from(source.ratio(1, 4)?);
        Ok(Generator {
            last_relation: (relations + spare_relations).saturating_sub(1) as u8,
            last_block: (blocks + *source.choose(&[0, 0, 4])?).saturating_sub(1) as u8,
            last_stream: *source.choose(&[0, 1, 2])?,
            rarity: *source.choose(&[255, 16, 4, 2])?,
            source,
        })
    }

    pub fn tasks(&mut self, role: &str, count: u32, themes: &[Theme]) -> Result<Vec<Task>> {
        let mut chains: Vec<Chain> = Vec::new();
        for (index, &(chain, weight)) in themes.iter().flat_map(|theme| theme.iter().enumerate()) {
            let emphasis = *self.source.choose(&[1, 1, 3, 0])?;
            let emphasis = if index == 0 { emphasis.max(1) } else { emphasis };
            chains.extend(std::iter::repeat_n(chain, (weight * emphasis) as usize));
        }
        // Reading is cheap beside setting a run up.
        let only_reads = themes == [READING];
        let length = *self.source.choose(if only_reads { &[32, 8, 48] } else { &[12, 6, 24] })?;
        // Tasks that do much the same keep meeting: on the same page, at the same stage of its read.
        let are_alike = self.source.arbitrary()?;
        let mut previous: Vec<Vec<Operation>> = Vec::new();
        let mut tasks = Vec::new();
        for number in 1..=count {
            let wanted = self.source.int_in_range(length / 2..=length)?;
            let mut steps: Vec<Vec<Operation>> = Vec::new();
            while steps.iter().map(Vec::len).sum::<usize>() < wanted {
                let chain = *self.source.choose(&chains)?;
                steps.push(match previous.get(steps.len()) {
                    Some(theirs) if are_alike && self.source.ratio(7, 8)? => theirs.clone(),
                    _ => self.chain(chain)?,
                });
            }
            tasks.push((format!("{role} {number}"), steps.concat()));
            previous = steps;
        }
        Ok(tasks)
    }

    fn chain(&mut self, kinds: Chain) -> Result<Vec<Operation>> {
        let subject = Subject {
            relation: self.any_relation()?,
            block: self.any_block()?,
            stream: self.up_to(self.last_stream)?,
        };
        kinds.iter().map(|kind| self.operation(*kind, subject)).collect()
    }

    fn up_to(&mut self, most: u8) -> Result<u8> {
        self.source.int_in_range(0..=most)
    }

    fn any_relation(&mut self) -> Result<u8> {
        self.up_to(self.last_relation)
    }

    fn any_block(&mut self) -> Result<u8> {
        self.up_to(self.last_block)
    }

    fn rarely(&mut self) -> Result<bool> {
        Ok(self.source.int_in_range(1..=self.rarity)? == self.rarity)
    }

    /// For an option that makes its operation fail, and so wastes the rest of it.
    fn very_rarely(&mut self) -> Result<bool> {
        Ok(self.rarely()? && self.source.ratio(1, 4)?)
    }

    fn ring(&mut self) -> Result<Option<Ring>> {
        Ok(if self.rarely()? { Some(*self.source.choose(&RINGS)?) } else { None })
    }

    fn fork(&mut self) -> Result<u8> {
        if self.rarely()? { self.up_to(2) } else { Ok(0) }
    }

    /// Pages to take from a stream: half the time all of them, and otherwise a few.
    fn take(&mut self) -> Result<u8> {
        self.source.choose(&[99, 99, 99, 99, 1, 2, 3, 5]).copied()
    }

    /// Up to `most` items. The smaller of two draws makes short lists the common ones.
    fn some<T>(&mut self, most: u8, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.up_to(most)?.min(self.up_to(most)?);
        (0..count).map(|_| item(self)).collect()
    }

    /// `first`, and up to two more.
    fn and_some<T>(&mut self, first: T, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        Ok(std::iter::once(first).chain(self.some(2, item)?).collect())
    }

    fn operation(&mut self, kind: Kind, subject: Subject) -> Result<Operation> {
        let Subject { relation, block, stream } = subject;
        Ok(match kind {
            Kind::Read => self.read(subject)?,
            Kind::Descend => Operation::Descend {
                relation,
                parent: block,
                child: self.any_block()?,
                split: self.rarely()?,
                ring: self.ring()?,
            },
            Kind::Release => Operation::Release,
            Kind::Write => self.write(subject)?,
            Kind::Commit if self.rarely()? => Operation::CommitPage { relation, block },
            Kind::Commit => Operation::Commit,
            Kind::Hint => Operation::Hint { relation, block, exclusive: self.rarely()? },
            Kind::Extend => self.extend(subject)?,
            Kind::Cleanup => {
                Operation::Cleanup { relation, block, try_only: self.source.ratio(1, 4)? }
            }
            Kind::Stream => self.stream(subject)?,
            Kind::Advance => {
                Operation::Advance { stream, take: self.take()?, hold: self.rarely()? }
            }
            Kind::Abandon => Operation::Abandon { stream },
            Kind::Verify => Operation::Verify { relation, ring: None },
            Kind::Scan => Operation::Verify { relation, ring: Some(*self.source.choose(&RINGS)?) },
            Kind::Create => Operation::Create { relation },
            Kind::Truncate if self.rarely()? => Operation::TruncateForks {
                relation,
                cuts: self.some(4, |it| Ok((it.up_to(2)?, it.any_block()?)))?,
            },
            Kind::Truncate => {
                Operation::Truncate { relation, keep: block, all_forks: self.rarely()? }
            }
            Kind::Drop => self.drop(subject)?,
            Kind::Checkpoint => Operation::Checkpoint,
            Kind::Sleep => Operation::Sleep { ms: 1 + self.up_to(9)? },
            Kind::Follow => Operation::Follow { relation },
            // A power cut can do all that a kill does to the disk, and more.
            Kind::Crash if self.source.ratio(1, 3)? => Operation::Kill,
            Kind::Crash => Operation::PowerCut,
            Kind::Misuse => Operation::Misuse { how: self.source.arbitrary()?, relation, block },
            Kind::ShutDown => Operation::ShutDown {
                keep_backend: self.source.arbitrary()?,
                abruptly: self.source.ratio(1, 4)?,
            },
            Kind::Misopen => Operation::Misopen {
                how: self.source.arbitrary()?,
                which: self.source.arbitrary()?,
            },
            Kind::Damage => self.damage()?,
        })
    }

    fn read(&mut self, Subject { relation, block, .. }: Subject) -> Result<Operation> {
        let past_end = self.very_rarely()?;
        Ok(Operation::Read {
            relation,
            fork: self.fork()?,
            block: if past_end { *self.source.choose(&[0, 1, u8::MAX])? } else { block },
            ring: self.ring()?,
            hold: self.source.ratio(1, 6)?,
            past_end,
        })
    }

    fn write(&mut self, Subject { relation, block, .. }: Subject) -> Result<Operation> {
        let anywhere = |it: &mut Self| Ok((it.any_relation()?, it.up_to(2)?, it.any_block()?));
        Ok(Operation::Write {
            relation,
            fork: self.fork()?,
            blocks: self.and_some(block, Self::any_block)?,
            slot: self.up_to(3)?,
            ring: self.ring()?,
            others: if self.rarely()? { self.some(3, anywhere)? } else { Vec::new() },
            untidy: self.rarely()?,
        })
    }

    fn extend(&mut self, Subject { relation, .. }: Subject) -> Result<Operation> {
        // A large fork slows every later check, so a large extension is very rare.
        let is_large = self.very_rarely()? && self.source.ratio(1, 8)?;
        Ok(Operation::Extend {
            relation,
            fork: self.fork()?,
            more: *self.source.choose(if is_large { &[9, 70][..] } else { &[0, 0, 1, 3] })?,
            write: self.source.ratio(3, 4)?,
            ring: self.ring()?,
        })
    }

    fn stream(&mut self, Subject { relation, block, stream }: Subject) -> Result<Operation> {
        let length = |it: &mut Self| it.source.choose(&[3, 1, 2, 4, 5, 8, 12]).copied();
        let first = (block, length(self)?);
        Ok(Operation::Stream {
            stream,
            relation,
            runs: self.and_some(first, |it| Ok((it.any_block()?, length(it)?)))?,
            take: self.take()?,
            hold: self.rarely()?,
            full_scan: self.source.ratio(1, 4)?,
            maintenance: self.rarely()?,
            with_data: self.rarely()?,
            ring: self.ring()?,
            // The other forks are short or empty.
            fork: if self.very_rarely()? { self.up_to(2)? } else { 0 },
            past_end: self.very_rarely()?,
        })
    }

    fn drop(&mut self, Subject { relation, .. }: Subject) -> Result<Operation> {
        let as_given = self.rarely()?;
        let relations = if self.source.ratio(1, 8)? {
            (0..=self.last_relation).rev().collect()
        } else if as_given {
            self.some(4, Self::any_relation)?
        } else {
            self.and_some(relation, Self::any_relation)?
        };
        Ok(Operation::Drop { relations, as_given })
    }

    fn damage(&mut self) -> Result<Operation> {
        use Target::{Control, Data, FlushNote, Log, Manifest};
        Ok(Operation::Damage {
            // There are many files of data and log, and one of each other kind.
            target: *self
                .source
                .choose(&[Data, Data, Data, Data, Log, Log, Log, Control, Manifest, FlushNote])?,
            file: self.up_to(7)?,
            harm: self.source.arbitrary()?,
            depth: self.source.arbitrary()?,
        })
    }
}
