//! What a Kinect v1 makes of an ideal depth image.
//!
//! It measures disparity, in eighths of a pixel, between a projector and a camera 75 mm apart. Noise that is even in
//! disparity therefore grows with the square of the range (Khoshelham and Oude Elberink, 2012).

use std::array;
use std::sync::LazyLock;

use gait_core::Intrinsics;
use multiversion::multiversion;

use super::camera::Window;
use super::dice::{Dice, Purpose};

const BASELINE_M: f32 = 0.075;
/// Steps of disparity at a depth of one metre.
const STEPS_M: f32 = 345.489;
/// The device's levels of disparity lie this far above whole steps.
const STEP_OFFSET: f32 = 0.407;
const NOISE_STEPS: f32 = 0.42;
/// The sideways scatter of edges, at 640 columns.
const RAGGEDNESS_PX: f32 = 0.9;
/// The tangent of the angle of incidence at which half of the readings nearby are lost.
const STEEPEST: f32 = 13.0;
const NEAREST_M: f32 = 0.5;
const FURTHEST_M: f32 = 9.5;
/// No reading is taken from further than this from its own pixel.
const REACH_PX: usize = 4;
const TILE: usize = 256;

/// A depth sensor and how it is read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sensor {
    /// Picks the unit, with its own errors of focal length and depth. `None` is perfectly calibrated.
    pub device: Option<u64>,
    /// Columns in the image.
    pub width: usize,
    /// Rows in the image.
    pub height: usize,
    /// Frames a second.
    pub fps: f32,
    /// A factor on the noise of depths and edges: one is a typical Kinect.
    pub noise: f32,
    /// The share of frames that are lost.
    pub dropped: f32,
}

impl Default for Sensor {
    fn default() -> Self {
        Self { device: Some(0), width: 640, height: 480, fps: 30.0, noise: 1.0, dropped: 0.0 }
    }
}

impl Sensor {
    /// The nominal lens, which the frames carry. The device's true one differs a little.
    pub fn intrinsics(&self) -> Intrinsics {
        Intrinsics::kinect(self.width, self.height)
    }
}

/// Unit normal noise, correlated over a few pixels as the device's matching window makes it. It wraps both ways.
static GRAIN: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let dice = &mut Dice::new(Purpose::Noise, &[]);
    let mut grain: Vec<f32> = (0..TILE * TILE).map(|_| dice.normal(1.0)).collect();
    let kernel = [0.1, 0.3, 0.6, 0.9, 1.0, 0.9, 0.6, 0.3, 0.1_f32];
    let norm = kernel.iter().map(|weight| weight * weight).sum::<f32>().sqrt();
    for _ in 0..2 {
        // Blurs the rows and transposes.
        let blur = |i: usize| {
            kernel
                .iter()
                .enumerate()
                .map(|(k, weight)| weight * grain[i % TILE * TILE + (i / TILE + k) % TILE])
                .sum::<f32>()
        };
        grain = (0..TILE * TILE).map(|i| blur(i) / norm).collect();
    }
    grain
});

/// One unit of a sensor, with its flaws.
pub(crate) struct Device {
    /// The true lens.
    pub lens: Intrinsics,
    noise: f32,
    /// Where half of the readings are lost.
    range_m: f32,
    steps_m: f32,
    /// The warp, in steps of disparity, is a column's part plus a row's.
    column_warp: Vec<f32>,
    row_warp: Vec<f32>,
    /// [`GRAIN`] at this resolution, with rows long enough to start anywhere in the tile.
    grain: Vec<f32>,
    /// Nearness, negated where the projector's pattern cannot be matched.
    matched: Vec<f32>,
}

