//! How much of the lane a sensor sees from where it hangs.

use std::fmt;

use gait_core::Frame;
use gait_core::scene::{Floor, Lane};
use nalgebra::Vector3;

/// The person who has to fit in the picture.
const TALL_M: f32 = 1.85;
/// Heights at which the lane must be free: the knee and the waist.
const BODY_M: [f32; 2] = [0.5, 1.0];
/// How near the lane's edge a walker's middle can be.
const HALF_WIDTH_M: f32 = 0.25;
const STEP_M: f32 = 0.05;

/// The stretch of a lane in which a walker can be measured.
#[derive(Debug, Clone, Copy)]
pub struct Coverage {
    /// The nearest and farthest ranges at which a tall person is in full view.
    seen_m: Option<(f32, f32)>,
    /// The range at which the lane ends, or something stands in it.
    pub end_m: f32,
}

impl Coverage {
    /// The length in full view that gives nearly everyone a gait cycle. It is from the table in `docs/mounting.md`, less
    /// the range of the verdict.
    pub const AMPLE_M: f32 = 1.85;
    /// The length below which most get none, from the same table.
    pub const LEAST_M: f32 = 1.2;

    /// Follows the middle of the lane outwards until something blocks it.
    pub fn of(frame: &Frame, floor: &Floor, lane: Lane) -> Self {
        let leftmost_m = lane.left_m + HALF_WIDTH_M;
        let x_m = 0_f32.clamp(leftmost_m, (lane.right_m - HALF_WIDTH_M).max(leftmost_m));
        let look = |y_m: f32, z_m: f32| sight(frame, floor, Vector3::new(x_m, y_m, z_m));
        let ranges = (0..).map(|step| lane.near_m + step as f32 * STEP_M).take_while(|&z_m| z_m <= lane.far_m);
        let is_free = |&z_m: &f32| BODY_M.iter().all(|&y_m| look(y_m, z_m) != Sight::Blocked);
        let free: Vec<_> = ranges.take_while(is_free).collect();
        let is_whole = |&z_m: &f32| look(0.0, z_m) != Sight::Outside && look(TALL_M, z_m) != Sight::Outside;
        let seen_m = free.iter().copied().find(is_whole).zip(free.iter().copied().rfind(is_whole));
        Self { seen_m, end_m: free.last().copied().unwrap_or(lane.near_m) }
    }

    /// For how far a tall person is in full view.
    pub fn length_m(&self) -> f32 {
        self.seen_m.map_or(0.0, |(near_m, far_m)| far_m - near_m)
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a person of {TALL_M} m is ")?;
        match self.seen_m {
            Some((near_m, far_m)) => {
                write!(f, "in full view for {:.1} m, from {far_m:.1} m to {near_m:.1} m", self.length_m())
            }
            None => f.write_str("never in full view"),
        }
    }
}

#[derive(PartialEq)]
enum Sight {
    Outside,
    Blocked,
    Free,
}

fn sight(frame: &Frame, floor: &Floor, world_m: Vector3<f32>) -> Sight {
    let point = floor.camera_to_world().transpose() * (world_m - Vector3::y() * floor.height_m);
    let (column, row) = frame.intrinsics.pixel(point);
    let inside = point.z > 0.0 && column >= 0.0 && row >= 0.0;
    match frame.depth_mm.get([row as usize, column as usize]).filter(|_| inside) {
        None => Sight::Outside,
        Some(&depth_mm) if depth_mm > 0 && f32::from(depth_mm) < point.z * 1000.0 => Sight::Blocked,
        Some(_) => Sight::Free,
    }
}
