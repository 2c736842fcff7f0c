//! An ideal pinhole camera, which turns meshes into rows of pixels.

use std::ops::Range;

use gait_core::Intrinsics;
use nalgebra::{Matrix3, Vector3};

use super::mesh::Mesh;

/// Triangles that come nearer than this are left out.
const NEAR_M: f32 = 0.1;

/// A camera somewhere in the room.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// Its lens and image.
    pub intrinsics: Intrinsics,
    /// Turns a direction from the room's axes to the camera's: x right, y down and z ahead.
    pub room_to_camera: Matrix3<f32>,
    /// Where it is in the room.
    pub position_m: Vector3<f32>,
}

/// A rectangle of pixels.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Window {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Window {
    pub fn whole(intrinsics: &Intrinsics) -> Self {
        Self { rows: 0..intrinsics.height, columns: 0..intrinsics.width }
    }

    /// Grown by a margin all round and by more on the left, within the image.
    pub fn grown(&self, margin: usize, left: usize, intrinsics: &Intrinsics) -> Self {
        Self {
            rows: self.rows.start.saturating_sub(margin)..(self.rows.end + margin).min(intrinsics.height),
            columns: self.columns.start.saturating_sub(margin + left)
                ..(self.columns.end + margin).min(intrinsics.width),
        }
    }

    /// The indices of each row's pixels in an image of this width.
    pub fn spans(&self, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.rows.clone().map(move |row| row * width + self.columns.start..row * width + self.columns.end)
    }
}

impl Camera {
    /// The column, row and nearness (one over the depth in metres) of a point in the room.
    pub fn project(&self, point: Vector3<f32>) -> Vector3<f32> {
        let seen = self.room_to_camera * (point - self.position_m);
        let (column, row) = self.intrinsics.pixel(seen);
        Vector3::new(column, row, if seen.z > NEAR_M { seen.z.recip() } else { f32::NAN })
    }

    /// Draws the mesh into an image of nearness, row after row, wherever it is nearer than what is there. `drawn` is
    /// told each such pixel's index and its triangle's.
    pub fn draw(&self, mesh: &Mesh, nearness: &mut [f32], mut drawn: impl FnMut(usize, usize)) {
        let points: Vec<_> = mesh.vertices.iter().map(|&vertex| self.project(vertex)).collect();
        for (triangle, (corners, _)) in mesh.triangles.iter().enumerate() {
            self.fill(corners.map(|corner| points[corner as usize]), nearness, |pixel| drawn(pixel, triangle));
        }
    }

    /// The pixels that a mesh may cover, and the nearness of its nearest point. `None` if it is out of view.
    pub(crate) fn extent(&self, mesh: &Mesh) -> Option<(Window, f32)> {
        let points = mesh.vertices.iter().map(|&vertex| self.project(vertex)).filter(|point| point.z > 0.0);
        let (low, high) = points.map(|point| (point, point)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)))?;
        let Intrinsics { width, height, .. } = self.intrinsics;
        let window = Window { rows: between(low.y, high.y, height), columns: between(low.x, high.x, width) };
        (!window.rows.is_empty() && !window.columns.is_empty()).then_some((window, high.z))
    }

    /// Nearness is linear across a triangle's image.
    fn fill(&self, [mut a, mut b, mut c]: [Vector3<f32>; 3], nearness: &mut [f32], mut drawn: impl FnMut(usize)) {
        let normal = (b - a).cross(&(c - a));
        if normal.z < 1e-6 || normal.x.is_nan() {
            return;
        }
        let (per_column, per_row) = (-normal.x / normal.z, -normal.y / normal.z);
        let order = |upper: &mut Vector3<f32>, lower: &mut Vector3<f32>| {
            if upper.y > lower.y {
                std::mem::swap(upper, lower);
            }
        };
        order(&mut a, &mut b);
        order(&mut b, &mut c);
        order(&mut a, &mut b);
        let Intrinsics { width, height, .. } = self.intrinsics;
        let long_slope = (c.x - a.x) / (c.y - a.y);
        for (top, bottom) in [(a, b), (b, c)] {
            let slope = (bottom.x - top.x) / (bottom.y - top.y);
            for row in between(top.y, bottom.y, height) {
                let y = row as i32 as f32;
                let (long, short) = (a.x + (y - a.y) * long_slope, top.x + (y - top.y) * slope);
                let columns = if long < short { between(long, short, width) } else { between(short, long, width) };
                let mut value = a.z + (y - a.y) * per_row + (columns.start as i32 as f32 - a.x) * per_column;
                let first = row * width + columns.start;
                for (i, pixel) in nearness[first..first + columns.len()].iter_mut().enumerate() {
                    if value > *pixel {
                        drawn(first + i);
                    }
                    *pixel = if value > *pixel { value } else { *pixel };
                    value += per_column;
                }
            }
        }
    }
}

/// The whole numbers under `limit` that are above `low` and not above `high`.
fn between(low: f32, high: f32, limit: usize) -> Range<usize> {
    let next = |value: f32| (((value + 1.0) as i32).max(0) as usize).min(limit);
    next(low)..next(high)
}
