//! What the core knows of how the door is doing.

use gait_core::scene::Floor;
use gait_source::kinect::{Fault, KinectInfo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Whether frames are coming.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum SensorState {
    /// Neither a frame nor a fault has come yet.
    #[default]
    Starting,
    /// They are.
    Streaming,
    /// They are not, and the sensor is being retried.
    Lost,
}

/// The core's part of the [`Status`](crate::daemon::Status), which describes each field.
#[derive(Debug, Clone, Default)]
pub struct CoreStatus {
    pub door: String,
    pub started: Timestamp,
    pub state: SensorState,
    pub fault: Option<Fault>,
    pub sensor: Option<KinectInfo>,
    pub frames_per_s: f64,
    pub floor: Option<Floor>,
    pub subjects: usize,
    pub blocked: bool,
    pub frames: u64,
    pub passages: u64,
    pub sensor_losses: u64,
}
