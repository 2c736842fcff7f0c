//! The thigh and shin model of Cunado, Nixon and Carter (CVIU 2003): each angle is a Fourier series over the cycle.

use std::f32::consts::TAU;

use nalgebra::SVector;

use super::fourier::{Fit, Series};
use super::motion::{Curve, Motion, TERMS};
use super::profile::{LegMeasure as Measure, Profile};

/// The phases at which a cycle is searched or refitted.
const PHASES: usize = 48;
/// The bands of a profile that lie along the thigh, and along the shin.
const THIGH_BANDS: [usize; 4] = [5, 6, 7, 8];
const SHIN_BANDS: [usize; 4] = [1, 2, 3, 4];
/// The mean depth of a round limb's front lies π/8 of its width ahead of its axis.
const AXIS_PER_WIDTH: f32 = std::f32::consts::FRAC_PI_8;
/// A thigh is deeper than it is wide towards the hip, which tilts its front back by about this much.
const THIGH_TAPER_RAD: f32 = 0.035;
/// The share of a knee's least bend that is put down to an error in the thigh's mean angle.
const STRAIGHT_KNEE_GAIN: f32 = 0.3;
/// The least bend is believed only between these. Beyond them, it comes of a hem or a bad fit.
const LEAST_STRAIGHTEST_RAD: f32 = -0.25;
const MOST_STRAIGHTEST_RAD: f32 = 0.15;

/// One leg. Angles are in radians from the vertical, positive forward.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Leg<const TERMS: usize> {
    /// The thigh's angle, the paper's φ.
    pub thigh: Series<TERMS>,
    /// The knee's bend, the paper's θ. The shin hangs at φ − θ.
    pub knee: Series<TERMS>,
}

/// Which of the paper's signatures to take of a series.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signature {
    /// The magnitude of the mean and of each harmonic.
    Magnitude,
    /// Each magnitude times its phase, which depends on where the cycle is taken to start.
    PhaseWeighted,
}

impl Signature {
    /// The signature of `series`: one number for the mean, and one for each harmonic.
    pub fn of<const TERMS: usize>(self, series: &Series<TERMS>) -> impl Iterator<Item = f32> {
        self.near(series, Series(SVector::zeros()))
    }

    /// The same, with each phase taken within half a turn of that of `usual`, so that it does not jump where it wraps.
    pub fn near<const TERMS: usize>(self, series: &Series<TERMS>, usual: Series<TERMS>) -> impl Iterator<Item = f32> {
        let harmonics = (1..=TERMS / 2).map(move |k| {
            let (own, usual_rad) = (series.harmonic(k), usual.harmonic(k).arg());
            match self {
                Self::Magnitude => own.norm(),
                Self::PhaseWeighted => {
                    own.norm() * (own.arg() + TAU * ((usual_rad - own.arg()) / TAU).round_ties_even())
                }
            }
        });
        std::iter::once(series.mean().abs()).chain(harmonics)
    }
}

impl<const TERMS: usize> Leg<TERMS> {
    /// The thigh's and the shin's angles at `phase`.
    pub fn angles_rad(&self, phase: f32) -> (f32, f32) {
        let thigh = self.thigh.at(phase);
        (thigh, thigh - self.knee.at(phase))
    }

    /// The phase of heel strike, taken as where the foot reaches farthest forward.
    pub fn heel_strike(&self) -> f32 {
        let reach = |phase: f32| {
            let (thigh, shin) = self.angles_rad(phase);
            thigh.sin() + shin.sin()
        };
        let step = TAU / PHASES as f32;
        let best = phases().max_by(|a, b| reach(*a).total_cmp(&reach(*b))).unwrap_or_default();
        // The peak of the parabola through the best phase and its neighbours.
        let (before, at, after) = (reach(best - step), reach(best), reach(best + step));
        best + step * (after - before) / (2.0 * (2.0 * at - before - after)).max(f32::EPSILON)
    }

    /// The same leg with its phase counted from heel strike.
    pub fn from_heel_strike(&self) -> Self {
        let strike = self.heel_strike();
        Self { thigh: self.thigh.starting_at(strike), knee: self.knee.starting_at(strike) }
    }
}

