//! What `stat` says of a file.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::{fmt, io};

use super::file_type::FileType;
use crate::disk::{Attributes, BLOCK_BYTES, FileKind, Inode, Links};
use crate::hosts::coroutine::{file_call, note_hidden_state, uses_real_disk};
use crate::kernel::files::{Stat, Status, Subject};
use crate::look_alikes::time::{SystemTime, Timespec};

/// The unit of `st_blocks`, on any file system.
const STAT_BLOCK_BYTES: u64 = 512;

/// Stands in for [`std::fs::Metadata`]. In a run, root owns every file, and each machine's disk is
/// a device of its own.
#[derive(Clone)]
pub struct Metadata(Inner);

#[derive(Clone)]
enum Inner {
    Real(std::fs::Metadata),
    Simulated(Status),
}

/// A file's times depend on how many steps of any task came before its change.
fn times_of(status: &Status) -> &Attributes {
    note_hidden_state();
    &status.attributes
}

/// Asks the real metadata or the simulated.
macro_rules! either {
    ($metadata:expr, $real:ident => $on_real:expr, $status:pat => $on_simulated:expr) => {
        match &$metadata.0 {
            Inner::Real($real) => $on_real,
            Inner::Simulated($status) => $on_simulated,
        }
    };
}

impl Metadata {
    pub(super) fn real(real: std::fs::Metadata) -> Self {
        Metadata(Inner::Real(real))
    }

    pub(super) fn simulated(status: Status) -> Self {
        Metadata(Inner::Simulated(status))
    }

    /// The length in bytes.
    #[must_use]
    #[expect(clippy::len_without_is_empty, reason = "std has none")]
    pub fn len(&self) -> u64 {
        self.size()
    }

    /// What kind of thing it is.
    #[must_use]
    pub fn file_type(&self) -> FileType {
        match &self.0 {
            Inner::Real(real) => FileType::real(real.file_type()),
            Inner::Simulated(status) => FileType::simulated(status.kind),
        }
    }

    /// Whether it is a directory.
    #[must_use]
    pub fn is_dir(&self) -> bool {
        self.file_type().is_dir()
    }

    /// Whether it is a regular file.
    #[must_use]
    pub fn is_file(&self) -> bool {
        self.file_type().is_file()
    }

    /// Whether it is a symbolic link.
    #[must_use]
    pub fn is_symlink(&self) -> bool {
        self.file_type().is_symlink()
    }

    /// Its permissions. A simulated disk keeps them, and enforces none.
    #[must_use]
    pub fn permissions(&self) -> Permissions {
        Permissions::from_mode(self.mode())
    }

    /// When its contents last changed.
    pub fn modified(&self) -> io::Result<SystemTime> {
        let time = either!(self, real => real.modified()?, status => times_of(status).modified);
        Ok(time.into())
    }

    /// When it was last read. In a run, reading does not move this, as under `noatime`.
    pub fn accessed(&self) -> io::Result<SystemTime> {
        let time = either!(self, real => real.accessed()?, status => times_of(status).accessed);
        Ok(time.into())
    }

    /// When it was created.
    pub fn created(&self) -> io::Result<SystemTime> {
        let time = either!(self, real => real.created()?, status => times_of(status).created);
        Ok(time.into())
    }
}

impl MetadataExt for Metadata {
    fn dev(&self) -> u64 {
        either!(self, real => real.dev(), status => u64::from(status.machine.0) + 1)
    }

    fn ino(&self) -> u64 {
        either!(self, real => real.ino(), status => inode_number(status.inode))
    }

    fn mode(&self) -> u32 {
        either!(self, real => real.mode(), status => {
            type_bits(status.kind) | status.attributes.permissions
        })
    }

    fn nlink(&self) -> u64 {
        either!(self, real => real.nlink(), status => status.links)
    }

    fn uid(&self) -> u32 {
        either!(self, real => real.uid(), _ => 0)
    }

    fn gid(&self) -> u32 {
        either!(self, real => real.gid(), _ => 0)
    }

    fn rdev(&self) -> u64 {
        either!(self, real => real.rdev(), _ => 0)
    }

    fn size(&self) -> u64 {
        either!(self, real => real.size(), status => status.length)
    }

    fn atime(&self) -> i64 {
        either!(self, real => real.atime(), status => {
            Timespec::of(times_of(status).accessed).seconds
        })
    }

    fn atime_nsec(&self) -> i64 {
        either!(self, real => real.atime_nsec(), status => {
            Timespec::of(times_of(status).accessed).nanoseconds
        })
    }

    fn mtime(&self) -> i64 {
        either!(self, real => real.mtime(), status => {
            Timespec::of(times_of(status).modified).seconds
        })
    }

    fn mtime_nsec(&self) -> i64 {
        either!(self, real => real.mtime_nsec(), status => {
            Timespec::of(times_of(status).modified).nanoseconds
        })
    }

    fn ctime(&self) -> i64 {
        either!(self, real => real.ctime(), status => {
            Timespec::of(times_of(status).changed).seconds
        })
    }

    fn ctime_nsec(&self) -> i64 {
        either!(self, real => real.ctime_nsec(), status => {
            Timespec::of(times_of(status).changed).nanoseconds
        })
    }

    fn blksize(&self) -> u64 {
        either!(self, real => real.blksize(), _ => BLOCK_BYTES)
    }

    fn blocks(&self) -> u64 {
        either!(self, real => real.blocks(), status => status.allocated_bytes / STAT_BLOCK_BYTES)
    }
}

/// The disk counts from 0, which to some programs means no file.
pub(super) fn inode_number(inode: Inode) -> u64 {
    u64::from(inode.0) + 1
}

/// The `S_IFMT` part of a mode, which is the same on every Unix.
fn type_bits(kind: FileKind) -> u32 {
    match kind {
        FileKind::File => 0o100_000,
        FileKind::Directory => 0o040_000,
        FileKind::Symlink => 0o120_000,
    }
}

impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = either!(self, real => return real.fmt(f), status => status);
        f.debug_struct("Metadata")
            .field("file_type", &self.file_type())
            .field("permissions", &self.permissions())
            .field("len", &status.length)
            .field("modified", &times_of(status).modified)
            .field("accessed", &times_of(status).accessed)
            .field("created", &times_of(status).created)
            .finish_non_exhaustive()
    }
}

/// Stands in for [`std::fs::metadata`].
#[track_caller]
pub fn metadata<P: AsRef<Path>>(path: P) -> io::Result<Metadata> {
    let path = path.as_ref();
    if uses_real_disk()? {
        return std::fs::metadata(path).map(Metadata::real);
    }
    file_call(Stat(Subject::Path(path.into(), Links::Follow))).map(Metadata::simulated)
}

/// Stands in for [`std::fs::symlink_metadata`].
#[track_caller]
pub fn symlink_metadata<P: AsRef<Path>>(path: P) -> io::Result<Metadata> {
    if uses_real_disk()? {
        return std::fs::symlink_metadata(path).map(Metadata::real);
    }
    file_call(Stat(Subject::Path(path.as_ref().into(), Links::Stop))).map(Metadata::simulated)
}

/// Stands in for [`std::fs::exists`].
#[track_caller]
pub fn exists<P: AsRef<Path>>(path: P) -> io::Result<bool> {
    match metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        other => other.map(|_| true),
    }
}
