//! The programs, which are built once on each library. A macro would give all their steps one line.

use std::sync::Arc;

use super::library::sync::Mutex;
use super::library::sync::atomic::{AtomicBool, Ordering::SeqCst};
use super::library::thread;
use crate::shapes::{Program, Shape};

#[derive(Default)]
struct Shared {
    flags: [AtomicBool; 2],
    stages: [Mutex<bool>; 2],
}

fn write(shape: Shape, shared: &Shared) {
    match shape {
        Shape::Reorder => {
            shared.flags[0].store(true, SeqCst);
            shared.flags[1].store(true, SeqCst);
        }
        Shape::Twostage => {
            *shared.stages[0].lock().unwrap() = true;
            *shared.stages[1].lock().unwrap() = true;
        }
    }
}

fn check(shape: Shape, shared: &Shared) -> bool {
    match shape {
        Shape::Reorder => shared.flags[0].load(SeqCst) == shared.flags[1].load(SeqCst),
        Shape::Twostage => {
            let has_begun = *shared.stages[0].lock().unwrap();
            !has_begun || *shared.stages[1].lock().unwrap()
        }
    }
}

/// Whether the checker, which is started last, was content.
pub fn run(Program { shape, threads }: Program) -> bool {
    let shared = Arc::new(Shared::default());
    let mut writers = Vec::new();
    for _ in 1..threads {
        let shared = Arc::clone(&shared);
        writers.push(thread::spawn(move || write(shape, &shared)));
    }
    let checker = thread::spawn(move || check(shape, &shared));
    for writer in writers {
        writer.join().unwrap();
    }
    checker.join().unwrap()
}
