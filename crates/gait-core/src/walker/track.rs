//! Following people from frame to frame.

use nalgebra::Vector2;
use serde::Serialize;

use super::detect::Detector;
use super::furniture::FurnitureTest;
use super::plan::MOST_PEOPLE;
use super::{Sighting, Trail};

/// How long someone may be out of sight, as behind another, and keep their track.
const COAST_S: f64 = 2.0;
/// Slower than this is standing.
const STANDING_M_S: f32 = 0.2;
/// Someone who has kept to one spot for this long has halted.
const HALTED_S: f64 = 0.8;
/// The time constant of the velocity filter.
const SMOOTHING_S: f32 = 0.25;
/// Going back this far ends an approach.
const RETREAT_M: f32 = 0.8;
/// How long a figure may keep to one spot before it becomes part of the room: one that has never moved, and one that has.
const UNMOVED_PATIENCE_S: f64 = 20.0;
const MOVED_PATIENCE_S: f64 = 300.0;
/// Keeping within this of one place is keeping to one spot. It allows for swaying and shifting the feet.
const SPOT_M: f32 = 0.3;
/// Going across the view this many times faster than along it is crossing.
const CROSSING_RATIO: f32 = 2.0;
/// No walker is faster, so a greater velocity comes of a sighting that jumped.
const FASTEST_M_S: f32 = 4.0;
/// The least time that is divided by, for frames with nearly the same timestamp.
const SHORTEST_INTERVAL_S: f32 = 1e-3;

/// A glimpse is forgotten sooner than someone who was followed for a while. A track may be out of sight for this long,
/// plus this many times as long as it was followed, up to [`COAST_S`].
const GLIMPSE_COAST_S: f64 = 0.4;
const COAST_PER_AGE: f64 = 2.0;
/// How far a sighting may be from its track's prediction with no time unseen: a partly hidden body's centre jumps.
const LEAST_GATE_M: f32 = 0.45;
/// How fast that grows while they are unseen: at a brisk walk until they have a velocity, then by its likely error.
const UNKNOWN_SPEED_M_S: f32 = 2.0;
const SPEED_ERROR_M_S: f32 = 1.0;
/// It grows no wider than this, or a lost track would take someone else.
const WIDEST_GATE_M: f32 = 1.2;
/// The cost of each second unseen. Between two tracks that could be one person, the one seen more lately wins.
const UNSEEN_COST_M_S: f32 = 0.3;

/// What someone is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Activity {
    /// Coming towards the sensor.
    Approaching,
    /// Going away from it.
    Leaving,
    /// Walking across its view.
    Crossing,
    /// Staying on one spot.
    Standing,
}

/// One person, for as long as they stay in view.
#[derive(Debug, Clone)]
pub struct Track {
    /// Unique for the life of the tracker.
    pub id: u64,
    /// When they were first seen.
    pub first_s: f64,
    /// When they were last seen.
    pub seen_s: f64,
    /// How they were last seen.
    pub sighting: Sighting,
    /// Along the world's x and z.
    pub velocity_m_s: Vector2<f32>,
    /// How often they have turned back.
    pub retreats: u32,
    /// Where they have just been.
    pub(crate) trail: Trail,
    furniture: FurnitureTest,
    /// The greatest and least z of the present approach.
    from_m: f32,
    to_m: f32,
    /// Where and when they last came to a new spot.
    spot_m: Vector2<f32>,
    spot_s: f64,
}

impl Track {
    fn new(id: u64, time_s: f64, sighting: &Sighting) -> Self {
        let position_m = sighting.position_m;
        Self {
            id,
            first_s: time_s,
            seen_s: time_s,
            sighting: sighting.clone(),
            velocity_m_s: Vector2::zeros(),
            retreats: 0,
            trail: Trail::new(position_m),
            furniture: FurnitureTest::new(time_s, position_m),
            from_m: position_m.y,
            to_m: position_m.y,
            spot_m: position_m,
            spot_s: time_s,
        }
    }

    /// What they were doing when last seen.
    pub fn motion(&self) -> Activity {
        let (across, along) = (self.velocity_m_s.x, self.velocity_m_s.y);
        if self.velocity_m_s.norm() < STANDING_M_S {
            Activity::Standing
        } else if across.abs() > CROSSING_RATIO * along.abs() {
            Activity::Crossing
        } else if along < 0.0 {
            Activity::Approaching
        } else {
            Activity::Leaving
        }
    }

    /// How much nearer they have come in the present approach.
    pub fn advance_m(&self) -> f32 {
        self.from_m - self.to_m
    }

    /// For how long they have stayed on one spot.
    pub(crate) fn still_s(&self) -> f64 {
        self.seen_s - self.spot_s
    }

    /// Whether they have stopped walking.
    pub(crate) fn has_halted(&self) -> bool {
        self.still_s() > HALTED_S && self.motion() == Activity::Standing
    }

    /// Whether it has turned out to be furniture that was put down or pushed here.
    pub(crate) fn is_furniture(&self) -> bool {
        self.furniture.is_furniture()
    }

