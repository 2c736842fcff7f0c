//! Values that two doors can change at once. Each merges without regard to order, repetition or anyone's clock.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Uid;

/// A value in which an edit replaces every edit that it has seen. Of two that have not seen each other, the one with
/// more edits behind it stands, and then the greater value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Register<T> {
    edits: u64,
    value: T,
}

impl<T: Ord> Register<T> {
    pub fn new(value: T) -> Self {
        Self { edits: 0, value }
    }

    pub fn after(edits: u64, value: T) -> Self {
        Self { edits, value }
    }

    pub fn edits(&self) -> u64 {
        self.edits
    }

    pub fn get(&self) -> &T {
        &self.value
    }

    pub fn set(&mut self, value: T) {
        if value != self.value {
            *self = Self { edits: self.edits + 1, value };
        }
    }

    pub fn merge(self, other: Self) -> Self {
        self.max(other)
    }
}

/// A bar to admission, as an observed-remove set of closings: an opening removes only those that it has seen, so a
/// closing wins over a concurrent opening.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latch {
    /// When each was made, or `None` once it has been removed.
    #[serde(rename = "bolts")]
    closings: BTreeMap<Uid, Option<Timestamp>>,
}

impl Latch {
    pub fn closed_since(&self) -> Option<Timestamp> {
        self.closings.values().flatten().min().copied()
    }

    /// The names of the closings that no opening has seen.
    pub fn standing(&self) -> impl Iterator<Item = Uid> {
        self.closings.iter().filter(|(_, time)| time.is_some()).map(|(name, _)| name.clone())
    }

    pub fn is_closed(&self) -> bool {
        self.closed_since().is_some()
    }

    /// A closing that has been removed never comes back, so doors that each find the same cause may name it alike.
    pub fn close(&mut self, closing: Uid, time: Timestamp) {
        self.closings.entry(closing).or_insert(Some(time));
    }

    pub fn set(&mut self, closed_since: Option<Timestamp>) {
        match closed_since {
            Some(time) if !self.is_closed() => self.close(Uid::generate(), time),
            Some(_) => {}
            None => self.closings.values_mut().for_each(|closing| *closing = None),
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (closing, theirs) in other.closings {
            self.closings.entry(closing).and_modify(|ours| *ours = theirs.min(*ours)).or_insert(theirs);
        }
        self
    }
}
