//! Ordinary grey video of the same walkers, from the side or from all round a treadmill.

use gait_core::Intrinsics;
use nalgebra::{Matrix3, Vector3};
use ndarray::Array2;

use super::camera::Camera;
use super::dice::{Dice, Purpose};
use super::mesh::{Material, Mesh};

/// The deviation of each pixel's noise, in grey levels.
const NOISE: f32 = 2.5;

impl Camera {
    /// An upright camera at one point of the room that looks at another, and sees `view_m` from top to bottom there.
    pub(crate) fn looking_at(
        position_m: Vector3<f32>,
        target_m: Vector3<f32>,
        view_m: f32,
        [width, height]: [usize; 2],
    ) -> Self {
        let ahead = (target_m - position_m).normalize();
        let right = Vector3::y().cross(&ahead).normalize();
        let focal = height as f32 * (target_m - position_m).norm() / view_m;
        Self {
            intrinsics: Intrinsics { fx: focal, fy: focal, ..Intrinsics::kinect(width, height) },
            room_to_camera: Matrix3::from_rows(&[right, right.cross(&ahead), ahead].map(|axis| axis.transpose())),
            position_m,
        }
    }

    /// A camera at hip height where the sensor would be, for someone who crosses the lane `at_m` away.
    pub fn side_view(at_m: f32, size: [usize; 2]) -> Self {
        Self::looking_at(Vector3::y(), Vector3::new(0.0, 1.0, at_m), 2.4, size)
    }

    /// Six named cameras around someone who walks in place at the room's origin, starting in front of them.
    pub fn around_treadmill(size: [usize; 2]) -> [(&'static str, Self); 6] {
        let places = [
            ("front", 0.0, 1.3),
            ("front-left", 45.0, 2.2),
            ("side", 90.0, 1.2),
            ("back-left", 140.0, 2.2),
            ("back-right", 205.0, 1.6),
            ("front-right", 300.0, 2.2_f32),
        ];
        places.map(|(name, bearing_deg, height_m)| {
            let (sin, cos) = f32::to_radians(bearing_deg).sin_cos();
            (name, Self::looking_at(Vector3::new(4.0 * sin, height_m, -4.0 * cos), Vector3::y(), 2.3, size))
        })
    }
}

/// A grey camera before a pale, mottled backdrop, with a lamp above it.
pub struct VideoCamera {
    camera: Camera,
    backdrop: Vec<f32>,
    /// Two images' worth, read from a random place for each frame.
    noise: Vec<f32>,
    dice: Dice,
}

impl VideoCamera {
    /// The seed picks the backdrop and the noise.
    pub fn new(camera: Camera, seed: u64) -> Self {
        let mut dice = Dice::new(Purpose::Noise, &[seed, 2]);
        let Intrinsics { width, height, .. } = camera.intrinsics;
        let mut stripes = |count: usize| {
            let (rate, start) = (dice.between(20.0, 40.0) / count as f32, dice.between(0.0, 6.0));
            (0..count).map(|i| (start + rate * i as f32).sin()).collect::<Vec<_>>()
        };
        let (columns, rows) = (stripes(width), stripes(height));
        let backdrop = rows.iter().flat_map(|row| columns.iter().map(move |column| 175.0 + 12.0 * row * column));
        Self {
            camera,
            backdrop: backdrop.collect(),
            noise: (0..2 * width * height).map(|_| dice.normal(NOISE)).collect(),
            dice,
        }
    }

    /// Photographs a mesh, by `[row, column]`.
    pub fn shoot(&mut self, mesh: &Mesh) -> Array2<u8> {
        let lamp = self.camera.room_to_camera.transpose() * Vector3::new(0.3, -0.5, -0.8);
        let shade = |(corners, part): &([u32; 3], Material)| {
            let [a, b, c] = corners.map(|corner| mesh.vertices[corner as usize]);
            let facing = (b - a).cross(&(c - a)).normalize().dot(&lamp).max(0.0);
            let albedo = match part {
                Material::Head | Material::Arm => 135.0,
                Material::Trunk | Material::Thing => 105.0,
                Material::Leg => 125.0,
                Material::Shoe | Material::Stripe => 25.0,
            };
            albedo * (0.7 + 0.3 * facing)
        };
        let (mut light, mut nearness) = (self.backdrop.clone(), vec![0.0; self.backdrop.len()]);
        let mut latest = (usize::MAX, 0.0);
        self.camera.draw(mesh, &mut nearness, |pixel, triangle| {
            if latest.0 != triangle {
                latest = (triangle, shade(&mesh.triangles[triangle]));
            }
            light[pixel] = latest.1;
        });
        let noise = &self.noise[self.dice.below(light.len())..];
        let pixels = light.iter().zip(noise).map(|(light, noise)| (light + noise) as u8).collect();
        let Intrinsics { width, height, .. } = self.camera.intrinsics;
        Array2::from_shape_vec((height, width), pixels).expect("there is a value for each pixel")
    }
}
