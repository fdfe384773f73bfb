//! Draws the settings of a case.

use arbitrary::{Result, Unstructured};
use pinfall::Profile;

use super::workload::Workload;
use crate::workload::settings::{Forwarding, Lookups, Settings};

/// Draws values. A fuzzer whose bytes have run out gets the first of each list.
struct Dice<'a, 'bytes> {
    source: &'a mut Unstructured<'bytes>,
    /// Whether this case takes some of its settings to their limits.
    is_extreme: bool,
}

impl Dice<'_, '_> {
    fn pick<T: Copy>(&mut self, values: &[T]) -> Result<T> {
        self.source.choose(values).copied()
    }

    fn one_in(&mut self, cases: u32) -> Result<bool> {
        Ok(self.source.int_in_range(1..=cases)? == cases)
    }

    /// With every setting at a limit, little would be left that works. So a third of them are.
    fn pick_or_limit(&mut self, usual: &[u32], limits: &[u32]) -> Result<u32> {
        let values = if self.is_extreme && self.one_in(3)? { limits } else { usual };
        self.pick(values)
    }
}

pub(super) fn draw(
    workload: Workload,
    only_reads: bool,
    source: &mut Unstructured<'_>,
) -> Result<Settings> {
    let mut dice = Dice { source, is_extreme: false };
    dice.is_extreme = dice.one_in(4)?;
    let mut settings = draw_engine(workload, only_reads, &mut dice)?;
    draw_data(workload, only_reads, &mut settings, &mut dice)?;
    draw_trouble(only_reads, &mut settings, &mut dice)?;
    // Large pools and pages make slow runs, so they are rare.
    if workload == Workload::Stream {
        settings = without_background_work(settings);
    } else if dice.one_in(500)? {
        settings = with_postgres_defaults(settings);
    } else if dice.one_in(10)? {
        // The kernel caches, drops and allocates 4 kB at a time. Small pages seldom fill that.
        let page_size = if dice.one_in(40)? { 65_536 } else { 8192 };
        settings = Settings { page_size, log_segment_bytes: 65_536, sector_size: 512, ..settings };
    }
    Ok(settings)
}

fn draw_engine(workload: Workload, only_reads: bool, dice: &mut Dice<'_, '_>) -> Result<Settings> {
    const MOST: u32 = u32::MAX;
    let has_many = workload == Workload::Recovery;
    Ok(Settings {
        buffers: dice.pick(match workload {
            // Pages that are only read would soon all be cached in a larger pool.
            _ if only_reads => &[8, 4, 6, 12, 16],
            Workload::General | Workload::Stream => &[16, 4, 6, 8, 12, 24, 64],
            // Replay and the readers should compete for buffers.
            Workload::Standby => &[16, 4, 5, 6, 8],
            // The threshold for lookups is a fraction of the pool.
            Workload::Recovery => &[64, 16, 128, 256],
        })?,
        page_size: dice.pick(&[64, 32, 128])?,
        segment_blocks: dice.pick_or_limit(&[64, 2, 4, 8, 16], &[1, MOST])?,
        log_segment_bytes: dice.pick_or_limit(&[65_536, 256, 1024], &[64, MOST])?,
        // The first eight are always counted as taken.
        pin_limit: dice.pick_or_limit(&[32, 10, 12, 16, 64], &[0, 8, 9, MOST])?,
        io_combine_limit: dice.pick_or_limit(&[2, 3, 4, 8], &[1, 128])?,
        io_concurrency: dice.pick_or_limit(&[0, 1, 2], &[16, 1000])?,
        maintenance_io_concurrency: dice.pick_or_limit(&[0, 1, 3], &[1000])?,
        io_workers: dice.pick_or_limit(&[0, 1, 2], &[8])?,
        forwarding: dice.pick(&[Forwarding::Npinned, Forwarding::Sentinel])?,
        bulk_read_ring: dice.pick_or_limit(&[8, 2, 3, 4], &[0, 1, MOST])?,
        bulk_write_ring: dice.pick_or_limit(&[8, 2, 4], &[0, 1, MOST])?,
        vacuum_ring: dice.pick_or_limit(&[8, 2, 4], &[0, 1, MOST])?,
        // Without images no write may be torn, so that setting tests less.
        page_images: !dice.one_in(4)?,
        write_zeros: dice.pick(&[true, false])?,
        lookups: dice.pick(&[Lookups::InRecovery, Lookups::Always, Lookups::Never])?,
        lookup_divisor: dice
            .pick_or_limit(if has_many { &[32, 16, 8] } else { &[1, 2, 4] }, &[32, MOST])?,
        sync_queue: dice.pick_or_limit(&[64, 2, 4], &[1, MOST])?,
        open_files: dice.pick_or_limit(&[128, 2, 4], &[1, MOST])?,
        derived_limits: dice.is_extreme && dice.one_in(4)?,
        // A timer that fires often hides what only a lack of checkpoints shows, so half never do.
        checkpoint_interval_ms: if dice.one_in(2)? {
            dice.pick_or_limit(&[2, 10, 50], &[1])?
        } else {
            300_000
        },
        background_writer_ms: dice.pick(&[0, 1, 5])?,
        high_numbers: dice.is_extreme && dice.one_in(3)?,
        feed_interval_us: dice.pick(&[1000, 100, 300, 5000])?,
        feed_bytes: dice.pick_or_limit(&[4096, 1, 200], &[0, MOST])?,
        promote: dice.one_in(3)?,
        standby_from_copy: dice.one_in(4)?,
        ..Settings::default()
    })
}

