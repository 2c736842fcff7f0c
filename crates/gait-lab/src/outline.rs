//! Beyond the paper: the same angles drive two whole legs with widths and feet, fitted to the silhouettes.
//!
//! The paper's single line needs a stripe on the trousers to stay on one leg. Here the legs are half a cycle apart and
//! explain the silhouette together, and Gauss-Newton steps place them to a fraction of a pixel.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use nalgebra::{DMatrix, DVector, SMatrix, SVector, Vector2};
use rayon::prelude::*;

use crate::cunado::model::{Angle, along};
use crate::leg::{HIP_ROW, LegPose, SHIN_PX, THIGH_PX, TYPICAL_KNEE, TYPICAL_THIGH, TimedLeg, angle};
use crate::pass::{CROWN_ROW, MIDDLE, Pass, STATURE_PX, WINDOW};
use crate::plane::Plane;

const TYPICAL_ANKLE: [f32; 7] = [0.0, -0.01, 0.11, 0.0, -0.13, -0.05, 0.02];

// Where each part lies among the parameters.
const PERIOD: usize = 0;
/// The hip's x, then its y: constant, linear and square in time, then the cosine and sine of the step.
const HIP: usize = 1;
/// Thigh, shin and foot.
const LENGTHS: usize = HIP + 10;
/// At the hip, above the knee, below the knee, at the ankle, and of the foot.
const RADII: usize = LENGTHS + 3;
const THIGH: usize = RADII + 5;
const KNEE: usize = THIGH + TYPICAL_THIGH.len();
const ANKLE: usize = KNEE + TYPICAL_KNEE.len();
const PARAMETERS: usize = ANKLE + TYPICAL_ANKLE.len();

/// Silhouettes are compared at every second pixel of the window, from this row down: clear of hands and most hems.
const STEP: usize = 2;
const FIRST_ROW: usize = (CROWN_ROW + 0.55 * STATURE_PX) as usize / STEP;
/// The width of the model's soft edge at each step of the fit, in the window's pixels.
const SOFTNESS: [f32; 16] = [14., 14., 12., 12., 10., 10., 8., 8., 6., 6., 5., 5., 4., 4., 4., 4.];
/// What a wholly wrong pixel costs, in units of a parameter that is one deviation from typical, for a pass of 40 views.
const PIXEL_WEIGHT: f32 = 0.25;
const MOST_VIEWS: usize = 80;

/// A tapered, round-ended bar: the x and y of each end, and the radius at each.
type TaperedBar = SVector<f32, 6>;

/// Both legs of a pass.
#[derive(Debug, Clone, PartialEq)]
pub struct LegOutline {
    /// The time from which the parameters are measured: near a heel strike, in the middle of the pass.
    start_s: f32,
    parameters: [f32; PARAMETERS],
    /// The window's speed, in statures a second.
    speed: f32,
}

impl LegOutline {
    /// Fits all of a pass's views, starting from a typical walk.
    pub fn of(pass: &Pass) -> Self {
        let middle_s = pass.views[pass.views.len() / 2].time_s - pass.rhythm.period_s / 4.0;
        let start_s = pass.strikes_s().find(|&strike_s| strike_s >= middle_s).expect("strikes go on for ever");
        let (typical, deviations) = prior(pass.rhythm.period_s);
        let mut outline = Self { start_s, parameters: typical, speed: pass.speed_px_s / STATURE_PX };
        let views = pass.views.par_iter().step_by(pass.views.len().div_ceil(MOST_VIEWS));
        let silhouettes: Vec<_> = views.map(|view| (view, view.silhouette(STEP))).collect();
        let weight = PIXEL_WEIGHT * 40.0 / silhouettes.len() as f32;
        for softness in SOFTNESS {
            let systems = silhouettes.par_iter().map(|(view, silhouette)| {
                outline.normal_equations(view.time_s, silhouette, view.columns_in_frame(), softness)
            });
            // Summed in order, so that the number of threads does not change the result.
            let systems: Vec<_> = systems.collect();
            let mut normal = DMatrix::from_diagonal(&DVector::from_fn(PARAMETERS, |i, _| deviations[i].powi(-2)));
            let mut moment = DVector::from_fn(PARAMETERS, |i, _| (typical[i] - outline.parameters[i]) * normal[(i, i)]);
            for (own_normal, own_moment) in systems {
                normal += own_normal * weight;
                moment += own_moment * weight;
            }
            let Some(normal) = normal.cholesky() else { break };
            outline.parameters.iter_mut().zip(&normal.solve(&moment)).for_each(|(value, step)| *value += step);
        }
        outline
    }

