//! The floor plane, which fixes the world's axes.

use nalgebra::{Matrix3, Vector3};
use serde::{Deserialize, Serialize};

/// How the sensor stands over the floor.
///
/// The world's origin is on the floor beneath the sensor, with x to the sensor's right, y up and z ahead.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Floor {
    /// The sensor's height above the floor.
    pub height_m: f32,
    /// Positive looks down.
    pub pitch_deg: f32,
    /// Positive is the sensor turned clockwise, seen from behind.
    pub roll_deg: f32,
}

impl Floor {
    /// The floor that lies `height_m` beneath a camera for which `up` is the upward unit vector.
    pub(crate) fn from_up(up: Vector3<f32>, height_m: f32) -> Self {
        Self { height_m, pitch_deg: (-up.z).asin().to_degrees(), roll_deg: (-up.x).atan2(-up.y).to_degrees() }
    }

    /// The upward unit vector, in the camera's axes.
    pub fn up(&self) -> Vector3<f32> {
        let (pitch, roll) = (self.pitch_deg.to_radians(), self.roll_deg.to_radians());
        -Vector3::new(pitch.cos() * roll.sin(), pitch.cos() * roll.cos(), pitch.sin())
    }

    /// Turns a direction from the camera's axes to the world's. Its transpose turns it back.
    pub fn camera_to_world(&self) -> Matrix3<f32> {
        let up = self.up();
        let ahead = (Vector3::z() - up * up.z).normalize();
        Matrix3::from_rows(&[ahead.cross(&up).transpose(), up.transpose(), ahead.transpose()])
    }
}
