//! Reads in flight, and the workers that perform them.
//!
//! A read owns its buffers' claims, and a pin on each. Finishing it never depends on its issuer,
//! which may be blocked or gone: problems are recorded, for the issuer to raise if it waits.

use std::collections::VecDeque;
use std::io::IoSliceMut;

use pinfall::sometimes;
use pinfall::sync::{Arc, Condvar, Mutex};

use super::{Claim, Pool};
use crate::error::{Error, Result};
use crate::event::Io;
use crate::health::{IgnorePoison, Monitor};
use crate::ids::{BufferId, PageId};
use crate::page;
use crate::storage::RelationFiles;

pub(super) type ReadQueue = Monitor<VecDeque<Arc<ReadJob>>>;

/// One read of consecutive blocks of one segment.
pub(crate) struct ReadJob {
    files: Arc<RelationFiles>,
    first: PageId,
    buffers: Vec<BufferId>,
    /// How many blocks came back, once it has finished.
    outcome: Mutex<Option<Result<usize>>>,
    finished: Condvar,
}

impl ReadJob {
    pub(crate) fn blocks(&self) -> usize {
        self.buffers.len()
    }

    /// Returns how many blocks were read. The rest need another read.
    pub(crate) fn wait(&self) -> Result<usize> {
        let mut outcome = self.outcome.lock().ignore_poison();
        loop {
            match outcome.take() {
                Some(outcome) => return outcome,
                None => outcome = self.finished.wait(outcome).ignore_poison(),
            }
        }
    }
}

impl Pool {
    /// Starts reading the claimed buffers. A worker does it, unless it is to be done `inline`.
    pub(crate) fn start_read(
        &self,
        files: &Arc<RelationFiles>,
        first: PageId,
        claims: Vec<Claim<'_>>,
        inline: bool,
    ) -> Arc<ReadJob> {
        let job = Arc::new(ReadJob {
            files: Arc::clone(files),
            first,
            buffers: claims.into_iter().map(Claim::hand_to_io).collect(),
            outcome: Mutex::new(None),
            finished: Condvar::new(),
        });
        if inline || self.settings.io_workers == 0 || !self.queue_read(&job) {
            self.perform_read(&job);
        }
        job
    }

    /// Returns false if the engine has stopped, since the workers may then have gone.
    fn queue_read(&self, job: &Arc<ReadJob>) -> bool {
        let mut queue = self.reads.lock();
        let has_workers = self.health.check().is_ok();
        if has_workers {
            queue.push_back(Arc::clone(job));
            self.reads.notify_one();
        }
        has_workers
    }

    /// The body of an I/O worker. It ends when the engine has stopped and the queue is empty.
    pub(crate) fn serve_reads(&self) {
        while let Ok(job) = self.reads.wait_for(VecDeque::pop_front) {
            self.perform_read(&job);
        }
    }

    fn perform_read(&self, job: &ReadJob) {
        // Rule 7.
        let lock = |buffer: &BufferId| self.descriptor(*buffer).content.write().ignore_poison();
        let mut images: Vec<_> = job.buffers.iter().map(lock).collect();
        images.iter_mut().for_each(|image| image.resize(self.settings.page_size as usize, 0));
        let mut slices: Vec<_> = images.iter_mut().map(|image| IoSliceMut::new(image)).collect();
        // After a failed sync the kernel may serve an old version of a page.
        let files = job.files.fork(job.first.fork);
        let mut outcome =
            self.health.check().and_then(|()| files.read(job.first.block, &mut slices));
        let blocks_read = *outcome.as_ref().unwrap_or(&0);
        sometimes!("a read comes back short", (1..job.blocks()).contains(&blocks_read));
        self.counters.pages_read.add(blocks_read);

        // Each page stands alone: a good one becomes valid even if its neighbour is bad.
        for (index, (&buffer, image)) in job.buffers.iter().zip(images).enumerate() {
            let page = job.first.plus(index);
            let header = (index < blocks_read).then(|| page::verify(page, &image));
            match header {
                Some(Some(header)) => self.descriptor(buffer).set_page_header(header),
                Some(None) if outcome.is_ok() => outcome = Err(Error::CorruptPage(page)),
                _ => {}
            }
            sometimes!("a corrupt page is detected", header == Some(None));
            drop(image);
            self.release_claim(buffer, Io::Read, header.flatten().is_some(), true);
        }
        *job.outcome.lock().ignore_poison() = Some(outcome);
        job.finished.notify_all();
    }
}
