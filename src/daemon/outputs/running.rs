//! The outputs in force.

use std::sync::{Arc, Mutex, MutexGuard};

use super::lanes::Outlet;
use crate::daemon::health::OutputStatus;
use crate::daemon::lock;

/// A cheap reference to the list.
#[derive(Clone, Default)]
pub struct Outputs(Arc<Mutex<Vec<Arc<Outlet>>>>);

impl Outputs {
    pub fn status(&self) -> Vec<OutputStatus> {
        self.all().iter().map(|outlet| outlet.health.status()).collect()
    }

    pub(super) fn all(&self) -> MutexGuard<'_, Vec<Arc<Outlet>>> {
        lock(&self.0)
    }

    pub(super) fn named(&self, name: &str) -> Option<Arc<Outlet>> {
        self.all().iter().find(|outlet| outlet.output.name() == name).cloned()
    }
}
