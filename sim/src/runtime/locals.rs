//! Each task's own values of the `thread_local!` keys that it has used.

use std::any::Any;
use std::rc::Rc;

use super::{Run, inside};

pub(super) struct Local {
    /// The address of the key. It is only ever compared.
    key: usize,
    /// `None` once the task has begun to drop it.
    value: Option<Rc<dyn Any>>,
}

/// The current task's value for `key`, unless it has been dropped.
pub(crate) fn task_local<T: 'static>(key: usize, initial: fn() -> T) -> Option<Rc<T>> {
    let find = |run: &mut Run| {
        run.task().locals.iter().find(|local| local.key == key).map(|local| local.value.clone())
    };
    if let Some(known) = inside(find) {
        return known?.downcast().ok();
    }
    let value = Rc::new(initial());
    inside(|run| run.task().locals.push(Local { key, value: Some(value.clone()) }));
    Some(value)
}

impl Run {
    /// The next value for an ending task to drop, the newest first.
    pub(super) fn take_next_local(&mut self) -> Option<Rc<dyn Any>> {
        self.task().locals.iter_mut().rev().find_map(|local| local.value.take())
    }
}
