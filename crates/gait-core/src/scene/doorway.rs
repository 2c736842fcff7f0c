//! Where the door is, and which parts of the floor do not count.

use std::ops::RangeInclusive;

use nalgebra::Vector2;
use serde::Deserialize;

use super::{Lane, REACH_M};

/// With no setting, a walker heads for the door if their line passes within this of the sensor. That allows for a
/// sensor a metre beside the lane, and leaves out someone who walks past 2 m to the side.
const DEFAULT_REACH_M: f32 = 1.55;
/// People aim at a door's edge as well as its middle, and their heading is measured only to a few degrees.
const AIM_SLACK_M: f32 = 0.35;
const MOST_AREAS: usize = 32;
/// From a narrow gate to a wide entrance. Anything else is taken for a mistake of units.
const DOOR_WIDTH_M: RangeInclusive<f32> = 0.5..=6.0;
/// Those who walk to a door farther from the sensor do not face it.
const FARTHEST_DOOR_M: f32 = 3.0;

/// The door and its surroundings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Doorway {
    /// Without one, the door is at the sensor or close beside it.
    pub door: Option<DoorPlace>,
    /// People in these are no one's company.
    pub ignored: Vec<Area>,
}

/// A door, in metres along the floor from the sensor.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DoorPlace {
    /// How far its middle is to the sensor's right.
    pub right_m: f32,
    /// How far it is ahead of the sensor; negative is behind.
    pub ahead_m: f32,
    /// From one side of the opening to the other.
    pub width_m: f32,
}

impl Default for DoorPlace {
    fn default() -> Self {
        Self { right_m: 0.0, ahead_m: 0.0, width_m: 1.0 }
    }
}

/// A rectangle of floor, in metres to the sensor's right and ahead of it.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "each is an edge")]
pub struct Area {
    pub left_m: f32,
    pub right_m: f32,
    pub near_m: f32,
    pub far_m: f32,
}

/// Why a [`Doorway`] cannot be used. Each message starts with the section of the config that it is about.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum DoorwayError {
    #[error("[portal.door] width_m must lie between {} and {} metres", DOOR_WIDTH_M.start(), DOOR_WIDTH_M.end())]
    Width,
    #[error(
        "[portal.door] must be within {FARTHEST_DOOR_M} m of the sensor, and ahead_m must be less than the lane's near_m"
    )]
    Place,
    #[error("[[portal.ignore]] number {0}: right_m must be more than left_m, and far_m more than near_m")]
    EmptyArea(usize),
    #[error("[[portal.ignore]] number {0} begins beyond the sensor's reach of {REACH_M} m; give it in metres")]
    FarArea(usize),
    #[error("[[portal.ignore]] may be given at most {MOST_AREAS} times")]
    TooManyAreas,
}

impl Doorway {
    /// Checks that walkers in `lane` can come to the door, and that each area is one.
    pub fn check(&self, lane: &Lane) -> Result<(), DoorwayError> {
        let door = self.door.unwrap_or_default();
        if !DOOR_WIDTH_M.contains(&door.width_m) {
            return Err(DoorwayError::Width);
        }
        if !(self.position_m().norm() <= FARTHEST_DOOR_M && door.ahead_m < lane.near_m) {
            return Err(DoorwayError::Place);
        }
        if self.ignored.len() > MOST_AREAS {
            return Err(DoorwayError::TooManyAreas);
        }
        for (area, number) in self.ignored.iter().zip(1..) {
            if !(area.left_m < area.right_m && area.near_m < area.far_m) {
                return Err(DoorwayError::EmptyArea(number));
            }
            if area.near_m.max(area.left_m).max(-area.right_m) > REACH_M {
                return Err(DoorwayError::FarArea(number));
            }
        }
        Ok(())
    }

    /// The world's x and z at the middle of the door.
    pub(crate) fn position_m(&self) -> Vector2<f32> {
        self.door.map_or_else(Vector2::zeros, |door| Vector2::new(door.right_m, door.ahead_m))
    }

    /// How near to that a walker's line must pass for them to be heading for the door.
    pub(crate) fn reach_m(&self) -> f32 {
        self.door.map_or(DEFAULT_REACH_M, |door| door.width_m / 2.0 + AIM_SLACK_M)
    }

    /// Whether a point of the floor lies in an ignored area.
    pub(crate) fn ignores(&self, point_m: Vector2<f32>) -> bool {
        let contains = |area: &Area| {
            (area.left_m..=area.right_m).contains(&point_m.x) && (area.near_m..=area.far_m).contains(&point_m.y)
        };
        self.ignored.iter().any(contains)
    }
}