fn draw_data(
    workload: Workload,
    only_reads: bool,
    settings: &mut Settings,
    dice: &mut Dice<'_, '_>,
) -> Result<()> {
    // Backends meet most when they share one relation.
    settings.relations = dice.pick(match workload {
        Workload::Recovery => &[4, 2, 8, 24],
        _ if only_reads => &[1, 1, 1, 2],
        _ => &[1, 1, 1, 1, 2, 2, 3, 0],
    })?;
    settings.blocks = dice.pick(match workload {
        // More than the pool holds, most of the time.
        _ if only_reads => &[16, 8, 12, 24],
        Workload::General | Workload::Stream => &[8, 2, 4, 6, 12, 16, 24],
        Workload::Standby => &[6, 1, 2, 5, 8, 10],
        Workload::Recovery => &[1, 0, 2, 3],
    })?;
    // They lengthen the set-up and every check, and share most of their code with the main fork.
    if !only_reads && dice.one_in(4)? {
        settings.other_fork_blocks = dice.pick(&[1, 2, 3])?;
    }
    if settings.relations == 0 {
        settings.blocks = 0;
    } else if !only_reads && dice.one_in(40)? {
        // Enough relations that a drop of them all searches a sorted list.
        settings.relations = 24;
        settings.blocks = 1;
    }
    Ok(())
}

fn draw_trouble(only_reads: bool, settings: &mut Settings, dice: &mut Dice<'_, '_>) -> Result<()> {
    use Profile::{Btrfs, Ext4, Posix, Xfs};
    // A crash can take nothing from a run that only reads.
    if only_reads {
        settings.crashes = 0;
    } else {
        settings.crashes = dice.pick(&[0, 1, 2, 3])?;
        settings.recovery_crashes = dice.pick(&[0, 0, 1, 2])?;
    }
    settings.operations_after_stop = dice.pick(&[0, 1, 4])?;
    settings.idles = dice.one_in(3)?;
    settings.unreliable_feed = dice.one_in(3)?;
    // `posix` promises least, so it finds most.
    settings.disk = dice.pick(&[Posix, Posix, Ext4, Xfs, Btrfs])?;
    settings.sector_size = dice.pick(&[512, 16, 8, 1])?;
    // Most calls are on the log and the control file, where the first error stops the engine.
    settings.errors_in_data = dice.one_in(2)?;
    // Rot can end a run early, and garbage switches `write_zeros` off.
    settings.bit_rot = dice.one_in(8)?;
    settings.garbage = dice.one_in(4)?;
    Ok(())
}

fn without_background_work(settings: Settings) -> Settings {
    Settings {
        relations: 1,
        crashes: 0,
        idles: false,
        checkpoint_interval_ms: 300_000,
        background_writer_ms: 0,
        ..settings
    }
}

fn with_postgres_defaults(settings: Settings) -> Settings {
    Settings {
        buffers: 16_384,
        page_size: 8192,
        segment_blocks: 131_072,
        log_segment_bytes: 16 << 20,
        pin_limit: 94,
        io_combine_limit: 16,
        io_concurrency: 16,
        maintenance_io_concurrency: 16,
        io_workers: 3,
        bulk_read_ring: 94,
        bulk_write_ring: 2048,
        vacuum_ring: 256,
        page_images: true,
        lookups: Lookups::InRecovery,
        lookup_divisor: 32,
        sync_queue: 16_384,
        open_files: 128,
        derived_limits: false,
        checkpoint_interval_ms: 300_000,
        background_writer_ms: 200,
        sector_size: 512,
        ..settings
    }
}
