//! What is fixed for a whole run: the engine's settings, the disk's, and the data to start from.

use std::time::Duration;

use pinfall::{Fault, Faults, Profile};
use pinfall_core::RelationId;
use serde::{Deserialize, Serialize};

/// The unit in which the kernel caches a file, and in which a failed sync drops its data.
const KERNEL_PAGE_BYTES: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Forwarding {
    #[serde(alias = "count")]
    Npinned,
    Sentinel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lookups {
    Never,
    InRecovery,
    Always,
}

/// Those that the engine has too mean the same here. Saved replays leave out none, so a default
/// may change, but a new setting's default must mean what runs did without it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) buffers: u32,
    pub(crate) page_size: u32,
    pub(crate) segment_blocks: u32,
    pub(crate) log_segment_bytes: u32,
    pub(crate) pin_limit: u32,
    pub(crate) io_combine_limit: u32,
    pub(crate) io_concurrency: u32,
    pub(crate) maintenance_io_concurrency: u32,
    pub(crate) io_workers: u32,
    pub(crate) forwarding: Forwarding,
    pub(crate) bulk_read_ring: u32,
    pub(crate) bulk_write_ring: u32,
    pub(crate) vacuum_ring: u32,
    /// Pages that are larger than the kernel's have images whatever this says.
    pub(crate) page_images: bool,
    pub(crate) write_zeros: bool,
    pub(crate) lookups: Lookups,
    pub(crate) lookup_divisor: u32,
    pub(crate) sync_queue: u32,
    pub(crate) open_files: u32,
    /// Leaves `pin_limit`, `bulk_read_ring`, `sync_queue` and the cap on rings to the engine's formulas.
    pub(crate) derived_limits: bool,
    pub(crate) checkpoint_interval_ms: u32,
    /// Zero for no background writer.
    pub(crate) background_writer_ms: u32,
    /// Relations 0 and up exist at the start, each with this many blocks, all written.
    pub(crate) relations: u32,
    pub(crate) blocks: u32,
    /// The same for each of their other forks.
    pub(crate) other_fork_blocks: u32,
    /// Whether the engine knows relation `n` as `u32::MAX - n`.
    pub(crate) high_numbers: bool,
    /// How many times each task goes through its operations.
    pub(crate) repeats: u32,
    /// How many of a machine's processes may meet a crash that no operation asks for.
    pub(crate) crashes: u32,
    /// How many more may meet one while they recover.
    pub(crate) recovery_crashes: u32,
    /// How many more operations a task tries, once it has been told that the engine has stopped.
    pub(crate) operations_after_stop: u32,
    /// Whether the engine is left idle before its last check.
    pub(crate) idles: bool,
    /// Whether a primary opens, checks and shuts down under the default schedule. No seed has this.
    /// It keeps an exhaustive search to the schedules of the tasks themselves.
    pub(crate) schedules_only_tasks: bool,
    /// The file system of every machine, unless `--disk` or a replay's own `disk` forces another.
    pub(crate) disk: Profile,
    pub(crate) sector_size: u32,
    pub(crate) bit_rot: bool,
    /// Whether only calls on the data files fail.
    pub(crate) errors_in_data: bool,
    /// Whether a power cut may leave garbage in a file that grew. It turns `write_zeros` off.
    pub(crate) garbage: bool,
    /// How often the standby is fed, and with about how much.
    pub(crate) feed_interval_us: u32,
    pub(crate) feed_bytes: u32,
    /// Whether the standby takes over when the primary has finished.
    pub(crate) promote: bool,
    /// Whether the standby starts as a copy of the primary's directory, and not empty.
    pub(crate) standby_from_copy: bool,
    /// Whether shipments also come twice, damaged, or from elsewhere.
    pub(crate) unreliable_feed: bool,
}

/// The plainest run that can still read ahead: roomy, with no background work.
impl Default for Settings {
    fn default() -> Self {
        Settings {
            buffers: 64,
            page_size: 64,
            segment_blocks: 64,
            log_segment_bytes: 65_536,
            pin_limit: 32,
            io_combine_limit: 4,
            io_concurrency: 0,
            maintenance_io_concurrency: 0,
            io_workers: 0,
            forwarding: Forwarding::Npinned,
            bulk_read_ring: 8,
            bulk_write_ring: 8,
            vacuum_ring: 8,
            page_images: true,
            write_zeros: true,
            lookups: Lookups::InRecovery,
            lookup_divisor: 32,
            sync_queue: 64,
            open_files: 128,
            derived_limits: false,
            checkpoint_interval_ms: 300_000,
            background_writer_ms: 0,
            relations: 1,
            blocks: 4,
            other_fork_blocks: 0,
            high_numbers: false,
            repeats: 1,
            crashes: 2,
            recovery_crashes: 0,
            operations_after_stop: 0,
            idles: false,
            schedules_only_tasks: false,
            disk: Profile::Posix,
            sector_size: 512,
            bit_rot: false,
            errors_in_data: false,
            garbage: false,
            feed_interval_us: 1000,
            feed_bytes: 4096,
            promote: false,
            standby_from_copy: false,
            unreliable_feed: false,
        }
    }
}

