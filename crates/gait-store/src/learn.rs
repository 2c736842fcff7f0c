//! Learning from a passage: in the store for a daemon, and in memory for a replay.

use gait_core::admission::LonePassage;
use gait_core::recognition::Recogniser;
use gait_core::recognition::learning::{self, Known, Placement};
use jiff::Timestamp;

use crate::{Actor, PackedWalk, Result, Samples, Standing, Store, StoredWalk, Subject, Uid, Walks};

/// A walk that has passed the tests for being learnt, and waits to be [stored](Store::learn).
pub struct LearntWalk {
    /// The subject as they were when it was judged, and as it leaves them.
    before: Subject,
    after: Subject,
    uid: Uid,
    packed: PackedWalk,
}

impl Subject {
    /// The subject with the walk of this passage, and that walk's uid, if it is one to learn at the time `now`.
    pub(crate) fn having_learnt(
        &self,
        passage: &LonePassage,
        samples: &Samples,
        gallery: &Recogniser,
        now: Timestamp,
    ) -> Option<(Self, Uid)> {
        let learnt: Vec<_> = self.learnt_walks().collect();
        // A walk dated by a clock that was far ahead must not stop all learning until then.
        let age = |walk: &StoredWalk| now.duration_since(walk.enrolled).unsigned_abs();
        let known = Known {
            id: &self.id,
            enrolled: self.enrolled_walks().filter_map(|walk| samples.get(&walk.uid)).collect(),
            learnt: learnt.iter().map(|walk| (samples.get(&walk.uid), age(walk))).collect(),
        };
        let placement = learning::consider(gallery, &known, &passage.sample, passage.has_badge)?;
        let mut after = self.clone();
        if let Placement::Replace(place) = placement {
            after.walks.retain(|walk| walk != learnt[place]);
        }
        let walk = StoredWalk { enrolled: now, is_learnt: true, ..StoredWalk::new(None) };
        after.walks.push(walk.clone());
        Some((after, walk.uid))
    }
}

impl Store {
    /// Judges whether to learn from a passage. This changes nothing.
    pub fn consider(&self, passage: &LonePassage, gallery: &Recogniser) -> Result<Option<LearntWalk>> {
        let Some(before) = self.find(&passage.subject)? else { return Ok(None) };
        let mut samples = Samples::default();
        samples.update(|| self, std::slice::from_ref(&before), gallery.params().method)?;
        let learnt = before.having_learnt(passage, &samples, gallery, self.time()?.now);
        Ok(learnt.map(|(after, uid)| LearntWalk { before, after, uid, packed: PackedWalk::new(&passage.walk) }))
    }

    /// Stores a learnt walk, unless its subject has changed since it was judged, or may not enter.
    pub fn learn(&mut self, walk: LearntWalk) -> Result<()> {
        let LearntWalk { before, after, uid, packed } = walk;
        let may_enter = before.standing(self.time()?.for_admission()) == Standing::Active && self.doubt().is_none();
        self.change(Actor::Daemon, |change| {
            if !may_enter || change.find(&before.id)?.as_ref() != Some(&before) {
                return Ok(());
            }
            let fresh = Walks::from([(uid, packed)]);
            // The trail is never pruned, so it does not follow a full set's turnover, which tells when someone came.
            if after.walks.len() > before.walks.len() {
                change.put(&after, &fresh, "walk learnt")
            } else {
                change.put_unaudited(&after, &fresh)
            }
        })
    }
}