    /// Their distance from the sensor along the floor, when last seen.
    pub fn range_m(&self) -> f32 {
        self.sighting.position_m.norm()
    }

    /// Where they are if they have kept going since they were last seen.
    pub(crate) fn position_at(&self, time_s: f64) -> Vector2<f32> {
        self.sighting.position_m + self.velocity_m_s * (time_s - self.seen_s) as f32
    }

    /// For how long they may be out of sight and keep this track.
    fn coast_s(&self) -> f64 {
        (GLIMPSE_COAST_S + COAST_PER_AGE * (self.seen_s - self.first_s)).min(COAST_S)
    }

    /// The cost in metres of taking `sighting` for them. It is infinite if they cannot have got there.
    fn surprise(&self, time_s: f64, sighting: &Sighting) -> f32 {
        let unseen_s = (time_s - self.seen_s) as f32;
        let unknown_m_s = if self.seen_s == self.first_s { UNKNOWN_SPEED_M_S } else { SPEED_ERROR_M_S };
        let miss_m = (sighting.position_m - self.position_at(time_s)).norm();
        let gate_m = (LEAST_GATE_M + unknown_m_s * unseen_s).min(WIDEST_GATE_M);
        if miss_m < gate_m { miss_m + UNSEEN_COST_M_S * unseen_s } else { f32::INFINITY }
    }

    fn follow(&mut self, time_s: f64, sighting: &Sighting) {
        let elapsed_s = (time_s - self.seen_s) as f32;
        let age_s = (time_s - self.first_s) as f32;
        let velocity_m_s = (sighting.position_m - self.sighting.position_m) / elapsed_s.max(SHORTEST_INTERVAL_S);
        let gain = elapsed_s / age_s.min(SMOOTHING_S + elapsed_s).max(SHORTEST_INTERVAL_S);
        self.velocity_m_s = self.velocity_m_s.lerp(&velocity_m_s, gain).cap_magnitude(FASTEST_M_S);
        self.seen_s = time_s;
        self.sighting = sighting.clone();

        self.trail.extend(sighting.position_m);

        let z_m = sighting.position_m.y;
        self.to_m = self.to_m.min(z_m);
        if z_m > self.from_m || z_m > self.to_m + RETREAT_M {
            self.retreats += u32::from(self.advance_m() > RETREAT_M);
            self.from_m = z_m;
            self.to_m = z_m;
        }
        if (sighting.position_m - self.spot_m).norm() > SPOT_M {
            self.spot_m = sighting.position_m;
            self.spot_s = time_s;
        }
    }
}

/// Matches each frame's sightings to the people already known.
#[derive(Debug, Default)]
pub struct Tracker {
    tracks: Vec<Track>,
    started: u64,
    pairs: Vec<(f32, usize, usize)>,
}

impl Tracker {
    /// Everyone in view or only briefly out of it, oldest first.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Drops everyone.
    pub fn clear(&mut self) {
        self.tracks.clear();
    }

    /// Takes in the sightings of a frame.
    pub fn update(&mut self, time_s: f64, sightings: &[Sighting]) {
        self.tracks.retain(|track| time_s - track.seen_s < track.coast_s());
        self.pairs.clear();
        for (t, track) in self.tracks.iter().enumerate() {
            let pairs = sightings.iter().enumerate().map(|(s, sighting)| (track.surprise(time_s, sighting), t, s));
            self.pairs.extend(pairs.filter(|pair| pair.0.is_finite()));
        }
        self.pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut taken = [false; MOST_PEOPLE];
        for &(_, t, s) in &self.pairs {
            if !taken[s] && self.tracks[t].seen_s != time_s {
                taken[s] = true;
                self.tracks[t].follow(time_s, &sightings[s]);
            }
        }
        for (sighting, _) in sightings.iter().zip(taken).filter(|(_, taken)| !taken) {
            self.started += 1;
            self.tracks.push(Track::new(self.started, time_s, sighting));
        }
    }

    /// Looks at the shapes of those near the door in the frame that `detector` has just searched, unless they are walking.
    pub fn look_for_furniture(&mut self, time_s: f64, detector: &Detector, is_near_door: impl Fn(&Track) -> bool) {
        for track in self.tracks.iter_mut().filter(|track| track.seen_s == time_s) {
            let is_walking = track.furniture.has_come_as_person() && track.motion() != Activity::Standing;
            let looks_human = (is_near_door(track) && !is_walking).then(|| detector.looks_human(&track.sighting));
            track.furniture.note(time_s, track.sighting.position_m, looks_human);
        }
    }

