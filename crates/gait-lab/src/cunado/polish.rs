//! Beyond the paper: least squares on the edge points beside a found limb, which frees its angle from the grid.
//!
//! People's higher harmonics differ by less than the paper's step of 0.01 rad.

use gait_core::gait::fourier::Fit;
use image::GrayImage;
use nalgebra::{Matrix2, Vector2};

use super::model::{Angle, along};
use super::votes::Edges;

/// Edge points count up to this far from the limb: enough to take in both edges of a stripe.
const BAND_PX: f32 = 4.5;
const ROUNDS: usize = 3;
/// A limb that would turn further than this from where it was found has slid onto the other leg, and stays put.
const FURTHEST_RAD: f32 = 0.12;

/// A limb's angle from the vertical, and how far its top lies to the right of where it was sought, over the cycle.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Polished {
    pub angle: Angle,
    pub shift_px: Angle,
}

/// Refits a limb that `line` places, by its top and its angle, at each time.
pub(super) fn polish(
    frames: &[Edges],
    omega: f32,
    length_px: f32,
    line: impl Fn(f32) -> (Vector2<f32>, f32),
) -> Polished {
    let mut polished: Option<Polished> = None;
    for _ in 0..ROUNDS {
        let (mut angles, mut shifts) = (Fit::default(), Fit::default());
        for frame in frames {
            let (phase, (top, found_rad)) = (omega * frame.time_s, line(frame.time_s));
            let (mut angle_rad, mut shift_px) =
                polished.map_or((found_rad, 0.0), |was| (was.angle.at(phase), was.shift_px.at(phase)));
            let mut weight = 0.0;
            for _ in 0..ROUNDS {
                let (step, points) = nudge(&frame.points, top + Vector2::x() * shift_px, angle_rad, length_px);
                (shift_px, angle_rad, weight) = (shift_px + step.x, angle_rad + step.y, points);
            }
            if (angle_rad - found_rad).abs() > FURTHEST_RAD {
                (angle_rad, shift_px, weight) = (found_rad, 0.0, 0.2 * weight);
            }
            angles.add(&Angle::basis(phase), angle_rad, weight);
            shifts.add(&Angle::basis(phase), shift_px, weight);
        }
        let [angle, shift_px] = [(angles, 1e-4), (shifts, 1e-3)]
            .map(|(fit, stiffness)| fit.solve(stiffness).expect("every frame has weight").0);
        polished = Some(Polished { angle, shift_px });
    }
    polished.expect("there is a round")
}

/// The shift and turn that lay a limb along the edge points beside it, and their total weight.
fn nudge(edges: &GrayImage, top: Vector2<f32>, angle_rad: f32, length_px: f32) -> (Vector2<f32>, f32) {
    let (down, end) = (along(angle_rad, 1.0), top + along(angle_rad, length_px));
    let (low, high) = (top.inf(&end).add_scalar(-BAND_PX), top.sup(&end).add_scalar(BAND_PX));
    // With few points, the limb stays where it is.
    let (mut normal, mut moment, mut total) = (Matrix2::new(1.0, 0.0, 0.0, 500.0), Vector2::zeros(), 1.0);
    for y in low.y as u32..edges.height().min(high.y as u32) {
        for x in (low.x as u32..edges.width().min(high.x as u32)).filter(|&x| edges.get_pixel(x, y)[0] > 0) {
            let offset = Vector2::new(x as f32, y as f32) - top;
            let (lambda, beside) = (offset.dot(&down), offset.perp(&down));
            if (0.2 * length_px..0.9 * length_px).contains(&lambda) && beside.abs() < BAND_PX {
                let (row, weight) = (Vector2::new(down.y, -lambda), 1.0 - (beside / BAND_PX).powi(4));
                normal += row * row.transpose() * weight;
                moment += row * beside * weight;
                total += weight;
            }
        }
    }
    (normal.try_inverse().unwrap_or_default() * moment, total)
}
