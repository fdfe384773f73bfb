//! How a simulated file system call is made: pass the point, act on the disk, tell the listeners.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustix::io::Errno;

use super::{DiskAction, DiskEvent};
use crate::decision::Anchor;
use crate::disk::{Disk, Inode};
use crate::fault::Fault;
use crate::runtime::{self, DiskCall, MachineState, PointKind, Run};
use crate::trace::StepKind;

/// One call in progress.
pub(super) struct Call<'a> {
    run: &'a mut Run,
    frame: DiskCall,
    /// The file that faults and events are reported on.
    pub(super) path: Arc<Path>,
    events: Vec<DiskEvent>,
}

impl Call<'_> {
    pub(super) fn machine(&mut self) -> &mut MachineState {
        self.frame.machine(self.run)
    }

    pub(super) fn disk(&mut self) -> &mut Disk {
        &mut self.machine().disk
    }

    pub(super) fn anchor(&self) -> Anchor {
        self.frame.anchor
    }

    pub(super) fn note(&mut self, action: DiskAction) {
        self.events.push(DiskEvent { path: self.path.clone(), action });
    }

    /// The extent of `fault`, from 1 to `most`, if it strikes. The caller reports it.
    pub(super) fn strikes_silently(&mut self, fault: Fault, most: u64) -> Option<u64> {
        self.frame.strikes(self.run, fault, most)
    }

    /// The extent of `fault`, from 1 to `most`, if it strikes.
    pub(super) fn strikes(&mut self, fault: Fault, offset: u64, most: u64) -> Option<u64> {
        let extent = self.strikes_silently(fault, most)?;
        self.note(DiskAction::Struck { fault, offset });
        Some(extent)
    }

    /// Fails with the error of the first of `faults` that strikes.
    pub(super) fn survive(&mut self, faults: &[Fault], offset: u64) -> io::Result<()> {
        match faults.iter().find(|&&fault| self.strikes(fault, offset, 1).is_some()) {
            None => Ok(()),
            Some(Fault::Interrupted) => Err(Errno::INTR.into()),
            Some(Fault::NoSpace) => Err(Errno::NOSPC.into()),
            Some(_) => Err(Errno::IO.into()),
        }
    }

    pub(super) fn note_lost_data(&mut self) {
        self.frame.note_lost_data(self.run);
    }
}

/// What a call acts on.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Path(&'a Path),
    Open { machine: usize, inode: Inode },
}

#[track_caller]
pub(super) fn call<T>(
    kind: PointKind,
    target: Target<'_>,
    act: impl FnOnce(&mut Call<'_>) -> io::Result<T>,
) -> io::Result<T> {
    let location = std::panic::Location::caller();
    let (machine, inode) = match target {
        Target::Path(_) => (runtime::inside(|run| run.current_machine()), Inode(0)),
        Target::Open { machine, inode } => (machine, inode),
    };
    let path = |run: &mut Run| match target {
        Target::Path(path) => Arc::from(path),
        Target::Open { .. } => Arc::clone(run.machine(machine).disk.path(inode)),
    };
    let frame = DiskCall::begin(kind, machine, inode, location);
    if let Some(deadline) = runtime::inside(|run| frame.delay(run)) {
        let action = DiskAction::Struck { fault: Fault::SlowIo, offset: 0 };
        runtime::emit(StepKind::Fault, location, || DiskEvent {
            path: runtime::inside(path),
            action,
        });
        DiskCall::stay_in_flight(deadline, location);
    }

    let (result, events) = runtime::inside(|run| {
        let mut call = Call { path: path(run), run, frame, events: Vec::new() };
        (act(&mut call), call.events)
    });
    for event in events {
        let struck = matches!(event.action, DiskAction::Struck { .. });
        runtime::emit(if struck { StepKind::Fault } else { StepKind::Disk }, location, || event);
    }
    result
}
