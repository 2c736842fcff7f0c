//! One person's time before the sensor: when to keep their frames, and when to judge the walk.

use crate::scene::{Lane, View};
use crate::walker::{Activity, Crops, Track, WalkKind};

/// Coming this much nearer is an approach.
pub const LEAST_ADVANCE_M: f32 = 1.0;
/// The first look at an approach is after about a cycle and a half, and later ones a step apart.
const FIRST_LOOK_M: f32 = 2.0;
const NEXT_LOOK_M: f32 = 0.7;
/// How far past the lane's near end an overdue walk is followed.
const GRACE_M: f32 = 0.6;
/// Nearer than this, no mounting sees enough of the legs.
const CLOSEST_M: f32 = 1.3;
/// Someone who vanishes farther than this beyond the near end of the lane has not come to the door.
const ARRIVAL_M: f32 = 1.3;
/// A walk in place is looked at this often, and judged once it has this many cycles or has gone on this long.
const LOOK_EVERY_S: f64 = 1.0;
pub const IN_PLACE_CYCLES: usize = 4;
const IN_PLACE_S: f64 = 8.0;
/// The first look at a walk in place is after this long, which is two or three cycles.
const FIRST_LOOK_S: f64 = 3.0;
/// A track younger than this has no reliable velocity yet, so its frames are kept whatever it seems to be doing.
const NEW_TRACK_S: f64 = 0.25;

/// How final a look at a walk is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// More is to come, so only a conclusive match ends the visit.
    Early,
    /// The walker has stopped behind someone who needs to know who they are. Any match ends the visit.
    Halted,
    /// The verdict is due, if the walk can be measured.
    Due,
    /// Nothing more will be seen.
    Last,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// The next look is when the kept frames span this many metres or, in place, at this time.
    Watching {
        next_look: f64,
    },
    /// The verdict waits for one more step: it was a close call, or the walk is to be enrolled.
    Overdue,
    Judged {
        number: u64,
    },
}

#[derive(Debug)]
pub struct Visit {
    /// The track as last seen.
    pub track: Track,
    pub start_s: f64,
    pub crops: Crops,
    pub stage: Stage,
    /// Whether another person has approached close by.
    pub accompanied: bool,
    /// Whether a knock has cost the start of the walk.
    pub disturbed: bool,
    /// Whether they have had their one look at a halt.
    has_halted: bool,
    kind: WalkKind,
}

impl Visit {
    pub fn new(track: &Track, start_s: f64, kind: WalkKind, view: &View) -> Self {
        let next_look = match kind {
            WalkKind::Approach => FIRST_LOOK_M.into(),
            WalkKind::InPlace => start_s + FIRST_LOOK_S,
        };
        Self {
            track: track.clone(),
            start_s,
            crops: Crops::new(kind, view),
            stage: Stage::Watching { next_look },
            accompanied: false,
            disturbed: false,
            has_halted: false,
            kind,
        }
    }

    pub fn is_watching(&self) -> bool {
        !matches!(self.stage, Stage::Judged { .. })
    }

    /// Whether the frame that the track was last seen in belongs in the walk.
    pub fn wants_frame(&self, lane: &Lane) -> bool {
        let walking =
            self.track.motion() == Activity::Approaching || self.track.seen_s - self.track.first_s < NEW_TRACK_S;
        let within = (CLOSEST_M.min(lane.near_m)..=lane.far_m).contains(&self.track.range_m());
        self.is_watching() && within && (walking || self.kind == WalkKind::InPlace)
    }

    /// Whether there has been an approach, which is owed a passage whatever comes of it.
    pub fn has_approached(&self) -> bool {
        self.kind == WalkKind::Approach
            && self.track.advance_m() >= LEAST_ADVANCE_M
            && (self.disturbed || self.crops.last_s().is_some())
    }

    /// Whether the walk ended near enough to the door to be judged.
    pub fn has_arrived(&self, lane: &Lane) -> bool {
        self.track.range_m() < lane.near_m + ARRIVAL_M
    }

