//! One person's pixels, cut from one frame.

use multiversion::multiversion;
use nalgebra::{Vector2, Vector3};
use ndarray::Array2;

use super::detect::{Detector, HALF_SPAN_M, LEAST_RANGE_M};
use super::{CELL_M, COLUMNS, ROWS, Sighting};
use crate::scene::{Projection, View, pick};

/// Pixels closer together than this on the body add cost and no detail, so some are skipped.
const FINEST_M: f32 = 0.0066;
/// Rows are padded to whole vectors of this many pixels.
pub const LANES: usize = 16;
/// Visibility is judged for square blocks of this many cells.
pub const BLOCK: usize = 4;
/// The share of a person's height at which the spacing of their pixels is taken: about the middle of the trunk.
const TRUNK_SHARE: f32 = 0.6;
/// A Kinect reads nothing nearer.
const NEAREST_MM: f32 = 500.0;
/// The coarse image misses fingertips, toes and the top of the head, so a crop is this many coarse pixels wider all
/// round. Below it is wider still, since feet are taken for the floor.
const BORDER_PIXELS: usize = 2;
const FOOT_BORDER_PIXELS: usize = 6;
/// For the same reason, it reaches this much nearer and farther than the sighting.
const NEAR_BORDER_MM: u16 = 120;
const FAR_BORDER_MM: u16 = 150;
/// Readings lower than this are the floor. Its noise grows with depth: 3 cm is cleared at 2 m, and 4.5 cm at 5 m.
const FLOOR_CLEARANCE_M: f32 = 0.02;
const FLOOR_CLEARANCE_M_PER_MM: f32 = 5e-6;
/// How far a leading foot is ahead of the trunk. The lead shrinks to nothing at the hip, a metre up.
const FOOT_LEAD_M: f32 = 0.45;
/// Something this much nearer than a person's trunk is not part of them, and hides them.
const OCCLUDER_MM: f32 = 600.0;

/// A rectangle of a frame's readings, zero but for one person's. Its buffers serve for frame after frame.
#[derive(Debug, Default)]
pub struct Crop {
    pub time_s: f64,
    pub position_m: Vector2<f32>,
    pub top_m: f32,
    /// Whether the top of the image cuts the body.
    pub cut_off: bool,
    /// The distance between samples on the body.
    pub pitch_m: f32,
    pub width: usize,
    pub depth_mm: Vec<u16>,
    /// The world's displacement per millimetre of depth at the first sample, and its change per column and per row.
    pub rays: [Vector3<f32>; 3],
    pub sensor_m: Vector3<f32>,
    /// A bit for each block of a surface that the sensor could not have seen.
    pub hidden: [u16; ROWS / BLOCK],
    corner: (usize, usize),
    limit_mm: Vec<u16>,
}

impl Crop {
    /// Cuts out the person of `sighting`, at no more detail than a surface holds.
    pub fn cut(&mut self, view: &View, detector: &Detector, sighting: &Sighting) {
        let chest_m = Vector3::new(sighting.position_m.x, TRUNK_SHARE * sighting.top_m, sighting.position_m.y);
        let (_, _, chest_mm) = view.projection.pixel(chest_m);
        let pitch_m = view.projection.pitch_m(chest_mm.max(NEAREST_MM));
        let stride = (FINEST_M / pitch_m).ceil().max(1.0) as usize;
        self.sample(view, detector, sighting, stride);
        self.time_s = view.frame.time_s;
        self.position_m = sighting.position_m;
        self.top_m = sighting.top_m;
        self.cut_off = sighting.rows.start == 0;
        self.pitch_m = pitch_m * stride as f32;
        self.hidden = hidden_blocks(view, detector, sighting);
    }

    fn sample(&mut self, view: &View, detector: &Detector, sighting: &Sighting, stride: usize) {
        let (camera, coarse, step) = (view.frame.intrinsics, view.coarse.intrinsics, view.step);
        let widen = |range: &std::ops::Range<usize>, before: usize, after: usize, size: usize| {
            range.start.saturating_sub(before) * step..(range.end + after).min(size) * step
        };
        let columns = widen(&sighting.columns, BORDER_PIXELS, BORDER_PIXELS, coarse.width);
        let rows = widen(&sighting.rows, BORDER_PIXELS, FOOT_BORDER_PIXELS, coarse.height);
        let used = columns.len().div_ceil(stride);
        self.corner = (columns.start, rows.start);
        self.width = used.next_multiple_of(LANES);
        self.depth_mm.clear();
        self.depth_mm.resize(self.width * rows.len().div_ceil(stride), 0);
        self.limit_mm.clear();
        self.limit_mm.resize(self.width, 0);
        self.place(&view.projection, stride);

        let near_mm = sighting.depths_mm.start.saturating_sub(NEAR_BORDER_MM).max(1);
        let far_mm = sighting.depths_mm.end + FAR_BORDER_MM;
        let mut limits_for = usize::MAX;
        for (index, (cropped, row)) in self.depth_mm.chunks_exact_mut(self.width).zip(rows.step_by(stride)).enumerate()
        {
            if limits_for != row / step {
                limits_for = row / step;
                let first = limits_for * coarse.width + columns.start / step;
                let blocks = view.fixture_mm[first..].iter().zip(&detector.labels()[first..]);
                let limits =
                    blocks.map(|(&mm, &label)| if Detector::is_another(label, sighting) { 0 } else { mm.min(far_mm) });
                spread(&mut self.limit_mm[..used], limits, stride, step);
            }
            pick(&mut cropped[..used], &view.frame.pixels()[row * camera.width..][columns.clone()], stride);
            let rise = (self.rays[0] + self.rays[2] * index as f32).y;
            keep(cropped, &self.limit_mm, near_mm, (rise, self.rays[1].y), self.sensor_m.y);
        }
    }