impl Device {
    pub fn new(sensor: &Sensor) -> Self {
        let dice = &mut Dice::new(Purpose::Device, &[sensor.device.unwrap_or(0)]);
        let flaw = if sensor.device.is_some() { 1.0 } else { 0.0 };
        let Sensor { width, height, noise, .. } = *sensor;
        let mut lens = sensor.intrinsics();
        lens.fx *= dice.factor(0.007 * flaw);
        lens.fy = lens.fx;
        lens.cx += dice.normal(0.004 * flaw) * width as f32;
        lens.cy += dice.normal(0.004 * flaw) * width as f32;
        let (range_m, steps_m) = (9.5 * dice.factor(0.08), STEPS_M * dice.factor(0.003 * flaw));
        let mut warp = |count: usize, bands: f32| -> Vec<f32> {
            let [shift, tilt, bow] = [0.2, 0.3, 0.45].map(|steps| dice.normal(steps * flaw));
            let bands: [f32; 9] = array::from_fn(|_| dice.normal(bands * flaw));
            let across = (0..count).map(|i| (2.0 * i as f32 / count as f32 - 1.0, bands[i * bands.len() / count]));
            across.map(|(x, band)| shift + tilt * x + bow * x * x + band).collect()
        };
        let stride = (640 / width).max(1) | 1;
        let grain_row = |row: usize| {
            (0..width + TILE).map(move |column| GRAIN[row * stride % TILE * TILE + column * stride % TILE])
        };
        Self {
            lens,
            noise,
            range_m,
            steps_m,
            column_warp: warp(width, 0.15),
            row_warp: warp(height, 0.0),
            grain: (0..TILE).flat_map(grain_row).collect(),
            matched: vec![0.0; width * height],
        }
    }

    /// The pixels whose readings something of this nearness in `window` can change, its shadow included.
    pub fn affected(&self, window: &Window, nearness: f32) -> Window {
        window.grown(REACH_PX, (self.lens.fx * BASELINE_M * nearness) as usize, &self.lens)
    }

    /// Reads a window of an image of nearness into the same window of `depth_mm`.
    pub fn read(&mut self, nearness: &[f32], window: &Window, dice: &mut Dice, depth_mm: &mut [u16]) {
        let Intrinsics { width, height, fx, .. } = self.lens;
        let offsets: [_; 6] = array::from_fn(|_| (dice.below(TILE), dice.below(TILE)));
        let grain = |field: usize, row: usize, window: &Window| {
            let (down, across) = offsets[field];
            &self.grain[(row + down) % TILE * (width + TILE) + across..][window.columns.clone()]
        };

        let around = window.grown(REACH_PX, 0, &self.lens);
        for row in around.rows.clone() {
            let rows =
                [row.saturating_sub(1), row, (row + 1).min(height - 1)].map(|row| &nearness[row * width..][..width]);
            let matched = &mut self.matched[row * width..][around.columns.clone()];
            match_pattern(
                rows.map(|row| &row[around.columns.clone()]),
                grain(0, row, &around),
                fx,
                self.range_m,
                matched,
            );
            cast_shadows(&rows[1][around.columns.start..], fx * BASELINE_M, matched);
        }

        let mut sources = [vec![0; width], vec![0; width]];
        let raggedness = RAGGEDNESS_PX * self.noise * width as f32 / 640.0;
        for (row, span) in window.rows.clone().zip(window.spans(width)) {
            let reading = RowReader {
                matched: &self.matched,
                width,
                row,
                first_column: window.columns.start,
                raggedness,
                noise_steps: NOISE_STEPS * self.noise,
                steps_m: self.steps_m,
                row_warp: self.row_warp[row],
                column_warp: &self.column_warp[window.columns.clone()],
                grain: array::from_fn(|field| grain(field + 1, row, window)),
            };
            read_row(&reading, &mut sources, &mut depth_mm[span]);
        }
    }
}

/// Loses readings that are too near, too far or too steep, in patches.
#[multiversion(targets("x86_64+avx2+fma"))]
fn match_pattern(rows: [&[f32]; 3], grain: &[f32], focal_px: f32, range_m: f32, matched: &mut [f32]) {
    let count = matched.len();
    let Some(inner) = count.checked_sub(2) else { return matched.copy_from_slice(rows[1]) };
    let [above, here, below] = rows;
    let (left, right) = (&here[..inner], &here[2..][..inner]);
    let (above, middle, below, grain) =
        (&above[1..][..inner], &here[1..][..inner], &below[1..][..inner], &grain[1..][..inner]);
    let inside = &mut matched[1..][..inner];
    for i in 0..inner {
        let nearness = middle[i];
        // The gentler side gives the slope, so that the edge of a thing does not count as one.
        let across = (nearness - left[i]).abs().min((nearness - right[i]).abs());
        let down = (nearness - above[i]).abs().min((nearness - below[i]).abs());
        let depth_m = 1.0 / nearness;
        let tangent = focal_px * (across * across + down * down).sqrt() * depth_m;
        let weakness = depth_m * depth_m / (range_m * range_m) + tangent / STEEPEST;
        inside[i] = if (weakness + 0.16 * grain[i] < 1.0) & (depth_m > NEAREST_M) { nearness } else { -nearness };
    }
    (matched[0], matched[count - 1]) = (here[0].copysign(matched[1]), here[count - 1].copysign(matched[count - 2]));
}

