use std::io::{self, Write};

use pinfall::fs::{self, FileExt};
use pinfall::{Crash, Faults, Machine, Oracle};

use crate::searches::{OnDrop, assert_mentions, failure_of, outcomes, passes};

#[test]
fn a_destructor_that_writes_and_syncs_in_a_power_cut_reaches_nothing() {
    let survivor = outcomes(|| {
        let machine = Machine::new("server");
        machine.set_faults(Faults::none());
        let mut was_dropped = false;
        let ended = machine.boot(|| {
            let file = fs::File::create("log").unwrap();
            fs::File::open(".").unwrap().sync_all().unwrap();
            let _flush = OnDrop(|| {
                (&file).write_all(b"clean shutdown").unwrap();
                file.sync_all().unwrap();
                was_dropped = true;
            });
            machine.crash(Crash::PowerCut);
        });
        assert_eq!((ended, was_dropped), (Err(Crash::PowerCut), true));
        machine.boot(|| fs::read("log").unwrap()).unwrap()
    });
    assert_eq!(survivor, [b""]);
}

fn replace_twice(syncs_file: bool, syncs_directory: bool) {
    let replace = |contents: &[u8]| -> io::Result<()> {
        let mut file = fs::File::create("state.new")?;
        file.write_all(contents)?;
        if syncs_file {
            file.sync_all()?;
        }
        fs::rename("state.new", "state")?;
        if syncs_directory {
            fs::File::open(".")?.sync_all()?;
        }
        Ok(())
    };
    let (machine, oracle) = (Machine::new("server"), Oracle::new());
    for contents in [vec![1; 1500], vec![2; 700]] {
        let _crash =
            machine.boot(|| oracle.write("state", contents.clone(), || replace(&contents)));
    }
    machine.crash(Crash::PowerCut);
    machine.set_faults(Faults::none());
    let found = machine.boot(|| fs::read("state").ok()).unwrap();
    oracle.check_recovered(found.map(|contents| ("state", contents)));
}

#[test]
fn replacing_a_file_is_safe_with_both_syncs_and_only_so() {
    passes(|| replace_twice(true, true));
    let report = failure_of(|| replace_twice(false, true));
    assert!(
        ["lost the write of", "sectors of the write of", "lost the growth of"]
            .iter()
            .any(|it| report.to_string().contains(it)),
        "{report}"
    );
    assert_mentions(failure_of(|| replace_twice(true, false)), "lost the renaming of state.new");
}

#[test]
fn an_open_file_outlives_its_name() {
    let seen = outcomes(|| {
        let [unlinked, replaced] = ["a", "b"].map(|name| fs::File::create_new(name).unwrap());
        fs::remove_file("a").unwrap();
        fs::write("c", "new").unwrap();
        fs::rename("c", "b").unwrap();
        for file in [unlinked, replaced] {
            let mut bytes = [0; 3];
            file.write_all_at(b"old", 0).unwrap();
            file.sync_all().unwrap();
            file.read_exact_at(&mut bytes, 0).unwrap();
            assert_eq!(&bytes, b"old");
        }
        (fs::exists("a").unwrap(), fs::read_to_string("b").unwrap())
    });
    assert_eq!(seen, [(false, "new".to_owned())]);
}
