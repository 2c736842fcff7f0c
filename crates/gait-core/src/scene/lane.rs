//! The part of the floor in which walks are measured.

use serde::{Deserialize, Serialize};

/// Nobody is followed beyond this depth, where a Kinect's readings step by more than 15 cm.
pub const REACH_M: f32 = 7.5;
/// The width that a body needs.
const NARROWEST_M: f32 = 0.5;
/// The length of a gait cycle.
const SHORTEST_M: f32 = 1.5;
/// Nearer than this, the sensor sees too little of a walker.
const NEAREST_M: f32 = 1.0;

/// The walking lane, in metres along the floor from the sensor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Lane {
    /// The left edge as the sensor sees it; negative is left of its axis. People beyond an edge are ignored.
    pub left_m: f32,
    /// The right edge.
    pub right_m: f32,
    /// A walker who reaches this range heading for the door has arrived, and their verdict is due.
    pub near_m: f32,
    /// Gait is measured from this range on.
    pub far_m: f32,
}

/// Why a [`Lane`] cannot be walked.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum LaneError {
    /// No body fits between the edges.
    #[error("right_m must be at least {NARROWEST_M} more than left_m; left of the sensor's axis is negative")]
    Narrow,
    /// No gait cycle fits in the range.
    #[error("far_m must be at least {SHORTEST_M} more than near_m, to hold a gait cycle")]
    Short,
    /// The sensor cannot see the range.
    #[error("near_m and far_m must lie between {NEAREST_M} and {REACH_M} metres")]
    OutOfReach,
}

impl Default for Lane {
    fn default() -> Self {
        Self { left_m: -3.0, right_m: 3.0, near_m: 2.2, far_m: 6.0 }
    }
}

impl Lane {
    /// Checks that a walk fits in the lane.
    pub fn check(&self) -> Result<(), LaneError> {
        let within =
            |metres: f32, least: f32, most: f32, error| (least..=most).contains(&metres).then_some(()).ok_or(error);
        within(self.right_m - self.left_m, NARROWEST_M, f32::MAX, LaneError::Narrow)?;
        within(self.near_m, NEAREST_M, REACH_M, LaneError::OutOfReach)?;
        within(self.far_m, NEAREST_M, REACH_M, LaneError::OutOfReach)?;
        within(self.far_m - self.near_m, SHORTEST_M, f32::MAX, LaneError::Short)
    }

    /// Whether a point `x_m` to the sensor's right lies between the edges.
    pub(crate) fn spans(&self, x_m: f32) -> bool {
        (self.left_m..=self.right_m).contains(&x_m)
    }
}
