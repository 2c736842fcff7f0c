//! An enrolment as it travels between stores, by way of a site or a backup, and how two copies of it merge.
//!
//! [`Record::merge`] is commutative, associative and idempotent, so stores that have seen the same records agree,
//! in whatever order they saw them. These types are part of the store's format and the site's.

mod bar;
mod cells;
mod learnt;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use gait_core::Label;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(super) use self::bar::{Bar, Revocation};
use self::cells::{Latch, Register};
use self::learnt::LearntWalks;
use super::{Origin, Refusal, StoredWalk, Subject, Uid};

/// All that is known of one enrolment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// It stands.
    Enrolment(Box<Enrolment>),
    /// It is gone for good.
    Tombstone(Tombstone),
}

impl Record {
    /// The enrolment's uid.
    pub fn uid(&self) -> &Uid {
        match self {
            Self::Enrolment(enrolment) => &enrolment.uid,
            Self::Tombstone(tombstone) => &tombstone.uid,
        }
    }

    /// The walks that it needs.
    pub fn walks(&self) -> Vec<Uid> {
        match self {
            Self::Enrolment(enrolment) => enrolment.walks().map(|walk| walk.uid.clone()).collect(),
            Self::Tombstone(_) => Vec::new(),
        }
    }

    /// Whether it has learnt or dropped walks, which a store of format 3 knows nothing of.
    pub fn needs_format_4(&self) -> bool {
        matches!(self, Self::Enrolment(enrolment) if !enrolment.learnt.is_unused() || enrolment.has_dropped())
    }

    /// Joins two copies of one record.
    pub fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Enrolment(ours), Self::Enrolment(theirs)) => ours.merge(*theirs).into(),
            (Self::Tombstone(ours), Self::Tombstone(theirs)) => Self::Tombstone(ours.merge(theirs)),
            (erased @ Self::Tombstone(_), _) | (_, erased) => erased,
        }
    }
}

impl From<Enrolment> for Record {
    fn from(enrolment: Enrolment) -> Self {
        Self::Enrolment(Box::new(enrolment))
    }
}

/// What is left of an enrolment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tombstone {
    pub(super) uid: Uid,
    /// The keyed hash of the id that was erased. Empty if the enrolment alone was discarded.
    pub(super) tag: String,
    pub(super) time_ms: i64,
    /// Whether the id may be enrolled afresh.
    pub(super) lifted: bool,
}

impl Tombstone {
    pub(super) fn new(uid: Uid, tag: String) -> Self {
        Self { uid, tag, time_ms: Timestamp::now().as_millisecond(), lifted: false }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            uid: self.uid,
            // Stores hash an id with different keys, and either hash will do.
            tag: self.tag.max(other.tag),
            time_ms: self.time_ms.min(other.time_ms),
            lifted: self.lifted || other.lifted,
        }
    }
}

/// A [`Subject`], with enough of their history to merge two copies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    pub(super) uid: Uid,
    pub(super) id: Label,
    enrolled: Timestamp,
    /// The erasures of this id that it was enrolled in spite of. Any other erasure of the id ends it.
    pub(super) after: BTreeSet<Uid>,
    home: Register<Home>,
    name: Register<Option<Label>>,
    consent: Register<Option<Label>>,
    /// Reversed, so that the earlier of two concurrent expiries stands.
    expires: Register<Option<Reverse<Timestamp>>>,
    /// What their recordings gave, which only their config changes.
    #[serde(rename = "filmed")]
    recorded: Register<(Vec<StoredWalk>, Vec<Refusal>)>,
    /// Any door may add to these. One leaves only by being `dropped`.
    live_walks: BTreeSet<StoredWalk>,
    #[serde(default, skip_serializing_if = "LearntWalks::is_unused")]
    learnt: LearntWalks,
    /// The walks that an operator has dropped, which no other copy brings back.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    dropped: BTreeSet<Uid>,
    disabled: Latch,
    suspended: Latch,
    retired: Latch,
}

