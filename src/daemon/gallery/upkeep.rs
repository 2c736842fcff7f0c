//! What is wrong with the gallery, and trying again whatever the store could not take.

use std::sync::Arc;
use std::time::Duration;

use gait_store::StoreFault;

use super::{Gallery, lock};

/// How soon the daemon notices that a full disk has room again.
const RETRY_EVERY: Duration = Duration::from_secs(1);

impl Gallery {
    /// What is wrong now. It names no one, and never waits for the store.
    pub fn faults(&self) -> Vec<StoreFault> {
        lock(&self.store.faults).clone()
    }

    /// Tries again what the store could not take. Says whether it has just become writable, with the config in force
    /// still to be stored.
    fn retry(&self) -> bool {
        let mut writer = lock(&self.store.writer);
        let has_caught_up = writer.store.is_behind() && writer.store.catch_up().is_ok();
        if has_caught_up {
            self.store.written.notify_one();
        }
        if has_caught_up || writer.is_out_of_date() {
            // If this fails no one is on the roster, which the faults say.
            drop(self.publish_roster(&mut writer));
        }
        self.publish_faults(&writer);
        has_caught_up && writer.pending.iter().any(|pending| Arc::ptr_eq(&pending.config, &self.context.config()))
    }
}

/// Runs until the daemon stops.
pub(in crate::daemon) async fn keep_up(gallery: Gallery) {
    while tokio::time::timeout(RETRY_EVERY, gallery.context.stopped()).await.is_err() {
        if gallery.blocking(|gallery| Ok(gallery.retry())).await.unwrap_or(false) {
            tokio::spawn(gallery.clone().enrol_the_waiting());
        }
    }
}
