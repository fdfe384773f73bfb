//! One backend: it performs operations, and tells the judge all that it asks and is told.

use std::collections::VecDeque;

use pinfall::time::Duration;
use pinfall::{Crash, thread};
use pinfall_core::{
    Backend, BlockNumber, Engine, Error, ExclusivePage, Fork, LogPosition, PageId, Pin, Relation,
    RelationId, Result, RingKind, Standby, inspect,
};
use pinfall_model::{self as model, Buffer, Effect, Moment, Position};

use super::operation::{Operation, Ring};
use super::standby::Feed;
use super::streams::OpenStream;
use crate::judge::{Judge, fork_of, page_of};

const FORKS: [Fork; 3] = [Fork::Main, Fork::FreeSpace, Fork::Visibility];
const MOST_HELD_PINS: usize = 12;
const MOST_PASSES_WHILE_FOLLOWING: usize = 2;
pub(super) const STREAMS: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Server<'a> {
    Primary(&'a Engine),
    Standby(&'a Standby, &'a Feed),
}

pub(super) struct Client<'a> {
    pub(super) judge: &'a Judge,
    /// `None` while it is being promoted.
    server: Option<Server<'a>>,
    backend: Backend,
    held: VecDeque<(PageId, Pin)>,
    pub(super) streams: [Option<OpenStream>; STREAMS],
    rings: [Option<pinfall_core::Ring>; 3],
    last_change: LogPosition,
    /// When the work began that the present operation may be told the errors of.
    pub(super) since: Moment,
    size_seen: u32,
}

impl<'a> Client<'a> {
    /// `None` if the engine has stopped.
    pub(super) fn new(judge: &'a Judge, server: Server<'a>) -> Option<Self> {
        let since = judge.now();
        let backend = match server {
            Server::Primary(engine) => engine.backend(),
            Server::Standby(standby, _) => {
                standby.backend().inspect_err(|it| judge.check_error(since, it, 0)).ok()?
            }
        };
        Some(Client { server: Some(server), ..Client::on(judge, backend) })
    }

    /// A client that can do nothing but what a backend can.
    pub(super) fn on(judge: &'a Judge, backend: Backend) -> Self {
        let (held, streams, rings, last_change, since, size_seen) = Default::default();
        Client { judge, server: None, backend, held, streams, rings, last_change, since, size_seen }
    }

    /// Returns false if the engine has stopped.
    pub(super) fn perform(&mut self, operation: &Operation) -> bool {
        self.since = self.judge.now();
        let result = self.attempt(operation);
        self.intend(Effect::Nothing);
        if let Err(error) = &result {
            self.judge.check_error(self.since, error, self.size_seen);
        }
        self.check_holdings();
        !matches!(result, Err(Error::Stopped { .. }))
    }

    /// Reads everything there is. Returns false if the engine has stopped.
    pub(super) fn verify_all(&mut self) -> bool {
        let relations = self.judge.ask(|server, _| server.relations()).unwrap_or_default();
        relations.iter().all(|id| self.perform(&Operation::Verify { relation: id.0 as u8 }))
    }

    /// Releases every pin and stream, as it must before it waits for others to release theirs.
    pub(super) fn let_go(&mut self) {
        self.held.clear();
        self.streams = Default::default();
        self.check_holdings();
    }

    fn check_holdings(&self) {
        if self.streams.iter().all(Option::is_none) {
            let held: Vec<_> =
                self.held.iter().map(|(_, pin)| Buffer(inspect::buffer_of(pin).0)).collect();
            self.judge.check(|server, actor| server.pool().client_holds(actor, &held));
        }
    }