    fn place(&mut self, projection: &Projection, stride: usize) {
        let (column, row) = self.corner;
        let down = projection.ray(0, 1) - projection.ray(0, 0);
        self.rays = [projection.ray(column, row), projection.ray_step() * stride as f32, down * stride as f32];
        self.sensor_m = projection.sensor_m();
    }
}

/// The pixels of the frame that belong to the person of `sighting`.
pub fn mask(view: &View, detector: &Detector, sighting: &Sighting) -> Array2<bool> {
    let mut crop = Crop::default();
    crop.sample(view, detector, sighting, 1);
    let mut mask = Array2::default(view.frame.depth_mm.dim());
    for (index, &depth_mm) in crop.depth_mm.iter().enumerate().filter(|(_, depth_mm)| **depth_mm != 0) {
        let (column, row) = (crop.corner.0 + index % crop.width, crop.corner.1 + index / crop.width);
        let offset_m = view.projection.point(column, row, depth_mm).xz() - sighting.position_m;
        mask[(row, column)] = offset_m.x.abs() < HALF_SPAN_M;
    }
    mask
}

/// Gives each sample, `stride` pixels apart, the value of the block of `step` pixels that it falls in.
fn spread(samples: &mut [u16], mut blocks: impl Iterator<Item = u16>, stride: usize, step: usize) {
    let (mut value, mut covered) = (0, 0);
    for (index, sample) in samples.iter_mut().enumerate() {
        while covered <= index * stride {
            value = blocks.next().unwrap_or(0);
            covered += step;
        }
        *sample = value;
    }
}

/// Zeroes the readings that are out of bounds or on the floor. `rise` is the first ray's climb, and its change.
#[multiversion(targets = "simd")]
fn keep(depth_mm: &mut [u16], limit_mm: &[u16], near_mm: u16, rise: (f32, f32), sensor_m: f32) {
    let chunks = depth_mm.as_chunks_mut::<LANES>().0.iter_mut().zip(limit_mm.as_chunks::<LANES>().0);
    for (chunk, (depths, limits)) in chunks.enumerate() {
        let first = rise.0 + rise.1 * (chunk * LANES) as f32 - FLOOR_CLEARANCE_M_PER_MM;
        *depths = std::array::from_fn(|lane| {
            let depth = depths[lane];
            let clear = f32::from(depth) * (first + rise.1 * lane as f32) + sensor_m > FLOOR_CLEARANCE_M;
            if clear & (depth >= near_mm) & (depth < limits[lane]) { depth } else { 0 }
        });
    }
}

fn hidden_blocks(view: &View, detector: &Detector, sighting: &Sighting) -> [u16; ROWS / BLOCK] {
    let Some(away) = sighting.position_m.try_normalize(LEAST_RANGE_M) else { return [u16::MAX; ROWS / BLOCK] };
    let (coarse, side_m) = (view.coarse.intrinsics, BLOCK as f32 * CELL_M);
    let pixel = |spot_m: Vector2<f32>, height_m: f32| {
        let (column, row, depth_mm) = view.coarse_projection.pixel(Vector3::new(spot_m.x, height_m, spot_m.y));
        let inside = depth_mm > 0.0
            && (0.0..coarse.width as f32).contains(&column)
            && (0.0..coarse.height as f32).contains(&row);
        inside.then(|| (row as u32 as usize * coarse.width + column as u32 as usize, depth_mm))
    };
    std::array::from_fn(|row| {
        let height_m = (row as f32 + 0.5) * side_m;
        // A leading leg leaves the bottom of the image well before the trunk does.
        let lead_m = FOOT_LEAD_M * (1.0 - height_m).max(0.0);
        if pixel(sighting.position_m - away * lead_m, height_m - side_m / 2.0).is_none() {
            return u16::MAX;
        }
        let hidden = (0..COLUMNS / BLOCK).filter(|&column| {
            let across_m = (column as f32 + 0.5) * side_m - COLUMNS as f32 * CELL_M / 2.0;
            pixel(sighting.position_m + Vector2::new(away.y, -away.x) * across_m, height_m).is_none_or(
                |(pixel, body_mm)| {
                    let depth_mm = view.coarse.pixels()[pixel];
                    depth_mm != 0
                        && f32::from(depth_mm) < body_mm - OCCLUDER_MM
                        && detector.labels()[pixel] != sighting.label
                },
            )
        });
        hidden.fold(0, |bits, column| bits | 1 << column)
    })
}
