//! Silhouettes by background subtraction.

use nalgebra::{Matrix3, Vector2, Vector3};
use rayon::prelude::*;

use crate::plane::Plane;

/// The background is learnt from at most this many frames.
const SAMPLES: usize = 41;
/// A pixel is half foreground when it differs by this many deviations of its noise, and this many grey levels more.
const DEVIATIONS: f32 = 2.5;
const LEAST_CONTRAST: f32 = 7.0;

/// The empty scene.
#[derive(Debug, Clone)]
pub struct EmptyScene {
    brightness: Plane,
    threshold: Plane,
}

impl EmptyScene {
    /// The median of frames in which each pixel is clear most of the time.
    pub fn of(frames: &[Plane]) -> Self {
        let frames: Vec<_> = frames.iter().step_by(frames.len().div_ceil(SAMPLES)).collect();
        let (medians, deviations): (Vec<f32>, Vec<f32>) = (0..frames[0].values.len())
            .into_par_iter()
            .map_init(Vec::new, |values, pixel| {
                values.clear();
                values.extend(frames.iter().map(|frame| frame.values[pixel]));
                let middle = median(values);
                values.iter_mut().for_each(|value| *value = (*value - middle).abs());
                (middle, 1.48 * median(values))
            })
            .unzip();
        let threshold = frames[0].with(deviations.into_iter().map(|noise| LEAST_CONTRAST + DEVIATIONS * noise));
        Self { brightness: frames[0].with(medians.into_iter()), threshold: threshold.blurred() }
    }

    /// How surely each pixel is foreground, from zero to one.
    pub fn subtract(&self, frame: &Plane) -> Plane {
        let differences = frame.values.iter().zip(&self.brightness.values).map(|(seen, empty)| (seen - empty).abs());
        let contrast = frame.with(differences).blurred();
        // Blur spreads a strong edge, so beside one the threshold rises to half of its height.
        let nearby = contrast.blurred().blurred();
        let thresholds =
            self.threshold.values.iter().zip(&nearby.values).map(|(least, nearby)| least.max(0.6 * nearby));
        frame.with(
            contrast
                .values
                .iter()
                .zip(thresholds)
                .map(|(contrast, threshold)| (contrast / threshold - 0.5).clamp(0.0, 1.0)),
        )
    }
}

fn median(values: &mut [f32]) -> f32 {
    *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1
}

/// Undoes the sway of a hand-held camera and changes of exposure, by shifting each frame onto the middle one.
/// Returns how far to the right and down each frame was.
pub fn steady(frames: &mut [Plane]) -> Vec<Vector2<f32>> {
    let middle = frames.len() / 2;
    let reference = frames[middle].blurred();
    let (before, after) = frames.split_at_mut(middle);
    let follow = |frames: &mut dyn Iterator<Item = &mut Plane>| {
        let (mut shift, mut shifts) = (Vector3::zeros(), Vec::new());
        for frame in frames {
            let smooth = frame.blurred();
            for _ in 0..3 {
                shift += correction(&reference, &smooth, shift);
            }
            *frame = Plane::from_fn(frame.width, frame.height, |x, y| frame.at(x + shift.x, y + shift.y) + shift.z);
            shifts.push(shift.xy());
        }
        shifts
    };
    let (before, after) = rayon::join(|| follow(&mut before.iter_mut().rev()), || follow(&mut after.iter_mut()));
    before.into_iter().rev().chain(after).collect()
}

/// One step of Lucas and Kanade's method for x, y and brightness. Large differences are the walker's, and do not count.
fn correction(reference: &Plane, frame: &Plane, shift: Vector3<f32>) -> Vector3<f32> {
    const OUTLIER: f32 = 10.0;
    let (width, stride) = (reference.width, reference.height.div_ceil(60));
    let (mut normal, mut moment) = (Matrix3::identity() * 50.0, Vector3::zeros());
    for y in (2..reference.height.saturating_sub(2)).step_by(stride) {
        for x in (2..width.saturating_sub(2)).step_by(stride) {
            let (pixel, known) = (y * width + x, &reference.values);
            let slope = Vector3::new(
                (known[pixel + 1] - known[pixel - 1]) / 2.0,
                (known[pixel + width] - known[pixel - width]) / 2.0,
                1.0,
            );
            let error = known[pixel] - frame.at(x as f32 + shift.x, y as f32 + shift.y) - shift.z;
            // Nor may the walker's own strong edges outweigh the faint texture of the ground.
            let weight = (1.0 - (error / OUTLIER).powi(2)).max(0.0).powi(2) / (1.0 + slope.norm_squared() / 25.0);
            normal += slope * (slope * weight).transpose();
            moment += slope * (error * weight);
        }
    }
    normal.cholesky().map_or_else(Vector3::zeros, |normal| normal.solve(&moment))
}
