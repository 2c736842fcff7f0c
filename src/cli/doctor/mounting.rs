//! What the sensor sees from where it hangs.

use gaitd::config::Config;
use gaitd::scene::{Floor, Lane, find_floor};
use gaitd::simulate::Mount;
use gaitd::source::Frame;
use nalgebra::Vector3;

use super::Finding;

/// The person who has to fit in the picture.
const TALL_M: f32 = 1.85;
/// Heights at which the lane must be free: the knee and the waist.
const BODY_M: [f32; 2] = [0.5, 1.0];
const STEP_M: f32 = 0.05;
/// The length in full view that gives nearly everyone a gait cycle, and the one below which most get none. Both
/// are from the table in docs/mounting.md, less the range of the verdict.
const AMPLE_M: f32 = 1.85;
const LEAST_M: f32 = 1.2;

pub fn check(config: &Config, frame: &Frame) -> Vec<Finding> {
    let Some(floor) = find_floor(frame) else {
        let remedy = "tilt the sensor down; cover a glossy or black floor with a mat, and keep sunlight off it";
        return vec![Finding::failure("floor", "none is in view", remedy)];
    };
    let Floor { height_m, pitch_deg, roll_deg } = floor;
    let found = format!("{height_m:.2} m below the sensor; pitch {pitch_deg:.1}°, roll {roll_deg:.1}°");
    let mut findings = vec![Finding::ok("floor", found)];
    let settings = config.portal.settings();
    if settings.walk == gaitd::walker::WalkKind::Approach {
        findings.push(coverage(frame, floor, settings.lane));
    }
    findings
}

/// Follows the middle of the lane outwards until something blocks it.
fn coverage(frame: &Frame, floor: Floor, lane: Lane) -> Finding {
    let x_m = 0_f32.clamp(lane.left_m + 0.25, (lane.right_m - 0.25).max(lane.left_m + 0.25));
    let look = |y_m: f32, z_m: f32| sight(frame, &floor, Vector3::new(x_m, y_m, z_m));
    let ranges = (0..).map(|step| lane.near_m + step as f32 * STEP_M).take_while(|&z_m| z_m <= lane.far_m);
    let free: Vec<_> = ranges.take_while(|&z_m| BODY_M.iter().all(|&y_m| look(y_m, z_m) != Sight::Blocked)).collect();
    let whole = |z_m: &&f32| look(0.0, **z_m) != Sight::Outside && look(TALL_M, **z_m) != Sight::Outside;
    let seen = free.iter().find(whole).zip(free.iter().rfind(whole));
    let length_m = seen.map_or(0.0, |(near_m, far_m)| far_m - near_m);

    let found = match seen {
        Some((near_m, far_m)) => {
            format!("a person of {TALL_M} m is in full view for {length_m:.1} m, from {far_m:.1} m to {near_m:.1} m")
        }
        None => format!("a person of {TALL_M} m is never in full view"),
    };
    let end_m = free.last().copied().unwrap_or(lane.near_m);
    let remedy = if lane.far_m - lane.near_m < AMPLE_M {
        "raise `far_m` of the lane in the configuration".into()
    } else if end_m - lane.near_m < AMPLE_M {
        format!("something stands in the lane at {end_m:.1} m; clear it, or face the sensor along a longer stretch")
    } else {
        let best_deg = Mount::at(floor.height_m).pitch_deg;
        format!("set the pitch to about {best_deg:.0}°, where positive looks down")
    };
    match length_m {
        AMPLE_M.. => Finding::ok("walk", found),
        LEAST_M.. => Finding::warning("walk", found + ", which is short of a long stride's cycle", remedy),
        _ => Finding::failure("walk", found + ", too little for a gait cycle", remedy),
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
