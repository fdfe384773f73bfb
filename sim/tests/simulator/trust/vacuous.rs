//! Tests that are wired wrongly, and so test nothing.

use pinfall::arbitrary::{self, Unstructured};
use pinfall::fs::{self, File, FileExt};
use pinfall::sync::Mutex;
use pinfall::{Case, Crash, Faults, Machine, Oracle, Report, Scenario, Search, Suite, thread};

use crate::child;
use crate::searches::{OnDrop, assert_mentions, failure_of, passes, perfect_machine};

#[track_caller]
fn assert_misuse(report: Report, mistake: &str) {
    assert_eq!(report.failure().rule(), "usage", "{report}");
    assert_mentions(report, mistake);
}

#[test]
fn judging_recovery_needs_a_disk_call_on_a_machine() {
    let report = failure_of(|| {
        let (machine, oracle) = (perfect_machine(), Oracle::new());
        // The test's own disk never fails, so this does not count.
        fs::write("notes", "x").unwrap();
        let _ = machine.boot(|| oracle.write(0, 1, || Ok::<(), ()>(())));
        machine.crash(Crash::PowerCut);
        oracle.check_recovered([(0, 1)]);
    });
    assert_misuse(report, "made a simulated disk call");
}

#[test]
fn an_oracle_may_judge_threads_alone() {
    passes(|| {
        let (oracle, value) = (Oracle::new(), Mutex::new(0));
        let store = |new| {
            *value.lock().unwrap() = new;
            Ok::<(), ()>(())
        };
        thread::scope(|scope| {
            scope.spawn(|| oracle.write(0, 1, || store(1)));
            scope.spawn(|| oracle.write(0, 2, || store(2)));
        });
        oracle.check_recovered([(0, value.into_inner().unwrap())]);
    });
}

#[test]
fn a_file_must_be_opened_on_the_machine_that_uses_it() {
    let report = failure_of(|| {
        let file = File::create_new("early").unwrap();
        let _ = perfect_machine().boot(|| file.write_all_at(&[1], 0));
    });
    assert_misuse(report, "early, which was opened outside it");
}

#[test]
fn a_machine_cannot_write_to_a_real_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("precious");
    let file = File::create_new(&path).unwrap();
    let report = failure_of(move || _ = perfect_machine().boot(|| file.write_all_at(&[1], 0)));
    assert_misuse(report, "a real file");
    assert!(std::fs::read(path).unwrap().is_empty());
}

#[test]
fn a_real_thread_on_any_look_alike_is_the_mistake() {
    let programs: [fn(); 4] = [
        || drop(Mutex::new(0).lock()),
        || thread::spawn(|| {}).join().unwrap(),
        || _ = pinfall::time::Instant::now(),
        || std::thread::spawn(|| drop(Mutex::new(0).lock())).join().unwrap(),
    ];
    for program in programs {
        let report = failure_of(move || drop(std::thread::spawn(program).join()));
        assert_misuse(report, "pinfall::thread::spawn");
    }
}

#[test]
fn a_real_thread_leaves_the_real_disk_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("precious");
    std::fs::write(&path, "real data").unwrap();
    let theirs = path.clone();
    let report = failure_of(move || {
        let clobber = || {
            let _cleanup = OnDrop(|| drop(fs::remove_file(&theirs)));
            fs::write(&theirs, "clobbered").unwrap();
        };
        std::thread::scope(|scope| drop(scope.spawn(clobber).join()));
    });
    assert_misuse(report, "pinfall::thread::spawn");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "real data");
}

#[test]
fn real_threads_beside_a_search_may_use_look_alikes() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        let search = scope.spawn(|| passes(|| std::thread::spawn(|| {}).join().unwrap()));
        while !search.is_finished() {
            let path = folder.path().join("file");
            thread::spawn(move || fs::write(path, "x")).join().unwrap().unwrap();
        }
    });
}

#[test]
fn no_seeds_is_no_pass() {
    let summary = Search::new(|| {}).seeds(5..5).run().unwrap();
    assert_misuse(summary.reports()[0].clone(), "no seed");
}

/// Its generator fails for one seed in `fails_one_in`.
struct Picky {
    fails_one_in: u8,
}

impl Scenario for Picky {
    type Settings = ();
    type Operation = ();

    fn name(&self) -> &str {
        "picky"
    }

    fn generate(&self, source: &mut Unstructured<'_>) -> arbitrary::Result<Case<(), ()>> {
        match source.ratio(1, self.fails_one_in)? {
            true => Err(arbitrary::Error::IncorrectFormat),
            false => source.arbitrary(),
        }
    }

    fn run(&self, _: &Case<(), ()>) {}
}

#[test]
fn a_generator_that_always_fails_is_no_pass() {
    passes(Picky { fails_one_in: 2 });
    let beside_another = Suite::new().scenario(|| {}).scenario(Picky { fails_one_in: 1 });
    assert_misuse(failure_of(beside_another), "the generator of `picky` failed");
}

#[test]
fn a_pass_prints_what_it_covered() {
    if child::role().is_some() {
        let test = || {
            pinfall::sometimes!("a mark that no run reaches", false);
            let machine = Machine::new("server");
            machine.set_faults(Faults::none());
            machine.boot(|| fs::exists("file")).unwrap().unwrap();
            machine.crash(Crash::Kill);
        };
        return Search::new(test).strategy("uniform").seeds(0..10).check();
    }
    let (passed, output) = child::run("pass", &[]);
    assert!(passed, "{output}");
    let line = output.lines().find(|line| line.contains("pinfall: ")).expect(&output);
    assert_mentions(line, "10 runs, ");
    assert_mentions(line, " switches, 10 disk calls, 10 crashes, 0 faults");
    // Each run switches to the server and back, and a seed may add more.
    let switches = line.split(", ").find_map(|part| part.strip_suffix(" switches")).unwrap();
    assert!(switches.parse::<u32>().unwrap() >= 20, "{line}");
    assert_mentions(line, "never reached: ");
    assert_mentions(line, "a mark that no run reaches");
}
