//! A way of walking: joint curves and carriage. People, days and walks are ever smaller departures from the norm.

use std::array;
use std::f32::consts::TAU;

use nalgebra::Complex;

use super::dice::Dice;

const HARMONICS: usize = 5;

// Typical adult curves in degrees, at every twentieth of a cycle from the heel strike of the same side.
const THIGH: [f32; 20] =
    [23., 22.5, 20., 15.5, 10., 4., -1.5, -6.5, -11.5, -16., -19., -18., -12., -2., 9., 18., 24., 26.5, 26., 24.];
const KNEE: [f32; 20] =
    [5., 11., 17., 19., 17., 13.5, 10., 7., 6., 8., 13.5, 24., 38., 53., 62., 63., 55., 39., 19., 5.];
const ANKLE: [f32; 20] = [0., -4., -4., 0., 4., 6., 7.5, 8.5, 9.5, 9., 5., -4., -15., -17., -10., -3., 1., 2., 1., 0.];
const SHOULDER: [f32; 10] = [-17., -15.5, -9., -1., 6., 9., 7., 0., -8., -14.5];
const ELBOW: [f32; 10] = [17., 16., 17., 22., 32., 39., 37., 29., 22., 19.];

/// How far one level of variation departs from the one above, in units of the spread between people.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    legs: f32,
    arms: f32,
    carriage: f32,
    step_width: f32,
    /// A factor on the share of each change that one side makes alone.
    one_sided: f32,
}

impl Spread {
    pub const PERSON: Self = Self { legs: 1.0, arms: 1.0, carriage: 1.0, step_width: 1.0, one_sided: 1.0 };
    pub const DAY: Self = Self { legs: 0.28, arms: 0.4, carriage: 0.35, step_width: 0.28, one_sided: 1.0 };
    pub const WALK: Self = Self { legs: 0.18, arms: 0.3, carriage: 0.25, step_width: 0.18, one_sided: 1.0 };

    /// What the few strides of one walk add, for someone this restless. Each leg strays by itself, and sideways most.
    pub fn strides(restlessness: f32) -> Self {
        let [legs, arms, carriage, step_width] = [0.17, 0.12, 0.3, 0.5].map(|spread| spread * restlessness);
        Self { legs, arms, carriage, step_width, one_sided: 3.5 }
    }
}

/// A Fourier series over the gait cycle.
#[derive(Debug, Clone, Copy)]
pub(crate) struct JointCurve {
    pub mean: f32,
    harmonics: [Complex<f32>; HARMONICS],
}

/// The deviations between people of a curve's parts.
#[derive(Clone, Copy)]
struct Scatter {
    mean: f32,
    /// Of the logarithm of the whole swing.
    gain: f32,
    /// Of the whole curve's timing, in cycles.
    lag: f32,
    /// Of the first harmonic's two coefficients. Higher harmonics scatter less.
    shape: f32,
}

impl JointCurve {
    /// The series through samples spread evenly over the cycle.
    pub fn through(samples: &[f32]) -> Self {
        let count = samples.len() as f32;
        let coefficient = |order: usize| -> Complex<f32> {
            let terms = samples.iter().enumerate().map(|(i, &sample)| turn(-((order * i) as f32) / count) * sample);
            terms.sum::<Complex<f32>>() / count
        };
        Self { mean: coefficient(0).re, harmonics: array::from_fn(|k| coefficient(k + 1) * 2.0) }
    }

    /// One wave a cycle, which peaks at the phase `peak`.
    fn wave(amplitude: f32, peak: f32) -> Self {
        let mut harmonics = [Complex::default(); HARMONICS];
        harmonics[0] = turn(-peak) * amplitude;
        Self { mean: 0.0, harmonics }
    }

    /// The value at a phase, in cycles.
    pub fn at(&self, phase: f32) -> f32 {
        let step = turn(phase);
        self.mean + self.harmonics.iter().rev().fold(Complex::default(), |sum: Complex<f32>, h| (sum + h) * step).re
    }

    pub fn amplify(&mut self, gain: f32) {
        self.harmonics = self.harmonics.map(|harmonic| harmonic * gain);
    }

    /// Adds another curve, whose phase is `lead` ahead of this one's.
    pub fn add(&mut self, other: &Self, lead: f32) {
        self.mean += other.mean;
        for (k, harmonic) in self.harmonics.iter_mut().enumerate() {
            *harmonic += other.harmonics[k] * turn(lead * (k + 1) as f32);
        }
    }

