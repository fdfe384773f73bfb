//! The control file: the directory's format, its role, and where recovery starts.
//!
//! It is replaced whole: write a new file, sync it, rename it, and sync the directory.

use std::path::{Path, PathBuf};

use pinfall::sync::{Arc, Mutex};
use pinfall::{emit, fs};

use super::Decoder;
use crate::error::{Error, IoContext, Result};
use crate::event::Event;
use crate::files::{self, NamedFile};
use crate::health::{Health, IgnorePoison};
use crate::ids::LogPosition;

const MAGIC: &[u8; 8] = b"PINFALL\0";

/// The version of the whole directory: this file, the log's records, and the pages.
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The directory is being made, and holds no data.
    Creating,
    /// A primary is running, or has crashed.
    Primary,
    /// A primary has shut down, and there is nothing to replay.
    ShutDown,
    Standby,
}

const ROLES: [Role; 4] = [Role::Creating, Role::Primary, Role::ShutDown, Role::Standby];

/// Tells one primary's log from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SystemId(pub(crate) u64);

impl SystemId {
    /// A standby that has not been fed yet.
    pub(crate) const NONE: SystemId = SystemId(0);

    /// An identity unlike this one, and unlike that of any system made at another instant.
    pub(crate) fn successor(self) -> SystemId {
        let now = pinfall::time::SystemTime::now().duration_since(pinfall::time::UNIX_EPOCH);
        SystemId((now.unwrap_or_default().as_nanos() as u64).max(self.0.wrapping_add(1)).max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Control {
    pub(crate) page_size: u32,
    pub(crate) segment_blocks: u32,
    pub(crate) log_segment_bytes: u32,
    pub(crate) role: Role,
    pub(crate) system: SystemId,
    /// The start of the last completed checkpoint's record.
    pub(crate) checkpoint: LogPosition,
    /// Where replay starts.
    pub(crate) redo: LogPosition,
    /// A standby's minimum recovery point: its files reflect no record that ends after this.
    pub(crate) minimum: LogPosition,
}

impl Control {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let sizes =
            [FORMAT, self.page_size, self.segment_blocks, self.log_segment_bytes, self.role as u32];
        let places = [self.system.0, self.checkpoint.0, self.redo.0, self.minimum.0];
        let mut bytes = MAGIC.to_vec();
        bytes.extend(sizes.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(places.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());
        bytes
    }

    /// Every format begins with the magic number and its version, and ends with a checksum.
    pub(crate) fn decode(directory: &Path, bytes: &[u8]) -> Result<Control> {
        if !bytes.starts_with(MAGIC) {
            let why = "its control file is another program's, or damaged";
            return Err(Error::ForeignDirectory { path: directory.to_owned(), why });
        }
        let sound = bytes
            .split_last_chunk()
            .filter(|(body, sum)| crc32c::crc32c(body).to_le_bytes() == **sum);
        let body = sound.and_then(|(body, _)| body.get(MAGIC.len()..));
        let mut from = Decoder(body.ok_or(Error::DamagedControlFile)?);
        match from.u32() {
            Some(FORMAT) => Control::decode_fields(&mut from).ok_or(Error::DamagedControlFile),
            Some(newer) if newer > FORMAT => Err(Error::NewerFormat(newer)),
            _ => Err(Error::DamagedControlFile),
        }
    }

    fn decode_fields(from: &mut Decoder<'_>) -> Option<Control> {
        let control = Control {
            page_size: from.u32()?,
            segment_blocks: from.u32()?,
            log_segment_bytes: from.u32()?,
            role: *ROLES.get(from.u32()? as usize)?,
            system: SystemId(from.u64()?),
            checkpoint: LogPosition(from.u64()?),
            redo: LogPosition(from.u64()?),
            minimum: LogPosition(from.u64()?),
        };
        (from.0.is_empty() && control.redo <= control.checkpoint).then_some(control)
    }
}

pub(crate) struct ControlFile {
    directory: PathBuf,
    health: Arc<Health>,
    /// What the file holds. Locked while the file is replaced.
    current: Mutex<Control>,
}

impl ControlFile {
    pub(crate) const NAME: &str = "control";
    pub(crate) const NEW_NAME: &str = "control.new";

    /// `current` is what the file in `directory` holds.
    pub(crate) fn new(directory: &Path, health: &Arc<Health>, current: Control) -> Self {
        ControlFile {
            directory: directory.to_owned(),
            health: Arc::clone(health),
            current: Mutex::new(current),
        }
    }

    pub(crate) fn read(directory: &Path) -> Result<Control> {
        let mut bytes = [0; 4096];
        let length = NamedFile::open(directory.join(Self::NAME), false)?.read(&mut bytes, 0)?;
        Control::decode(directory, &bytes[..length])
    }

    pub(crate) fn write(directory: &Path, control: &Control) -> Result<()> {
        let (new, bytes) =
            (NamedFile::open(directory.join(Self::NEW_NAME), true)?, control.encode());
        new.write(&bytes, 0)?;
        new.set_length(bytes.len() as u64)?;
        new.sync()?;
        let Control { redo, checkpoint, minimum, .. } = *control;
        emit!(Event::ControlReplacing { redo, checkpoint, minimum });
        fs::rename(&new.path, directory.join(Self::NAME)).during("rename", &new.path)?;
        files::sync(directory)
    }

    #[track_caller]
    pub(crate) fn get(&self) -> Control {
        *self.current.lock().ignore_poison()
    }

    /// Makes `edit`'s changes durable, if it makes any. A failure stops the engine.
    pub(crate) fn update(&self, edit: impl FnOnce(&mut Control)) -> Result<()> {
        let mut current = self.current.lock().ignore_poison();
        let mut edited = *current;
        edit(&mut edited);
        if edited != *current {
            self.health.check()?;
            self.health.vital(Self::write(&self.directory, &edited))?;
            *current = edited;
        }
        Ok(())
    }
}