    fn attempt(&mut self, operation: &Operation) -> Result<()> {
        let fork_named = |number: u8| FORKS[usize::from(number) % FORKS.len()];
        match *operation {
            Operation::Read { relation, fork, block, ring, hold, past_end } => {
                let (relation, fork) = (self.open(relation, ring)?, fork_named(fork));
                let beyond =
                    past_end.then(|| BlockNumber(self.size(&relation, fork) + u32::from(block)));
                if let Some(block) = beyond.or_else(|| self.block(&relation, fork, block)) {
                    let page = PageId::new(relation.id(), fork, block);
                    self.look_at(page, relation.read(fork, block)?, hold);
                }
            }
            Operation::Descend { relation, parent, child } => {
                let Some(parent) = self.pin(relation, parent)? else { return Ok(()) };
                let locked = parent.lock_shared();
                let child = self.pin(relation, child)?;
                drop(locked);
                child.into_iter().for_each(|pin| self.look_at(pin.page(), pin, false));
            }
            Operation::Release => {
                if let Some((page, pin)) = self.held.pop_front() {
                    self.look_at(page, pin, false);
                }
            }
            Operation::Write { relation, fork, ref blocks, slot, ring } => {
                let (relation, fork) = (self.open(relation, ring)?, fork_named(fork));
                // In order, so that two writers cannot deadlock.
                let mut blocks: Vec<_> =
                    blocks.iter().filter_map(|it| self.block(&relation, fork, *it)).collect();
                blocks.sort_unstable();
                blocks.dedup();
                let pins = blocks
                    .iter()
                    .map(|block| relation.read(fork, *block))
                    .collect::<Result<Vec<_>>>()?;
                self.write(&pins, slot)?;
            }
            Operation::Commit => {
                self.backend.commit(self.last_change)?;
                self.judge.check_durable(|server, actor| {
                    server.acknowledged(actor, Position(self.last_change.0))
                });
            }
            Operation::Hint { relation, block } => {
                if let Some(pin) = self.pin(relation, block)? {
                    let page = pin.lock_shared();
                    page.set_hint(page.hint().wrapping_add(1));
                }
            }
            Operation::Extend { relation, fork, more, write, ring } => {
                let pins =
                    self.open(relation, ring)?.extend_by(fork_named(fork), 1 + u32::from(more))?;
                match write {
                    true => self.write(&pins, 0)?,
                    false => pins.into_iter().for_each(|pin| self.look_at(pin.page(), pin, false)),
                }
            }
            Operation::Cleanup { relation, block, try_only } => {
                self.clean_up(relation, block, try_only)?
            }
            Operation::Stream { .. } | Operation::Advance { .. } | Operation::Abandon { .. } => {
                self.use_stream(operation)?;
            }
            Operation::Verify { relation } => self.verify(relation)?,
            Operation::Create { relation } => {
                self.let_go();
                self.intend(Effect::Create(model::Relation(relation.into())));
                self.backend.create(RelationId(relation.into()))?;
            }
            Operation::Truncate { relation, keep, all_forks } => {
                self.truncate(relation, keep, all_forks)?
            }
            Operation::Drop { ref relations } => self.drop_relations(relations)?,
            Operation::Checkpoint => self.judge.as_checkpointer(|| match self.server {
                Some(Server::Primary(engine)) => engine.checkpoint(),
                Some(Server::Standby(standby, _)) => standby.restartpoint(),
                None => Ok(()),
            })?,
            Operation::Sleep { ms } => thread::sleep(Duration::from_millis(ms.into())),
            Operation::Follow { relation } => self.follow(relation)?,
            Operation::Kill => self.judge.machine.crash(Crash::Kill),
            Operation::PowerCut => self.judge.machine.crash(Crash::PowerCut),
        }
        Ok(())
    }

    fn intend(&self, effect: Effect) {
        self.judge.ask(|server, actor| server.intends(actor, effect));
    }

    pub(super) fn open(&mut self, number: u8, ring: Option<Ring>) -> Result<Relation> {
        let relation = self.backend.open(RelationId(number.into()))?;
        self.judge
            .check(|server, actor| server.saw_relation(actor, model::Relation(number.into())));
        let Some(ring) = ring else { return Ok(relation) };
        let kind = [RingKind::BulkRead, RingKind::BulkWrite, RingKind::Vacuum][ring as usize];
        Ok(relation.with_ring(
            self.rings[ring as usize].get_or_insert_with(|| relation.new_ring(kind)).clone(),
        ))
    }

    pub(super) fn size(&mut self, relation: &Relation, fork: Fork) -> u32 {
        let size = relation.size(fork);
        self.judge
            .check(|server, actor| server.saw_size(actor, fork_of(relation.id(), fork), size));
        self.size_seen = size;
        size
    }

    fn block(&mut self, relation: &Relation, fork: Fork, wanted: u8) -> Option<BlockNumber> {
        u32::from(wanted).checked_rem(self.size(relation, fork)).map(BlockNumber)
    }

    fn pin(&mut self, relation: u8, block: u8) -> Result<Option<Pin>> {
        let relation = self.open(relation, None)?;
        self.block(&relation, Fork::Main, block)
            .map(|block| relation.read(Fork::Main, block))
            .transpose()
    }

