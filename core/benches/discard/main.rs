//! Recovery of truncations, finding their buffers by a scan of the pool and by lookups.
//!
//! An argument of `small` or `sweep` runs only that experiment. A path that ends in `.svg` gets a
//! plot of the sweep. A relative one starts from the root of the workspace.

#[path = "../common/mod.rs"]
mod common;
mod crash;
mod plot;
mod spans;

use std::path::Path;

use common::{percent, print_table};
use crash::{Comparison, Crash};

struct PoolSize {
    /// What that many buffers come to with pages of 8 kB.
    name: &'static str,
    buffers: u32,
    /// Recoveries of each side. A short one is noisier, and cheaper to repeat.
    rounds: usize,
}

const POOLS: [PoolSize; 4] = [
    PoolSize { name: "128 MB", buffers: 16_384, rounds: 31 },
    PoolSize { name: "1 GB", buffers: 131_072, rounds: 15 },
    PoolSize { name: "20 GB", buffers: 2_621_440, rounds: 5 },
    PoolSize { name: "100 GB", buffers: 13_107_200, rounds: 5 },
];

const SMALL_RELATIONS: u32 = 1000;
/// The sweep's relation has the pool's buffers divided by each of these, in blocks.
const DIVISORS: [u32; 9] = [512, 256, 128, 64, 32, 16, 8, 4, 2];
/// Larger relations are left out of the sweep, since they would double its time.
const MOST_BLOCKS: u32 = 2_000_000;
const SMALLEST_PAGE: u32 = 32;

fn main() {
    common::require_real_benchmark();
    let is_named = |name: &str| std::env::args().any(|argument| argument == name);
    if !is_named("sweep") {
        small_relations();
    }
    if !is_named("small") {
        sweep();
    }
    println!("\nPeak resident memory: {:.2} GB", peak_resident_bytes() / 1e9);
}

fn small_relations() {
    let crash = Crash::after_truncating(SMALL_RELATIONS, 1, 8192);
    let rows = POOLS.map(|pool| {
        eprintln!("{SMALL_RELATIONS} relations, {}", pool.name);
        let Comparison { scan, lookups, .. } = crash.compare(pool.buffers, pool.rounds);
        let buffers_scanned = f64::from(pool.buffers) * f64::from(SMALL_RELATIONS);
        format!(
            "{} | {} | {} | {} | {:.2}",
            pool.name,
            speed_up(scan.discard, lookups.discard),
            speed_up(scan.recovery, lookups.recovery),
            speed_up(scan.open, lookups.open),
            scan.discard * 1e9 / buffers_scanned,
        )
    });
    print_table(
        &format!("{SMALL_RELATIONS} relations of one block. Milliseconds by scan / by lookups:"),
        "Pool | Discard step | Whole recovery | `Engine::open` | Scan, ns a buffer",
        &rows,
    );
}

fn sweep() {
    let results = POOLS.map(|pool| {
        let compare = |blocks| {
            eprintln!("One relation of {blocks} blocks, {}", pool.name);
            Crash::after_truncating(1, blocks, SMALLEST_PAGE).compare(pool.buffers, pool.rounds)
        };
        let sizes = DIVISORS.into_iter().map(|divisor| pool.buffers / divisor);
        sizes.take_while(|blocks| *blocks <= MOST_BLOCKS).map(compare).collect::<Vec<_>>()
    });
    let sizes = DIVISORS.map(|divisor| format!("N/{divisor}"));
    let table = |title: &str, cell: fn(&Comparison) -> String| {
        let row = |(pool, results): (&PoolSize, &Vec<Comparison>)| {
            let mut cells: Vec<_> = results.iter().map(cell).collect();
            cells.resize(DIVISORS.len(), "not run".to_owned());
            format!("{} | {}", pool.name, cells.join(" | "))
        };
        let rows: Vec<_> = POOLS.iter().zip(&results).map(row).collect();
        print_table(title, &format!("Pool | {}", sizes.join(" | ")), &rows);
    };
    table("One relation. Milliseconds in the discard step, by scan / by lookups:", |it| {
        format!("{} / {}", milliseconds(it.scan.discard), milliseconds(it.lookups.discard))
    });
    table("The change in the discard step, with lookups:", |it| percent(it.ratios.discard));
    table("The change in whole recovery, with lookups:", |it| percent(it.ratios.recovery));

    if let Some(path) = std::env::args().find(|argument| argument.ends_with(".svg")) {
        let lines = POOLS.iter().zip(&results).map(|(pool, results)| plot::Line {
            name: pool.name,
            ratios: results.iter().map(|it| it.ratios.discard).collect(),
        });
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        std::fs::write(workspace.join(path), plot::svg(&sizes, &Vec::from_iter(lines))).unwrap();
    }
}

fn speed_up(scan: f64, lookups: f64) -> String {
    let ratio = three_digits(scan / lookups);
    format!("{} / {} = **{ratio}×**", milliseconds(scan), milliseconds(lookups))
}

fn milliseconds(seconds: f64) -> String {
    three_digits(seconds * 1e3)
}

fn three_digits(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).max(0.0) as usize;
    format!("{number:.decimals$}")
}

fn peak_resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}
