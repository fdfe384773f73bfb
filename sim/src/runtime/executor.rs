//! The OS thread that runs live on, and the watchdog that waits for it.
//!
//! Runs get a thread of their own because they can ruin it. A leaked task leaves std believing
//! that the thread is panicking, and may point into its thread-locals, so the thread is parked for
//! good and replaced. A task that blocks outside the simulator never gives the thread back at all.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Location, identity, logging, panics, signals};
use crate::failure::{Failure, USAGE};
use crate::schedule::TaskId;

/// A run that passes no point for this many checks in a row is stuck. Counting checks, and not
/// time, keeps a suspended process from being blamed when it resumes.
const SILENT_CHECKS: u32 = 40;
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// Each parked thread keeps its memory, so an executor gives up after this many.
const MOST_PARKED_THREADS: u32 = 2000;

thread_local! {
    static PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() };
    static SPOILED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn pulse() -> Arc<Pulse> {
    PULSE.with(|pulse| Arc::clone(pulse.get().expect("runs start on an executor's thread")))
}

pub(super) fn spoil_thread() {
    SPOILED.set(true);
}

/// Whether a job must return now, and leave further runs to a new thread.
pub(crate) fn thread_is_spoiled() -> bool {
    SPOILED.get()
}

/// The signs of life that a run's thread shows its watchdog.
#[derive(Default)]
pub(super) struct Pulse {
    beats: AtomicU64,
    serial: AtomicU64,
    task: AtomicU32,
    location: AtomicPtr<std::panic::Location<'static>>,
    names: Mutex<Vec<(TaskId, Arc<str>)>>,
}

impl Pulse {
    pub(super) fn begin_run(&self, serial: u64) {
        self.serial.store(serial, Ordering::Relaxed);
        self.location.store(std::ptr::null_mut(), Ordering::Release);
        self.names.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub(super) fn name_task(&self, task: TaskId, name: &Arc<str>) {
        self.names.lock().unwrap_or_else(PoisonError::into_inner).push((task, Arc::clone(name)));
    }

    #[inline]
    pub(super) fn note_task(&self, task: TaskId) {
        self.task.store(task.0, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn beat(&self, location: Location) {
        self.beats.store(self.beats.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        self.location.store(std::ptr::from_ref(location).cast_mut(), Ordering::Release);
    }

    fn read(&self) -> (u64, u64) {
        (self.serial.load(Ordering::Relaxed), self.beats.load(Ordering::Relaxed))
    }

    #[allow(unsafe_code)]
    fn describe_stuck_task(&self) -> Failure {
        let task = TaskId(self.task.load(Ordering::Relaxed));
        let names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        let name = match names.iter().find(|(id, _)| *id == task) {
            Some((_, name)) => name.to_string(),
            None => {
                format!("thread {}", 1 + task.index() - names.partition_point(|it| it.0 < task))
            }
        };
        // SAFETY: the pointer is null, or was made in `beat` from a `&'static Location`.
        let location = unsafe { self.location.load(Ordering::Acquire).as_ref() };
        let last =
            location.map(|it| format!(" The run's last point was at {}:{}.", it.file(), it.line()));
        let seconds = (CHECK_INTERVAL * SILENT_CHECKS).as_secs();
        let message = format!(
            "{name} has passed no scheduling point for {seconds} seconds. It is blocked outside \
             the simulator, as on a lock or channel of std's own, or it loops for ever.{}",
            last.unwrap_or_default(),
        );
        Failure::new(USAGE, message)
    }
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Executor {
    thread: Option<(Sender<Job>, Arc<Pulse>)>,
    parked_threads: u32,
}

impl Executor {
    /// Calls `job` on the runs' thread. Fails if a run gets stuck, or too many have leaked.
    pub(crate) fn call<R: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> R + Send + 'static,
    ) -> Result<R, Box<Failure>> {
        if self.parked_threads >= MOST_PARKED_THREADS {
            let message = format!(
                "{MOST_PARKED_THREADS} runs have leaked tasks, because a destructor waited for \
                 something that a crash had ended; skip the wait if `thread::panicking()`"
            );
            return Err(Box::new(Failure::new(USAGE, message)));
        }
        let (jobs, pulse) = self.thread.take().unwrap_or_else(start_thread);
        let (reply, answer) = mpsc::channel();
        let _ = jobs.send(Box::new(move || {
            let _ = reply.send((catch_unwind(AssertUnwindSafe(job)), thread_is_spoiled()));
        }));

        let (mut last_seen, mut silent_checks) = (pulse.read(), 0);
        while silent_checks < SILENT_CHECKS {
            match answer.recv_timeout(CHECK_INTERVAL) {
                Ok((result, spoiled)) => {
                    self.parked_threads += u32::from(spoiled);
                    self.thread = (!spoiled).then_some((jobs, pulse));
                    return Ok(result.unwrap_or_else(|payload| resume_unwind(payload)));
                }
                Err(RecvTimeoutError::Timeout) if pulse.read() == last_seen => silent_checks += 1,
                Err(RecvTimeoutError::Timeout) => (last_seen, silent_checks) = (pulse.read(), 0),
                Err(RecvTimeoutError::Disconnected) => unreachable!("every job replies"),
            }
        }
        identity::end_run(last_seen.0);
        Err(Box::new(pulse.describe_stuck_task()))
    }
}

fn start_thread() -> (Sender<Job>, Arc<Pulse>) {
    panics::install_hook();
    signals::install_handlers();
    let (jobs, queue) = mpsc::channel::<Job>();
    let pulse = Arc::new(Pulse::default());
    let ours = Arc::clone(&pulse);
    let body = move || {
        PULSE.with(|pulse| drop(pulse.set(ours)));
        let _silence = logging::silence();
        for job in queue {
            job();
        }
        while thread_is_spoiled() {
            std::thread::park();
        }
    };
    let builder = std::thread::Builder::new().name("pinfall".to_owned());
    builder.spawn(body).expect("the system can start another thread");
    (jobs, pulse)
}
