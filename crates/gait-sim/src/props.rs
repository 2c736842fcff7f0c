//! The shapes of what is worn on the head and what is carried, in the body's own axes.

use nalgebra::{Rotation3, Vector3};

use super::body::Body;
use super::load::Load;
use super::mesh::Mesh;
use super::outfit::Headwear;
use super::skeleton::OUTWARD;

/// The parts of a posed body that things hang from.
pub(crate) struct Anchors {
    pub hands: [Vector3<f32>; 2],
    pub shoulders: Vector3<f32>,
    pub chest: Rotation3<f32>,
    /// The top of the hair.
    pub crown: Vector3<f32>,
    pub head: Rotation3<f32>,
    /// The height of the floor.
    pub floor_m: f32,
}

/// Half axes of these lengths in metres: across, up and forward.
fn axes(turn: Rotation3<f32>, [side, up, front]: [f32; 3]) -> [Vector3<f32>; 3] {
    [Vector3::x() * side, Vector3::y() * up, Vector3::z() * front].map(|axis| turn * axis)
}

pub(crate) fn headwear(body: &Body, at: &Anchors, mesh: &mut Mesh) {
    let size = body.outfit.headwear_size;
    // An ellipsoid whose top is `rise_m` above the crown.
    let mut cover = |rise_m: f32, forward_m: f32, half_m: [f32; 3]| {
        mesh.ellipsoid(at.crown + at.head * Vector3::new(0.0, rise_m - half_m[1], forward_m), axes(at.head, half_m));
    };
    match body.outfit.headwear {
        None => {}
        Some(Headwear::Beanie) => cover(0.035 * size, -0.005, [0.1, 0.095, 0.118]),
        Some(Headwear::Cap) => {
            cover(0.02 * size, 0.0, [0.097, 0.075, 0.115]);
            cover(-0.07, 0.11, [0.08, 0.012, 0.08]);
        }
        Some(Headwear::Brimmed) => {
            cover(0.055 * size, 0.0, [0.098, 0.1, 0.115]);
            cover(-0.06, 0.0, [0.15, 0.012, 0.17].map(|half_m| half_m * size.sqrt()));
        }
        Some(Headwear::Helmet) => cover(0.05 * size, 0.0, [0.12, 0.09, 0.145]),
        Some(Headwear::Hood) => cover(0.025 * size, -0.035, [0.12 * size.powf(0.3), 0.175, 0.125]),
        Some(Headwear::Bun) => cover(0.05 * size, -0.04, [0.05, 0.05, 0.05]),
        Some(Headwear::Headphones) => cover(0.015 * size, 0.0, [0.12, 0.11, 0.035]),
    }
    if body.outfit.scarf {
        mesh.ellipsoid(at.shoulders + at.chest * Vector3::new(0.0, 0.06, 0.02), axes(at.chest, [0.115, 0.07, 0.11]));
    }
}

pub(crate) fn load(body: &Body, at: &Anchors, mesh: &mut Mesh) {
    let Body { load, load_size, busy_side, trunk, .. } = body;
    let sized = |half_m: [f32; 3]| half_m.map(|half_m| half_m * load_size);
    let upright = |half_m| axes(Rotation3::identity(), sized(half_m));
    let (between, hand, outward) = ((at.hands[0] + at.hands[1]) / 2.0, at.hands[*busy_side], OUTWARD[*busy_side]);
    let mut bag = |side: usize| {
        let below = Vector3::new(0.02 * OUTWARD[side], -0.06 - 0.16 * load_size, 0.0);
        mesh.cuboid(at.hands[side] + below, upright([0.06, 0.16, 0.2]));
    };
    match load {
        Load::None | Load::Pockets | Load::OnePocket | Load::ArmsFolded | Load::HandsBehind => {}
        Load::Bag => bag(*busy_side),
        Load::Shopping => (0..2).for_each(bag),
        Load::Ball => mesh.ellipsoid(between, upright([0.12, 0.12, 0.12])),
        Load::Box => mesh.cuboid(between + Vector3::y() * 0.05, upright([0.18, 0.12, 0.13])),
        Load::Backpack => {
            let centre = at.shoulders + at.chest * Vector3::new(0.0, -0.24, -trunk[8].back_m - 0.07);
            mesh.ellipsoid(centre, axes(at.chest, sized([0.18, 0.27, 0.13])));
        }
        Load::Phone | Load::Call => mesh.cuboid(hand + Vector3::y() * 0.04, upright([0.036, 0.06, 0.01])),
        Load::Texting => mesh.cuboid(between + Vector3::y() * 0.03, upright([0.05, 0.05, 0.01])),
        Load::Cup => mesh.ellipsoid(hand + Vector3::y() * 0.03, upright([0.045, 0.07, 0.045])),
        Load::Folder => {
            let centre = at.shoulders + at.chest * Vector3::new(0.06 * outward, -0.27, trunk[8].front_m + 0.04);
            mesh.cuboid(centre, axes(at.chest, sized([0.12, 0.16, 0.015])));
        }
        Load::ShoulderBag => {
            let centre = Vector3::new(outward * (trunk[2].half_width_m + 0.05), 0.05, -0.02);
            mesh.ellipsoid(centre, upright([0.07, 0.15, 0.18]));
        }
        Load::Suitcase => {
            let centre = Vector3::new(hand.x + 0.05 * outward, at.floor_m + 0.33 * load_size, hand.z - 0.4);
            mesh.cuboid(centre, upright([0.18, 0.28, 0.12]));
        }
        Load::Stick => {
            let half_m = (hand.y - at.floor_m) / 2.0;
            mesh.cuboid(hand - Vector3::y() * half_m, axes(Rotation3::identity(), [0.018, half_m, 0.018]));
        }
    }
}
