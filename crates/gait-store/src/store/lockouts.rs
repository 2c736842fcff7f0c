//! The recent failures of badges. Like the log, they name people by serial number.

use jiff::Timestamp;

use super::columns::Serial;
use super::{Actor, Store};
use crate::Lockouts;
use crate::Result;

const NAME: &str = "lockouts";

impl Store {
    /// The failures that were stored, less those of people since erased.
    pub fn lockouts(&self) -> Result<Lockouts> {
        let mut lockouts = Lockouts::default();
        for (serial, time) in self.door_state::<Vec<(Serial, Timestamp)>>(NAME)?.unwrap_or_default() {
            lockouts.failures.extend(self.id_of(serial)?.map(|id| (id, time)));
        }
        Ok(lockouts)
    }

    /// Adds a failure of this subject's badge, and drops those that no longer count.
    pub fn count_failed_badge(&mut self, id: &str, time: Timestamp) -> Result<()> {
        self.change(Actor::Daemon, |change| {
            let mut lockouts = change.lockouts()?;
            lockouts.fail(id, time);
            let mut failures = Vec::new();
            for (id, time) in &lockouts.failures {
                failures.extend(change.serial(id)?.map(|serial| (serial, time)));
            }
            change.set_door_state(NAME, &failures)
        })
    }
}
