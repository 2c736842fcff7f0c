//! Where one person is on their way to the door.

use nalgebra::Vector2;

use super::Settings;
use crate::walker::{Activity, Course, Track, WalkKind};

/// The heading now is taken over about a step, and the general one over two.
const STEP_M: f32 = 0.6;
/// Someone whose way to the door is farther off their course than this is passing it, however close by.
const WIDEST_BEARING_DEG: f32 = 55.0;
/// A line that passes this near to the door aims at it. One that passes farther off must not be curving away.
const DIRECT_M: f32 = 0.6;
/// How much the body's sway can move the point that a course aims at.
const SWAY_M: f32 = 0.3;
/// Coming this much nearer shows that someone is approaching, and not shifting their feet.
const ADVANCE_M: f32 = 0.35;
/// Stepping back this far from the door undoes an arrival.
const BACKING_M: f32 = 0.5;
/// The door's area reaches this far beyond the lane's near end.
const AREA_MARGIN_M: f32 = 0.3;
/// Someone this near to the door can reach a reader beside it.
const AT_DOOR_M: f32 = 1.4;
/// Someone unseen for longer than this is out of view, and not just missing from a frame or two.
const OUT_OF_VIEW_S: f64 = 0.3;

/// Names one approach by one person. Someone who turns back and comes again makes another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VisitId {
    /// The id of their track.
    pub track: u64,
    retreats: u32,
}

impl VisitId {
    /// The approach that `track` is making now.
    pub fn of(track: &Track) -> Self {
        Self { track: track.id, retreats: track.retreats }
    }
}

/// How far someone has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// They may yet come to the door.
    OnTheWay,
    /// The same, but they have stopped for now.
    Halted,
    /// They have reached the lane's near end, heading for the door.
    Arrived,
    /// They turned back, or left the view somewhere else.
    Gone,
}

/// Someone who is before the sensor, or lately was. Its times are on the [crowd's clock](super::Crowd::now_s).
#[derive(Debug, Clone)]
pub struct Visitor {
    /// Which approach this is.
    pub id: VisitId,
    /// Their track, as last seen.
    pub track: Track,
    /// Whether the tracker still follows them on this approach, if only by guessing.
    pub is_tracked: bool,
    /// When they were last seen.
    pub seen_s: f64,
    /// When they arrived, unless they have since turned away.
    pub arrived_s: Option<f64>,
    /// When, having arrived, they came within reach of the door or passed out of view.
    pub at_door_s: Option<f64>,
    /// Since when they have been in the door's area, if they are.
    pub in_area_s: Option<f64>,
    /// Those who walk with them.
    pub companions: Vec<VisitId>,
    /// The nearest that they have been to the door since they arrived.
    closest_m: f32,
}

impl Visitor {
    pub(super) fn new(track: &Track, now_s: f64) -> Self {
        Self {
            id: VisitId::of(track),
            track: track.clone(),
            is_tracked: true,
            seen_s: now_s,
            arrived_s: None,
            at_door_s: None,
            in_area_s: None,
            companions: Vec::new(),
            closest_m: f32::INFINITY,
        }
    }

    /// The world's x and z where they were last seen.
    pub fn position_m(&self) -> Vector2<f32> {
        self.track.sighting.position_m
    }

    /// How far they have got.
    pub fn progress(&self) -> Progress {
        match (self.arrived_s, self.is_tracked) {
            (Some(_), _) => Progress::Arrived,
            (None, true) if self.track.has_halted() => Progress::Halted,
            (None, true) => Progress::OnTheWay,
            (None, false) => Progress::Gone,
        }
    }

    /// Whether the sensor sees them now.
    pub(crate) fn is_in_view(&self, now_s: f64) -> bool {
        self.is_tracked && now_s - self.seen_s <= OUT_OF_VIEW_S
    }

    /// For how long they have been followed.
    pub(super) fn age_s(&self) -> f64 {
        self.track.seen_s - self.track.first_s
    }

