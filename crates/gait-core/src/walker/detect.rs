//! The people in one frame.

use std::ops::Range;

use multiversion::multiversion;
use nalgebra::{Vector2, Vector3};

use super::plan::{FloorPlan, Head};
use crate::scene::{Cropping, Lane, View, has_human_shape};

/// Anything higher is the ceiling, or hangs from it.
const TALLEST_M: f32 = 2.3;
/// The chest, as shares of stature: above what is carried and below the chin.
pub const CHEST: Range<f32> = 0.72..0.85;
/// How far the axis of a trunk lies behind the centroid of its visible side.
const TRUNK_RADIUS_M: f32 = 0.07;
/// Nearer than this, one coarse pixel in four is plenty.
const SPARSE_WITHIN_MM: u16 = 3200;
/// How far beyond a sighting its own readings may stray, in coarse pixels.
const OUTLINE_PIXELS: usize = 4;
const NOBODY: u8 = u8::MAX;
/// How far a body reaches from its head: across with the arms out, and along in mid-stride.
pub const HALF_SPAN_M: f32 = 0.65;
const HALF_STRIDE_M: f32 = 0.95;
/// Something nearer than this along the floor has no direction from the sensor.
pub const LEAST_RANGE_M: f32 = 1e-3;
/// A point in this many rows at the top of the image may have more above it. Near ones are only on every other row.
const TOP_ROWS: usize = 2;
/// A reading that differs by this much from the one below it is speckle, or an edge.
const SPECKLE_MM: u16 = 250;
/// The way that a chest faces is taken within this of its middle, clear of the arms.
const HALF_CHEST_M: f32 = 0.15;
/// Added to the chest's spread, so that one with few points faces straight ahead.
const LEAST_SPREAD_M2: f32 = 1e-4;
/// Marks are skipped this many at a time where none is set, and padded to whole vectors of this many.
const MARK_BLOCK: usize = 8;
const LANES: usize = 16;

/// One person in one frame.
#[derive(Debug, Clone, PartialEq)]
pub struct Sighting {
    /// The world's x and z at the centre of the chest.
    pub position_m: Vector2<f32>,
    /// The highest point seen.
    pub top_m: f32,
    /// The way the chest faces, as a heading. Too noisy to use without averaging.
    pub(super) facing_rad: f32,
    /// The person's mark in [`Detector::labels`].
    pub(super) label: u8,
    /// The coarse pixels and the depths that hold the person.
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) depths_mm: Range<u16>,
}

#[derive(Debug, Clone, Copy)]
struct Point {
    world_m: Vector3<f32>,
    column: u16,
    row: u16,
    depth_mm: u16,
    label: u8,
}

impl Point {
    /// The side of the block of coarse pixels that the point stands for.
    fn side(&self) -> usize {
        1 + usize::from(self.depth_mm < SPARSE_WITHIN_MM)
    }
}

/// Finds people in what the room does not explain. The buffers are kept from frame to frame.
#[derive(Debug, Default)]
pub struct Detector {
    /// Of the coarse image.
    width: usize,
    foreground: Vec<u8>,
    points: Vec<Point>,
    plan: FloorPlan,
    heads: Vec<Head>,
    labels: Vec<u8>,
    sightings: Vec<Sighting>,
}

impl Detector {
    /// The people in the lane.
    pub fn detect(&mut self, view: &View, lane: &Lane) -> &[Sighting] {
        self.width = view.coarse.intrinsics.width;
        self.gather(view);
        self.plan.take_heads(&mut self.heads);
        self.labels.clear();
        self.labels.resize(view.coarse.pixels().len(), NOBODY);
        self.sightings.clear();
        self.label();
        let described =
            (0..self.heads.len()).filter_map(|label| describe(&self.points, label as u8, &self.heads[label]));
        self.sightings.extend(described.filter(|sighting| lane.spans(sighting.position_m.x)));
        &self.sightings
    }

    /// Whether one of the last frame's sightings is shaped like a person, rather than like furniture.
    pub(super) fn looks_human(&self, sighting: &Sighting) -> bool {
        let own = self.points.iter().filter(|point| point.label == sighting.label);
        let cropping = Cropping::of(&sighting.rows, &sighting.columns, (self.labels.len() / self.width, self.width));
        has_human_shape(&own.map(|point| point.world_m), cropping)
    }

    /// Marks the coarse pixels of a sighting. For someone who `is_standing` it marks all around them too, or else the room
    /// would take in their ragged outline, and from there wear them away.
    pub(super) fn hold(&self, sighting: &Sighting, is_standing: bool, held: &mut [bool]) {
        if !is_standing {
            return held.iter_mut().zip(&self.labels).for_each(|(held, &label)| *held |= label == sighting.label);
        }
        let widen = |range: &Range<usize>| range.start.saturating_sub(OUTLINE_PIXELS)..range.end + OUTLINE_PIXELS;
        let (rows, columns) = (widen(&sighting.rows), widen(&sighting.columns));
        for row in held.chunks_exact_mut(self.width).skip(rows.start).take(rows.len()) {
            row[columns.start..columns.end.min(self.width)].fill(true);
        }
    }

    /// Whose each coarse pixel is.
    pub(super) fn labels(&self) -> &[u8] {
        &self.labels
    }

