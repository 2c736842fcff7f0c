//! The paper's fit of one pass: the thigh over one cycle of Canny edges, and then the shin beneath it.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use imageproc::edges::canny;
use nalgebra::Vector2;
use rayon::prelude::*;

use super::model::{A0, ALPHA, Angle, BETA, MovingLine, PARAMETERS, PERIOD, Space, VX, VY, X0, Y0, along, weight};
use super::polish::polish;
use super::votes::{Edges, MOST_FRAMES, Votes, widened};
use super::{genetic, hough, per_frame};
use crate::leg::{HIP_ROW, LegPose, SHIN_PX, THIGH_PX, TYPICAL_KNEE, TYPICAL_THIGH, TimedLeg, angle};
use crate::pass::{MIDDLE, Pass, PassFrame};

/// Canny's thresholds on the Sobel gradient, in units of the contrast around the knees.
const CANNY: (f32, f32) = (0.4, 0.6);

/// The share of a cycle by which a heel strikes before the stride is widest.
const STRIKE_LEAD: f32 = 0.04;

/// How the parameters are sought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Search {
    /// The genetic search, then a fine Hough search.
    #[default]
    Genetic,
    /// The velocity Hough transform, over ranges narrowed to what it can finish in seconds.
    Exhaustive,
    /// A Hough transform of each frame, then least squares.
    PerFrame,
}

/// The choices of a fit.
#[derive(Debug, Clone, Copy)]
pub struct FitSettings {
    /// How the parameters are sought.
    pub search: Search,
    /// From one to five.
    pub harmonics: usize,
    /// Decides the genetic search.
    pub seed: u64,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self { search: Search::Genetic, harmonics: 3, seed: 0 }
    }
}

/// The paper's model of one leg over one cycle, in the pixels of a pass's window.
#[derive(Debug, Clone, PartialEq)]
pub struct CycleFit {
    /// When the cycle starts, which is zero in the models' time.
    pub start_s: f32,
    /// The times of the frames that were fitted.
    pub seen_s: RangeInclusive<f32>,
    /// The hip and the thigh's angle φ.
    pub thigh: MovingLine,
    /// The knee's angle θ.
    pub knee: MovingLine,
    /// The two angles after polishing, timed from the heel strike.
    pub leg: TimedLeg,
    hip_shift_px: Angle,
}

impl CycleFit {
    /// Fits whichever leg leaves the clearer edges.
    pub fn of(pass: &Pass, settings: FitSettings) -> Self {
        let period_s = pass.rhythm.period_s;
        let (first_s, last_s) = (pass.views[0].time_s, pass.views[pass.views.len() - 1].time_s);
        // The two heel strikes, one of each leg, whose cycles lie nearest to the middle of the pass.
        let mut strikes_s = pass.strikes_s().skip_while(|strike_s| strike_s + period_s < first_s.midpoint(last_s));
        let thighs = [(); 2].map(|()| {
            let start_s = strikes_s.next().expect("strikes go on for ever") - STRIKE_LEAD * period_s;
            let frames = edges(pass, start_s.min(last_s - period_s).max(first_s), start_s);
            let space = space(period_s, [MIDDLE, HIP_ROW], &TYPICAL_THIGH, settings, |parameter| match parameter {
                X0 => 15,
                VX => 7,
                ALPHA | BETA => 3,
                Y0 | VY => 1,
                PERIOD => 1,
                _ => [7, 3, 7, 3, 3].get(parameter - A0).copied().unwrap_or(1),
            });
            let (thigh, matched) = search(&Votes::new(&widened(&frames), THIGH_PX as u8, space), settings);
            (matched, start_s, thigh, frames)
        });
        let (_, start_s, thigh, mut frames) =
            thighs.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are two");
        let omega = TAU / period_s;
        let upper =
            polish(&frames, omega, THIGH_PX, |time_s| (thigh.hip(time_s), thigh.angle().at(thigh.omega() * time_s)));
        let knee_at = |time_s: f32| {
            let thigh_rad = upper.angle.at(omega * time_s);
            (
                thigh.hip(time_s) + Vector2::x() * upper.shift_px.at(omega * time_s) + along(thigh_rad, THIGH_PX),
                thigh_rad,
            )
        };

        frames.iter_mut().for_each(|frame| frame.hung_from = Some(knee_at(frame.time_s)));
        let space = space(period_s, [0.0; 2], &TYPICAL_KNEE, settings, |parameter| match parameter {
            X0 => 3,
            Y0..A0 => 0,
            _ => [15, 7, 7, 7, 7].get(parameter - A0).copied().unwrap_or(3),
        });
        let (knee, _) = search(&Votes::new(&widened(&frames), SHIN_PX as u8, space), settings);
        let lower = polish(&frames, omega, SHIN_PX, |time_s| {
            let (top, thigh_rad) = knee_at(time_s);
            (top + knee.hip(time_s), thigh_rad - knee.angle().at(knee.omega() * time_s))
        });

        let kept = |terms: &[f32]| angle(&terms[..=2 * settings.harmonics]);
        let (thigh_angle, knee_angle) =
            (kept(upper.angle.0.as_slice()), kept((upper.angle.0 - lower.angle.0).as_slice()));
        Self {
            start_s,
            seen_s: start_s + frames[0].time_s - 1e-3..=start_s + frames[frames.len() - 1].time_s + 1e-3,
            thigh,
            knee,
            leg: TimedLeg::new(start_s, period_s, thigh_angle, knee_angle),
            hip_shift_px: upper.shift_px,
        }
    }