    /// Their general course.
    pub(super) fn course(&self) -> Option<Course> {
        self.track.trail.course(0.0, 2.0 * STEP_M)
    }

    /// Whether they have come some way nearer, and have not turned off since.
    pub(super) fn is_approaching(&self) -> bool {
        self.track.advance_m() > ADVANCE_M && matches!(self.track.motion(), Activity::Approaching | Activity::Standing)
    }

    /// Whether their general course leads to the door. Until they show one, any move towards the sensor does.
    pub(super) fn is_bound_for_door(&self, settings: &Settings) -> bool {
        let is_nearing = self.track.motion() == Activity::Approaching;
        self.course().map_or(is_nearing, |course| leads_to_door(&course, settings))
    }

    /// Takes in a new sighting.
    pub(super) fn see(&mut self, track: &Track, now_s: f64, settings: &Settings) {
        self.track.clone_from(track);
        self.seen_s = now_s;
        let door_m = settings.doorway.position_m();
        let distance_m = (self.position_m() - door_m).norm();
        let is_in_area = is_within(track, settings, AREA_MARGIN_M) && !settings.doorway.ignores(self.position_m());
        self.in_area_s = is_in_area.then(|| self.in_area_s.unwrap_or(now_s));

        if settings.walk == WalkKind::InPlace {
            self.arrived_s.get_or_insert(now_s);
        } else if self.arrived_s.is_none() {
            self.arrive_within(settings.lane.near_m, settings);
        } else {
            self.closest_m = self.closest_m.min(distance_m);
            let miss_m = track.trail.course(0.0, STEP_M).map_or(0.0, |course| course.miss_m(door_m));
            let is_veering = miss_m > settings.doorway.reach_m().max(AT_DOOR_M) + SWAY_M;
            if is_veering || distance_m > self.closest_m + BACKING_M {
                self.turn_away();
            } else if distance_m <= AT_DOOR_M {
                self.at_door_s.get_or_insert(now_s);
            }
        }
    }

    /// They are out of view. Whoever was about to arrive has passed under the sensor, or beside it.
    pub(super) fn lose_sight(&mut self, settings: &Settings) {
        if self.arrived_s.is_none() && !self.is_tracked {
            self.arrive_within(settings.lane.near_m + AREA_MARGIN_M, settings);
        }
        self.at_door_s = self.at_door_s.or(self.arrived_s.map(|_| self.seen_s));
    }

    pub(super) fn turn_away(&mut self) {
        self.arrived_s = None;
        self.at_door_s = None;
        self.closest_m = f32::INFINITY;
    }

    fn arrive_within(&mut self, range_m: f32, settings: &Settings) {
        if self.track.range_m() <= range_m && self.track.advance_m() > ADVANCE_M && self.heads_for_door(settings) {
            self.arrived_s = Some(self.seen_s);
        }
    }

    fn heads_for_door(&self, settings: &Settings) -> bool {
        let door_m = settings.doorway.position_m();
        let Some(now) = self.track.trail.course(0.0, STEP_M) else { return false };
        let missed_m = self.track.trail.course(STEP_M, STEP_M).map_or(f32::INFINITY, |before| before.miss_m(door_m));
        leads_to_door(&now, settings) && now.miss_m(door_m) <= DIRECT_M.max(missed_m + SWAY_M)
    }
}

fn leads_to_door(course: &Course, settings: &Settings) -> bool {
    let door_m = settings.doorway.position_m();
    course.miss_m(door_m) <= settings.doorway.reach_m() && course.bearing_deg(door_m) <= WIDEST_BEARING_DEG
}

/// Whether someone is no more than `margin_m` farther from the door than the lane's near end is from the sensor.
pub(super) fn is_within(track: &Track, settings: &Settings, margin_m: f32) -> bool {
    (track.sighting.position_m - settings.doorway.position_m()).norm() <= settings.lane.near_m + margin_m
}
