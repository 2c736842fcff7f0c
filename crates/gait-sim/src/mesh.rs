//! Triangle meshes, lofted through rings.

use std::array;
use std::f32::consts::TAU;
use std::sync::LazyLock;

use nalgebra::Vector3;

/// What a triangle belongs to, for cameras that see colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Material {
    /// The head and neck.
    Head,
    /// The trunk, with any skirt or coat.
    Trunk,
    /// Either arm.
    Arm,
    /// Either leg.
    Leg,
    /// The stripe down a trouser leg.
    Stripe,
    /// Either shoe.
    Shoe,
    /// A load, or furniture.
    Thing,
}

/// Closed surfaces in the room's axes: x to the right as seen from the sensor, y up and z along the lane.
#[derive(Debug, Clone, Default)]
pub struct Mesh {
    /// In metres.
    pub vertices: Vec<Vector3<f32>>,
    /// For corners a, b and c, (b − a) × (c − a) points outwards.
    pub triangles: Vec<([u32; 3], Material)>,
}

/// A cross-section: its centre and its two half axes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ring {
    pub centre: Vector3<f32>,
    pub side: Vector3<f32>,
    pub front: Vector3<f32>,
}

/// The shape of a cross-section, as multiples of its two half axes.
pub(crate) type Outline = [[f32; 2]];

pub(crate) static ROUND: LazyLock<[[f32; 2]; 12]> = LazyLock::new(|| superellipse(2.0));
/// A trunk is squarer than an ellipse.
pub(crate) static BARREL: LazyLock<[[f32; 2]; 20]> = LazyLock::new(|| superellipse(2.4));
const SQUARE: [[f32; 2]; 4] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];

fn superellipse<const N: usize>(exponent: f32) -> [[f32; 2]; N] {
    array::from_fn(|i| {
        let (sin, cos) = (TAU * i as f32 / N as f32).sin_cos();
        // The corners stand a little proud, so that the flats between them straddle the curve.
        let radius =
            (1.0 + 3.3 / (N * N) as f32) / (cos.abs().powf(exponent) + sin.abs().powf(exponent)).powf(exponent.recip());
        [radius * cos, radius * sin]
    })
}

impl Mesh {
    pub(crate) fn clear(&mut self) {
        self.vertices.clear();
        self.triangles.clear();
    }

    /// Adds a closed tube through the rings. `swell` gives each vertex, by ring and corner, its outward displacement.
    pub(crate) fn loft(
        &mut self,
        part: Material,
        outline: &Outline,
        rings: &[Ring],
        swell: impl Fn(usize, usize) -> f32,
    ) {
        let (first, last) = (rings[0], rings[rings.len() - 1]);
        let start = self.vertices.len() as u32;
        for (index, ring) in rings.iter().enumerate() {
            self.vertices.extend(outline.iter().enumerate().map(|(corner, [side, front])| {
                let spoke = ring.side * *side + ring.front * *front;
                ring.centre + spoke * (1.0 + swell(index, corner) / spoke.norm())
            }));
        }
        let ends = self.vertices.len() as u32;
        self.vertices.extend([first.centre, last.centre]);

        let middle = rings[rings.len() / 2];
        let mirrored = middle.side.cross(&middle.front).dot(&(last.centre - first.centre)) < 0.0;
        let mut add = |a, b, c| self.triangles.push((if mirrored { [a, c, b] } else { [a, b, c] }, part));
        let corners = outline.len() as u32;
        for (this, next) in (0..corners).map(|corner| (corner, (corner + 1) % corners)) {
            add(ends, start + next, start + this);
            for ring in (start..ends - corners).step_by(outline.len()) {
                add(ring + this, ring + next, ring + corners + next);
                add(ring + this, ring + corners + next, ring + corners + this);
            }
            add(ends + 1, ends - corners + this, ends - corners + next);
        }
    }

    /// Adds a box with these half axes.
    pub(crate) fn cuboid(&mut self, centre: Vector3<f32>, [side, up, front]: [Vector3<f32>; 3]) {
        let rings = [centre - up, centre + up].map(|centre| Ring { centre, side, front });
        self.loft(Material::Thing, &SQUARE, &rings, |_, _| 0.0);
    }

    /// Adds an ellipsoid with these half axes.
    pub(crate) fn ellipsoid(&mut self, centre: Vector3<f32>, [side, up, front]: [Vector3<f32>; 3]) {
        let rings = [-1.35_f32, -0.9, -0.45, 0.0, 0.45, 0.9, 1.35].map(|latitude| {
            let (sin, cos) = latitude.sin_cos();
            Ring { centre: centre + up * sin, side: side * cos, front: front * cos }
        });
        self.loft(Material::Thing, &*ROUND, &rings, |_, _| 0.0);
    }
}