    /// One leg's angles. The other's are the same, half a cycle later.
    pub fn leg(&self) -> TimedLeg {
        TimedLeg::new(self.start_s, self.parameters[PERIOD], self.angle(THIGH..KNEE), self.angle(KNEE..ANKLE))
    }

    /// Both legs at a time in the video, with [`leg`](Self::leg) first.
    pub fn poses(&self, time_s: f32) -> [LegPose; 2] {
        let bars = self.bars(time_s);
        [0, 3].map(|thigh| LegPose {
            hip: bars[thigh].xy(),
            knee: bars[thigh + 1].xy(),
            ankle: bars[thigh + 1].fixed_rows::<2>(2).into(),
        })
    }

    /// Everything that the fit says of the walker, in shares of their stature: cadence, speed, stride, the hip's
    /// motion, lengths, widths and the three angles.
    pub fn signature(&self) -> Vec<f32> {
        let (p, leg) = (&self.parameters, self.leg());
        let strike = TAU * (leg.strike_s - self.start_s) / leg.period_s;
        let speed = self.speed - p[HIP + 1] / STATURE_PX;
        let mut signature = vec![leg.period_s, speed, speed * leg.period_s, p[HIP], p[HIP + 5]];
        for sway in [HIP + 3, HIP + 8] {
            signature.extend(&angle(&[0.0, p[sway], p[sway + 1]]).starting_at(2.0 * strike).0.as_slice()[1..3]);
        }
        signature.extend(&p[LENGTHS..THIGH]);
        for terms in [THIGH..KNEE, KNEE..ANKLE, ANKLE..PARAMETERS] {
            signature.extend(self.angle(terms.clone()).starting_at(strike).0.iter().take(terms.len()));
        }
        signature
    }

    fn angle(&self, terms: std::ops::Range<usize>) -> Angle {
        angle(&self.parameters[terms])
    }

    /// The thigh, shin and foot of one leg, then of the other.
    fn bars(&self, time_s: f32) -> [TaperedBar; 6] {
        let (p, t) = (&self.parameters, time_s - self.start_s);
        let phase = TAU * t / p[PERIOD];
        let (sin, cos) = (2.0 * phase).sin_cos();
        let path = |terms: &[f32]| terms.iter().zip([1.0, t, t * t, cos, sin]).map(|(term, basis)| term * basis).sum();
        let hip = Vector2::new(path(&p[HIP..]), path(&p[HIP + 5..]));
        let bar = |from: Vector2<f32>, to: Vector2<f32>, radii: [usize; 2]| {
            TaperedBar::from([from.x, from.y, to.x, to.y, p[RADII + radii[0]], p[RADII + radii[1]]])
        };
        let [[a, b, c], [d, e, f]] = [phase, phase + PI].map(|phase| {
            let basis = Angle::basis(phase);
            let at = |terms: &[f32]| terms.iter().zip(basis.as_slice()).map(|(term, basis)| term * basis).sum::<f32>();
            let thigh_rad = at(&p[THIGH..KNEE]);
            let shin_rad = thigh_rad - at(&p[KNEE..ANKLE]);
            let foot_rad = shin_rad + at(&p[ANKLE..]);
            let knee = hip + along(thigh_rad, p[LENGTHS]);
            let ankle = knee + along(shin_rad, p[LENGTHS + 1]);
            let (instep, toes) = (ankle + along(foot_rad, 5.0), along(foot_rad + FRAC_PI_2, p[LENGTHS + 2]));
            [bar(hip, knee, [0, 1]), bar(knee, ankle, [2, 3]), bar(instep - toes * 0.15, instep + toes * 0.85, [4, 4])]
        });
        [a, b, c, d, e, f]
    }

