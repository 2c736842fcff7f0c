//! The room, its furniture, and where the sensor is mounted.
//!
//! The room's origin is on the floor at the sensor's end of the lane, with x to the right, y up and z along the lane.

use gait_core::Intrinsics;
use gait_core::scene::Floor;
use nalgebra::{Rotation3, Vector2, Vector3};
use serde::Serialize;

use super::camera::Camera;
use super::dice::{Dice, Purpose};
use super::mesh::Mesh;

/// Where the sensor is and how it is turned.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Mount {
    /// Above the floor.
    pub height_m: f32,
    /// Positive looks down.
    pub pitch_deg: f32,
    /// Positive is clockwise, seen from behind.
    pub roll_deg: f32,
    /// Positive looks to the right of the lane's direction.
    pub yaw_deg: f32,
    /// To the right of the lane's middle.
    pub offset_m: f32,
}

impl Default for Mount {
    fn default() -> Self {
        Self::at(1.2)
    }
}

impl Mount {
    /// Over the middle of the lane at this height, aimed at the hips of someone 3 m away.
    pub fn at(height_m: f32) -> Self {
        Self {
            height_m,
            pitch_deg: (height_m - 0.9).atan2(3.0).to_degrees(),
            roll_deg: 0.0,
            yaw_deg: 0.0,
            offset_m: 0.0,
        }
    }

    /// As an installer might leave it: 0.5 to 2.8 m up, sometimes beside the lane, and roughly aimed.
    pub fn random(seed: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Mount, &[seed]);
        let aimed = Self::at(dice.between(0.5, 2.8));
        let aside_m = if dice.chance(0.3) { dice.between(-0.9, 0.9) } else { dice.normal(0.08) };
        Self { pitch_deg: aimed.pitch_deg + dice.normal(2.0), roll_deg: dice.normal(2.0), ..aimed.beside(aside_m) }
    }

    /// Moved this far to the right, and turned to keep looking at the lane 3 m away.
    pub fn beside(self, offset_m: f32) -> Self {
        Self { offset_m, yaw_deg: -offset_m.atan2(3.0).to_degrees(), ..self }
    }

    /// The floor as this sensor should find it.
    pub fn floor(&self) -> Floor {
        Floor { height_m: self.height_m, pitch_deg: self.pitch_deg, roll_deg: self.roll_deg }
    }

    /// An ideal camera on this mount.
    pub fn camera(&self, intrinsics: Intrinsics) -> Camera {
        Camera {
            intrinsics,
            room_to_camera: self.floor().camera_to_world().transpose() * self.unyaw().matrix(),
            position_m: Vector3::new(self.offset_m, self.height_m, 0.0),
        }
    }

    /// Takes the room's x and z to those of the sensor's own world, as [`Floor`] defines it.
    pub fn locate(&self, position_m: Vector2<f32>) -> Vector2<f32> {
        (self.unyaw() * Vector3::new(position_m.x - self.offset_m, 0.0, position_m.y)).xz()
    }

    fn unyaw(&self) -> Rotation3<f32> {
        Rotation3::from_axis_angle(&Vector3::y_axis(), -self.yaw_deg.to_radians())
    }
}

/// An upright box: a cupboard, a bench, or part of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Furniture {
    /// The room's x, y and z at its centre.
    pub centre_m: [f32; 3],
    /// Its width, height and depth.
    pub size_m: [f32; 3],
}

impl Furniture {
    /// A box that stands on the floor at the room's x and z.
    pub fn standing(x_m: f32, z_m: f32, size_m: [f32; 3]) -> Self {
        Self { centre_m: [x_m, size_m[1] / 2.0, z_m], size_m }
    }

    fn table(x_m: f32, z_m: f32, [width_m, _, depth_m]: [f32; 3]) -> impl Iterator<Item = Self> {
        let legs = [(-0.45, -0.45), (-0.45, 0.45), (0.45, -0.45), (0.45, 0.45)]
            .map(|(x, z)| Self::standing(x_m + x * width_m, z_m + z * depth_m, [0.05, 0.72, 0.05]));
        legs.into_iter().chain([Self { centre_m: [x_m, 0.74, z_m], size_m: [width_m, 0.04, depth_m] }])
    }
}

/// Walls, floor, ceiling and furniture.
#[derive(Debug, Clone, PartialEq)]
pub struct Room {
    /// From the lane's middle to the left wall.
    pub left_m: f32,
    /// From the lane's middle to the right wall.
    pub right_m: f32,
    /// From the sensor to the far wall.
    pub length_m: f32,
    /// From floor to ceiling.
    pub ceiling_m: f32,
    /// What stands in it.
    pub furniture: Vec<Furniture>,
}

impl Room {
    /// A corridor or hall with furniture along its walls. A metre is clear on each side of the lane's middle.
    pub fn random(seed: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Room, &[seed]);
        let walls_m = [dice.between(1.3, 3.0), dice.between(1.3, 3.0)];
        let mut furniture = Vec::new();
        for _ in 0..2 + dice.below(4) {
            let side = dice.below(2);
            let size_m =
                [dice.between(0.3, 0.8).min(walls_m[side] - 1.05), dice.between(0.4, 2.0), dice.between(0.4, 1.3)];
            let x_m = [-1.0, 1.0][side] * dice.between(1.05 + size_m[0] / 2.0, walls_m[side] - size_m[0] / 2.0);
            let z_m = dice.between(2.5, 6.0);
            if dice.chance(0.3) {
                furniture.extend(Furniture::table(x_m, z_m, size_m));
            } else {
                furniture.push(Furniture::standing(x_m, z_m, size_m));
            }
        }
        let [left_m, right_m] = walls_m;
        Self { left_m, right_m, length_m: dice.between(7.0, 10.0), ceiling_m: dice.between(2.9, 3.5), furniture }
    }

    /// A bare hall, wide enough to come to the lane from either side.
    pub fn foyer() -> Self {
        Self { left_m: 4.5, right_m: 4.5, length_m: 8.5, ceiling_m: 3.2, furniture: Vec::new() }
    }

    /// Fills an image with the room's nearness.
    pub(crate) fn draw(&self, camera: &Camera, nearness: &mut [f32]) {
        let (Intrinsics { width, fx, .. }, at) = (camera.intrinsics, camera.position_m);
        // From inside a box, the wall that a ray meets is the one of greatest nearness.
        let walls = [
            -Vector3::x() / (self.left_m + at.x),
            Vector3::x() / (self.right_m - at.x),
            -Vector3::y() / at.y,
            Vector3::y() / (self.ceiling_m - at.y),
            Vector3::z() / (self.length_m - at.z),
        ];
        nearness.fill(0.0);
        for (row, pixels) in nearness.chunks_exact_mut(width).enumerate() {
            for wall in walls.map(|wall| camera.room_to_camera * wall) {
                let (first, step) = (wall.dot(&camera.intrinsics.ray(0.0, row as f32)), wall.x / fx);
                for (pixel, column) in pixels.iter_mut().zip(0..width as i32) {
                    *pixel = pixel.max(first + step * column as f32);
                }
            }
        }
        let mut mesh = Mesh::default();
        for Furniture { centre_m, size_m: [x, y, z] } in &self.furniture {
            mesh.cuboid(
                (*centre_m).into(),
                [Vector3::x() * *x / 2.0, Vector3::y() * *y / 2.0, Vector3::z() * *z / 2.0],
            );
        }
        camera.draw(&mesh, nearness, |_, _| {});
    }
}