/// Where someone was enrolled.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Home {
    /// `None` for a door that is in no site.
    door: Option<Label>,
    origin: Origin,
}

impl Enrolment {
    /// A history that starts with the subject as they are.
    pub(super) fn new(subject: &Subject) -> Self {
        let mut enrolment = Self {
            uid: subject.uid.clone(),
            id: subject.id.clone(),
            enrolled: subject.enrolled,
            after: BTreeSet::new(),
            home: Register::new(Home { door: None, origin: subject.origin.clone() }),
            name: Register::new(None),
            consent: Register::new(None),
            expires: Register::new(None),
            recorded: Register::new(Default::default()),
            live_walks: BTreeSet::new(),
            learnt: LearntWalks::default(),
            dropped: BTreeSet::new(),
            disabled: Latch::default(),
            suspended: Latch::default(),
            retired: Latch::default(),
        };
        enrolment.revise(subject);
        enrolment
    }

    /// Notes each way in which the subject now differs, as an edit that has seen all of this history.
    pub(super) fn revise(&mut self, subject: &Subject) {
        if !matches!(subject.origin, Origin::Door { .. }) {
            self.home.set(Home { door: self.door().cloned(), origin: subject.origin.clone() });
        }
        self.name.set(subject.name.clone());
        self.consent.set(subject.consent.clone());
        self.expires.set(subject.expires.map(Reverse));
        let enrolled = subject.enrolled_walks().cloned();
        let (mut recorded, live): (Vec<_>, _) = enrolled.partition(|walk| walk.footage.is_some());
        recorded.sort();
        let loses_recorded = self.recorded.get().0.iter().any(|walk| !recorded.contains(walk));
        self.recorded.set((recorded, subject.refusals.clone()));
        self.live_walks = live.into_iter().collect();
        self.learnt.set(&subject.learnt_walks().collect::<Vec<_>>());
        // As after a drop. A site that never learns keeps to the records that earlier releases read.
        if loses_recorded && !self.learnt.is_unused() {
            self.learnt.overrule();
        }
        self.disabled.set((!subject.enabled).then(Timestamp::now));
        self.suspended.set(subject.suspended.then(Timestamp::now));
        self.retired.set(subject.retired);
    }

    /// The subject as this door has them. One who belongs to another door's config is that door's to change.
    pub(super) fn subject(&self, here: Option<&Label>) -> Subject {
        let origin = match self.home.get() {
            Home { door: Some(door), origin: Origin::Config { .. } } if Some(door) != here => {
                Origin::Door { name: door.to_string() }
            }
            Home { origin, .. } => origin.clone(),
        };
        let mut walks: Vec<_> = self.walks().cloned().collect();
        walks.sort_by_key(|walk| walk.enrolled);
        Subject {
            uid: self.uid.clone(),
            id: self.id.clone(),
            name: self.name.get().clone(),
            consent: self.consent.get().clone(),
            origin,
            enrolled: self.enrolled,
            enabled: !self.disabled.is_closed(),
            suspended: self.suspended.is_closed(),
            expires: self.expires.get().map(|Reverse(time)| time),
            retired: self.retired.closed_since(),
            walks,
            refusals: self.recorded.get().1.clone(),
            restrictions: Vec::new(),
        }
    }

    /// The door of a site at which they were enrolled.
    pub(super) fn door(&self) -> Option<&Label> {
        self.home.get().door.as_ref()
    }

    pub(super) fn set_door(&mut self, door: Option<Label>) {
        self.home.set(Home { door, ..self.home.get().clone() });
    }

    pub(super) fn walks(&self) -> impl Iterator<Item = &StoredWalk> {
        let droppable = self.live_walks.iter().chain(self.learnt.walks());
        self.recorded.get().0.iter().chain(droppable.filter(|walk| !self.dropped.contains(&walk.uid)))
    }

