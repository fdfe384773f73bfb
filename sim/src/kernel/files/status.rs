//! The calls that ask what a file is, or set its attributes.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::io::Errno;

use super::call::{Effect, FileCall, Target};
use super::context::{Context, PathAt};
use crate::disk::{Attributes, FileKind, Inode, Links};
use crate::kernel::descriptors::Descriptor;
use crate::kernel::state::Kernel;
use crate::vocabulary::{Fault, MachineId, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) kind: FileKind,
    pub(crate) length: u64,
    /// The room that it takes. A hole takes none.
    pub(crate) allocated_bytes: u64,
    /// With `inode`, it tells the file from every other of the run.
    pub(crate) machine: MachineId,
    pub(crate) inode: Inode,
    pub(crate) links: u64,
    pub(crate) attributes: Attributes,
}

/// A file, given in either of the ways that these calls take.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Path(PathAt<'a>, Links),
    File(Descriptor),
}

impl Subject<'_> {
    fn target(&self) -> Target<'_> {
        match *self {
            Subject::Path(path, _) => Target::Path(path),
            Subject::File(file) => Target::File(file),
        }
    }

    fn find(self, call: &mut Context<'_>) -> io::Result<Inode> {
        let Subject::Path(path, links) = self else { return Ok(call.inode) };
        let name = call.name(path)?;
        call.survive(&[Fault::LookupError], 0)?;
        call.disk().find(name, links)
    }
}

/// The length that a size query gives, which may be stale.
pub(super) fn length_as_reported(call: &mut Context<'_>, inode: Inode) -> u64 {
    let Ok(file) = call.disk().file(inode) else {
        return call.disk().target(inode).map_or(0, |target| target.as_os_str().len() as u64);
    };
    let length = file.length();
    let stale_length = file.stale_length();
    let is_stale = stale_length < length && call.strikes(Fault::StaleSize, 0, 1).is_some();
    if is_stale { stale_length } else { length }
}

/// `stat`, `lstat`, `fstat` or `fstatat`.
pub(crate) struct Stat<'a>(pub(crate) Subject<'a>);

impl FileCall for Stat<'_> {
    type Reply = Status;

    fn target(&self) -> Target<'_> {
        self.0.target()
    }

    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<Status> {
        let inode = self.0.find(call)?;
        let length = length_as_reported(call, inode);
        let machine = call.machine;
        let disk = call.disk();
        Ok(Status {
            kind: disk.kind(inode),
            length,
            allocated_bytes: disk.file(inode).map_or(0, |file| file.allocated_bytes()),
            machine,
            inode,
            links: disk.links(inode),
            attributes: *disk.attributes(inode),
        })
    }
}

/// `chmod` and `utimensat`, in all their forms. `None` leaves a value as it is.
pub(crate) struct SetAttributes<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) permissions: Option<u32>,
    pub(crate) accessed: Option<SystemTime>,
    pub(crate) modified: Option<SystemTime>,
}

impl FileCall for SetAttributes<'_> {
    type Reply = ();

    fn target(&self) -> Target<'_> {
        self.subject.target()
    }

    fn effect(&self) -> Effect {
        Effect::Writes
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<()> {
        let inode = self.subject.find(call)?;
        call.check_writable()?;
        let now = call.stamp.time;
        let attributes = call.disk().attributes(inode);
        attributes.permissions = self.permissions.unwrap_or(attributes.permissions) & 0o7777;
        attributes.accessed = self.accessed.unwrap_or(attributes.accessed);
        attributes.modified = self.modified.unwrap_or(attributes.modified);
        attributes.changed = now;
        Ok(())
    }
}

impl Kernel {
    /// Whether `file` is open, and has these permissions. It is no point.
    pub(crate) fn has_permissions(&mut self, file: Descriptor, permissions: u32) -> bool {
        self.touch(ObjectId::WORLD);
        let Ok(open) = self.descriptors.get(file) else { return false };
        self.machines[open.machine].disk.attributes(open.inode).permissions == permissions & 0o7777
    }
}

/// `readlinkat`.
pub(crate) struct ReadLink<'a>(pub(crate) PathAt<'a>);

impl FileCall for ReadLink<'_> {
    type Reply = PathBuf;

    fn target(&self) -> Target<'_> {
        Target::Path(self.0)
    }

    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<PathBuf> {
        let inode = Subject::Path(self.0, Links::Stop).find(call)?;
        Ok(call.disk().target(inode).ok_or(Errno::INVAL)?.to_owned())
    }
}

/// `realpath`.
pub(crate) struct Canonicalize<'a>(pub(crate) PathAt<'a>);

impl FileCall for Canonicalize<'_> {
    type Reply = PathBuf;

    fn target(&self) -> Target<'_> {
        Target::Path(self.0)
    }

    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn perform(self, call: &mut Context<'_>) -> io::Result<PathBuf> {
        let name = call.name(self.0)?;
        call.survive(&[Fault::LookupError], 0)?;
        call.disk().canonicalize(name)
    }
}
