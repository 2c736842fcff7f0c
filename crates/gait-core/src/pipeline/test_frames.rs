//! Tiny depth frames for tests: a bare floor, and upright boxes on it.

use ndarray::Array2;

use crate::scene::{Floor, Projection, REACH_M};
use crate::{Frame, Intrinsics};

pub const FLOOR: Floor = Floor { height_m: 1.2, pitch_deg: 8.0, roll_deg: 0.0 };
pub const FPS: f32 = 15.0;
pub const BOX_HEIGHT_M: f32 = 1.6;
const BOX_WIDTH_M: f32 = 0.45;

/// The frame with this number. The front of each box is at the world's x and z.
pub fn frame(number: usize, boxes_m: &[(f32, f32)]) -> Frame {
    let intrinsics = Intrinsics::kinect(160, 120);
    let projection = Projection::new(&intrinsics, &FLOOR);
    let depth_mm = Array2::from_shape_fn((intrinsics.height, intrinsics.width), |(row, column)| {
        let ray = projection.ray(column, row);
        let floor_mm = if ray.y < 0.0 { -FLOOR.height_m / ray.y } else { f32::INFINITY };
        let hits_mm = boxes_m.iter().filter_map(|&(x_m, z_m)| {
            let depth_mm = z_m / ray.z;
            let point_m = projection.sensor_m() + ray * depth_mm;
            ((point_m.x - x_m).abs() < BOX_WIDTH_M / 2.0 && point_m.y < BOX_HEIGHT_M).then_some(depth_mm)
        });
        let nearest_mm = hits_mm.fold(floor_mm, f32::min);
        if nearest_mm < REACH_M * 1e3 { nearest_mm.round() as u16 } else { 0 }
    });
    Frame { time_s: number as f64 / f64::from(FPS), intrinsics, depth_mm }
}

/// The z, frame by frame, of something that goes from `from_m` to `to_m` at a metre a second.
pub fn slide(from_m: f32, to_m: f32) -> impl Iterator<Item = f32> {
    let frames = ((to_m - from_m).abs() * FPS).round() as usize;
    (0..=frames).map(move |frame| from_m + (to_m - from_m) * frame as f32 / frames as f32)
}