    /// The normal equations of one view. Pixels first vote on the bar nearest to them, and the bars then on the parameters.
    fn normal_equations(
        &self,
        time_s: f32,
        silhouette: &Plane,
        columns: std::ops::Range<f32>,
        softness: f32,
    ) -> (DMatrix<f32>, DVector<f32>) {
        let bars = self.bars(time_s);
        let mut local = [(SMatrix::<f32, 6, 6>::zeros(), TaperedBar::zeros()); 6];
        for (pixel, (beyond, bar)) in nearest_bars(&bars, softness).into_iter().enumerate() {
            let at = Vector2::new(pixel % silhouette.width, pixel / silhouette.width).cast::<f32>() * STEP as f32;
            if beyond.abs() < softness && columns.contains(&at.x) {
                let edge = beyond / softness;
                let (cover, slope) = (0.5 - 0.75 * edge + 0.25 * edge.powi(3), 0.75 * (1.0 - edge * edge) / softness);
                let (share, out) = foot_of_perpendicular(&bars[bar], at.x, at.y);
                let out = out / out.norm().max(1e-3);
                let row = TaperedBar::from([
                    out.x * (1.0 - share),
                    out.y * (1.0 - share),
                    out.x * share,
                    out.y * share,
                    1.0 - share,
                    share,
                ]) * slope;
                local[bar].0 += row * row.transpose();
                local[bar].1 += row * (silhouette.values[pixel] - cover);
            }
        }
        const NUDGE: f32 = 2e-3;
        let nudged: [_; PARAMETERS] = std::array::from_fn(|parameter| {
            let mut other = self.clone();
            other.parameters[parameter] += NUDGE;
            other.bars(time_s)
        });
        let jacobian = DMatrix::from_fn(36, PARAMETERS, |i, parameter| {
            (nudged[parameter][i / 6][i % 6] - bars[i / 6][i % 6]) / NUDGE
        });
        let normal = DMatrix::from_fn(36, 36, |i, j| if i / 6 == j / 6 { local[i / 6].0[(i % 6, j % 6)] } else { 0.0 });
        let transposed = jacobian.transpose();
        (&transposed * normal * jacobian, transposed * DVector::from_fn(36, |i, _| local[i / 6].1[i % 6]))
    }
}

/// For each compared pixel, how far it lies outside the nearest bar, and which that is. Infinite beyond `reach`.
fn nearest_bars(bars: &[TaperedBar; 6], reach: f32) -> Vec<(f32, usize)> {
    let (width, height) = (WINDOW.0 / STEP, WINDOW.1 / STEP);
    let mut nearest = vec![(f32::INFINITY, 0); width * height];
    for (index, bar) in bars.iter().enumerate() {
        let [[x0, y0, x1, y1, r0, r1]] = bar.data.0;
        let margin = r0.max(r1) + reach;
        let span = |a: f32, b: f32, first: usize, end: usize| {
            ((a.min(b) - margin) as usize / STEP).max(first)..((a.max(b) + margin) as usize / STEP).min(end - 1) + 1
        };
        for row in span(y0, y1, FIRST_ROW, height) {
            for column in span(x0, x1, 0, width) {
                let (share, out) = foot_of_perpendicular(bar, (column * STEP) as f32, (row * STEP) as f32);
                let beyond = (out.x * out.x + out.y * out.y).sqrt() - (r0 + (r1 - r0) * share);
                if beyond < nearest[row * width + column].0 {
                    nearest[row * width + column] = (beyond, index);
                }
            }
        }
    }
    nearest
}

/// How far along a bar's axis its nearest point to x and y is, from zero to one, and the way from there to them.
#[inline]
fn foot_of_perpendicular(bar: &TaperedBar, x: f32, y: f32) -> (f32, Vector2<f32>) {
    let [[x0, y0, x1, y1, ..]] = bar.data.0;
    let (across, down, x, y) = (x1 - x0, y1 - y0, x - x0, y - y0);
    let share = ((x * across + y * down) / (across * across + down * down)).clamp(0.0, 1.0);
    (share, Vector2::new(x - share * across, y - share * down))
}

/// The typical value of each parameter, and how far from it a walker may well be.
fn prior(period_s: f32) -> ([f32; PARAMETERS], [f32; PARAMETERS]) {
    let angle = |terms: &'static [f32], deviation: f32| {
        terms.iter().enumerate().map(move |(term, &value)| (value, deviation / term.div_ceil(2).max(1) as f32))
    };
    let period = [(period_s, 0.04)];
    let body = [
        period.as_slice(),
        &[(MIDDLE, 8.0), (0.0, 8.0), (0.0, 4.0), (0.0, 1.5), (0.0, 1.5)],
        &[(HIP_ROW, 2.0), (0.0, 3.0), (0.0, 0.5), (1.5, 0.7), (0.0, 0.7)],
        &[(THIGH_PX, 1.5), (SHIN_PX, 1.5), (19.0, 3.0)],
        &[(13.0, 3.0), (8.0, 3.0), (8.0, 3.0), (5.5, 2.0), (4.0, 1.0)],
    ];
    let angles = angle(&TYPICAL_THIGH, 0.06).chain(angle(&TYPICAL_KNEE, 0.1)).chain(angle(&TYPICAL_ANKLE, 0.08));
    let all: Vec<(f32, f32)> = body.concat().into_iter().chain(angles).collect();
    (std::array::from_fn(|i| all[i].0), std::array::from_fn(|i| all[i].1))
}
