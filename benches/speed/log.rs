//! A store of made-up subjects and passages.

use anyhow::Result;
use gait_core::Intrinsics;
use gait_core::Label;
use gait_core::admission::{Measures, Passage};
use gait_core::recognition::{Candidate, Reason};
use gait_core::scene::Floor;
use gait_core::walker::{Walk, WalkKind};
use gait_store::{Actor, LoggedPassage, Origin, PackedWalk, Store, StoredWalk, Subject};
use jiff::{SignedDuration, Timestamp};

pub struct Log {
    pub passages: i64,
    subjects: i64,
    /// The log ends now, so that a daemon prunes none of it.
    end: Timestamp,
}

pub fn event_id(n: i64) -> String {
    format!("{n:036}")
}

impl Log {
    pub fn new(scale: usize) -> Self {
        Self { passages: 100_000 * scale as i64, subjects: 100 * scale as i64, end: Timestamp::now() }
    }

    pub fn id(&self, n: i64) -> Label {
        format!("person-{}", n % self.subjects).parse().expect("it is one short line")
    }

    pub fn time(&self, n: i64) -> Timestamp {
        self.end - SignedDuration::from_secs(2 * (self.passages - n))
    }

    pub fn fill(&self, store: &mut Store) -> Result<()> {
        let (floor, intrinsics) =
            (Floor { height_m: 1.0, pitch_deg: 0.0, roll_deg: 0.0 }, Intrinsics::kinect(640, 480));
        let walk = PackedWalk::new(&Walk { kind: WalkKind::Approach, intrinsics, floor, surfaces: Vec::new() });
        store.change(Actor::Command, |change| {
            (0..self.subjects).try_for_each(|n| {
                let walks: Vec<_> = (0..4).map(|_| StoredWalk::new(None)).collect();
                let fresh = walks.iter().map(|stored| (stored.uid.clone(), walk.clone())).collect();
                change.put(&Subject { walks, ..Subject::new(self.id(n), Origin::Live) }, &fresh, "enrolled")
            })
        })?;
        Ok(store.log((0..self.passages).map(|n| self.passage(n)))?)
    }

    fn passage(&self, n: i64) -> LoggedPassage {
        let known = n % 7 != 0;
        let candidates = (n..n + 3).map(|n| Candidate { subject: self.id(n).to_string(), score: 1.5 });
        let passage = Passage {
            admit: known,
            candidates: candidates.filter(|_| known).collect(),
            measures: Measures { cycles: Some(2), cycle_s: Some(1.07), speed_m_s: Some(1.31), height_m: Some(1.74) },
            ..Passage::new(known.then(|| self.id(n).to_string()).ok_or(Reason::NoMatch))
        };
        LoggedPassage::new(event_id(n), self.time(n), "front".into(), true, passage)
    }
}
