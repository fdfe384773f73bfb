//! How many runs it takes to find a race among many threads, beside shuttle's schedulers. It prints
//! a table of `docs/search.md`. An argument names one of Pinfall's strategies, or `mix`, to show
//! that alone. shuttle's columns take far longer.
//!
//! The programs have the shapes of two families of SCTBench (Thomson, Donaldson and Betts, 2014).

mod shapes;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler, UrwRandomScheduler};

use self::shapes::{Program, Shape};

#[path = "."]
mod ours {
    use pinfall as library;
    pub mod programs;
}

#[path = "."]
#[expect(clippy::duplicate_mod, reason = "the same source, on the other library")]
mod theirs {
    use shuttle as library;
    pub mod programs;
}

const TRIALS: u64 = 20;
const MOST_RUNS: u64 = 10_000;
const PCT_DEPTH: usize = 3;

const PROGRAMS: [Program; 5] = [
    Program { shape: Shape::Reorder, threads: 10 },
    Program { shape: Shape::Reorder, threads: 50 },
    Program { shape: Shape::Reorder, threads: 100 },
    Program { shape: Shape::Twostage, threads: 50 },
    Program { shape: Shape::Twostage, threads: 100 },
];

/// The program counts its own runs, so that surveys and second runs of a seed count too.
#[derive(Default)]
struct Count {
    runs: AtomicU64,
    /// Zero until a run fails.
    first_failure: AtomicU64,
}

impl Count {
    /// A test that makes one run of `program`, and counts it.
    fn test(self: &Arc<Self>, run: fn(Program) -> bool, program: Program) -> impl Fn() + use<> {
        let count = Arc::clone(self);
        move || {
            let number = count.runs.fetch_add(1, SeqCst) + 1;
            if !run(program) {
                let _ = count.first_failure.compare_exchange(0, number, SeqCst, SeqCst);
                panic!("the checker came between the two");
            }
        }
    }

    fn runs_to_failure(&self) -> Option<u64> {
        Some(self.first_failure.load(SeqCst)).filter(|runs| (1..=MOST_RUNS).contains(runs))
    }
}

fn on_pinfall(program: Program, strategy: Option<&str>, trial: u64) -> Option<u64> {
    let count = Arc::<Count>::default();
    let mut search = pinfall::Search::new(count.test(ours::programs::run, program));
    if let Some(strategy) = strategy.filter(|name| *name != "mix") {
        search = search.strategy(strategy);
    }
    let first = trial * MOST_RUNS;
    search.seeds(first..first + MOST_RUNS).shrink_runs(0).run().unwrap();
    count.runs_to_failure()
}

fn on_shuttle(program: Program, scheduler: impl Scheduler + 'static) -> Option<u64> {
    let count = Arc::<Count>::default();
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    let runner = shuttle::Runner::new(scheduler, config);
    let test = count.test(theirs::programs::run, program);
    let _ = catch_unwind(AssertUnwindSafe(|| runner.run(test)));
    count.runs_to_failure()
}

/// The mean over the trials that found it, and how many missed it.
fn cell(trial: impl Fn(u64) -> Option<u64>) -> String {
    let found: Vec<u64> = (0..TRIALS).filter_map(trial).collect();
    let missed = TRIALS - found.len() as u64;
    match found.iter().sum::<u64>().checked_div(found.len() as u64) {
        None => "never".to_owned(),
        Some(mean) if missed == 0 => mean.to_string(),
        Some(mean) => format!("{mean}, missed in {missed}"),
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    // Cargo passes `--bench`.
    let strategy = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    match &strategy {
        Some(strategy) => println!("| Program | `{strategy}` |\n|---|--:|"),
        None => {
            println!("| Program | Pinfall | shuttle's random | shuttle's PCT | shuttle's URW |");
            println!("|---|--:|--:|--:|--:|");
        }
    }
    let runs = MOST_RUNS as usize;
    for program in PROGRAMS {
        let name = format!("{:?}_{}", program.shape, program.threads).to_lowercase();
        let mut cells = vec![name, cell(|it| on_pinfall(program, strategy.as_deref(), it))];
        if strategy.is_none() {
            cells.extend([
                cell(|it| on_shuttle(program, RandomScheduler::new_from_seed(it, runs))),
                cell(|it| on_shuttle(program, PctScheduler::new_from_seed(it, PCT_DEPTH, runs))),
                cell(|it| on_shuttle(program, UrwRandomScheduler::new_from_seed(it, runs))),
            ]);
        }
        println!("| {} |", cells.join(" | "));
    }
}
