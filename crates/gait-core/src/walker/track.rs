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
const PATIENCE_S: [f64; 2] = [20.0, 300.0];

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
    pub trail: Trail,
    furniture: FurnitureTest,
    /// The greatest and least z of the present approach.
    from_m: f32,
    to_m: f32,
    /// Where and when they last came to a new spot.
    rest: (Vector2<f32>, f64),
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
            rest: (position_m, time_s),
        }
    }

    /// What they were doing when last seen.
    pub fn motion(&self) -> Activity {
        let (across, along) = (self.velocity_m_s.x, self.velocity_m_s.y);
        if self.velocity_m_s.norm() < STANDING_M_S {
            Activity::Standing
        } else if across.abs() > 2.0 * along.abs() {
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
    pub fn still_s(&self) -> f64 {
        self.seen_s - self.rest.1
    }

    /// Whether they have stopped walking.
    pub fn has_halted(&self) -> bool {
        self.still_s() > HALTED_S && self.motion() == Activity::Standing
    }

    /// Whether it has turned out to be furniture that was put down or pushed here.
    pub fn is_furniture(&self) -> bool {
        self.furniture.is_furniture()
    }

    /// Their distance from the sensor along the floor, when last seen.
    pub fn range_m(&self) -> f32 {
        self.sighting.position_m.norm()
    }

    /// Where they are if they have kept going since they were last seen.
    pub fn position_at(&self, time_s: f64) -> Vector2<f32> {
        self.sighting.position_m + self.velocity_m_s * (time_s - self.seen_s) as f32
    }

    /// How far `sighting` is from where they should be, as a share of how far it could be.
    fn surprise(&self, time_s: f64, sighting: &Sighting) -> f32 {
        let unseen_s = (time_s - self.seen_s) as f32;
        let unknown_m_s = if self.seen_s == self.first_s { 2.0 } else { 1.0 };
        let miss_m = (sighting.position_m - self.position_at(time_s)).norm();
        let reach_m = (0.45 + unknown_m_s * unseen_s).min(1.2);
        // Between two tracks that could be this person, the one seen more lately wins.
        if miss_m < reach_m { miss_m + 0.3 * unseen_s } else { f32::INFINITY }
    }

    fn follow(&mut self, time_s: f64, sighting: &Sighting) {
        let (elapsed_s, age_s) = ((time_s - self.seen_s) as f32, (time_s - self.first_s) as f32);
        let velocity_m_s = (sighting.position_m - self.sighting.position_m) / elapsed_s.max(1e-3);
        let gain = elapsed_s / age_s.min(SMOOTHING_S + elapsed_s).max(1e-3);
        self.velocity_m_s = self.velocity_m_s.lerp(&velocity_m_s, gain).cap_magnitude(4.0);
        (self.seen_s, self.sighting) = (time_s, sighting.clone());

        self.trail.extend(sighting.position_m);

        let z_m = sighting.position_m.y;
        self.to_m = self.to_m.min(z_m);
        if z_m > self.from_m || z_m > self.to_m + RETREAT_M {
            self.retreats += u32::from(self.advance_m() > RETREAT_M);
            (self.from_m, self.to_m) = (z_m, z_m);
        }
        if (sighting.position_m - self.rest.0).norm() > 0.3 {
            self.rest = (sighting.position_m, time_s);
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
        // A glimpse is forgotten sooner than someone who was followed for a while.
        self.tracks.retain(|track| time_s - track.seen_s < (0.4 + 2.0 * (track.seen_s - track.first_s)).min(COAST_S));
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
            let has_moved = track.rest.1 > track.first_s && !track.is_furniture();
            let patience_s = PATIENCE_S[usize::from(has_moved || patient)];
            if track.still_s() < patience_s || (track.furniture.may_be_alive() && is_near_door(track)) {
                let is_standing = track.motion() == Activity::Standing && track.seen_s > track.first_s;
                detector.hold(&track.sighting, is_standing, held);
            }
        }
    }
}
