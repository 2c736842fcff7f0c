//! The way that a walker went, laid out straight, and how well the sensor saw each part of it.

use nalgebra::Vector2;

use crate::walker::{Surface, Walk};

/// The range at which a reading's noise equals what one step differs from the next by.
const HALF_WEIGHT_RANGE_M: f32 = 4.3;
/// Turning this fast changes a gait by as much, and so does being seen this far from straight ahead.
const HALF_WEIGHT_TURN_RAD_S: f32 = 0.4;
const HALF_WEIGHT_OBLIQUITY_RAD: f32 = 0.6;
/// A turn is measured over this long either way. The legs prepare for it a step ahead.
const TURN_S: f64 = 0.4;
/// Added to the spread of times, so that a single point has no velocity.
const LEAST_SPREAD_S2: f32 = 1e-6;

/// One surface's place on the path.
#[derive(Debug, Clone, Copy)]
pub struct TravelPoint {
    pub time_s: f64,
    /// How far the chest has gone to the walker's left and ahead, whichever way they were facing.
    pub travel_m: Vector2<f32>,
    /// How far the sensor is to the walker's left of straight ahead.
    pub obliquity_rad: f32,
    /// How fast the heading changes.
    pub turn_rad_s: f32,
    /// The inverse of the surface's variance: one for a walker who is near and comes straight on.
    pub weight: f32,
}

/// A point for each surface of a walk.
#[derive(Debug, Clone)]
pub struct Travel(pub Vec<TravelPoint>);

impl Travel {
    pub fn of(walk: &Walk) -> Self {
        let surfaces = &walk.surfaces;
        let mut travel_m = Vector2::zeros();
        let point = |(index, surface): (usize, &Surface)| {
            let before = &surfaces[index.saturating_sub(1)];
            travel_m +=
                own_axes(surface.position_m - before.position_m, surface.heading_rad.midpoint(before.heading_rad));
            let at = |offset_s: f64| surfaces.partition_point(|other| other.time_s < surface.time_s + offset_s);
            let (first, last) = (&surfaces[at(-TURN_S)], &surfaces[at(TURN_S) - 1]);
            let turn_rad_s = (last.heading_rad - first.heading_rad) / (last.time_s - first.time_s).max(TURN_S) as f32;
            let sensor_m = own_axes(-surface.position_m, surface.heading_rad);
            let obliquity_rad = sensor_m.x.atan2(sensor_m.y);
            // A reading's noise grows with the square of its range.
            let variance = 1.0
                + (surface.range_m / HALF_WEIGHT_RANGE_M).powi(4)
                + (turn_rad_s / HALF_WEIGHT_TURN_RAD_S).powi(2)
                + (obliquity_rad / HALF_WEIGHT_OBLIQUITY_RAD).powi(4);
            TravelPoint { time_s: surface.time_s, travel_m, obliquity_rad, turn_rad_s, weight: variance.recip() }
        };
        Self(surfaces.iter().enumerate().map(point).collect())
    }

    /// The points within `seconds` of one of them.
    pub fn around(&self, index: usize, seconds: f64) -> &[TravelPoint] {
        let at = |offset_s: f64| self.0.partition_point(|other| other.time_s < self.0[index].time_s + offset_s);
        &self.0[at(-seconds)..at(seconds)]
    }

    /// How far the chest is to the left of, and ahead of, a steady line through the points `seconds` either way.
    pub fn departure_m(&self, index: usize, seconds: f64) -> Vector2<f32> {
        let (point, near) = (self.0[index], self.around(index, seconds));
        let middle_m = near.iter().map(|other| other.travel_m).sum::<Vector2<f32>>() / near.len() as f32;
        point.travel_m - middle_m - velocity(near) * (point.time_s - middle_s(near)) as f32
    }
}

/// The slope of travel against time.
pub fn velocity(points: &[TravelPoint]) -> Vector2<f32> {
    let middle_s = middle_s(points);
    let (travel, spread) = points.iter().fold((Vector2::zeros(), LEAST_SPREAD_S2), |(travel, spread), point| {
        let offset_s = (point.time_s - middle_s) as f32;
        (travel + point.travel_m * offset_s, spread + offset_s * offset_s)
    });
    travel / spread
}

fn middle_s(points: &[TravelPoint]) -> f64 {
    points.iter().map(|point| point.time_s).sum::<f64>() / points.len() as f64
}

/// From the world's x and z to the left of, and ahead of, someone on this heading.
fn own_axes(offset_m: Vector2<f32>, heading_rad: f32) -> Vector2<f32> {
    let (sin, cos) = heading_rad.sin_cos();
    Vector2::new(offset_m.dot(&Vector2::new(cos, sin)), offset_m.dot(&Vector2::new(sin, -cos)))
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use ndarray::Array2;

    use super::*;
    use crate::Intrinsics;
    use crate::scene::Floor;
    use crate::walker::WalkKind;

    #[test]
    fn sway_and_speed_are_the_same_through_a_turn_which_counts_for_less() {
        let (mut line_m, sway_m) = (Vector2::new(-1.0, 5.5), |time_s: f32| 0.03 * (TAU * time_s).sin());
        let surface = |frame: u8| {
            let time_s = f32::from(frame) / 30.0;
            let heading_rad = (1.5 - time_s).clamp(0.0, 1.0);
            let (sin, cos) = heading_rad.sin_cos();
            line_m += Vector2::new(sin, -cos) * 1.2 / 30.0;
            let position_m = line_m + Vector2::new(cos, sin) * sway_m(time_s);
            let (cells, depth_mm) = (Array2::default((0, 0)), Array2::default((0, 0)));
            Surface { time_s: time_s.into(), position_m, heading_rad, range_m: 3.0, crown_m: None, cells, depth_mm }
        };
        let floor = Floor { height_m: 1.2, pitch_deg: 0.0, roll_deg: 0.0 };
        let surfaces = (0..100).map(surface).collect();
        let path =
            Travel::of(&Walk { kind: WalkKind::Approach, intrinsics: Intrinsics::kinect(640, 480), floor, surfaces });
        for frame in 30..60 {
            assert!((path.departure_m(frame, 1.0).x - sway_m(frame as f32 / 30.0)).abs() < 0.006, "{frame}");
        }
        assert!((velocity(path.around(30, 0.5)).y - 1.2).abs() < 0.02);
        assert!(path.0[30].weight < path.0[70].weight / 3.0);
    }
}
