//! Panics inside a run, and the unwinding that ends a dead task.
//!
//! std counts panics per OS thread, and all tasks share one. This file keeps the count per task.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Once;

use super::{RUN, Run, inside, with};
use crate::failure::{Failure, PANIC};

/// The payload that unwinds a dead task. It is private, so that nothing can mistake it for its own.
pub(crate) struct Killed;

#[cold]
pub(super) fn throw_kill() -> ! {
    inside(|run| (run.task().unwinding, run.task().panic) = (true, None));
    resume_unwind(Box::new(Killed))
}

/// Keeps panics inside runs off the terminal: the report shows the one that matters.
pub(super) fn install_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            let site = info.location().map(|it| format!("{}:{}", it.file(), it.line()));
            let noted = RUN.with(|run| {
                let mut run = run.try_borrow_mut().ok()?;
                let run = run.as_mut()?;
                // A second panic in an unwinding task aborts the process, so let it be seen.
                if run.task().unwinding && run.task().panic.is_none() {
                    return None;
                }
                let failure = run.panic_failure(info.payload(), site);
                (run.task().unwinding, run.task().panic) = (true, Some(Box::new(failure)));
                Some(())
            });
            if noted.is_none() {
                previous(info);
            }
        }));
    });
}

impl Run {
    fn panic_failure(&self, payload: &(dyn Any + Send), site: Option<String>) -> Failure {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
        let place = site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
        let task = self.label(self.current);
        let message = format!("{task} panicked{place}: {}", text.unwrap_or("(no message)"));
        Failure { site, ..Failure::new(PANIC, message) }
    }

    /// Called when an unwind has reached the top of the current task.
    pub(super) fn unwound(&mut self, payload: &(dyn Any + Send)) {
        self.task().unwinding = false;
        if !payload.is::<Killed>() {
            let noted = self.task().panic.take();
            let failure = noted.map_or_else(|| self.panic_failure(payload, None), |it| *it);
            self.fail(failure);
        }
    }

    #[inline]
    pub(super) fn is_unwinding(&mut self) -> bool {
        (std::thread::panicking() || self.task().unwinding) && self.is_still_unwinding()
    }

    #[cold]
    fn is_still_unwinding(&mut self) -> bool {
        if std::thread::panicking() {
            // `resume_unwind` calls no hook, so a panic that nobody owns is this task's.
            let unowned = self.tasks.iter().all(|task| !task.unwinding);
            self.task().unwinding |= unowned;
        } else {
            (self.task().unwinding, self.task().panic) = (false, None);
        }
        self.task().unwinding
    }
}

/// Whether the current task, or outside a run the current thread, is unwinding.
#[inline]
pub(crate) fn panicking() -> bool {
    std::thread::panicking() && with(Run::is_unwinding).unwrap_or(true)
}

/// Runs `body` and then `wait`. However `body` ends, nothing unwinds past here before `wait` has
/// returned, not even a kill. Tasks that borrow from the caller's stack rest on that.
pub(crate) fn outlive<T>(body: impl FnOnce() -> T, wait: impl Fn()) -> T {
    let was_unwinding = panicking();
    catch_unwind(AssertUnwindSafe(|| {
        let value = body();
        wait();
        value
    }))
    .unwrap_or_else(|payload| {
        inside(|run| (run.task().unwinding, run.task().shielded) = (was_unwinding, true));
        wait();
        inside(|run| (run.task().unwinding, run.task().shielded) = (true, false));
        resume_unwind(payload)
    })
}