    fn check_page(&self, page: PageId, pin: &Pin, content: &[u8]) {
        self.judge.check(|server, actor| {
            server.pool().found(actor, Buffer(inspect::buffer_of(pin).0), page_of(page))?;
            server.saw_page(actor, page_of(page), content)
        });
    }

    pub(super) fn look_at(&mut self, page: PageId, pin: Pin, hold: bool) {
        self.check_page(page, &pin, pin.lock_shared().bytes());
        if hold && self.held.len() < MOST_HELD_PINS {
            self.held.push_back((page, pin));
        }
    }

    fn write(&mut self, pins: &[Pin], slot: u8) -> Result<()> {
        let mut pages: Vec<_> = pins.iter().map(Pin::lock_exclusive).collect();
        if pins.is_empty() { Ok(()) } else { self.change(pins, &mut pages, slot) }
    }

    /// Stamps each page near its start and near its end, so that a torn page matches no version.
    /// The other slots keep older stamps, so that a lost change shows.
    fn change(&mut self, pins: &[Pin], pages: &mut [ExclusivePage<'_>], slot: u8) -> Result<()> {
        let (mut change, mut edits) = (self.backend.change(), Vec::new());
        for (pin, page) in pins.iter().zip(pages) {
            let (id, stamp, length) = (pin.page(), self.judge.new_stamp(), page.bytes().len());
            self.check_page(id, pin, page.bytes());
            let near = usize::from(slot) * stamp.len() % (length / 2);
            let far = length - stamp.len() - near;
            edits.extend([near, far].map(|offset| (page_of(id), offset, stamp.to_vec())));
            change = change.write(page, near, &stamp).write_more(far, &stamp);
        }
        self.intend(Effect::Change(edits));
        self.last_change = change.log()?;
        Ok(())
    }

    fn clean_up(&mut self, relation: u8, block: u8, try_only: bool) -> Result<()> {
        if !try_only {
            self.let_go();
        }
        let Some(pin) = self.pin(relation, block)? else { return Ok(()) };
        let page =
            if try_only { pin.try_lock_for_cleanup() } else { Some(pin.lock_for_cleanup()?) };
        page.map_or(Ok(()), |page| self.change(std::slice::from_ref(&pin), &mut [page], 1))
    }

    fn verify(&mut self, relation: u8) -> Result<()> {
        let relation = self.open(relation, None)?;
        for fork in FORKS {
            for block in (0..self.size(&relation, fork)).map(BlockNumber) {
                match relation.read(fork, block) {
                    Ok(pin) => self.look_at(PageId::new(relation.id(), fork, block), pin, false),
                    Err(error @ Error::CorruptPage(_)) => {
                        self.judge.check_error(self.since, &error, 0)
                    }
                    Err(error) => return Err(error),
                }
                pinfall::progress();
            }
        }
        Ok(())
    }

    fn follow(&mut self, relation: u8) -> Result<()> {
        let Some(Server::Standby(standby, feed)) = self.server else { return Ok(()) };
        self.let_go();
        feed.wait_for_news(standby);
        for _ in 0..MOST_PASSES_WHILE_FOLLOWING {
            if standby.replayed() < standby.stored() {
                self.verify(relation)?;
            }
        }
        Ok(())
    }

    fn truncate(&mut self, relation: u8, keep: u8, all_forks: bool) -> Result<()> {
        self.let_go();
        let (open, id) = (self.open(relation, None)?, RelationId(relation.into()));
        let forks = if all_forks { &FORKS[..] } else { &FORKS[..1] };
        let sizes: Vec<_> =
            forks.iter().map(|&it| (it, u32::from(keep) % (self.size(&open, it) + 1))).collect();
        drop(open);
        // Only somebody else's truncation or drop can put these sizes past the end.
        self.size_seen = u32::MAX;
        self.intend(Effect::Truncate(
            sizes.iter().map(|&(fork, size)| (fork_of(id, fork), size)).collect(),
        ));
        self.backend.truncate(id, &sizes)
    }

    fn drop_relations(&mut self, numbers: &[u8]) -> Result<()> {
        self.let_go();
        let mut ids = self.backend.relations();
        ids.retain(|id| numbers.iter().any(|number| id.0 == u32::from(*number)));
        if ids.is_empty() {
            return Ok(());
        }
        self.intend(Effect::Drop(ids.iter().map(|id| model::Relation(id.0)).collect()));
        self.backend.drop_relations(&ids)
    }
}