    /// Takes out walks that were taken live or learnt, from this copy and from every other that it is merged with.
    /// What another door learns before it hears of this may rest on those walks, and does not stand either.
    pub(super) fn drop_walks(&mut self, walks: impl IntoIterator<Item = Uid>) {
        self.note_dropped(walks);
        self.learnt.overrule();
    }

    fn note_dropped(&mut self, walks: impl IntoIterator<Item = Uid>) {
        self.dropped.extend(walks);
        self.live_walks.retain(|walk| !self.dropped.contains(&walk.uid));
    }

    pub(super) fn has_dropped(&self) -> bool {
        !self.dropped.is_empty()
    }

    /// Whether it has dropped a walk that another copy has not.
    pub(super) fn has_dropped_more_than(&self, other: &Self) -> bool {
        !self.dropped.is_subset(&other.dropped)
    }

    /// Whether a later copy differs only in which learnt walks it has, and not in how many.
    pub(super) fn is_only_relearnt_in(&self, later: &Self) -> bool {
        let with_ours = Self { learnt: self.learnt.clone(), ..later.clone() };
        self.learnt != later.learnt && with_ours == *self && self.walks().count() == later.walks().count()
    }

    /// Disables them until an operator who has seen this `cause` enables them.
    pub(super) fn suspend(&mut self, cause: Uid) {
        self.suspended.close(cause, Timestamp::now());
    }

    pub(super) fn is_barred(&self) -> bool {
        [&self.disabled, &self.suspended, &self.retired].into_iter().any(Latch::is_closed)
    }

    /// Of two enrolments under one id, whether this is the one to keep. Every door decides alike, even if the clocks
    /// that dated them were wrong.
    pub(super) fn outranks(&self, rival: &Self) -> bool {
        (Reverse(self.after.len()), self.enrolled, &self.uid) < (Reverse(rival.after.len()), rival.enrolled, &rival.uid)
    }

    /// Whether a config enrolled both from a recording of the same name, which makes them one person.
    pub(super) fn shares_footage_with(&self, other: &Self) -> bool {
        let paths = |enrolment: &Self| -> BTreeSet<_> {
            enrolment.walks().filter_map(|walk| Some(walk.footage.as_ref()?.path.clone())).collect()
        };
        !paths(self).is_disjoint(&paths(other))
    }

    /// Takes from an earlier enrolment of the same person all that their config does not decide.
    pub(super) fn absorb(&mut self, earlier: &Self) {
        self.after.extend(earlier.after.iter().cloned());
        self.live_walks.extend(earlier.live_walks.iter().cloned());
        self.learnt = self.learnt.clone().merge(earlier.learnt.clone());
        self.note_dropped(earlier.dropped.iter().cloned());
        self.suspended = self.suspended.clone().merge(earlier.suspended.clone());
    }

    /// All of a later copy that can be taken on before its new walks have come.
    pub(super) fn with_walks_of(self, earlier: &Self) -> Self {
        let Self { recorded, live_walks, learnt, .. } = earlier.clone();
        let mut partial = Self { recorded, live_walks, learnt, dropped: BTreeSet::new(), ..self };
        partial.note_dropped(self.dropped);
        partial
    }

    fn merge(self, other: Self) -> Self {
        let mut merged = Self {
            uid: self.uid,
            id: self.id,
            enrolled: self.enrolled,
            after: &self.after | &other.after,
            home: self.home.merge(other.home),
            name: self.name.merge(other.name),
            consent: self.consent.merge(other.consent),
            expires: self.expires.merge(other.expires),
            recorded: self.recorded.merge(other.recorded),
            live_walks: &self.live_walks | &other.live_walks,
            learnt: self.learnt.merge(other.learnt),
            dropped: self.dropped,
            disabled: self.disabled.merge(other.disabled),
            suspended: self.suspended.merge(other.suspended),
            retired: self.retired.merge(other.retired),
        };
        merged.note_dropped(other.dropped);
        merged
    }
}

#[cfg(test)]
mod tests;
