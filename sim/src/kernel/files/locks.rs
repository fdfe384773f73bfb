//! The calls on advisory locks, and those that duplicate and close the descriptors that own them.
//! `file_locks` has the rules.

use std::io;
use std::ops::Range;

use rustix::io::Errno;

use super::call::{Effect, FileCall, Target};
use super::context::Context;
use crate::kernel::descriptors::{Descriptor, Mode, OpenFile};
use crate::kernel::file_locks::{Lock, Owner, WHOLE_FILE};
use crate::kernel::state::Kernel;
use crate::kernel::wait::{Wait, WaitKind};
use crate::vocabulary::{ObjectId, Place};

/// `flock` with `LOCK_NB`. The reply says whether the lock was free.
#[derive(Clone, Copy)]
pub(crate) struct TryLock {
    pub(crate) file: Descriptor,
    pub(crate) is_exclusive: bool,
}

impl TryLock {
    fn lock(self, open: OpenFile) -> Lock {
        let owner = Owner::Flock(open.id);
        Lock { inode: open.inode, owner, range: WHOLE_FILE, is_exclusive: self.is_exclusive }
    }
}

impl FileCall for TryLock {
    type Reply = bool;

    fn target(&self) -> Target<'_> {
        Target::File(self.file)
    }

    fn effect(&self) -> Effect {
        Effect::Writes
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<bool> {
        let open = call.kernel.descriptors.get(self.file)?;
        let is_locked = call.machine().locks.try_lock(self.lock(open));
        // Changing an exclusive lock to a shared one, or failing to do the reverse, frees others.
        call.kernel.wake_all(ObjectId::inode(open.inode.0));
        Ok(is_locked)
    }
}

/// `flock` with `LOCK_UN`.
pub(crate) struct Unlock {
    pub(crate) file: Descriptor,
}

impl FileCall for Unlock {
    type Reply = ();

    fn target(&self) -> Target<'_> {
        Target::File(self.file)
    }

    fn effect(&self) -> Effect {
        Effect::Writes
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<()> {
        let open = call.kernel.descriptors.get(self.file)?;
        call.kernel.unlock_file(open, Owner::Flock(open.id), &WHOLE_FILE);
        Ok(())
    }
}

/// Whose a lock on a range is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeOwner {
    /// `F_SETLK`.
    Process,
    /// `F_OFD_SETLK`.
    OpenFile,
}

/// `fcntl`'s locks, without waiting. The reply says whether the range was free. To wait, use
/// [`Kernel::wait_for_file_lock`] and try again.
pub(crate) struct LockRange {
    pub(crate) file: Descriptor,
    pub(crate) owner: RangeOwner,
    pub(crate) range: Range<u64>,
    /// `None` unlocks.
    pub(crate) is_exclusive: Option<bool>,
}

impl FileCall for LockRange {
    type Reply = bool;

    fn target(&self) -> Target<'_> {
        Target::File(self.file)
    }

    fn effect(&self) -> Effect {
        Effect::Writes
    }

    fn check(&self, mode: Mode) -> Result<(), Errno> {
        match self.is_exclusive {
            _ if self.range.is_empty() => Err(Errno::INVAL),
            Some(true) if !mode.write => Err(Errno::BADF),
            Some(false) if !mode.read => Err(Errno::BADF),
            _ => Ok(()),
        }
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<bool> {
        let open = call.kernel.descriptors.get(self.file)?;
        let owner = call.kernel.owner_of_range(self.owner, open);
        let Some(is_exclusive) = self.is_exclusive else {
            call.kernel.unlock_file(open, owner, &self.range);
            return Ok(true);
        };
        let wanted = Lock { inode: open.inode, owner, range: self.range, is_exclusive };
        let is_locked = call.machine().locks.try_lock(wanted);
        if is_locked {
            // It may have taken the place of an exclusive one.
            call.kernel.wake_all(ObjectId::inode(open.inode.0));
        }
        Ok(is_locked)
    }
}

/// `F_GETLK` or `F_OFD_GETLK`. The reply is the range of a lock that is in the way, and whether
/// that one is exclusive.
pub(crate) struct FindLock {
    pub(crate) file: Descriptor,
    pub(crate) owner: RangeOwner,
    pub(crate) range: Range<u64>,
    pub(crate) is_exclusive: bool,
}

impl FileCall for FindLock {
    type Reply = Option<(Range<u64>, bool)>;

    fn target(&self) -> Target<'_> {
        Target::File(self.file)
    }

    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<Self::Reply> {
        let open = call.kernel.descriptors.get(self.file)?;
        let owner = call.kernel.owner_of_range(self.owner, open);
        let wanted =
            Lock { inode: open.inode, owner, range: self.range, is_exclusive: self.is_exclusive };
        let conflict = call.machine().locks.find_conflict(&wanted);
        Ok(conflict.map(|lock| (lock.range.clone(), lock.is_exclusive)))
    }
}

impl Kernel {
    /// The wait that ends when some lock on the file may have come free.
    pub(crate) fn wait_for_file_lock(&self, file: Descriptor, place: Place) -> io::Result<Wait> {
        let object = ObjectId::inode(self.descriptors.get(file)?.inode.0);
        Ok(Wait { kind: WaitKind::Lock, object, deadline: None, place })
    }

    /// The blocking half of `flock`, after a [`TryLock`] that failed. It takes the lock, or says
    /// what to wait for before trying again.
    pub(crate) fn lock_file_or_wait(
        &mut self,
        request: TryLock,
        place: Place,
    ) -> io::Result<Option<Wait>> {
        self.touch(ObjectId::WORLD);
        let open = self.descriptors.get(request.file)?;
        if self.machines[open.machine].locks.try_lock(request.lock(open)) {
            return Ok(None);
        }
        self.wait_for_file_lock(request.file, place).map(Some)
    }

    /// `dup`. It is no point.
    #[allow(dead_code, reason = "both hosts share one descriptor among their own duplicates")]
    pub(crate) fn duplicate(&mut self, file: Descriptor) -> io::Result<Descriptor> {
        Ok(self.descriptors.duplicate(file)?)
    }

    /// Closes a descriptor, if it is still open. That is no point, and cannot fail.
    pub(crate) fn close(&mut self, file: Descriptor) {
        self.touch(ObjectId::WORLD);
        self.drop_process_locks(file);
        self.release(file);
    }

    /// The half of `close` that any descriptor of a file does.
    pub(crate) fn drop_process_locks(&mut self, file: Descriptor) {
        if let Ok(open) = self.descriptors.get(file) {
            self.unlock_file(open, self.owner_of_range(RangeOwner::Process, open), &WHOLE_FILE);
        }
    }

    /// The other half of `close`, which is all that the end of a map does.
    pub(crate) fn release(&mut self, file: Descriptor) {
        let Some((open, is_last)) = self.descriptors.close(file) else { return };
        if is_last {
            self.unlock_file(open, Owner::Flock(open.id), &WHOLE_FILE);
            self.unlock_file(open, Owner::OpenFile(open.id), &WHOLE_FILE);
        }
    }

    fn owner_of_range(&self, owner: RangeOwner, open: OpenFile) -> Owner {
        match owner {
            RangeOwner::Process => Owner::Process(self.current_machine()),
            RangeOwner::OpenFile => Owner::OpenFile(open.id),
        }
    }

    fn unlock_file(&mut self, open: OpenFile, owner: Owner, range: &Range<u64>) {
        self.machines[open.machine].locks.unlock(open.inode, owner, range);
        self.wake_all(ObjectId::inode(open.inode.0));
    }
}
