//! Ctrl-C, and the `SIGTERM` with which a job scheduler asks a job to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};

pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on, those signals are noted and do not end the process.
    pub(super) fn catch() -> Self {
        let arrived = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            let caught = signal_hook::flag::register(signal, Arc::clone(&arrived));
            caught.expect("a process may catch these signals");
        }
        Interrupt(arrived)
    }

    pub(super) fn has_arrived(&self) -> bool {
        self.0.load(SeqCst)
    }

    /// Whether one has arrived. It is then forgotten, so that another can be told from it.
    pub(super) fn take(&self) -> bool {
        self.0.swap(false, SeqCst)
    }
}
