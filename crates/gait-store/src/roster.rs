//! Who may be named and admitted right now.

use std::collections::HashMap;

use gait_core::Label;
use jiff::Timestamp;

use super::{Standing, Subject};

/// Everyone's standing. A recogniser takes time to fit and knows no clock; this is made at once and is asked with the
/// time, so an erasure, a removal or an expiry never waits for a fit.
#[derive(Debug, Clone, Default)]
pub struct Roster {
    /// Each subject's standing before any expiry, and when that comes.
    entries: HashMap<Label, (Standing, Option<Timestamp>)>,
    /// Whether the store may lack a revocation, so that no one's standing can be relied on.
    pub is_in_doubt: bool,
}

impl Roster {
    /// The roster of these subjects.
    pub fn new<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Self {
        let entry = |subject: &Subject| (subject.id.clone(), (subject.standing(Timestamp::MIN), subject.expiry()));
        Self { entries: subjects.into_iter().map(entry).collect(), is_in_doubt: false }
    }

    /// The standing of the subject with this id. An id that is no one's counts as retired.
    pub fn standing(&self, id: &str, now: Timestamp) -> Standing {
        match self.entries.get(id) {
            None => Standing::Retired,
            Some(&(Standing::Active, Some(expiry))) if expiry <= now => Standing::Expired,
            Some(&(standing, _)) => standing,
        }
    }

    /// Whether this subject is recognised, enabled and not expired, beyond doubt.
    pub fn admits(&self, id: &str, now: Timestamp) -> bool {
        !self.is_in_doubt && self.standing(id, now) == Standing::Active
    }
}
