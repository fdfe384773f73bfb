//! `pinfall::check` under the test harness. Each test runs itself again, in an empty package.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use tempfile::TempDir;

use crate::child;
use crate::searches::assert_mentions;

/// As the child, checks the program that the parent named. As the parent, makes the package.
fn package() -> Option<TempDir> {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let Some(role) = child::role() else { return Some(tempfile::tempdir().unwrap()) };
    pinfall::check(move || {
        RUNS.fetch_add(1, SeqCst);
        let drawn = pinfall::draw(100);
        assert!(role == "fixed" || drawn != 7, "the unlucky number");
    });
    std::fs::write(format!("{}/runs", env_package()), RUNS.load(SeqCst).to_string()).unwrap();
    None
}

fn env_package() -> String {
    std::env::var("CARGO_MANIFEST_DIR").unwrap()
}

fn run_in(package: &TempDir, role: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let package = ("CARGO_MANIFEST_DIR", package.path().to_str().unwrap());
    child::run(role, &[variables, &[package]].concat())
}

fn after<'a>(output: &'a str, label: &str, end: char) -> &'a str {
    assert_mentions(output, label);
    output.split_once(label).unwrap().1.split(end).next().unwrap()
}

#[test]
fn a_failure_prints_a_command_and_a_seed_that_each_give_it_again() {
    let Some(package) = package() else { return };
    let (passed, output) = run_in(&package, "buggy", &[]);
    assert!(!passed);
    assert_mentions(&output, "the unlucky number");

    let mut shell = Command::new("sh");
    shell.args(["-c", after(&output, "Replay: ", '\n')]).env_remove("CARGO_MANIFEST_DIR");
    let (passed, replayed) = child::output_of(shell.current_dir("/"), "buggy");
    assert!(!passed && !replayed.contains(", seed "), "{replayed}");
    assert_mentions(replayed, "the unlucky number");
    let (passed, fixed) =
        child::output_of(shell.env("CARGO_MANIFEST_DIR", package.path()), "fixed");
    assert!(passed, "{fixed}");
    assert_mentions(fixed, "diverged at");

    let seed: u64 = after(&output, ", seed ", ':').parse().unwrap();
    assert!(!run_in(&package, "buggy", &[("PINFALL_SEED", &seed.to_string())]).0);
    assert!(run_in(&package, "buggy", &[("PINFALL_SEED", &(seed - 1).to_string())]).0);
}

#[test]
fn a_saved_replay_runs_before_the_seeds() {
    let Some(package) = package() else { return };
    let one_seed = [("PINFALL_RUNS", "1")];
    assert!(run_in(&package, "buggy", &one_seed).0);
    assert!(!run_in(&package, "buggy", &[]).0);
    assert!(!run_in(&package, "buggy", &one_seed).0);
    assert!(run_in(&package, "fixed", &one_seed).0);

    let folder = "pinfall-regressions/check/check.a_saved_replay_runs_before_the_seeds";
    let saved = package.path().join(folder).join("panic.ron");
    assert!(saved.is_file());
    std::fs::write(saved, "(version: 1,").unwrap();
    let (passed, output) = run_in(&package, "fixed", &one_seed);
    assert!(!passed);
    assert_mentions(output, "panic.ron:");
}

#[test]
fn variables_say_how_much_to_run() {
    let Some(package) = package() else { return };
    let runs = |variables: &[(&str, &str)]| {
        assert!(run_in(&package, "fixed", variables).0);
        std::fs::read_to_string(package.path().join("runs")).unwrap().parse::<u64>().unwrap()
    };
    // A few seeds run twice, to check that they are deterministic.
    assert!((1000..1100).contains(&runs(&[])));
    assert!((3000..3300).contains(&runs(&[("PINFALL_RUNS", "3000")])));
    assert_eq!(runs(&[("PINFALL_SEED", "1")]), 1);
    assert_eq!(runs(&[("PINFALL_SEED", "1"), ("PINFALL_RUNS", "9"), ("PINFALL_TIME", "1h")]), 9);
    assert!(runs(&[("PINFALL_RUNS", "9000000000000"), ("PINFALL_TIME", "20ms")]) < 9_000_000_000);
}

#[test]
fn a_malformed_variable_is_an_error() {
    let Some(package) = package() else { return };
    let malformed = [
        ("PINFALL_SEED", "-1"),
        ("PINFALL_SEED", ""),
        ("PINFALL_RUNS", "0"),
        ("PINFALL_RUNS", "many"),
        ("PINFALL_TIME", "10"),
        ("PINFALL_REPLAY", ""),
    ];
    for (name, value) in malformed {
        let (passed, output) = run_in(&package, "fixed", &[(name, value)]);
        assert!(!passed);
        assert_mentions(output, &format!("{name}={value:?} is malformed"));
    }
    let (passed, output) = run_in(&package, "fixed", &[("PINFALL_REPLAY", "missing.ron")]);
    assert!(!passed);
    assert_mentions(output, "missing.ron: No such file");
}

#[cfg(feature = "proptest")]
#[test]
fn operations_from_a_proptest_strategy_are_searched_and_shrunk() {
    use pinfall::arbitrary::{Result, Unstructured};
    use pinfall::{Case, Scenario};
    use proptest::{collection::vec, strategy::Just};

    struct SmallNumbers;
    impl Scenario for SmallNumbers {
        type Settings = ();
        type Operation = u32;

        fn name(&self) -> &str {
            "small-numbers"
        }

        fn generate(&self, source: &mut Unstructured<'_>) -> Result<Case<(), u32>> {
            Case::from_strategy(source, (Just(()), vec(vec(0..1000u32, 5), 2)))
        }

        fn run(&self, case: &Case<(), u32>) {
            let operations = case.tasks().iter().flat_map(|task| task.operations());
            operations.for_each(|operation| operation.run(|number| assert!(*number < 999)));
        }
    }
    let report = crate::searches::failure_of(SmallNumbers);
    assert!(report.operations() == 1 && report.seed() > Some(0), "{report}");
    assert_mentions(report, "operation 1: 999");
}