/// The projector is to the camera's right, so things cast a shadow on their left. `nearness` runs on to the row's end.
fn cast_shadows(nearness: &[f32], disparity_px_m: f32, matched: &mut [f32]) {
    let longest_shadow = (disparity_px_m / 2.0) as usize;
    let mut lit_from = f32::INFINITY;
    for column in (0..nearness.len().min(matched.len() + longest_shadow)).rev() {
        let projector_column = column as i32 as f32 - disparity_px_m * nearness[column];
        if projector_column < lit_from {
            lit_from = projector_column;
        } else if let Some(shaded) = matched.get_mut(column) {
            *shaded = -shaded.abs();
        }
    }
}

/// What it takes to read one row of a window.
struct RowReader<'a> {
    matched: &'a [f32],
    width: usize,
    row: usize,
    first_column: usize,
    raggedness: f32,
    noise_steps: f32,
    steps_m: f32,
    row_warp: f32,
    column_warp: &'a [f32],
    grain: [&'a [f32]; 5],
}

/// Each pixel takes the nearer of two random neighbours, which makes edges ragged and things a little fat.
#[multiversion(targets("x86_64+avx2+fma"))]
fn read_row(reading: &RowReader, sources: &mut [Vec<u32>; 2], depth_mm: &mut [u16]) {
    let &RowReader { matched, width, row, first_column, raggedness, grain, .. } = reading;
    let (last_row, last_column) = ((matched.len() / width) as i32 - 1, width as i32 - 1);
    let [first, second] = sources;
    for (sources, down, across) in [(&mut *first, grain[0], grain[1]), (&mut *second, grain[2], grain[3])] {
        let count = down.len();
        let (sources, across) = (&mut sources[..count], &across[..count]);
        for i in 0..count {
            let row = stray(row as i32, down[i] * raggedness, last_row);
            let column = stray(first_column.wrapping_add(i) as i32, across[i] * raggedness, last_column);
            sources[i] = row.wrapping_mul(width as i32).wrapping_add(column) as u32;
        }
    }
    let count = depth_mm.len();
    let (first, second, grain, warp) =
        (&mut first[..count], &second[..count], &grain[4][..count], &reading.column_warp[..count]);
    for i in 0..count {
        let (a, b) = (matched[first[i] as usize].to_bits(), matched[second[i] as usize].to_bits());
        // With the sign turned to the lowest bit, the greater integer is the greater magnitude.
        first[i] = a.rotate_left(1).max(b.rotate_left(1)).rotate_right(1);
    }
    for i in 0..count {
        let nearness = f32::from_bits(first[i]);
        let steps = nearness * reading.steps_m + warp[i] + reading.row_warp + grain[i] * reading.noise_steps;
        let level = round(steps - STEP_OFFSET) as f32 + STEP_OFFSET;
        let millimetres = round(1000.0 * STEPS_M / level - 0.5) as u16;
        depth_mm[i] = if nearness > 1.0 / FURTHEST_M { millimetres } else { 0 };
    }
}

#[inline(always)]
fn stray(from: i32, by: f32, last: i32) -> i32 {
    from.wrapping_add(round(by).clamp(-(REACH_PX as i32), REACH_PX as i32)).max(0).min(last)
}

/// Adding 1.5 × 2²³ leaves a small number's nearest integer in the low bits, which vectorises where a cast does not.
#[inline(always)]
fn round(value: f32) -> i32 {
    const ROUNDER: f32 = 12_582_912.0;
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}
