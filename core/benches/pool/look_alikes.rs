//! The same loop on std's types, and on the look-alikes with every kind of probe added.

use std::hint::black_box;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use crate::common::{Estimate, print_table, take_turns};

const ROUNDS: usize = 201;
const STEPS: u32 = 200_000;

pub fn measure() {
    let sides: [fn(); 2] = [on_std, on_look_alikes];
    let [std, look_alikes] = take_turns(ROUNDS, sides, |side| {
        let started = Instant::now();
        side();
        started.elapsed().as_secs_f64() * 1e9 / f64::from(STEPS)
    });
    let ratio = Estimate::of_ratios(&look_alikes, &std).show(|ratio| format!("{ratio:.3}"));
    let [std, look_alikes] = [std, look_alikes].map(|times| Estimate::of(times).median);
    print_table(
        "A mutex, a read lock and an atomic add:",
        "std, ns | Look-alikes and probes, ns | Ratio",
        &[format!("{std:.2} | {look_alikes:.2} | {ratio}")],
    );
}

fn on_std() {
    use std::sync::{Mutex, RwLock, atomic::AtomicU32};

    let shared = (Mutex::new(0), RwLock::new(1), AtomicU32::new(0));
    for _ in 0..STEPS {
        let (total, amount, count) = black_box(&shared);
        *total.lock().unwrap() += *amount.read().unwrap();
        count.fetch_add(1, SeqCst);
    }
}

fn on_look_alikes() {
    use pinfall::sync::{Mutex, RwLock, atomic::AtomicU32};

    let shared = (Mutex::new(0), RwLock::new(1), AtomicU32::new(0));
    for step in 0..STEPS {
        let (total, amount, count) = black_box(&shared);
        *total.lock().unwrap() += *amount.read().unwrap();
        pinfall::emit!(format!("took step {step}"));
        pinfall::sometimes!("the count is odd", count.load(SeqCst) % 2 == 1);
        pinfall::yield_point();
        if !pinfall::defect!("forgets-to-count") {
            count.fetch_add(1, SeqCst);
        }
    }
}
