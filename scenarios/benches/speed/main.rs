//! The simulator beside shuttle, the cost of a step of the default scenarios, and two jobs beside
//! one. It ends with the tables of `docs/performance.md`.

mod programs;

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use pinfall::Search;

use self::programs::{Program, Work};

const PROGRAMS: [Program; 6] = [
    Program { work: Work::AtomicAdd, tasks: 4, repeats: 250 },
    Program { work: Work::LockAndUnlock, tasks: 4, repeats: 250 },
    Program { work: Work::LockAndUnlock, tasks: 64, repeats: 100 },
    Program { work: Work::AtomicAdd, tasks: 2, repeats: 5 },
    Program { work: Work::AddUnderLock, tasks: 4, repeats: 250 },
    Program { work: Work::AddUnderLock, tasks: 64, repeats: 100 },
];

/// Runs differ widely, so every sample of the default scenarios has the same seeds.
const SCENARIO_SEEDS: u64 = 1024;

/// Benchmarks `time`, which performs a number of iterations. Returns the median nanoseconds of
/// one, or not a number if the command line left this benchmark out.
fn measure(criterion: &mut Criterion, name: [&str; 2], time: impl Fn(u64) -> Duration) -> f64 {
    const SAMPLES: usize = 10;
    let (mut group, mut samples) = (criterion.benchmark_group(name[0]), Vec::new());
    group.sampling_mode(SamplingMode::Flat).sample_size(SAMPLES);
    group.bench_function(name[1], |bencher| {
        bencher.iter_custom(|iterations| {
            let elapsed = time(iterations);
            samples.push(elapsed.as_nanos() as f64 / iterations as f64);
            elapsed
        });
    });
    // The earlier ones were the warm-up.
    let mut samples = samples.split_off(samples.len().saturating_sub(SAMPLES));
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();

    let figures = PROGRAMS.map(|program| {
        let name = program.name();
        let theirs = measure(&mut criterion, [&name, "shuttle"], |it| program.time_on_shuttle(it));
        let ours = measure(&mut criterion, [&name, "pinfall"], |it| program.time_on_pinfall(it));
        [theirs, ours].map(|run| run / program.operations() as f64)
    });

    let search = Search::new(pinfall_scenarios::suite()).seeds(0..SCENARIO_SEEDS);
    let [one_job, two_jobs] = [1, 2].map(|jobs| {
        let once = || search.clone().jobs(jobs).run().unwrap().elapsed();
        let name = ["default scenarios", &format!("{jobs} at a time")];
        measure(&mut criterion, name, |iterations| (0..iterations).map(|_| once()).sum())
    });
    let steps = search.run().unwrap().steps();

    println!("| Program | shuttle | Pinfall | Times as fast |\n|---|--:|--:|--:|");
    for (program, [theirs, ours]) in PROGRAMS.iter().zip(figures) {
        println!("| {} | {theirs:.0} ns | {ours:.0} ns | {:.1} |", program.name(), theirs / ours);
    }
    let (step, shuttles_add) = (one_job / steps as f64, figures[0][0]);
    println!("\n| Default scenarios | |\n|---|--:|");
    println!("| Steps in a run | {} |", steps / SCENARIO_SEEDS);
    println!("| A step | {step:.0} ns, {:.2} times shuttle's atomic add |", step / shuttles_add);
    println!("| Two jobs | {:.2} times one |", one_job / two_jobs);
}
