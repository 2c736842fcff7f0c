//! A leg in a pass: its usual size and motion, its joints, and its angles in time.

use std::f32::consts::TAU;

use gait_core::gait::fourier::Series;
use gait_core::gait::legs::{Leg, Signature};
use nalgebra::Vector2;

use crate::cunado::model::{Angle, TERMS, along};
use crate::pass::{CROWN_ROW, PassFrame, STATURE_PX};

/// Where the hip usually is in a pass's window.
pub const HIP_ROW: f32 = CROWN_ROW + 0.475 * STATURE_PX;
/// The usual thigh in a pass's window.
pub const THIGH_PX: f32 = 0.235 * STATURE_PX;
/// The usual shin in a pass's window.
pub const SHIN_PX: f32 = 0.23 * STATURE_PX;

/// The terms of a typical adult's thigh angle, from heel strike.
pub const TYPICAL_THIGH: [f32; 7] = [0.12, 0.37, -0.09, -0.08, -0.03, 0.0, 0.03];
/// The terms of a typical adult's knee angle, from heel strike.
pub const TYPICAL_KNEE: [f32; 9] = [0.42, -0.05, -0.37, -0.26, 0.13, -0.02, 0.07, -0.01, 0.02];

/// The angle with these leading terms.
pub fn angle(terms: &[f32]) -> Angle {
    Series(std::array::from_fn::<_, TERMS, _>(|term| terms.get(term).copied().unwrap_or(0.0)).into())
}

/// The joints of a leg at one instant, in a window's pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LegPose {
    /// The top of the thigh.
    pub hip: Vector2<f32>,
    /// The top of the shin.
    pub knee: Vector2<f32>,
    /// The bottom of the shin.
    pub ankle: Vector2<f32>,
}

impl LegPose {
    /// The x and y of the hip, the knee and the ankle.
    pub fn joints(&self) -> [[f32; 2]; 3] {
        [self.hip, self.knee, self.ankle].map(Into::into)
    }

    /// The share of the leg from mid-thigh to ankle that lies on the silhouette.
    pub fn share_on(&self, view: &PassFrame) -> f32 {
        let points = (5..20).map(|tenth| {
            if tenth < 10 {
                self.hip.lerp(&self.knee, tenth as f32 / 10.0)
            } else {
                self.knee.lerp(&self.ankle, (tenth - 10) as f32 / 10.0)
            }
        });
        points.filter(|point| view.cover(point.x, point.y) > 0.25).count() as f32 / 15.0
    }
}

/// The library's leg model, placed in the time of a video.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TimedLeg {
    /// A time in the video at which the heel strikes.
    pub strike_s: f32,
    /// Seconds a cycle.
    pub period_s: f32,
    /// The angles, whose phase is zero at heel strike.
    pub angles: Leg<TERMS>,
}

impl TimedLeg {
    /// Takes angles timed from `start_s`, and times them from the nearest heel strike.
    pub fn new(start_s: f32, period_s: f32, thigh: Angle, knee: Angle) -> Self {
        let leg = Leg { thigh, knee };
        let cycles = leg.heel_strike() / TAU;
        Self { strike_s: start_s + (cycles - cycles.round()) * period_s, period_s, angles: leg.from_heel_strike() }
    }

    /// The thigh's and the shin's angles from the vertical, at a time in the video.
    pub fn angles_rad(&self, time_s: f32) -> (f32, f32) {
        self.angles.angles_rad(TAU * (time_s - self.strike_s) / self.period_s)
    }

    /// The leg hung from a hip, with these lengths of thigh and shin.
    pub fn pose(&self, time_s: f32, hip: Vector2<f32>, lengths: Vector2<f32>) -> LegPose {
        let (thigh_rad, shin_rad) = self.angles_rad(time_s);
        let knee = hip + along(thigh_rad, lengths.x);
        LegPose { hip, knee, ankle: knee + along(shin_rad, lengths.y) }
    }

    /// A signature of the thigh's mean and first `harmonics`, then of the knee's.
    pub fn signature(&self, kind: Signature, harmonics: usize) -> [Vec<f32>; 2] {
        [(self.angles.thigh, angle(&TYPICAL_THIGH)), (self.angles.knee, angle(&TYPICAL_KNEE))]
            .map(|(own, typical)| kind.near(&own, typical).take(1 + harmonics).collect())
    }
}
