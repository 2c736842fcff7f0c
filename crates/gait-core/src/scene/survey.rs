//! Finding the floor in a depth image.
//!
//! A plane is linear in inverse depth, `1/z = plane · ray`, and a structured-light sensor's noise is even in inverse
//! depth too, so planes are fitted there.

use std::ops::Range;

use multiversion::multiversion;
use nalgebra::{Matrix3, Vector3};

use super::Floor;
use crate::Frame;

/// Readings beyond this are too coarse to help.
const FARTHEST_MM: u16 = 7000;
/// The least share of the image that a floor covers.
const LEAST_SHARE: f32 = 0.02;
/// The least standard deviation of a floor's points, across and along.
const LEAST_SPREAD_M: f32 = 0.15;
/// How much a reading beneath a plane counts against it, in readings on it. A table top has the floor beneath it.
const BENEATH_PENALTY: i32 = 2;
/// Rounds of refinement.
const ROUNDS: usize = 6;
/// Pixels between the readings that rank the many candidate planes, and between those that refine the best one.
const RANKING_STRIDE: usize = 4;
const REFINING_STRIDE: usize = 2;
/// It takes this many readings to fix a plane.
const LEAST_READINGS: usize = 3;
/// Tukey's weight falls to zero at this many median misfits, which is about four standard deviations.
const TUKEY_CUT_MEDIANS: f32 = 6.0;
/// The least cut, in inverse depth, so that a floor with no noise keeps its readings.
const LEAST_CUT_PER_M: f32 = 1e-3;
/// Of the readings near a real surface, more than this many tenths are within half the tolerance. By chance, five are.
const CROWDED_TENTHS: usize = 7;
/// Pixels between the triangles that give candidate planes, down and across.
const PATCH_ROW_STRIDE: usize = 5;
const PATCH_COLUMN_STRIDE: usize = 12;
/// A triangle's corners, in columns and rows: far enough apart to outweigh noise, near enough to share a surface.
const PATCH_CORNERS: [(usize, usize); 3] = [(8, 0), (0, 9), (16, 9)];
/// A reading this many tolerances under a plane is beneath it, and not noise.
const BENEATH_TOLERANCES: f32 = 3.0;
/// A floor's readings stray by this much, and by this much more for each metre of depth.
const TOLERANCE_M: f32 = 0.02;
const TOLERANCE_M_PER_M: f32 = 0.007;
/// Wider than any sensible mounting, yet narrow enough that no wall passes for the floor.
const MOUNT_HEIGHT_M: Range<f32> = 0.3..3.5;
const MOUNT_PITCH_DEG: Range<f32> = -25.0..60.0;
const MOST_MOUNT_ROLL_DEG: f32 = 35.0;

/// Readings spread over one image, as camera coordinates in metres. The buffers are kept from image to image.
#[derive(Debug, Default)]
pub struct Survey {
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
    /// How many pixels were tried, with or without a reading.
    tried: usize,
    misfits: Vec<f32>,
}

impl Survey {
    /// The floor of `frame`: the best supported plausible plane with little beneath it.
    pub fn find(&mut self, frame: &Frame) -> Option<Floor> {
        self.sample(frame, RANKING_STRIDE);
        let best = patches(frame)
            .filter(|plane| plausible(&floor_of(plane)))
            .max_by_key(|plane| merit(&self.x, &self.y, &self.z, plane))?;
        self.sample(frame, REFINING_STRIDE);
        self.refine(best)
    }

    fn sample(&mut self, frame: &Frame, stride: usize) {
        self.x.clear();
        self.y.clear();
        self.z.clear();
        self.tried = frame.intrinsics.width.div_ceil(stride) * frame.intrinsics.height.div_ceil(stride);
        for row in (0..frame.intrinsics.height).step_by(stride) {
            for column in (0..frame.intrinsics.width).step_by(stride) {
                if let Some(point) = reading(frame, column, row) {
                    self.x.push(point.x);
                    self.y.push(point.y);
                    self.z.push(point.z);
                }
            }
        }
    }

    /// Iteratively reweighted least squares with Tukey's weights, which shed the feet of walls and people.
    fn refine(&mut self, mut plane: Vector3<f32>) -> Option<Floor> {
        let mut misfits = std::mem::take(&mut self.misfits);
        let fitted = (0..ROUNDS).try_for_each(|_| {
            misfits.clear();
            misfits.extend(self.near(plane).map(|point| misfit(&plane, &point).abs()));
            if misfits.len() < LEAST_READINGS || (misfits.len() as f32) < LEAST_SHARE * self.tried as f32 {
                return None;
            }
            let middle = misfits.len() / 2;
            let median = *misfits.select_nth_unstable_by(middle, f32::total_cmp).1;
            let cut = (TUKEY_CUT_MEDIANS * median).max(LEAST_CUT_PER_M);
            let (mut normal, mut moment) = (Matrix3::<f64>::zeros(), Vector3::<f64>::zeros());
            for point in self.near(plane) {
                let weight = f64::from((1.0 - (misfit(&plane, &point) / cut).powi(2)).max(0.0).powi(2));
                let ray = (point / point.z).cast::<f64>();
                normal += ray * ray.transpose() * weight;
                moment += ray * (weight / f64::from(point.z));
            }
            plane = normal.cholesky()?.solve(&moment).cast();
            Some(())
        });
        self.misfits = misfits;
        fitted?;
        let floor = floor_of(&plane);
        let supported = merit(&self.x, &self.y, &self.z, &plane) > 0;
        (plausible(&floor) && supported && self.is_surface(plane) && self.spread_m(plane) > LEAST_SPREAD_M)
            .then_some(floor)
    }