    /// The look that is due now, if any. `is_queueing` says whether someone else is at the door.
    pub fn look(&mut self, lane: &Lane, is_queueing: bool) -> Option<Look> {
        let has_halted = self.has_approached() && self.is_watching() && self.track.has_halted();
        if is_queueing && has_halted && !std::mem::replace(&mut self.has_halted, true) {
            return Some(Look::Halted);
        }
        let (approached, range_m) = (self.has_approached(), self.track.range_m());
        let next_look = match &mut self.stage {
            Stage::Watching { next_look } => next_look,
            Stage::Overdue => {
                let has_stopped = self.track.motion() != Activity::Approaching;
                return (has_stopped || range_m < (lane.near_m - GRACE_M).max(CLOSEST_M)).then_some(Look::Last);
            }
            Stage::Judged { .. } => return None,
        };
        let (extent_m, extent_s) = self.crops.extent();
        if self.kind == WalkKind::InPlace {
            let due = self.track.seen_s >= *next_look;
            *next_look += if due { LOOK_EVERY_S } else { 0.0 };
            return due.then_some(if extent_s >= IN_PLACE_S { Look::Due } else { Look::Early });
        }
        if !approached {
            return None;
        }
        if range_m < CLOSEST_M.min(lane.near_m) {
            return Some(Look::Last);
        }
        let to_go_m = range_m - lane.near_m;
        if to_go_m > 0.0 {
            // A look just before the verdict is due would gain nothing.
            let early = f64::from(extent_m) >= *next_look && to_go_m > NEXT_LOOK_M / 2.0;
            *next_look += if early { NEXT_LOOK_M.into() } else { 0.0 };
            return early.then_some(Look::Early);
        }
        Some(Look::Due)
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;
    use crate::pipeline::test_frames::{FPS, frame, slide};
    use crate::scene::RoomModel;
    use crate::walker::{Detector, SurfaceBuilder, Tracker};

    /// One box's visit, whose looks are never acted on.
    struct Script {
        kind: WalkKind,
        is_queueing: bool,
        /// Where the first look that is due leaves the visit, if it changes it.
        after_due: Option<Stage>,
    }

    const APPROACH: Script = Script { kind: WalkKind::Approach, is_queueing: false, after_due: None };

    impl Script {
        /// Each look, with the track as it was then.
        fn looks(&self, path_m: impl Iterator<Item = f32>) -> Vec<(Look, Track)> {
            let lane = Lane::default();
            let empty = frame(0, &[]);
            let mut room = RoomModel::new(empty.intrinsics);
            room.look(&empty);
            let mut detector = Detector::default();
            let mut tracker = Tracker::default();
            let mut builder = SurfaceBuilder::default();
            let mut visit = None;
            let mut looks = Vec::new();
            for (z_m, number) in path_m.zip(1..) {
                let frame = frame(number, &[(0.0, z_m)]);
                room.look(&frame);
                let view = room.view(&frame).unwrap();
                tracker.update(frame.time_s, detector.detect(&view, &lane));
                let track = &tracker.tracks()[0];
                let visit = visit.get_or_insert_with(|| Visit::new(track, track.seen_s, self.kind, &view));
                visit.track.clone_from(track);
                if visit.wants_frame(&lane) {
                    visit.crops.add(&view, &detector, &track.sighting, &mut builder);
                }
                let look = visit.look(&lane, self.is_queueing);
                if let (Some(Look::Due), Some(stage)) = (look, self.after_due) {
                    visit.stage = stage;
                }
                looks.extend(look.map(|look| (look, track.clone())));
            }
            looks
        }
    }

    /// Checks that the looks are these, each at its range or up to a frame or so past it.
    #[track_caller]
    fn assert_ranges(looks: &[(Look, Track)], expected: &[(Look, f32)]) {
        let looks: Vec<_> = looks.iter().map(|(look, track)| (*look, track.range_m())).collect();
        let agree = |(got, wanted): (&(Look, f32), &(Look, f32))| got.0 == wanted.0 && (got.1 - wanted.1).abs() < 0.15;
        assert!(looks.len() == expected.len() && looks.iter().zip(expected).all(agree), "{looks:?}");
    }

    #[test]
    fn an_approach_is_looked_at_after_two_metres_in_the_lane_then_each_step_until_it_is_judged() {
        let looks = Script { after_due: Some(Stage::Judged { number: 1 }), ..APPROACH }.looks(slide(6.6, 1.1));
        assert_ranges(&looks, &[(Look::Early, 3.9), (Look::Early, 3.2), (Look::Due, 2.2)]);
    }

    #[test]
    fn a_walk_in_doubt_has_its_last_look_a_step_later() {
        let looks = Script { after_due: Some(Stage::Overdue), ..APPROACH }.looks(slide(3.5, 1.4));
        assert_ranges(&looks[..2], &[(Look::Due, 2.2), (Look::Last, 1.6)]);
    }

    #[test]
    fn an_overdue_walker_who_stops_short_is_not_kept_waiting() {
        let path_m = slide(3.5, 1.9).chain(repeat_n(1.9, 20));
        let looks = Script { after_due: Some(Stage::Overdue), ..APPROACH }.looks(path_m);
        assert_ranges(&looks[..2], &[(Look::Due, 2.2), (Look::Last, 1.9)]);
    }

    #[test]
    fn less_than_a_metre_is_not_looked_at() {
        assert_ranges(&APPROACH.looks(slide(2.6, 1.8)), &[]);
    }

    #[test]
    fn a_halt_gets_one_look_and_only_in_a_queue() {
        let path_m = || slide(5.0, 3.5).chain(repeat_n(3.5, 30));
        assert_ranges(&APPROACH.looks(path_m()), &[]);
        assert_ranges(&Script { is_queueing: true, ..APPROACH }.looks(path_m()), &[(Look::Halted, 3.55)]);
    }

    #[test]
    fn a_walk_in_place_is_looked_at_each_second_from_the_third_and_falls_due() {
        let looks = Script { kind: WalkKind::InPlace, ..APPROACH }.looks(repeat_n(3.0, (9.5 * FPS) as usize));
        let seconds: Vec<_> = looks.iter().map(|(_, track)| (track.seen_s - track.first_s).round()).collect();
        assert_eq!(seconds, [3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
        assert_eq!((looks[4].0, looks[6].0), (Look::Early, Look::Due));
    }
}