    /// The two angles just as the search found them, on the paper's grid.
    pub fn leg_on_grid(&self) -> TimedLeg {
        TimedLeg::new(self.start_s, self.thigh.value(PERIOD), self.thigh.angle(), self.knee.angle())
    }

    /// The leg at a time in the video.
    pub fn pose(&self, time_s: f32) -> LegPose {
        let since_s = time_s - self.start_s;
        let hip = self.thigh.hip(since_s) + Vector2::x() * self.hip_shift_px.at(TAU * since_s / self.leg.period_s);
        self.leg.pose(time_s, hip, Vector2::new(THIGH_PX, SHIN_PX))
    }
}

/// The models within `reach` of a typical walk.
fn space(
    period_s: f32,
    [x0, y0]: [f32; 2],
    typical: &[f32],
    settings: FitSettings,
    reach: impl Fn(usize) -> i32,
) -> Space {
    let used = A0 + 2 * settings.harmonics + 1;
    let terms = typical.iter().enumerate().map(|(term, value)| value / weight(term));
    let centre: Vec<f32> = [x0, y0, period_s, 0.0, 0.0, 0.0, 0.0].into_iter().chain(terms).take(used).collect();
    Space::around(MovingLine::nearest(&centre), |parameter| if parameter < used { reach(parameter) } else { 0 })
}

fn search(votes: &Votes, settings: FitSettings) -> (MovingLine, f32) {
    let model = match settings.search {
        Search::Genetic => genetic::search(votes, settings.seed),
        Search::Exhaustive => hough::refine(votes, hough::search(votes, &narrowed(&votes.space))),
        Search::PerFrame => per_frame::search(votes),
    };
    let alone = Votes::new(votes.frames, votes.length_px, Space { low: model, high: model });
    (model, alone.of(&model) as f32 / alone.possible() as f32)
}

/// The hip's start and the angle's first two harmonics in full. The rest is held at its middle, for the fine search.
fn narrowed(space: &Space) -> Space {
    let mut narrow = *space;
    for parameter in (PERIOD..A0).chain(A0 + 5..PARAMETERS) {
        let middle = space.low.0[parameter].midpoint(space.high.0[parameter]);
        (narrow.low.0[parameter], narrow.high.0[parameter]) = (middle, middle);
    }
    narrow
}

/// The walker's edges for one cycle from `from_s`, timed from `zero_s`.
fn edges(pass: &Pass, from_s: f32, zero_s: f32) -> Vec<Edges> {
    let first = pass.views.partition_point(|view| view.time_s < from_s);
    let count =
        pass.views[first..].partition_point(|view| view.time_s < pass.views[first].time_s + pass.rhythm.period_s);
    let views = pass.views[first..first + count].par_iter().step_by(count.div_ceil(MOST_FRAMES));
    views.map(|view| Edges { time_s: view.time_s - zero_s, points: edge_points(view), hung_from: None }).collect()
}

/// Canny edges on and beside the silhouette.
fn edge_points(view: &PassFrame) -> image::GrayImage {
    let brightness = view.brightness();
    let around_knees = brightness.rows().skip((HIP_ROW + THIGH_PX / 2.0) as usize).take(THIGH_PX as usize).flatten();
    let (darkest, lightest) =
        around_knees.fold((f32::MAX, 0.0), |(low, high), value| (value.min(low), value.max(high)));
    let contrast = (lightest - darkest).max(10.0);
    let mut points = canny(&brightness.to_grey(1.0), CANNY.0 * contrast, CANNY.1 * contrast);
    let near = view.silhouette(4).blurred();
    for (x, y, point) in points.enumerate_pixels_mut().filter(|(.., point)| point[0] > 0) {
        point[0] = u8::from(near.at(x as f32 / 4.0, y as f32 / 4.0) > 0.1);
    }
    points
}
