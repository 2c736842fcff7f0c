//! What a walk shows by itself of whether each cue can be trusted: an arm held still, a hat, a bag, a poor view.
//!
//! The signs say nothing of who the walker is. Training learns which of them matter to which cue.

use nalgebra::DVectorView;
use serde::{Deserialize, Serialize};

use super::model::CueQuality;
use crate::gait::Gait;
use crate::gait::motion::Motion;
use crate::gait::path::TravelPoint;
use crate::gait::profile::Upper;

/// The principal components of the energy volume's changes from day to day that are signs too.
pub const VOLUME_SIGNS: usize = 12;
/// The upper bands that a swinging hand passes through.
const HAND_BANDS: usize = 3;
/// Added before a logarithm is taken: the swing of an arm that is held, and the irregularity of a steady walk.
const STILL_SWING_M: f32 = 0.01;
const STEADY_IRREGULARITY: f32 = 0.002;
/// A sign is taken to be no more than this many deviations out.
const FARTHEST: f32 = 4.0;

/// How the signs bear on one cue: a factor for each of the [`regressors`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SignFactors {
    /// For the logarithm of the cue's noise.
    pub noise: Vec<f32>,
    /// For the log-odds that it is usable.
    pub usable: Vec<f32>,
}

impl SignFactors {
    pub fn quality(&self, regressors: &[f32]) -> CueQuality {
        let sum = |factors: &[f32]| DVectorView::from(factors).dot(&DVectorView::from(regressors));
        // No sign makes a walk surer than a plain one.
        CueQuality { noise: sum(&self.noise).max(0.0).exp(), usable_log_odds: sum(&self.usable) }
    }
}

/// The signs that are measured directly, with NaN for what was hidden.
pub fn measure(gait: &Gait, motion: &Motion) -> Vec<f32> {
    let swing = |arm: Upper| {
        let sum_m = (0..HAND_BANDS).map(|band| motion.upper(band, arm).harmonic(1)).sum::<nalgebra::Complex<f32>>();
        (sum_m.norm() / HAND_BANDS as f32 + STILL_SWING_M).ln()
    };
    let points = || gait.rhythm.beats.iter().map(|beat| &gait.path.0[beat.index]);
    let weight: f32 = points().map(|point| point.weight).sum();
    let mean = |value: fn(&TravelPoint) -> f32| points().map(|point| point.weight * value(point)).sum::<f32>() / weight;
    vec![
        swing(Upper::RightDepth),
        swing(Upper::LeftDepth),
        motion.crown.mean() - motion.shoulders.mean(),
        gait.speed_m_s().unwrap_or(f32::NAN).ln(),
        gait.rhythm.period_s.ln(),
        (1.0 - gait.rhythm.regularity + STEADY_IRREGULARITY).ln(),
        (weight * gait.frame_interval_s).ln(),
        mean(|point| point.obliquity_rad.abs()),
        mean(|point| point.turn_rad_s.abs()),
        gait.walk.floor.height_m,
    ]
}

/// The inputs of the regressions on signs less their `usual` values, if any are known: a constant, and for each sign how far it is
/// past zero and past one deviation, either way. So too much and too little can both count against a cue.
pub fn regressors(signs: &[f32], usual: &[f32]) -> Vec<f32> {
    let hinges = signs.iter().zip(usual.iter().chain(std::iter::repeat(&0.0))).flat_map(|(sign, usual)| {
        let out = (sign - usual).clamp(-FARTHEST, FARTHEST);
        [out, -out, out - 1.0, -out - 1.0].map(|past| past.max(0.0))
    });
    std::iter::once(1.0).chain(hinges).collect()
}
