//! What the pipeline has seen and spent.

use std::fmt;
use std::time::Duration;

use crate::walker::WalkKind;

/// Coming this much nearer is worth reporting as an approach that fell short. Less is shifting the feet.
const SHORT_APPROACH_M: f32 = 0.4;

/// Processor time by stage, when [`Settings::stopwatch`](super::Settings::stopwatch) is set.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Timings {
    /// The floor and background.
    pub scene: Duration,
    /// Detection, tracking and surfaces.
    pub walker: Duration,
    /// Cycles and features.
    pub gait: Duration,
    /// Matching.
    pub recognition: Duration,
}

/// Counts over all frames so far. Its `Display` says why they gave no passage.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Summary {
    /// The kind of walk looked for.
    pub walk: WalkKind,
    /// Frames taken in.
    pub frames: u64,
    /// Those that had a floor.
    pub frames_with_floor: u64,
    /// Those that showed someone in the lane.
    pub frames_with_people: u64,
    /// The farthest that anyone came towards the sensor.
    pub longest_advance_m: f32,
    /// Whether anyone walked away from it.
    pub someone_left: bool,
    /// Walks judged, each of which makes one passage.
    pub passages: u64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let in_place = r#"for a treadmill or stepping on the spot, set `walk = "in-place"` under [portal]"#;
        match self {
            Self { passages: 1.., .. } => write!(f, "{} passages in {} frames", self.passages, self.frames),
            Self { frames_with_floor: 0, .. } => {
                write!(f, "no floor was found; aim the sensor so that it sees the floor ahead")
            }
            Self { frames_with_people: 0, .. } => write!(f, "no one was seen in the lane"),
            Self { walk: WalkKind::InPlace, .. } => {
                write!(f, "someone was seen, but not stepping on the spot for a whole cycle")
            }
            Self { longest_advance_m: SHORT_APPROACH_M.., .. } => {
                let (advance_m, least_m) = (self.longest_advance_m, super::visit::LEAST_ADVANCE_M);
                write!(
                    f,
                    "someone came {advance_m:.1} m nearer, but an approach is at least {least_m} m within the lane"
                )
            }
            Self { someone_left: true, .. } => {
                write!(f, "someone walked away from the sensor, and no one approached it")
            }
            _ => write!(f, "someone was seen, but did not approach the sensor; {in_place}"),
        }
    }
}