    /// Makes the same random change to every curve.
    fn vary(curves: &mut [&mut Self], dice: &mut Dice, scatter: Scatter, spread: f32) {
        let (shift, gain) = (dice.normal(scatter.mean * spread), dice.factor(scatter.gain * spread));
        let lag = dice.normal(scatter.lag * spread);
        let nudges = [1.0, 0.7, 0.35, 0.15, 0.08].map(|share| {
            let deviation = scatter.shape * spread * share;
            Complex::new(dice.normal(deviation), dice.normal(deviation))
        });
        for curve in curves {
            curve.mean += shift;
            for (k, harmonic) in curve.harmonics.iter_mut().enumerate() {
                *harmonic = *harmonic * gain * turn(lag * (k + 1) as f32) + nudges[k];
            }
        }
    }
}

fn turn(cycles: f32) -> Complex<f32> {
    let (sin, cos) = (TAU * cycles).sin_cos();
    Complex::new(cos, sin)
}

/// The leg and arm of one side. Angles are in degrees, and phases start at that side's heel strike.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limbs {
    /// From the vertical, positive forward.
    pub thigh: JointCurve,
    pub knee: JointCurve,
    /// Positive lifts the toes.
    pub ankle: JointCurve,
    pub shoulder: JointCurve,
    pub elbow: JointCurve,
    pub abduction: JointCurve,
    /// How far the forearm turns in across the body.
    pub arm_inward: f32,
    pub toe_out: f32,
    /// How far the knee lies outside the line from hip to ankle: bow legs, or knock knees if negative.
    pub knee_out_m: JointCurve,
    /// How far the foot swings out on its way forward.
    pub circumduction_m: f32,
    pub shoulder_drop_m: f32,
}

/// Everything about how someone moves. Angles are in degrees, and phases start at the left heel strike.
#[derive(Debug, Clone)]
pub(crate) struct Style {
    /// Left, then right.
    pub sides: [Limbs; 2],
    pub cycle_s: f32,
    /// The share of a change of pace that comes from cadence; the rest comes from stride.
    pub cadence_share: f32,
    /// How late the right heel strikes after the half cycle, in cycles.
    pub limp: f32,
    pub step_width_m: f32,
    /// Positive is to the left.
    pub sway_m: JointCurve,
    /// Positive brings the left side forward.
    pub pelvis_turn: JointCurve,
    /// Positive lifts the left side.
    pub pelvis_roll: JointCurve,
    pub chest_turn: JointCurve,
    pub chest_roll: JointCurve,
    /// Positive is forward.
    pub lean: JointCurve,
    /// The further forward bend of the upper back.
    pub stoop: f32,
    pub head_nod: f32,
    pub head_tilt: f32,
    pub head_forward_m: f32,
}

impl Style {
    /// The norm for someone of this sex, leg length and weight (in deviations from the average build).
    pub fn typical(female: bool, leg_m: f32, heaviness: f32) -> Self {
        let by_sex = |woman: f32, man: f32| if female { woman } else { man };
        let limbs = Limbs {
            thigh: JointCurve::through(&THIGH),
            knee: JointCurve::through(&KNEE),
            ankle: JointCurve::through(&ANKLE),
            shoulder: JointCurve::through(&SHOULDER),
            elbow: JointCurve::through(&ELBOW),
            abduction: JointCurve { mean: by_sex(7.5, 8.5) + heaviness, ..JointCurve::wave(1.5, 0.0) },
            arm_inward: by_sex(2.0, 14.0),
            toe_out: by_sex(5.0, 8.0) + heaviness,
            knee_out_m: JointCurve { mean: by_sex(-0.008, 0.002), ..JointCurve::wave(0.005, 0.7) },
            circumduction_m: 0.014,
            shoulder_drop_m: 0.0,
        };
        Self {
            sides: [limbs; 2],
            // Legs swing like pendulums, so the period goes with the root of their length.
            cycle_s: by_sex(1.06, 1.09) * (leg_m / 0.9).sqrt(),
            cadence_share: 0.52,
            limp: 0.0,
            step_width_m: by_sex(0.105, 0.125) + 0.01 * heaviness,
            sway_m: JointCurve::wave(by_sex(0.018, 0.022), 0.3),
            pelvis_turn: JointCurve::wave(by_sex(5.5, 4.2), 0.03),
            pelvis_roll: JointCurve::wave(by_sex(4.2, 2.8), 0.16),
            chest_turn: JointCurve::wave(3.5, 0.47),
            chest_roll: JointCurve::wave(by_sex(1.1, 1.6), 0.68),
            lean: JointCurve { mean: 2.0, ..JointCurve::wave(0.0, 0.0) },
            stoop: 4.0,
            head_nod: 3.0,
            head_tilt: 0.0,
            head_forward_m: 0.02,
        }
    }

