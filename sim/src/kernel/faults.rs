//! The one place where a fault is let loose, and how long it lasts.

use super::machines::Machine;
use super::state::Kernel;
use crate::disk::Inode;
use crate::vocabulary::{Action, Anchor, Fault, MachineId};

impl Kernel {
    /// The extent of `fault`, from 1 to `most`, if it strikes `inode` at this disk call.
    /// The caller has checked that the machine allows it.
    pub(super) fn choose_fault(
        &mut self,
        machine: MachineId,
        inode: Inode,
        anchor: Anchor,
        fault: Fault,
        most: u64,
    ) -> Option<u64> {
        if most == 0 || !self.may_choose() || self.is_calm() {
            return None;
        }
        if self.machines[machine].suffers(fault, inode) {
            return Some(1);
        }
        let extent = self.ask_about_fault(anchor, fault, most)?;
        if fault == Fault::ReadOnly || (fault.can_last() && extent > 0) {
            self.machines[machine].make_last(fault, inode);
        }
        Some(extent.clamp(1, most))
    }

    /// Asks the chooser, and records a strike.
    pub(super) fn ask_about_fault(
        &mut self,
        anchor: Anchor,
        fault: Fault,
        most: u64,
    ) -> Option<u64> {
        let extent = self.chooser.fault(anchor, fault, most)?;
        self.recorder.decide(anchor, Action::Fault(fault, extent));
        self.recorder.absorb((fault, extent));
        self.tell((anchor.position, fault, extent));
        self.coverage().faults += 1;
        Some(extent)
    }
}

/// A disk is full, or read-only, for all its files. Any other fault lasts on one.
impl Machine {
    fn suffers(&self, fault: Fault, inode: Inode) -> bool {
        match fault {
            Fault::NoSpace => self.is_full,
            Fault::ReadOnly => self.is_read_only,
            _ => self.lasting_faults.contains(&(fault, inode)),
        }
    }

    fn make_last(&mut self, fault: Fault, inode: Inode) {
        match fault {
            Fault::NoSpace => self.is_full = true,
            Fault::ReadOnly => self.is_read_only = true,
            _ => self.lasting_faults.push((fault, inode)),
        }
    }
}
