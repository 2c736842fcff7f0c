//! Who may be named and admitted right now.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Standing, Subject};
use crate::config::{Config, Label};
use crate::pipeline::Passage;
use crate::recognition::Reason;

/// The last word on each passage. A recogniser takes time to fit and knows no clock; this is made at once and reads
/// the time, so an erasure, a removal or an expiry never waits for a fit.
#[derive(Debug, Clone, Default)]
pub struct Roster {
    admitted_until: HashMap<Label, Timestamp>,
}

impl Roster {
    /// The roster of these subjects, as it will be once `pending` has been applied to them.
    pub fn new<'a>(subjects: impl IntoIterator<Item = &'a Subject>, pending: Option<&Config>) -> Self {
        let entries: HashMap<_, _> = pending.iter().flat_map(|c| &c.subjects).map(|entry| (&entry.id, entry)).collect();
        let admission = |subject: &Subject| {
            let mut subject = subject.clone();
            if pending.is_some_and(|config| subject.origin.is_of(config)) {
                subject.follow(entries.get(&subject.id).copied());
            }
            match subject.standing(Timestamp::MIN) {
                Standing::Retired => None,
                Standing::Active => Some((subject.id.clone(), subject.expiry().unwrap_or(Timestamp::MAX))),
                Standing::Disabled | Standing::Expired => Some((subject.id, Timestamp::MIN)),
            }
        };
        Self { admitted_until: subjects.into_iter().filter_map(admission).collect() }
    }

    /// Whether this subject is recognised, enabled and not expired.
    pub fn admits(&self, id: &str, now: Timestamp) -> bool {
        self.admitted_until.get(id).is_some_and(|&until| now < until)
    }

    /// Takes out of a passage any name or admission that no longer holds. It never adds one.
    pub fn review(&self, passage: &mut Passage, now: Timestamp) {
        let is_known = |id: &str| self.admitted_until.contains_key(id);
        passage.candidates.retain(|candidate| is_known(&candidate.subject));
        if passage.subject.take_if(|id| !is_known(id)).is_some() {
            (passage.verdict, passage.reason) = (Reason::NoMatch.verdict(), Some(Reason::NoMatch));
        }
        passage.admit &= passage.subject.as_ref().is_some_and(|id| self.admits(id, now));
    }
}