impl Settings {
    /// A failed sync can drop one of the kernel's pages and save the next, and so tear ours.
    fn has_page_images(&self) -> bool {
        self.page_images || self.page_size > KERNEL_PAGE_BYTES
    }

    /// The relation that operations mean by `number`.
    pub(super) fn relation_id(&self, number: u8) -> RelationId {
        RelationId(if self.high_numbers { u32::MAX - u32::from(number) } else { number.into() })
    }

    /// The inverse of [`relation_id`](Self::relation_id).
    pub(super) fn relation_number(&self, id: u32) -> u8 {
        (if self.high_numbers { u32::MAX - id } else { id }) as u8
    }

    /// Its I/O workers, a background writer, a checkpointer and a replayer.
    pub(super) fn background_threads(&self) -> usize {
        self.io_workers as usize + 3
    }

    pub(super) fn for_engine(&self, has_standby: bool) -> pinfall_core::Settings {
        let milliseconds = |count: u32| Duration::from_millis(count.into());
        let mut engine = pinfall_core::Settings::default();
        engine.buffers = self.buffers;
        engine.page_size = self.page_size;
        engine.segment_blocks = self.segment_blocks;
        engine.log_segment_bytes = self.log_segment_bytes;
        let unless_derived = |limit| (!self.derived_limits).then_some(limit);
        engine.pin_limit = unless_derived(self.pin_limit);
        engine.io_combine_limit = self.io_combine_limit;
        engine.io_concurrency = self.io_concurrency;
        engine.maintenance_io_concurrency = self.maintenance_io_concurrency;
        engine.io_workers = self.io_workers;
        engine.forwarding = match self.forwarding {
            Forwarding::Npinned => pinfall_core::Forwarding::Count,
            Forwarding::Sentinel => pinfall_core::Forwarding::Sentinel,
        };
        engine.bulk_read_ring = unless_derived(self.bulk_read_ring);
        engine.bulk_write_ring = self.bulk_write_ring;
        engine.vacuum_ring = self.vacuum_ring;
        engine.ring_cap = unless_derived(self.buffers);
        engine.page_images = self.has_page_images();
        // Garbage in place of written zeros cannot be told from a page that has rotted.
        engine.write_zeros = self.write_zeros && !self.garbage;
        engine.lookups = match self.lookups {
            Lookups::Never => pinfall_core::Lookups::Never,
            Lookups::InRecovery => pinfall_core::Lookups::InRecovery,
            Lookups::Always => pinfall_core::Lookups::Always,
        };
        engine.lookup_divisor = self.lookup_divisor;
        engine.sync_queue = unless_derived(self.sync_queue);
        engine.open_files = self.open_files;
        engine.checkpoint_interval = milliseconds(self.checkpoint_interval_ms);
        engine.background_writer_interval =
            (self.background_writer_ms > 0).then(|| milliseconds(self.background_writer_ms));
        engine.keep_log_for_standby = has_standby;
        engine
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        self.for_engine(false).validate().map_err(|error| error.to_string())?;
        let ranges = [
            ("buffers", self.buffers, 4..=1 << 20),
            ("relations", self.relations, 0..=256),
            ("blocks", self.blocks, 0..=1024),
            ("other_fork_blocks", self.other_fork_blocks, 0..=1024),
            ("repeats", self.repeats, 1..=1000),
            ("crashes", self.crashes, 0..=1000),
            ("recovery_crashes", self.recovery_crashes, 0..=1000),
            ("sector_size", self.sector_size, 1..=1 << 20),
            ("feed_interval_us", self.feed_interval_us, 50..=1_000_000),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, value, range)) => Err(format!(
                "{name} must be from {} to {}, not {value}",
                range.start(),
                range.end()
            )),
            None => Ok(()),
        }
    }

    /// These faults, and crashes too.
    pub(super) fn with_crashes(&self, faults: Faults) -> Faults {
        let faults = faults.with(Fault::Kill).with(Fault::PowerCut);
        if self.has_page_images() { faults.with(Fault::TornWrite) } else { faults }
    }

    /// What may go wrong for a machine's process of this number, from 0.
    pub(super) fn faults(&self, process: u32) -> Faults {
        // Errors stop an engine too, so they must end some time for the run to finish.
        if process > self.crashes + 1 {
            return Faults::none();
        }
        let mut faults = Faults::default().with(Fault::StaleSize).with(Fault::PartialWrite);
        if process >= self.crashes {
            faults = faults.without(Fault::Kill).without(Fault::PowerCut);
        }
        if self.bit_rot {
            faults = faults.with(Fault::BitRot);
        }
        if self.garbage {
            faults = faults.with(Fault::Garbage);
        }
        // No engine can repair half a page without an image of it.
        if !self.has_page_images() {
            faults = faults
                .without(Fault::TornWrite)
                .without(Fault::ShortWrite)
                .without(Fault::PartialWrite);
        }
        faults
    }
}
