//! How the daemon is doing.

use gait_core::scene::Floor;
use gait_source::kinect::{Fault, KinectInfo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::output::OutputStatus;
use super::problem::{Problem, ProblemKind};
use crate::daemon::core::SensorState;
use crate::daemon::site::SiteStatus;

/// A snapshot of the daemon. The counts are since it started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = DaemonStatus))]
pub struct Status {
    /// The door's name.
    pub door: String,
    /// False with a replay source.
    pub live: bool,
    /// When the daemon started.
    pub started: Timestamp,
    /// Whether frames are coming.
    pub state: SensorState,
    /// Why no frames are coming, while the sensor is lost.
    pub fault: Option<Fault>,
    /// The Kinect that was last opened.
    pub sensor: Option<KinectInfo>,
    /// The rate of the last second's frames, by the sensor's clock.
    pub frames_per_s: f64,
    /// The floor, if one is in view.
    pub floor: Option<Floor>,
    /// The people who can be recognised.
    pub subjects: usize,
    /// Whether someone who is not cleared to enter has been at the door for a long time, and still is.
    #[serde(default)]
    pub blocked: bool,
    /// Frames processed.
    pub frames: u64,
    /// Frames that came while the queue was full.
    pub dropped_frames: u64,
    /// Passages reported.
    pub passages: u64,
    /// Times that the sensor was lost.
    pub sensor_losses: u64,
    /// Why the last reload failed, if it did.
    pub reload_error: Option<String>,
    /// How each output is doing.
    pub outputs: Vec<OutputStatus>,
    /// How the door stands with its site, if it has one.
    pub site: Option<SiteStatus>,
    /// What is wrong, the gravest first.
    // A daemon from before an upgrade may not say.
    #[serde(default)]
    pub problems: Vec<Problem>,
}

impl Status {
    /// The gravest thing that keeps the door from its job.
    pub fn failure(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.failure)
    }

    /// Each kind of problem once, the gravest first. These name no one.
    pub fn problem_kinds(&self) -> Vec<ProblemKind> {
        let mut kinds: Vec<_> = self.problems.iter().map(|problem| problem.kind).collect();
        kinds.dedup();
        kinds
    }

    /// One line for people.
    pub fn summary(&self) -> String {
        let sensor = match (self.state, &self.fault) {
            (SensorState::Starting, _) => "waiting for the first frame".into(),
            (_, Some(fault)) => fault.to_string(),
            _ => format!("{:.0} frames a second", self.frames_per_s),
        };
        let failure = self.problems.iter().find(|problem| problem.failure && problem.kind != ProblemKind::SensorLost);
        let failure = failure.map(|problem| format!("{}; ", problem.detail)).unwrap_or_default();
        format!("{failure}{sensor}; {} enrolled; passages so far: {}", self.subjects, self.passages)
    }
}