    pub fn vary(&mut self, dice: &mut Dice, spread: Spread) {
        self.vary_limbs(dice, spread);
        self.cycle_s *= dice.factor(0.058 * spread.legs);
        self.cadence_share += dice.normal(0.07 * spread.legs);
        self.limp += dice.normal(0.006 * spread.legs);
        self.step_width_m = (self.step_width_m + dice.normal(0.028 * spread.step_width)).max(0.04);
        for (curve, mean, gain, lag, shape) in [
            (&mut self.sway_m, 0.0, 0.25, 0.025, 0.001),
            (&mut self.pelvis_turn, 1.5, 0.33, 0.05, 0.4),
            (&mut self.pelvis_roll, 1.0, 0.3, 0.035, 0.35),
            (&mut self.chest_turn, 2.0, 0.35, 0.06, 0.3),
            (&mut self.chest_roll, 1.1, 0.45, 0.08, 0.2),
            (&mut self.lean, 2.6, 0.0, 0.0, 0.45),
        ] {
            JointCurve::vary(&mut [curve], dice, Scatter { mean, gain, lag, shape }, spread.carriage);
        }
        self.stoop += dice.normal(4.0 * spread.carriage);
        // Where someone looks is as much a matter of the moment as of habit.
        self.head_nod += dice.normal(6.0 * spread.carriage.sqrt());
        self.head_tilt += dice.normal(2.2 * spread.carriage);
        self.head_forward_m += dice.normal(0.012 * spread.carriage);
    }

    /// Each trait changes on both sides together, and then by a smaller share on each side alone.
    fn vary_limbs(&mut self, dice: &mut Dice, Spread { legs, arms, one_sided, .. }: Spread) {
        let [left, right] = &mut self.sides;
        for (mut pair, [mean, gain, lag, shape], spread, alone) in [
            ([&mut left.thigh, &mut right.thigh], [2.0, 0.09, 0.008, 0.75], legs, 0.3),
            ([&mut left.knee, &mut right.knee], [3.0, 0.07, 0.008, 1.7], legs, 0.35),
            ([&mut left.ankle, &mut right.ankle], [2.0, 0.16, 0.01, 1.2], legs, 0.4),
            ([&mut left.knee_out_m, &mut right.knee_out_m], [0.011, 0.3, 0.05, 0.004], legs, 0.35),
            ([&mut left.shoulder, &mut right.shoulder], [4.0, 0.36, 0.022, 0.7], arms, 0.6),
            ([&mut left.elbow, &mut right.elbow], [6.0, 0.36, 0.025, 1.1], arms, 0.55),
            ([&mut left.abduction, &mut right.abduction], [2.2, 0.4, 0.1, 0.7], arms, 0.5),
        ] {
            let scatter = Scatter { mean, gain, lag, shape };
            JointCurve::vary(&mut pair, dice, scatter, spread);
            for curve in pair {
                JointCurve::vary(&mut [curve], dice, scatter, spread * alone * one_sided);
            }
        }
        for (pair, deviation) in [
            ([&mut left.arm_inward, &mut right.arm_inward], 11.0 * arms),
            ([&mut left.toe_out, &mut right.toe_out], 5.0 * legs),
            ([&mut left.circumduction_m, &mut right.circumduction_m], 0.008 * legs),
            ([&mut left.shoulder_drop_m, &mut right.shoulder_drop_m], 0.008 * arms),
        ] {
            let both = dice.normal(deviation);
            for value in pair {
                *value += both + dice.normal(deviation * 0.5 * one_sided);
            }
        }
    }

    /// Walks at about `pace` times the usual speed, with quicker and longer steps and livelier arms.
    pub fn hurry(&mut self, pace: f32) {
        let stride = pace.powf(1.0 - self.cadence_share);
        self.cycle_s /= pace.powf(self.cadence_share);
        for limbs in &mut self.sides {
            limbs.thigh.amplify(stride);
            limbs.thigh.mean += 4.0 * (pace - 1.0);
            limbs.knee.amplify(pace.powf(0.12));
            limbs.knee.mean += 7.0 * (pace - 1.0);
            limbs.ankle.amplify(stride);
            limbs.shoulder.amplify(pace);
            limbs.elbow.amplify(pace.powf(1.4));
            limbs.elbow.mean += 16.0 * (pace - 1.0);
        }
        self.pelvis_turn.amplify(pace);
        self.pelvis_roll.amplify(stride);
        self.sway_m.amplify(pace.powf(-0.7));
        self.lean.mean += 5.0 * (pace - 1.0);
    }
}
