//! The last stretch of someone's path, and the way that it points.

use nalgebra::Vector2;

const SPACING_M: f32 = 0.1;
const POINTS: usize = 14;
/// A shorter stretch shows more of the body's sway than of where it is going.
const SHORTEST_M: f32 = 0.3;

/// Where someone has been, by distance and not by time, so that standing still forgets nothing.
#[derive(Debug, Clone, Copy)]
pub struct Trail {
    /// The latest position, and then earlier ones at least [`SPACING_M`] apart.
    points_m: [Vector2<f32>; POINTS],
}

/// A straight line that someone is following.
#[derive(Debug, Clone, Copy)]
pub struct Course {
    /// The world's x and z at its leading end.
    pub position_m: Vector2<f32>,
    /// A unit vector.
    pub direction: Vector2<f32>,
}

impl Trail {
    pub(super) fn new(position_m: Vector2<f32>) -> Self {
        Self { points_m: [position_m; POINTS] }
    }

    pub(super) fn extend(&mut self, position_m: Vector2<f32>) {
        self.points_m[0] = position_m;
        if (position_m - self.points_m[1]).norm() >= SPACING_M {
            self.points_m.copy_within(..POINTS - 1, 1);
        }
    }

    /// The course over about `length_m`, which ended `ago_m` back. `None` until they have gone far enough to show one.
    pub fn course(&self, ago_m: f32, length_m: f32) -> Option<Course> {
        let back = |distance_m: f32| {
            let is_far_enough = |point_m: &&Vector2<f32>| (*point_m - self.points_m[0]).norm() >= distance_m;
            *self.points_m.iter().find(is_far_enough).unwrap_or(&self.points_m[POINTS - 1])
        };
        let position_m = back(ago_m);
        let direction = (position_m - back(ago_m + length_m)).try_normalize(SHORTEST_M)?;
        Some(Course { position_m, direction })
    }
}

impl Course {
    /// How near to `target_m` they will come if they keep to it.
    pub fn miss_m(&self, target_m: Vector2<f32>) -> f32 {
        let to_target_m = target_m - self.position_m;
        (to_target_m - self.direction * to_target_m.dot(&self.direction).max(0.0)).norm()
    }

    /// The angle between it and the way to `target_m`.
    pub fn bearing_deg(&self, target_m: Vector2<f32>) -> f32 {
        self.direction.angle(&(target_m - self.position_m)).to_degrees()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_course_follows_a_turn_and_outlasts_a_halt() {
        let mut trail = Trail::new(Vector2::new(0.0, 4.0));
        assert!(trail.course(0.0, 0.5).is_none());
        (0..=25).for_each(|step| trail.extend(Vector2::new(0.0, 4.0 - 0.04 * step as f32)));
        (0..=15).for_each(|step| trail.extend(Vector2::new(0.04 * step as f32, 3.0)));
        (0..500).for_each(|step| trail.extend(Vector2::new(0.6, 3.0 + 0.01 * (step % 2) as f32)));
        let [now, before] = [0.0, 0.65].map(|ago_m| trail.course(ago_m, 0.5).unwrap().miss_m(Vector2::zeros()));
        assert!(now > 3.0 && before < 0.05, "{now} {before}");
    }
}