    fn near(&self, plane: Vector3<f32>) -> impl Iterator<Item = Vector3<f32>> {
        let height_m = plane.norm().recip();
        let points = self.x.iter().zip(&self.y).zip(&self.z).map(|((&x, &y), &z)| Vector3::new(x, y, z));
        points.filter(move |point| ((1.0 - plane.dot(point)) * height_m).abs() < tolerance_m(point.z))
    }

    /// Whether the readings near the plane crowd onto it. Where a plane only slices through things, they spread evenly.
    fn is_surface(&self, plane: Vector3<f32>) -> bool {
        let height_m = plane.norm().recip();
        let close = |point: &Vector3<f32>| ((1.0 - plane.dot(point)) * height_m).abs() < tolerance_m(point.z) / 2.0;
        10 * self.near(plane).filter(close).count() > CROWDED_TENTHS * self.near(plane).count()
    }

    /// The smaller of the deviations across and along the plane's readings.
    fn spread_m(&self, plane: Vector3<f32>) -> f32 {
        let (mut count, mut sum, mut squares) = (0.0, Vector3::zeros(), Vector3::zeros());
        for point in self.near(plane) {
            count += 1.0;
            sum += point;
            squares += point.component_mul(&point);
        }
        let variance = squares / count - (sum / count).map(|mean| mean * mean);
        variance.x.min(variance.y + variance.z).sqrt()
    }
}

fn reading(frame: &Frame, column: usize, row: usize) -> Option<Vector3<f32>> {
    let depth_mm = *frame.depth_mm.get((row, column))?;
    let ray = frame.intrinsics.ray(column as f32, row as f32);
    (1..FARTHEST_MM).contains(&depth_mm).then(|| ray * f32::from(depth_mm) * 1e-3)
}

/// The planes through triangles of nearby readings. Neighbours share a surface far more often than random trios do.
fn patches(frame: &Frame) -> impl Iterator<Item = Vector3<f32>> {
    let (width, height) = (frame.intrinsics.width, frame.intrinsics.height);
    let corners = (0..height)
        .step_by(PATCH_ROW_STRIDE)
        .flat_map(move |row| (0..width).step_by(PATCH_COLUMN_STRIDE).map(move |column| (column, row)));
    corners.filter_map(|(column, row)| {
        let [a, b, c] = PATCH_CORNERS.map(|(across, down)| reading(frame, column + across, row + down));
        let points = Matrix3::from_columns(&[a?, b?, c?]).transpose();
        Some(points.try_inverse()? * Vector3::repeat(1.0))
    })
}

/// Readings on the plane, less a penalty for those beneath it.
#[multiversion(targets = "simd")]
fn merit(x: &[f32], y: &[f32], z: &[f32], plane: &Vector3<f32>) -> i32 {
    let (a, b, c) = (plane.x, plane.y, plane.z);
    let height_m = plane.norm().recip();
    let votes = x.iter().zip(y).zip(z).map(|((x, y), z)| {
        let above_m = (1.0 - a * x - b * y - c * z) * height_m;
        let tolerance_m = tolerance_m(*z);
        let is_beneath = above_m < -BENEATH_TOLERANCES * tolerance_m;
        i32::from(above_m.abs() < tolerance_m).wrapping_sub(BENEATH_PENALTY * i32::from(is_beneath))
    });
    votes.fold(0, i32::wrapping_add)
}

/// How far from the floor its own readings lie.
#[inline]
pub fn tolerance_m(depth_m: f32) -> f32 {
    TOLERANCE_M + TOLERANCE_M_PER_M * depth_m
}

/// The error in inverse depth.
fn misfit(plane: &Vector3<f32>, point: &Vector3<f32>) -> f32 {
    (1.0 - plane.dot(point)) / point.z
}

fn floor_of(plane: &Vector3<f32>) -> Floor {
    Floor::from_up(-plane.normalize(), plane.norm().recip())
}

fn plausible(floor: &Floor) -> bool {
    MOUNT_HEIGHT_M.contains(&floor.height_m)
        && MOUNT_PITCH_DEG.contains(&floor.pitch_deg)
        && floor.roll_deg.abs() < MOST_MOUNT_ROLL_DEG
}