/// The left and right legs of a walker seen in depth, over the phase of their [`Rhythm`](super::Rhythm). One that was
/// hidden is NaN.
pub fn fit(motion: &Motion) -> [Leg<TERMS>; 2] {
    [1, 0].map(|side| {
        let (mut thigh, shin) = (angle(motion, side, THIGH_BANDS), angle(motion, side, SHIN_BANDS));
        thigh.0[0] += THIGH_TAPER_RAD;
        // Build and hems tilt the front of a thigh, but not its swing. A walking knee just straightens once a cycle,
        // which is a second, rougher measure of the thigh's mean angle.
        let straightest = phases().map(|phase| thigh.at(phase) - shin.at(phase)).fold(f32::MAX, f32::min);
        thigh.0[0] -= STRAIGHT_KNEE_GAIN * straightest.clamp(LEAST_STRAIGHTEST_RAD, MOST_STRAIGHTEST_RAD);
        Leg { thigh, knee: Series(thigh.0 - shin.0) }
    })
}

fn phases() -> impl Iterator<Item = f32> {
    (0..PHASES).map(|step| TAU * step as f32 / PHASES as f32)
}

/// The angle of the line through a limb's axis in these bands.
fn angle(motion: &Motion, side: usize, bands: [usize; 4]) -> Curve {
    let heights_m = bands.map(|band| Profile::leg_height(band) * motion.stature_m);
    let rises_m = heights_m.map(|height_m| height_m - heights_m.iter().sum::<f32>() / bands.len() as f32);
    let spread_m2: f32 = rises_m.iter().map(|rise_m| rise_m * rise_m).sum();
    let mut slope = Series(Default::default());
    for (band, rise_m) in bands.into_iter().zip(rises_m) {
        let mut axis = motion.leg(band, side, Measure::Depth).0;
        axis[0] += AXIS_PER_WIDTH * motion.leg(band, side, Measure::Width).mean();
        slope.0 += axis * (rise_m / spread_m2);
    }
    let mut fit = Fit::default();
    phases().for_each(|phase| fit.add(&Curve::basis(phase), Curve::at(&slope, phase).atan(), 1.0));
    fit.solve(0.0).map_or(slope, |(angle, _)| angle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_phase_weighted_signature_tells_curves_of_equal_swing_apart() {
        let (early, late) = (Series::<3>([0.1, 0.3, -0.4].into()), Series::<3>([0.1, 0.3, 0.4].into()));
        assert_eq!(Signature::Magnitude.of(&early).collect::<Vec<_>>(), [0.1, 0.5]);
        assert_eq!(Signature::Magnitude.of(&late).collect::<Vec<_>>(), [0.1, 0.5]);
        assert_eq!(Signature::PhaseWeighted.of(&early).last(), Some(0.5 * 0.4f32.atan2(0.3)));
        assert_eq!(Signature::PhaseWeighted.of(&late).last(), Some(-0.5 * 0.4f32.atan2(0.3)));
    }

    #[test]
    fn a_phase_near_the_usual_one_does_not_wrap() {
        let (usual, own) = (Series::<3>([0.0, -1.0, -0.1].into()), Series::<3>([0.0, -1.0, 0.1].into()));
        assert!(Signature::PhaseWeighted.of(&own).last().unwrap() < -3.0);
        assert!((3.2..3.3).contains(&Signature::PhaseWeighted.near(&own, usual).last().unwrap()));
    }

    #[test]
    fn heel_strike_is_found_wherever_the_cycle_began() {
        let leg = Leg::<5> {
            thigh: Series([0.1, 0.4, 0.1, -0.05, 0.0].into()),
            knee: Series([0.4, -0.1, -0.3, -0.2, 0.1].into()),
        };
        let shifted = Leg { thigh: leg.thigh.starting_at(2.0), knee: leg.knee.starting_at(2.0) };
        assert!((leg.from_heel_strike().thigh.0 - shifted.from_heel_strike().thigh.0).amax() < 2e-3);
    }
}
