//! What the sensor sees from where it hangs.

use gait_core::Frame;
use gait_core::scene::{Floor, Lane, find_floor};
use gait_sim::Mount;
use gaitd::config::Config;
use gaitd::daemon::Coverage;

use super::Diagnosis;

pub fn check(config: &Config, frame: &Frame) -> Vec<Diagnosis> {
    let Some(floor) = find_floor(frame) else {
        let remedy = "tilt the sensor down; cover a glossy or black floor with a mat, and keep sunlight off it";
        return vec![Diagnosis::failure("floor", "none is in view", remedy)];
    };
    let Floor { height_m, pitch_deg, roll_deg } = floor;
    let found = format!("{height_m:.2} m below the sensor; pitch {pitch_deg:.1}°, roll {roll_deg:.1}°");
    let mut findings = vec![Diagnosis::ok("floor", found)];
    let settings = config.portal.settings();
    if settings.walk == gait_core::walker::WalkKind::Approach {
        findings.push(coverage(frame, floor, settings.lane));
    }
    findings
}

fn coverage(frame: &Frame, floor: Floor, lane: Lane) -> Diagnosis {
    let coverage = Coverage::of(frame, &floor, lane);
    let (found, end_m) = (coverage.to_string(), coverage.end_m);
    let remedy = if lane.far_m - lane.near_m < Coverage::AMPLE_M {
        "raise `far_m` of the lane in the configuration".into()
    } else if end_m - lane.near_m < Coverage::AMPLE_M {
        format!("something stands in the lane at {end_m:.1} m; clear it, or face the sensor along a longer stretch")
    } else {
        let best_deg = Mount::at(floor.height_m).pitch_deg;
        format!("set the pitch to about {best_deg:.0}°, where positive looks down")
    };
    match coverage.length_m() {
        Coverage::AMPLE_M.. => Diagnosis::ok("walk", found),
        Coverage::LEAST_M.. => Diagnosis::warning("walk", found + ", which is short of a long stride's cycle", remedy),
        _ => Diagnosis::failure("walk", found + ", too little for a gait cycle", remedy),
    }
}