    /// Marks the coarse pixels of the people in the last frame, which the room must not absorb.
    ///
    /// Someone walking in place goes nowhere, so `patient` gives everyone the longer wait.
    pub fn hold(
        &self,
        time_s: f64,
        detector: &Detector,
        patient: bool,
        is_near_door: impl Fn(&Track) -> bool,
        held: &mut Vec<bool>,
    ) {
        held.clear();
        held.resize(detector.labels().len(), false);
        for track in self.tracks.iter().filter(|track| track.seen_s == time_s) {
            let has_moved = track.spot_s > track.first_s && !track.is_furniture();
            let patience_s = if has_moved || patient { MOVED_PATIENCE_S } else { UNMOVED_PATIENCE_S };
            if track.still_s() < patience_s || (track.furniture.may_be_alive() && is_near_door(track)) {
                let is_standing = track.motion() == Activity::Standing && track.seen_s > track.first_s;
                detector.hold(&track.sighting, is_standing, held);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    const FPS: u32 = 30;

    /// Shows `tracker` these frames, with people at the x and z that `places_m` gives for each time.
    fn show<const N: usize>(tracker: &mut Tracker, frames: Range<u32>, places_m: impl Fn(f32) -> [(f32, f32); N]) {
        for time_s in frames.map(|frame| f64::from(frame) / f64::from(FPS)) {
            tracker.update(time_s, &places_m(time_s as f32).map(|(x_m, z_m)| Sighting::at(x_m, z_m)));
        }
    }

    fn ids(tracker: &Tracker) -> Vec<u64> {
        tracker.tracks().iter().map(|track| track.id).collect()
    }

    #[test]
    fn two_people_who_cross_keep_their_tracks() {
        let rightward = |time_s: f32| (time_s - 1.5, 4.0);
        let leftward = |time_s: f32| (1.5 - time_s, 4.2);
        let mut tracker = Tracker::default();
        show(&mut tracker, 0..40, |time_s| [rightward(time_s), leftward(time_s)]);
        // Neither is seen as they pass, and each reappears nearest to where the other vanished.
        show(&mut tracker, 40..50, |_| []);
        show(&mut tracker, 50..90, |time_s| [leftward(time_s), rightward(time_s)]);
        let [first, second] = tracker.tracks() else { panic!("tracks {:?}", ids(&tracker)) };
        assert!(first.sighting.position_m.x > 1.4 && second.sighting.position_m.x < -1.4);
        assert_eq!([first.motion(), second.motion()], [Activity::Crossing; 2]);
    }

    #[test]
    fn someone_hidden_is_found_again_where_they_were_going_and_not_elsewhere() {
        for (x_m, expected) in [(0.0, vec![1]), (1.5, vec![1, 2])] {
            let mut tracker = Tracker::default();
            show(&mut tracker, 0..30, |time_s| [(0.0, 6.0 - 1.3 * time_s)]);
            show(&mut tracker, 30..70, |_| []);
            show(&mut tracker, 70..75, |time_s| [(x_m, 6.0 - 1.3 * time_s)]);
            assert_eq!(ids(&tracker), expected);
        }
    }

    #[test]
    fn a_track_expires_after_two_seconds_and_its_id_is_not_reused() {
        let mut tracker = Tracker::default();
        show(&mut tracker, 0..60, |_| [(0.0, 4.0)]);
        show(&mut tracker, 60..118, |_| []);
        assert_eq!(ids(&tracker), [1]);
        show(&mut tracker, 118..121, |_| []);
        assert!(tracker.tracks().is_empty());
        show(&mut tracker, 121..122, |_| [(0.0, 4.0)]);
        assert_eq!(ids(&tracker), [2]);
    }

    #[test]
    fn a_glimpse_expires_sooner() {
        let mut tracker = Tracker::default();
        show(&mut tracker, 0..1, |_| [(0.0, 4.0)]);
        show(&mut tracker, 1..11, |_| []);
        assert_eq!(ids(&tracker), [1]);
        show(&mut tracker, 11..14, |_| []);
        assert!(tracker.tracks().is_empty());
    }

    #[test]
    fn swaying_on_the_spot_is_told_from_approaching_and_leaving() {
        let mut tracker = Tracker::default();
        show(&mut tracker, 0..61, |time_s| {
            [(-2.0 + 0.03 * (4.0 * time_s).sin(), 4.0), (0.0, 6.0 - time_s), (2.0, 3.0 + time_s)]
        });
        let tracks: &[Track; 3] = tracker.tracks().try_into().unwrap();
        assert_eq!(
            tracks.each_ref().map(Track::motion),
            [Activity::Standing, Activity::Approaching, Activity::Leaving]
        );
        assert_eq!(tracks.each_ref().map(Track::has_halted), [true, false, false]);
        assert_eq!(tracks.each_ref().map(Track::advance_m), [0.0, 2.0, 0.0]);
    }

    #[test]
    fn a_step_back_keeps_an_approach_and_turning_back_ends_it() {
        let there_and_back = |time_s: f32| [(0.0, 3.0 + (time_s - 2.0).abs())];
        let mut tracker = Tracker::default();
        show(&mut tracker, 0..75, there_and_back);
        assert_eq!((tracker.tracks()[0].retreats, tracker.tracks()[0].advance_m()), (0, 2.0));
        show(&mut tracker, 75..120, there_and_back);
        assert_eq!((tracker.tracks()[0].retreats, tracker.tracks()[0].advance_m()), (1, 0.0));
    }
}
