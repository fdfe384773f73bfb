//! A small threaded log with two bugs, and the test that finds both. `docs/porting.md` explains it.
//!
//!     cargo run -p pinfall --features sim --example log

use std::io;

use pinfall::fs::{self, File, FileExt};
use pinfall::sync::atomic::{AtomicU64, Ordering::SeqCst};
use pinfall::{Faults, Machine, Oracle, Search, defect, thread};

const RECORD_BYTES: usize = 8;

/// Holds numbers other than zero, which marks a record that was never written.
struct Log {
    file: File,
    end: AtomicU64,
}

impl Log {
    fn create() -> io::Result<Log> {
        let file = File::create("log")?;
        if !defect!("no-directory-sync") {
            File::open(".")?.sync_all()?;
        }
        Ok(Log { file, end: AtomicU64::new(0) })
    }

    /// Once this returns `Ok`, the record survives any crash.
    fn append(&self, record: u64) -> io::Result<()> {
        self.file.write_all_at(&record.to_le_bytes(), self.reserve())?;
        self.file.sync_data()
    }

    fn reserve(&self) -> u64 {
        if defect!("racy-reserve") {
            let offset = self.end.load(SeqCst);
            self.end.store(offset + RECORD_BYTES as u64, SeqCst);
            return offset;
        }
        self.end.fetch_add(RECORD_BYTES as u64, SeqCst)
    }

    fn recover() -> io::Result<Vec<u64>> {
        let bytes = if fs::exists("log")? { fs::read("log")? } else { Vec::new() };
        let records = bytes.as_chunks::<RECORD_BYTES>().0.iter().copied().map(u64::from_le_bytes);
        Ok(records.filter(|record| *record != 0).collect())
    }
}

fn crash_and_recover() {
    let (machine, oracle) = (Machine::new("server"), Oracle::new());
    machine.set_faults(Faults::crashes());
    let _crash = machine.boot(|| {
        let log = Log::create().unwrap();
        let append = |record| oracle.write(record, "present", || log.append(record)).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| append(1));
            scope.spawn(|| append(2));
        });
    });

    machine.set_faults(Faults::none());
    let records = machine.boot(Log::recover).unwrap().unwrap();
    oracle.check_recovered(records.into_iter().map(|record| (record, "present")));
}

#[test]
fn acknowledged_records_survive() {
    pinfall::check(crash_and_recover);
}

#[test]
fn they_survive_every_crash_under_two_preemptions() {
    let bounds = pinfall::Bounds::preemptions(2).crashes(1);
    let exploration = Search::new(crash_and_recover).exhaust(bounds).unwrap();
    println!("{exploration}");
    assert!(exploration.is_complete());
}

fn main() -> Result<(), pinfall::Error> {
    for defect in ["racy-reserve", "no-directory-sync"] {
        let summary = Search::new(crash_and_recover).defect(defect).run()?;
        println!("{}", summary.reports().first().expect("the bug is found"));
    }
    let summary = Search::new(crash_and_recover).run()?;
    assert!(summary.reports().is_empty(), "{}", summary.reports()[0]);
    println!("With both fixed, {} runs pass.", summary.runs());
    Ok(())
}