    /// Whether `label` marks a person other than the one of `sighting`.
    #[inline]
    pub(super) fn is_another(label: u8, sighting: &Sighting) -> bool {
        (label != NOBODY) & (label != sighting.label)
    }

    fn gather(&mut self, view: &View) {
        let (depth_mm, width) = (view.coarse.pixels(), view.coarse.intrinsics.width);
        self.foreground.clear();
        self.foreground.resize(depth_mm.len().next_multiple_of(LANES), 0);
        mark_foreground(&mut self.foreground, depth_mm, view.clear_mm, view.fixture_mm, width);
        self.points.clear();
        self.points.reserve(depth_mm.len());
        for (row, depths_mm) in depth_mm.chunks_exact(width).enumerate() {
            let marks = &self.foreground[row * width..][..width];
            let (first, step) = (view.coarse_projection.ray(0, row), view.coarse_projection.ray_step());
            let blocks = marks.chunks(MARK_BLOCK).enumerate().filter(|(_, block)| **block != [0; MARK_BLOCK]);
            for column in blocks.flat_map(|(index, block)| MARK_BLOCK * index..MARK_BLOCK * index + block.len()) {
                let depth_mm = depths_mm[column];
                if marks[column] == 0 || (depth_mm < SPARSE_WITHIN_MM && (row | column) & 1 == 1) {
                    continue;
                }
                let world_m = (first + step * column as f32) * f32::from(depth_mm) + view.coarse_projection.sensor_m();
                let point = Point { world_m, column: column as u16, row: row as u16, depth_mm, label: NOBODY };
                if world_m.y < TALLEST_M {
                    let side_m = view.coarse_projection.pitch_m(f32::from(depth_mm)) * point.side() as f32;
                    self.plan.add(world_m, side_m * side_m, row < TOP_ROWS);
                    self.points.push(point);
                }
            }
        }
    }

    /// Gives each point to the nearest head within a stride's reach.
    fn label(&mut self) {
        let width = self.width;
        for point in &mut self.points {
            let mut nearest = 1.0;
            for (label, head) in self.heads.iter().enumerate() {
                let offset = point.world_m.xz() - head.position_m;
                let distance = (offset.x * (1.0 / HALF_SPAN_M)).powi(2) + (offset.y * (1.0 / HALF_STRIDE_M)).powi(2);
                if distance < nearest {
                    nearest = distance;
                    point.label = label as u8;
                }
            }
            let pixel = usize::from(point.row) * width + usize::from(point.column);
            let far = point.side() - 1;
            for offset in [0, far, far * width, far * (width + 1)] {
                if let Some(label) = self.labels.get_mut(pixel + offset) {
                    *label = point.label;
                }
            }
        }
    }
}

/// Marks the readings in front of the room whose neighbour below is so too, which speckle seldom is.
#[multiversion(targets = "simd")]
fn mark_foreground(marks: &mut [u8], depth_mm: &[u16], clear_mm: &[u16], fixture_mm: &[u16], width: usize) {
    let below_mm = depth_mm.get(width..).unwrap_or_default();
    let pixels = depth_mm.iter().zip(below_mm).zip(clear_mm.iter().zip(fixture_mm));
    for (mark, ((&depth, &below), (&clear, &fixture))) in marks.iter_mut().zip(pixels) {
        *mark = u8::from((depth != 0) & (depth < clear.min(fixture)) & (depth.abs_diff(below) < SPECKLE_MM));
    }
}

fn describe(points: &[Point], label: u8, head: &Head) -> Option<Sighting> {
    let own = || points.iter().filter(|point| point.label == label);
    let (mut low, mut high, mut top_m) = ([u16::MAX; 3], [0; 3], 0f32);
    for point in own() {
        for (axis, value) in [point.column, point.row, point.depth_mm].into_iter().enumerate() {
            low[axis] = low[axis].min(value);
            high[axis] = high[axis].max(value);
        }
        top_m = top_m.max(point.world_m.y);
    }
    if top_m == 0.0 {
        return None;
    }
    let chest = || own().filter(|point| CHEST.contains(&(point.world_m.y / top_m))).map(|point| point.world_m.xz());
    let (count, sum) = chest().fold((0.0, Vector2::zeros()), |(count, sum), point| (count + 1.0, sum + point));
    let front = if count > 0.0 { sum / count } else { head.position_m };
    let (across, skew) = chest()
        .map(|point| point - front)
        .filter(|offset| offset.x.abs() < HALF_CHEST_M)
        .fold((LEAST_SPREAD_M2, 0.0), |(across, skew), offset| {
            (across + offset.x * offset.x, skew + offset.x * offset.y)
        });
    Some(Sighting {
        position_m: front + front.try_normalize(LEAST_RANGE_M).unwrap_or_default() * TRUNK_RADIUS_M,
        top_m,
        facing_rad: (skew / across).atan(),
        label,
        columns: low[0].into()..usize::from(high[0]) + 1,
        rows: low[1].into()..usize::from(high[1]) + 1,
        depths_mm: low[2]..high[2] + 1,
    })
}

#[cfg(test)]
impl Sighting {
    /// An adult at the world's x and z, with no pixels.
    pub(crate) fn at(x_m: f32, z_m: f32) -> Self {
        let position_m = Vector2::new(x_m, z_m);
        Self { position_m, top_m: 1.7, facing_rad: 0.0, label: 0, columns: 0..0, rows: 0..0, depths_mm: 0..0 }
    }
}
