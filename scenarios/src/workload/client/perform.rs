//! What a client does for each operation.

use std::collections::BTreeMap;

use pinfall::time::Duration;
use pinfall::{Crash, sometimes, thread};
use pinfall_core::{BlockNumber, Error, Fork, PageId, Result, Standby};
use pinfall_model::Position;
use pinfall_pool::workload::operation::{Operation, Ring};

use super::handles::StreamPlan;
use super::state::Client;
use super::streams::Runs;
use crate::judge::{FORKS, fork_named};

const MOST_PASSES_WHILE_FOLLOWING: usize = 2;

impl Client<'_> {
    /// Returns false if the engine has stopped.
    pub(in crate::workload) fn perform(&mut self, operation: &Operation) -> bool {
        self.since = self.judge.now();
        let result = self.attempt(operation);
        if let Err(error) = &result {
            self.judge.check_error_in_relation(self.since, error, self.sizes_seen);
        }
        self.check_holdings();
        !matches!(result, Err(Error::Stopped { .. }))
    }

    /// If no relation is left, makes one, so that the checks at the end have something to judge.
    /// Returns false if the engine has stopped.
    pub(in crate::workload) fn leave_something_to_check(&mut self) -> bool {
        if self.judge.ask(|server, _| server.relations().is_empty()) != Some(true) {
            return true;
        }
        sometimes!("a run has dropped every relation", true);
        self.perform(&Operation::Create { relation: 0 }) && self.perform(&Operation::fill(0, 2))
    }

    /// Reads everything there is. Returns false if the engine has stopped.
    pub(in crate::workload) fn verify_all(&mut self) -> bool {
        let relations = self.judge.ask(|server, _| server.relations()).unwrap_or_default();
        for relation in relations {
            let relation = self.settings.relation_number(relation.0);
            if !self.perform(&Operation::Verify { relation, ring: None }) {
                return false;
            }
        }
        true
    }

    fn attempt(&mut self, operation: &Operation) -> Result<()> {
        match *operation {
            Operation::Read { relation, fork, block, ring, hold, past_end } => {
                let relation = self.open(relation, ring)?;
                let fork = fork_named(fork);
                let block = if past_end {
                    let size = self.size(&relation, fork);
                    Some(BlockNumber(if block == u8::MAX {
                        u32::MAX
                    } else {
                        size + u32::from(block)
                    }))
                } else {
                    self.block(&relation, fork, block)
                };
                if let Some(block) = block {
                    let page = PageId::new(relation.id, fork, block);
                    self.look_at(page, self.read(&relation, fork, block)?, hold);
                }
            }
            Operation::Descend { relation, parent, child, split, ring } => {
                let Some(parent) = self.pin(relation, parent, None)? else { return Ok(()) };
                let locked = parent.lock_shared();
                let child = if split {
                    self.extend(relation, Fork::Main, 1, ring)?.pop()
                } else {
                    self.pin(relation, child, ring)?
                };
                drop(locked);
                if let Some(child) = child {
                    self.look_at(child.page(), child, false);
                }
            }
            Operation::Release => {
                if let Some((page, pin)) = self.held.pop_front() {
                    self.look_at(page, pin, false);
                }
            }
            Operation::Write { relation, fork, ref blocks, slot, ring, ref others, untidy } => {
                let own = blocks.iter().map(|&block| (relation, fork, block));
                self.write_pages(own.chain(others.iter().copied()), ring, slot, untidy)?;
            }
            Operation::CommitPage { relation, block } => self.commit_page(relation, block)?,
            Operation::Commit => {
                self.backend.commit(self.last_change)?;
                self.judge.check_durable(|server, actor| server.commit_succeeded(actor));
            }
            Operation::Hint { relation, block, exclusive } => {
                self.set_hint(relation, block, exclusive)?
            }
            Operation::Extend { relation, fork, more, write, ring } => {
                let pins = self.extend(relation, fork_named(fork), 1 + u32::from(more), ring)?;
                if write {
                    self.write(&pins, 0, false)?;
                } else {
                    for pin in pins {
                        self.look_at(pin.page(), pin, false);
                    }
                }
            }
            Operation::Cleanup { relation, block, try_only } => {
                self.clean_up(relation, block, try_only)?
            }
            Operation::Stream {
                stream,
                relation,
                ref runs,
                take,
                hold,
                full_scan,
                maintenance,
                with_data,
                ring,
                fork,
                past_end,
            } => {
                let runs = Runs { runs, past_end };
                if self.has_stream(stream) {
                    self.reset_stream(stream, runs)?;
                } else {
                    let plan =
                        StreamPlan { fork: fork_named(fork), full_scan, maintenance, with_data };
                    let relation = self.open(relation, ring)?;
                    self.open_stream(stream, relation, runs, plan);
                }
                self.advance(stream, take, hold)?;
            }
            Operation::Advance { stream, take, hold } => self.advance(stream, take, hold)?,
            Operation::Abandon { stream } => self.abandon(stream),
            Operation::Verify { relation, ring } => self.verify(relation, ring)?,
            Operation::Create { relation } => self.create(relation)?,
            Operation::Truncate { relation, keep, all_forks } => {
                self.truncate(relation, keep, all_forks)?
            }
            Operation::TruncateForks { relation, ref cuts } => {
                self.truncate_forks(relation, cuts, 2)?
            }
            Operation::Drop { ref relations, as_given } => {
                self.drop_relations(relations, as_given)?
            }
            Operation::Misuse { how, relation, block } => self.misuse(how, relation, block)?,
            Operation::Checkpoint => self.host.checkpoint()?,
            Operation::Sleep { ms } => thread::sleep(Duration::from_millis(ms.into())),
            Operation::Follow { relation } => self.follow(relation)?,
            Operation::Kill => self.judge.machine.crash(Crash::Kill),
            Operation::PowerCut => self.judge.machine.crash(Crash::PowerCut),
            Operation::ShutDown { .. } | Operation::Damage { .. } | Operation::Misopen { .. } => {
                unreachable!("the script performs {operation:?}")
            }
        }
        Ok(())
    }

    /// Each of `places` is a relation, a fork and a block.
    fn write_pages(
        &mut self,
        places: impl Iterator<Item = (u8, u8, u8)>,
        ring: Option<Ring>,
        slot: u8,
        untidy: bool,
    ) -> Result<()> {
        let mut pins = BTreeMap::new();
        for (relation, fork, block) in places {
            let relation = self.open(relation, ring)?;
            let fork = fork_named(fork);
            if let Some(block) = self.block(&relation, fork, block) {
                pins.insert(
                    PageId::new(relation.id, fork, block),
                    self.read(&relation, fork, block)?,
                );
            }
        }
        self.write(&pins.into_values().collect::<Vec<_>>(), slot, untidy)
    }

    fn verify(&mut self, relation: u8, ring: Option<Ring>) -> Result<()> {
        let relation = self.open(relation, ring)?;
        for fork in FORKS {
            for block in (0..self.size(&relation, fork)).map(BlockNumber) {
                match self.read(&relation, fork, block) {
                    Ok(pin) => self.look_at(PageId::new(relation.id, fork, block), pin, false),
                    // One rotten page must not keep the rest from being checked.
                    Err(error @ Error::CorruptPage(_)) => {
                        self.judge.check_error(self.since, &error)
                    }
                    Err(error) => return Err(error),
                }
                pinfall::progress();
            }
        }
        Ok(())
    }

    fn follow(&mut self, relation: u8) -> Result<()> {
        let Some(feed) = self.feed else { return Ok(()) };
        self.let_go();
        self.ask_standby(|standby| feed.wait_for_log(standby));
        for _ in 0..MOST_PASSES_WHILE_FOLLOWING {
            let is_behind = self.ask_standby(|standby| {
                let since = self.judge.now();
                let replayed = standby.replayed();
                self.judge
                    .check(|server, actor| server.saw_replayed(actor, since, Position(replayed.0)));
                replayed < standby.stored()
            });
            if is_behind == Some(true) {
                self.verify(relation, None)?;
            }
        }
        Ok(())
    }

    /// `None` unless its server is a standby that has not been closed.
    fn ask_standby<T>(&self, question: impl FnOnce(&Standby) -> T) -> Option<T> {
        self.host.server()?.standby().map(question)
    }
}
