//! The paper's baseline: a Hough transform of each frame alone, then least squares over time.

use std::f32::consts::TAU;

use nalgebra::{DMatrix, DVector};

use super::model::{A0, Angle, MovingLine, PERIOD, TERMS, step, weight};
use super::votes::Votes;

/// How far, in steps, the limb is sought either side of its mean angle.
const SWING: i32 = 70;

/// The model that best fits each frame's strongest line. Only its period is held to the space.
pub fn search(votes: &Votes) -> MovingLine {
    let space = &votes.space;
    let mean = space.low.0[A0].midpoint(space.high.0[A0]);
    let lines = votes.frames.iter().enumerate().map(|(index, frame)| {
        let ((knee, thigh_rad), sense) = frame.hung_from.map_or((Default::default(), 1), |hung| (hung, -1));
        let middle = (thigh_rad / step(A0)) as i32 + sense * mean;
        let (hip, angle_rad) = votes.peak(index, middle - SWING..=middle + SWING);
        (frame.time_s, hip - knee, sense as f32 * (angle_rad - thigh_rad))
    });
    let lines: Vec<_> = lines.collect();
    let terms = (0..TERMS).rfind(|&term| space.count(A0 + term) > 1).map_or(1, |last| last + 1);
    let fit =
        |size: usize, basis: &dyn Fn(f32, usize) -> f32, value: fn(&(f32, nalgebra::Vector2<f32>, f32)) -> f32| {
            let design = DMatrix::from_fn(lines.len(), size, |row, column| basis(lines[row].0, column));
            let values = DVector::from_iterator(lines.len(), lines.iter().map(value));
            let solution = design.clone().svd(true, true).solve(&values, 1e-5).expect("both factors were asked for");
            ((design * &solution - values).norm(), solution)
        };
    let fits = (space.low.0[PERIOD]..=space.high.0[PERIOD]).map(|period| {
        let period_s = period as f32 * step(PERIOD);
        let omega = TAU / period_s;
        let hip = |t: f32, term: usize| [1.0, t, (omega * t).sin() / omega, ((omega * t).cos() - 1.0) / omega][term];
        let (x, y) = (fit(4, &hip, |line| line.1.x).1, fit(2, &hip, |line| line.1.y).1);
        let (misfit, angle) = fit(terms, &|t, term| Angle::basis(omega * t)[term] * weight(term), |line| line.2);
        (misfit, MovingLine::nearest(&[&[x[0], y[0], period_s, x[1], y[1], x[2], x[3]], angle.as_slice()].concat()))
    });
    fits.min_by(|a, b| a.0.total_cmp(&b.0)).expect("no space is empty").1
}
