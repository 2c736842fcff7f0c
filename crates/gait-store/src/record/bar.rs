//! The parts of a record that keep someone out, each of which can be stored and applied on its own.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cells::Register;
use super::{Enrolment, Tombstone};
use crate::{Subject, Uid};

/// One act that keeps someone out. To apply it twice, or after it has been undone, changes nothing.
///
/// The journal of revocations stores the variants by position, so add new ones at the end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Bar {
    /// The enrolment is gone. Once `lifted`, its id may be enrolled afresh.
    Erased { lifted: bool },
    /// By an operator. This and the next two hold the random name of the act.
    Suspended(Uid),
    /// By their config.
    Disabled(Uid),
    /// Taken out of their config.
    Retired(Uid),
    /// The expiry as of this many edits.
    Expires { edits: u64, time: Timestamp },
}

/// A bar, and whom it is on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Revocation {
    pub uid: Uid,
    /// The keyed hash of their id.
    pub tag: String,
    pub bar: Bar,
}

impl From<&Tombstone> for Revocation {
    fn from(Tombstone { uid, tag, lifted, .. }: &Tombstone) -> Self {
        Self { uid: uid.clone(), tag: tag.clone(), bar: Bar::Erased { lifted: *lifted } }
    }
}

impl Revocation {
    /// What it leaves, if it is an erasure.
    pub fn tombstone(&self) -> Option<Tombstone> {
        let Bar::Erased { lifted } = self.bar else { return None };
        Some(Tombstone { lifted, ..Tombstone::new(self.uid.clone(), self.tag.clone()) })
    }
}

impl Bar {
    /// The subject as this bar leaves them, for a reader of a store that has yet to take it in.
    pub fn applied_to(&self, mut subject: Subject) -> Option<Subject> {
        match *self {
            Self::Erased { .. } => return None,
            Self::Suspended(_) => subject.suspended = true,
            Self::Disabled(_) => subject.enabled = false,
            Self::Retired(_) => subject.retired = subject.retired.or(Some(Timestamp::UNIX_EPOCH)),
            Self::Expires { time, .. } => subject.expires = Some(time.min(subject.expires.unwrap_or(time))),
        }
        Some(subject)
    }
}

impl Enrolment {
    /// The bars that stand.
    pub(crate) fn bars(&self) -> Vec<Bar> {
        let mut bars = Vec::new();
        bars.extend(self.suspended.standing().map(Bar::Suspended));
        bars.extend(self.disabled.standing().map(Bar::Disabled));
        bars.extend(self.retired.standing().map(Bar::Retired));
        bars.extend(self.expires.get().map(|Reverse(time)| Bar::Expires { edits: self.expires.edits(), time }));
        bars
    }

    /// Merges a bar into the history. An erasure is no part of one.
    pub(crate) fn impose(&mut self, bar: Bar) {
        match bar {
            Bar::Erased { .. } => {}
            Bar::Suspended(name) => self.suspended.close(name, Timestamp::now()),
            Bar::Disabled(name) => self.disabled.close(name, Timestamp::now()),
            Bar::Retired(name) => self.retired.close(name, Timestamp::now()),
            Bar::Expires { edits, time } => {
                self.expires = self.expires.clone().merge(Register::after(edits, Some(Reverse(time))));
            }
        }
    }
}
