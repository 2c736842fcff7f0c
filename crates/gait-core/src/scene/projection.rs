//! From pixels to the world and back.

use nalgebra::{Matrix3, Vector3};

use super::Floor;
use crate::Intrinsics;

/// A camera placed over a floor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Projection {
    /// Takes `(column, row, 1)` to the world's displacement per millimetre of depth.
    rays: Matrix3<f32>,
    /// The inverse of `rays`.
    pixels: Matrix3<f32>,
    sensor_m: Vector3<f32>,
    pitch_per_mm: f32,
}

impl Projection {
    /// The projection of images taken by `camera` over `floor`.
    pub fn new(camera: &Intrinsics, floor: &Floor) -> Self {
        let Intrinsics { fx, fy, cx, cy, .. } = *camera;
        let to_rays = Matrix3::new(1.0 / fx, 0.0, -cx / fx, 0.0, 1.0 / fy, -cy / fy, 0.0, 0.0, 1.0);
        let to_pixels = Matrix3::new(fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0);
        let turn = floor.camera_to_world();
        Self {
            rays: turn * to_rays * 1e-3,
            pixels: to_pixels * turn.transpose() * 1e3,
            sensor_m: Vector3::new(0.0, floor.height_m, 0.0),
            pitch_per_mm: 1e-3 / (fx * fy).sqrt(),
        }
    }

    /// The world point, in metres, that a reading stands for.
    #[inline]
    pub fn point(&self, column: usize, row: usize, depth_mm: u16) -> Vector3<f32> {
        self.ray(column, row) * f32::from(depth_mm) + self.sensor_m
    }

    /// How far a pixel's point moves in the world, in metres, for each millimetre of depth.
    #[inline]
    pub fn ray(&self, column: usize, row: usize) -> Vector3<f32> {
        self.rays * Vector3::new(column as f32, row as f32, 1.0)
    }

    /// How [`Self::ray`] changes from one column to the next.
    pub fn ray_step(&self) -> Vector3<f32> {
        self.rays.column(0).into()
    }

    /// The column, row and depth in millimetres of a world point.
    #[inline]
    pub fn pixel(&self, point_m: Vector3<f32>) -> (f32, f32, f32) {
        let scaled = self.pixels * (point_m - self.sensor_m);
        (scaled.x / scaled.z, scaled.y / scaled.z, scaled.z)
    }

    /// Where the sensor is in the world.
    pub fn sensor_m(&self) -> Vector3<f32> {
        self.sensor_m
    }

    /// The distance between neighbouring pixels on a surface that faces the sensor at this depth.
    #[inline]
    pub(crate) fn pitch_m(&self, depth_mm: f32) -> f32 {
        depth_mm * self.pitch_per_mm
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_point_projects_back_to_its_pixel(
            pitch_deg in -20f32..55.0, roll_deg in -25f32..25.0,
            column in 0usize..640, row in 0usize..480, depth_mm in 500u16..8000,
        ) {
            let projection = Projection::new(&Intrinsics::kinect(640, 480), &Floor { height_m: 1.5, pitch_deg, roll_deg });
            let (x, y, z) = projection.pixel(projection.point(column, row, depth_mm));
            prop_assert!((x - column as f32).abs() < 0.01 && (y - row as f32).abs() < 0.01);
            prop_assert!((z - f32::from(depth_mm)).abs() < 0.1);
        }
    }

    #[test]
    fn pitch_looks_down_and_clockwise_roll_dips_the_right_side() {
        let camera = Intrinsics::kinect(640, 480);
        let pitched = Projection::new(&camera, &Floor { height_m: 2.0, pitch_deg: 30.0, roll_deg: 0.0 });
        assert!((pitched.point(320, 240, 4000) - Vector3::new(0.0, 0.0, 12f32.sqrt())).norm() < 1e-3);
        let rolled = Projection::new(&camera, &Floor { height_m: 2.0, pitch_deg: 0.0, roll_deg: 10.0 });
        let right = rolled.point(600, 240, 4000);
        assert!(right.x > 0.0 && right.y < 2.0);
    }
}
