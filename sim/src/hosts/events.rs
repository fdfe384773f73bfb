//! Typed events, from the code under test and the disk, to the listeners that judge them.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::fmt::Display;
use std::hash::Hash;
use std::rc::Rc;

use crate::kernel::Kernel;
use crate::vocabulary::{ObjectId, Place, StepKind};

type Callback = Rc<RefCell<dyn FnMut(&dyn Any)>>;

pub(super) struct Listener {
    event_type: TypeId,
    callback: Callback,
}

/// What events need of a host.
pub(super) trait Host {
    /// `None` outside a run.
    fn with<R>(action: impl FnOnce(&mut Kernel, &mut Vec<Listener>) -> R) -> Option<R>;

    /// Calls the user's code as an observer.
    fn observe<R>(look: impl FnOnce() -> R) -> R;

    /// Calls user's code that only a traced run calls. It must leave no mark on the run.
    fn describe<R>(describe: impl FnOnce() -> R) -> R;
}

pub(super) fn add_listener<H: Host, E: 'static>(mut listener: impl FnMut(&E) + 'static) {
    let callback: Callback = Rc::new(RefCell::new(move |event: &dyn Any| {
        if let Some(event) = event.downcast_ref() {
            listener(event);
        }
    }));
    let listener = Listener { event_type: TypeId::of::<E>(), callback };
    let added = H::with(|kernel, listeners| {
        kernel.touch(ObjectId::WORLD);
        listeners.push(listener);
    });
    added.expect("`listen` works only inside a run");
}

/// Builds an event, if it would count, and gives it to the digest, the trace and the listeners.
/// `subjects` is called only for the trace.
pub(super) fn emit<H: Host, E: Hash + Display + 'static>(
    place: Place,
    build: impl FnOnce() -> E,
    subjects: impl FnOnce(&E) -> Option<Vec<String>>,
) {
    if H::with(|kernel, _| kernel.is_running()) != Some(true) {
        return;
    }
    H::observe(|| {
        let event = build();
        let is_tracing = H::with(|kernel, _| {
            kernel.absorb(&event);
            kernel.is_tracing()
        });
        if is_tracing == Some(true) {
            let step = H::describe(|| StepKind::Event {
                text: event.to_string(),
                subjects: subjects(&event),
            });
            H::with(|kernel, _| kernel.trace(step, Some(place)));
        }
        notify::<H, E>(&event);
    });
}

/// Gives an event to its listeners. The caller is an observer.
pub(super) fn notify<H: Host, E: 'static>(event: &E) {
    // By index, since the run cannot stay borrowed while a listener uses it.
    for index in 0..H::with(|_, listeners| listeners.len()).unwrap_or(0) {
        let callback = H::with(|_, listeners| {
            let listener = &listeners[index];
            (listener.event_type == TypeId::of::<E>()).then(|| Rc::clone(&listener.callback))
        });
        // A listener that is borrowed has caused this event itself, and does not hear it.
        if let Some(callback) = callback.flatten()
            && let Ok(mut callback) = callback.try_borrow_mut()
        {
            callback(event);
        }
    }
}
