//! What is wrong with an open store, and finishing what it could not do earlier.

use super::{Actor, Store, journal, lock};
use crate::Result;

/// Sealing gives new bytes each time, so to store this is a true test of the disk.
const PROBE: &str = "probe";

/// Something that is wrong with an open store. It names no one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreFault {
    /// The store cannot be relied on to keep or to know a change.
    #[error("{0}")]
    Failing(String),
    /// So many rows do not open. Everything else works.
    #[error("damaged rows of the store are set aside ({0} so far)")]
    DamagedRows(usize),
}

impl Store {
    /// What is wrong now. This reads no file.
    pub fn faults(&self) -> Vec<StoreFault> {
        let mut faults = Vec::from_iter(self.doubt());
        faults.extend(self.write_fault.as_ref().map(|cause| format!("nothing can be stored: {cause}")));
        faults.extend(self.journal_faults());
        let damaged = lock(&self.shared.damaged).len();
        let damaged = (damaged > 0).then_some(StoreFault::DamagedRows(damaged));
        faults.into_iter().map(StoreFault::Failing).chain(damaged).collect()
    }

    pub(super) fn journal_faults(&self) -> Vec<String> {
        let journal = self.journal();
        let mut faults = Vec::new();
        let pending = journal.pending().count();
        if pending > 0 {
            faults.push(format!(
                "the database lacks revocations ({pending}), which hold at this door and are stored as soon as it can be \
                 written"
            ));
        }
        faults.extend(
            journal.fault.as_ref().map(|cause| format!("the journal of revocations cannot be written: {cause}")),
        );
        faults
    }

    /// Why no one may be admitted, if the store cannot be sure of who is barred, now or after a restart.
    pub fn doubt(&self) -> Option<String> {
        let journal = self.journal();
        if journal.has_lost_one() {
            Some(format!(
                "no one is admitted, because a revocation is lost: the database lacks it and {} is damaged. Bar again \
                 whomever `gaitd subject list` should not show as active, then delete that file and restart the daemon",
                self.folder().join(journal::FILE).display()
            ))
        } else if journal.fault.is_some() && self.write_fault.is_some() {
            let folder = self.folder().display();
            Some(format!("no one is admitted, because a revocation could not be kept; make {folder} writable"))
        } else {
            None
        }
    }

    /// Whether a revocation is only in the journal so far.
    pub fn lacks_revocations(&self) -> bool {
        self.journal().pending().next().is_some()
    }

    /// Whether there is something for [`Self::catch_up`] to try.
    pub fn is_behind(&self) -> bool {
        let journal = self.journal();
        self.write_fault.is_some()
            || self.owes_scrub
            || journal.fault.is_some()
            || journal.applied < journal.applied_after(0)
    }

    /// Tests that the store can be written, and brings the database and the journal level with each other.
    pub fn catch_up(&mut self) -> Result<()> {
        self.journal().save();
        self.change(Actor::Daemon, |change| change.set_door_state(PROBE, &()))?;
        self.write_fault = None;
        self.pay_scrub()
    }

    pub(super) fn pay_scrub(&mut self) -> Result<()> {
        if self.owes_scrub {
            self.scrub()?;
            self.owes_scrub = false;
        }
        Ok(())
    }
}
