//! Last words: when a stack overflow or an abort ends the process, say which seed was running.

use std::cell::Cell;
use std::io::Write;
use std::sync::OnceLock;

use libc::{SIGABRT, SIGBUS, SIGSEGV, c_int};

use super::Plan;
use crate::schedule::Improvise;

const SIGNALS: [c_int; 3] = [SIGSEGV, SIGBUS, SIGABRT];

/// The handlers that ours replaced, in the order of `SIGNALS`.
static PREVIOUS: OnceLock<[libc::sigaction; 3]> = OnceLock::new();

#[derive(Clone, Copy)]
enum Running {
    Nothing,
    Seed(u64),
    Replay,
}

thread_local! {
    static RUNNING: Cell<Running> = const { Cell::new(Running::Nothing) };
}

pub(super) fn note_plan(plan: Option<&Plan>) {
    RUNNING.set(match plan.map(|plan| &plan.improvise) {
        Some(Improvise::Everything { seed, .. }) => Running::Seed(*seed),
        Some(_) => Running::Replay,
        None => Running::Nothing,
    });
}

#[allow(unsafe_code)]
pub(super) fn install_handlers() {
    PREVIOUS.get_or_init(|| {
        // SAFETY: all zeros is a valid `sigaction`, both pointers are to live values, and the
        // handler does only what a signal handler may. It runs on the alternate stack that std
        // gives every thread, since the task's own may be full.
        SIGNALS.map(|signal| unsafe {
            let (mut ours, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            ours.sa_sigaction = last_words as extern "C" fn(c_int) as libc::sighandler_t;
            ours.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &ours, &mut previous);
            previous
        })
    });
}

#[allow(unsafe_code)]
extern "C" fn last_words(signal: c_int) {
    let cause = match signal {
        SIGABRT => "aborted, perhaps because a destructor panicked",
        _ => "faulted, probably because a task overflowed its stack",
    };
    let mut line = std::io::Cursor::new([0; 160]);
    let _ = match RUNNING.get() {
        Running::Nothing => Ok(()),
        Running::Seed(seed) => writeln!(line, "pinfall: seed {seed} {cause}"),
        Running::Replay => writeln!(line, "pinfall: a replayed run {cause}"),
    };
    let index = SIGNALS.iter().position(|known| *known == signal);
    // SAFETY: `write`, `sigaction` and `raise` are safe in a signal handler, and the pointers are
    // to live values. A fault happens again on return, and then meets the previous handler.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize);
        if let (Some(previous), Some(index)) = (PREVIOUS.get(), index) {
            libc::sigaction(signal, &previous[index], std::ptr::null_mut());
        }
        if signal == SIGABRT {
            libc::raise(signal);
        }
    }
}
