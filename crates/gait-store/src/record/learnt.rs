//! The walks that doors have learnt, as a value that two doors can change at once.

use gait_core::recognition::learning::MOST_LEARNT;
use serde::{Deserialize, Serialize};

use super::cells::Register;
use crate::StoredWalk;

/// More edits than a slot gets in any door's lifetime, at one a day.
const OVERRULING_EDITS: u64 = 1 << 20;

/// A few slots, each a [`Register`] that holds a walk or none.
///
/// A walk is only ever in one slot, at one count of edits. So one that is replaced never comes back, though nothing is
/// remembered of it, and however many doors learn at once, there are no more walks than one of them allows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LearntWalks(Vec<Register<Option<StoredWalk>>>);

impl LearntWalks {
    /// Whether no walk was ever learnt.
    pub fn is_unused(&self) -> bool {
        self.0.is_empty()
    }

    pub fn walks(&self) -> impl Iterator<Item = &StoredWalk> {
        self.0.iter().filter_map(|slot| slot.get().as_ref())
    }

    /// Comes to hold just these walks. One that it holds already stays in its slot.
    pub fn set(&mut self, walks: &[&StoredWalk]) {
        let new: Vec<_> = walks.iter().filter(|&&walk| self.walks().all(|held| held != walk)).collect();
        let mut new = new.into_iter().map(|&walk| walk.clone());
        for slot in &mut self.0 {
            if slot.get().as_ref().is_none_or(|held| !walks.contains(&held)) {
                slot.set(new.next());
            }
        }
        self.0.extend(new.map(|walk| Register::new(Some(walk))));
    }

    /// Makes these walks stand against whatever another door has learnt without having seen them so.
    pub fn overrule(&mut self) {
        self.0.resize(self.0.len().max(MOST_LEARNT), Register::new(None));
        for slot in &mut self.0 {
            *slot = Register::after(slot.edits().saturating_add(OVERRULING_EDITS), slot.get().clone());
        }
    }

    pub fn merge(self, other: Self) -> Self {
        let (mut longer, shorter) = if self.0.len() >= other.0.len() { (self, other) } else { (other, self) };
        for (slot, theirs) in longer.0.iter_mut().zip(shorter.0) {
            *slot = slot.clone().merge(theirs);
        }
        longer
    }
}
