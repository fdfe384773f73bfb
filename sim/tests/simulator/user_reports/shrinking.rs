//! A bug that needs three operations, a switch and a crash, hidden among two hundred operations.

use pinfall::arbitrary::{self, Unstructured};
use pinfall::fs::{self, FileExt};
use pinfall::sync::atomic::{AtomicBool, Ordering::SeqCst};
use pinfall::{Case, Faults, Machine, Oracle, Scenario, Search, thread};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Step {
    EnableGroupCommit,
    Set(u8),
    Scan,
}

struct Store {
    file: fs::File,
    groups_commits: AtomicBool,
    is_syncing: AtomicBool,
}

impl Store {
    fn set(&self, slot: u8) -> std::io::Result<()> {
        self.file.write_all_at(&[1], slot.into())?;
        // The hard bug: the sync that it relies on may have begun before the write.
        if self.groups_commits.load(SeqCst) && self.is_syncing.swap(true, SeqCst) {
            return Ok(());
        }
        self.file.sync_data()?;
        self.is_syncing.store(false, SeqCst);
        Ok(())
    }

    fn perform(&self, step: Step, oracle: &Oracle<usize, u8>) {
        match step {
            Step::EnableGroupCommit => self.groups_commits.store(true, SeqCst),
            Step::Set(slot) => oracle.write(slot.into(), 1, || self.set(slot)).unwrap(),
            // The easy bug, which deleting the earlier operations lays bare.
            Step::Scan => assert!(self.file.metadata().unwrap().len() > 0),
        }
    }
}

struct Haystack;

impl Scenario for Haystack {
    type Settings = ();
    type Operation = Step;

    fn name(&self) -> &str {
        "haystack"
    }

    fn generate(&self, source: &mut Unstructured<'_>) -> arbitrary::Result<Case<(), Step>> {
        let mut case = Case::new(());
        for name in ["left", "right"] {
            let mut steps = vec![Step::Set(0)];
            for _ in 1..100 {
                let set = Step::Set(source.arbitrary()?);
                steps.push(*source.choose(&[set, set, Step::Scan, Step::EnableGroupCommit])?);
            }
            case.add_task(name, steps);
        }
        Ok(case)
    }

    fn run(&self, case: &Case<(), Step>) {
        let (machine, oracle) = (Machine::new("server"), Oracle::new());
        machine.set_faults(Faults::crashes());
        let _crash = machine.boot(|| {
            let file = fs::File::create("slots").unwrap();
            fs::File::open(".").unwrap().sync_all().unwrap();
            let store = Store { file, groups_commits: false.into(), is_syncing: false.into() };
            thread::scope(|scope| {
                for task in case.tasks() {
                    let perform = |step: &Step| store.perform(*step, &oracle);
                    let body = move || task.operations().iter().for_each(|it| it.run(perform));
                    thread::Builder::new()
                        .name(task.name().into())
                        .spawn_scoped(scope, body)
                        .unwrap();
                }
            });
        });
        machine.set_faults(Faults::none());
        let slots = machine.boot(|| fs::read("slots").unwrap_or_default()).unwrap();
        oracle.check_recovered(slots.into_iter().enumerate().filter(|(_, byte)| *byte != 0));
    }
}

#[test]
fn a_long_case_shrinks_to_its_core_and_stays_the_same_bug() {
    (0..3).for_each(|start| shrinks_from(start * 1_000_000));
}

fn shrinks_from(first_seed: u64) {
    let search = Search::new(Haystack).seeds(first_seed..first_seed + 20_000);
    let found = search.clone().shrink_runs(0).run().unwrap().reports()[0].clone();
    assert_eq!((found.failure().rule(), found.operations()), ("oracle.recovery", 200));

    let report = search.run().unwrap().reports()[0].clone();
    assert_eq!(report.failure().rule(), "oracle.recovery", "{report}");
    assert_eq!((report.operations(), report.preemptions(), report.faults()), (3, 1, 1), "{report}");
}
