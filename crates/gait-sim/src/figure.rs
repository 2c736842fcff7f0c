//! Flesh and clothes, lofted over a posed skeleton.

use std::array;
use std::f32::consts::TAU;

use nalgebra::{Matrix3, Rotation3, Vector2, Vector3};

use super::body::{Body, bust_share};
use super::mesh::{BARREL, Material, Mesh, ROUND, Ring};
use super::outfit::Top;
use super::props::{self, Anchors};
use super::skeleton::{LegJoints, OUTWARD, Stance, attitude, ease};
use super::style::Style;

// An average man's limbs, as rows of position, radius and forward shift in metres. Position is zero at the hip or
// shoulder, one at the knee or elbow and two at the ankle or wrist.
#[rustfmt::skip]
const LEG: [[f32; 3]; 12] = [
    [-0.12, 0.060, 0.0], [0.08, 0.086, 0.0], [0.3, 0.087, 0.008], [0.55, 0.077, 0.01], [0.8, 0.062, 0.006],
    [1.0, 0.056, 0.004], [1.14, 0.053, -0.004], [1.32, 0.059, -0.014], [1.52, 0.051, -0.011], [1.72, 0.039, -0.005],
    [1.9, 0.034, 0.0], [2.04, 0.036, 0.0],
];
#[rustfmt::skip]
const ARM: [[f32; 3]; 11] = [
    [-0.11, 0.025, 0.0], [-0.03, 0.046, 0.0], [0.15, 0.054, 0.0], [0.5, 0.048, 0.002], [1.0, 0.04, 0.0],
    [1.25, 0.043, 0.0], [1.65, 0.033, 0.0], [1.98, 0.026, 0.0], [2.22, 0.035, 0.0], [2.45, 0.032, 0.0], [2.62, 0.014, 0.0],
];
/// From chin to crown: the share of the head's height, and half width, half depth and forward shift in metres.
#[rustfmt::skip]
const HEAD: [[f32; 4]; 8] = [
    [0.0, 0.03, 0.035, 0.045], [0.12, 0.056, 0.072, 0.022], [0.32, 0.07, 0.094, 0.012], [0.55, 0.077, 0.099, 0.004],
    [0.72, 0.075, 0.096, 0.0], [0.86, 0.061, 0.08, -0.003], [0.96, 0.036, 0.048, -0.006], [1.0, 0.01, 0.014, -0.008],
];
/// From heel to toe: the share of the foot's length ahead of the ankle, half width in metres, and height in ankles.
#[rustfmt::skip]
const SHOE: [[f32; 3]; 6] =
    [[-0.26, 0.022, 0.6], [-0.18, 0.037, 1.0], [0.12, 0.043, 1.05], [0.52, 0.052, 0.6], [0.72, 0.042, 0.48], [0.82, 0.02, 0.32]];

/// Takes the body's axes to the room's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BodyAxes {
    pub origin: Vector3<f32>,
    axes: Matrix3<f32>,
}

impl BodyAxes {
    /// A body that faces `ahead`, with its pelvis displaced from `start` by `shift` in its own axes.
    pub fn new(start: Vector2<f32>, ahead: Vector2<f32>, shift: Vector3<f32>) -> Self {
        let axes = Matrix3::new(-ahead.y, 0.0, ahead.x, 0.0, 1.0, 0.0, ahead.x, 0.0, ahead.y);
        Self { origin: Vector3::new(start.x, 0.0, start.y) + axes * shift, axes }
    }
}

/// Everything that changes from one instant to the next.
pub(crate) struct Pose {
    pub placement: BodyAxes,
    pub stance: Stance,
    pub phase: f32,
    pub vigour: f32,
    pub arm_vigour: [f32; 2],
    pub glance_deg: f32,
}

/// Fills an empty mesh with the body.
pub(crate) fn shape(body: &Body, style: &Style, pose: &Pose, mesh: &mut Mesh) {
    let (sin, cos) = (TAU * pose.phase).sin_cos();
    let mut figure = PosedBody { body, style, pose, flutter: [sin * pose.vigour, cos * pose.vigour], mesh };
    let (shoulders, chest) = figure.trunk();
    let (crown, head) = figure.head(shoulders, chest);
    let hands = [0, 1].map(|side| {
        figure.leg(&pose.stance.legs[side], OUTWARD[side]);
        figure.shoe(&pose.stance.legs[side], OUTWARD[side]);
        figure.arm(side, shoulders, chest)
    });
    figure.skirt();
    let anchors = Anchors { hands, shoulders, chest, crown, head, floor_m: -pose.stance.height_m };
    props::headwear(body, &anchors, mesh);
    props::load(body, &anchors, mesh);

    for vertex in &mut mesh.vertices {
        *vertex = pose.placement.origin + pose.placement.axes * *vertex;
        // Toes bend where they meet the floor.
        vertex.y = vertex.y.max(0.0);
    }
    // The room's axes are the mirror image of the body's.
    mesh.triangles.iter_mut().for_each(|(corners, _)| corners.swap(1, 2));
}

/// A body being drawn in one pose, in its own axes.
struct PosedBody<'a> {
    body: &'a Body,
    style: &'a Style,
    pose: &'a Pose,
    flutter: [f32; 2],
    mesh: &'a mut Mesh,
}

impl PosedBody<'_> {
    /// Lofts a part whose cloth, of this slack at each ring, lies in folds over any further `relief`.
    fn clothed(
        &mut self,
        part: Material,
        rings: &[Ring],
        slack_m: impl Fn(usize) -> f32,
        relief: impl Fn(usize, usize) -> f32,
    ) {
        let outline = if part == Material::Trunk { &BARREL[..] } else { &ROUND[..] };
        let (first, folds, [sin, cos]) = (self.mesh.vertices.len(), &self.body.folds, self.flutter);
        self.mesh.loft(part, outline, rings, |ring, corner| {
            // Folds run down the cloth, so pairs of rings share them.
            let [rest, a, b] = folds[(first + ring / 2 * outline.len() + corner) % folds.len()];
            relief(ring, corner) + 0.25 * slack_m(ring).min(0.025) * (rest + a * sin + b * cos)
        });
    }

    /// Returns the point between the shoulders, and the chest's attitude.
    fn trunk(&mut self) -> (Vector3<f32>, Rotation3<f32>) {
        let (Self { body, style, .. }, Pose { phase, vigour, stance, .. }) = (&*self, self.pose);
        let [turn, lean, roll] =
            [style.chest_turn, style.lean, style.chest_roll].map(|curve| curve.at(*phase) * vigour);
        let (lower, chest) = (attitude(turn, lean, roll), attitude(turn, lean + style.stoop, roll));
        let spine = |level: f32| {
            (lower * Vector3::y() * level.min(0.6) + chest * Vector3::y() * (level - 0.6).max(0.0)) * body.build.trunk_m
        };
        let rings = body.trunk.map(|section| {
            let axes =
                stance.pelvis.matrix() + (lower.matrix() - stance.pelvis.matrix()) * ease(0.05, 0.7, section.level);
            let (side, front) = (axes * Vector3::x(), axes * Vector3::z());
            Ring {
                centre: spine(section.level) + front * (section.front_m - section.back_m) / 2.0,
                side: side * section.half_width_m,
                front: front * (section.front_m + section.back_m) / 2.0,
            }
        });
        let (shoulders, body) = (spine(1.0), self.body);
        self.clothed(
            Material::Trunk,
            &rings,
            |_| body.outfit.bulk_m(),
            |ring, corner| {
                let [side, front] = BARREL[corner];
                body.build.bust_m
                    * bust_share(body.trunk[ring].level)
                    * ease(0.4, 0.9, front)
                    * (0.75 + 0.5 * side.abs())
            },
        );
        (shoulders, chest)
    }

    /// Returns the top of the hair, and the head's attitude.
    fn head(&mut self, shoulders: Vector3<f32>, chest: Rotation3<f32>) -> (Vector3<f32>, Rotation3<f32>) {
        let (Body { build, outfit, .. }, style) = (self.body, self.style);
        let head = attitude(self.pose.glance_deg, style.head_nod, style.head_tilt);
        let nape = shoulders + chest * Vector3::new(0.0, build.neck_m + 0.15 * build.head_m, style.head_forward_m);
        let collar_m = if outfit.top == Top::Shirt { 0.0 } else { 0.018 };
        let neck = [(shoulders - Vector3::z() * 0.012, collar_m), (nape, 0.0)].map(|(centre, extra_m)| {
            let radius_m = 0.058 * build.neck_girth + extra_m;
            Ring { centre, side: Vector3::x() * radius_m, front: Vector3::z() * radius_m }
        });
        self.mesh.loft(Material::Head, &*ROUND, &neck, |_, _| 0.0);

        let cover_m = outfit.hair_m + outfit.hat_m.unwrap_or(0.0);
        let ring = |[x, y, z]: [f32; 3], half_width_m: f32, half_depth_m: f32| Ring {
            centre: nape + head * Vector3::new(x, y, z),
            side: head * Vector3::x() * half_width_m,
            front: head * Vector3::z() * half_depth_m,
        };
        let skull = HEAD.map(|[share, width_m, depth_m, forward_m]| {
            let hair_m = 0.7 * cover_m * ease(0.3, 0.7, share);
            let up_m = (share - 0.15) * build.head_m + cover_m * ease(0.6, 1.0, share);
            ring([0.0, up_m, forward_m], width_m * build.head_girth + hair_m, depth_m * build.head_girth + hair_m)
        });
        self.mesh.loft(Material::Head, &*ROUND, &skull, |_, _| 0.0);
        if outfit.hair_down {
            let width_m = 0.08 * build.head_girth + outfit.hair_m;
            let hair = [(-0.12, 0.9, -0.06), (0.0, 1.05, -0.045), (0.13, 0.92, -0.025)];
            let hair = hair.map(|(up_m, wide, forward_m)| ring([0.0, up_m, forward_m], width_m * wide, 0.065));
            self.mesh.loft(Material::Head, &*ROUND, &hair, |_, _| 0.0);
        }
        (skull[HEAD.len() - 1].centre, head)
    }

    fn leg(&mut self, leg: &LegJoints, outward: f32) {
        let Body { build, outfit, .. } = self.body;
        let slack_m = if outfit.skirt.is_some() { 0.0 } else { outfit.trouser_slack_m };
        let flare = outfit.trouser_flare * ease(0.0, 0.008, slack_m);
        let rings = LEG.map(|[position, radius_m, forward_m]| {
            let girth = build.thigh_girth + (build.calf_girth - build.thigh_girth) * ease(0.5, 1.2, position);
            let hanging_m = if position > 1.0 { (0.056 - radius_m).max(0.0) * flare } else { 0.0 };
            let radius_m = (radius_m + hanging_m) * girth + slack_m * (0.4 + 0.6 * ease(0.0, 0.8, position));
            limb_ring([leg.hip, leg.knee, leg.ankle], position, [0.97 * radius_m, 1.03 * radius_m], forward_m)
        });
        self.clothed(Material::Leg, &rings, |_| slack_m, |_, _| 0.0);
        if outfit.striped {
            let stripe =
                LEG.map(|[position, ..]| limb_ring([leg.hip, leg.knee, leg.ankle], position, [0.01, 0.012], 0.0));
            let stripe: [Ring; LEG.len()] =
                array::from_fn(|i| Ring { centre: stripe[i].centre + rings[i].side * outward, ..stripe[i] });
            self.mesh.loft(Material::Stripe, &*ROUND, &stripe, |_, _| 0.0);
        }
    }

    fn shoe(&mut self, leg: &LegJoints, outward: f32) {
        let Body { build, outfit, .. } = self.body;
        let foot = attitude(-outward * leg.toe_out_deg, -leg.foot_deg, 0.0);
        let ankle_m = build.ankle_m + outfit.sole_m;
        let flat_sole_m = outfit.sole_m.min(0.036);
        let rings = SHOE.map(|[along, half_width_m, height]| {
            // A high heel lifts the back of the foot and not the toes.
            let top_m = height * (ankle_m - (outfit.sole_m - flat_sole_m) * ease(0.1, 0.55, along));
            Ring {
                centre: leg.ankle + foot * Vector3::new(0.0, top_m / 2.0 - ankle_m, along * build.foot_m),
                side: foot * Vector3::x() * half_width_m * (build.foot_m / 0.27 + 4.0 * (flat_sole_m - 0.024)),
                front: foot * Vector3::y() * top_m / 2.0,
            }
        });
        self.mesh.loft(Material::Shoe, &*ROUND, &rings, |_, _| 0.0);
    }

    /// Returns where the hand is.
    fn arm(&mut self, side: usize, shoulders: Vector3<f32>, chest: Rotation3<f32>) -> Vector3<f32> {
        let (Body { build, outfit, .. }, limbs, outward) = (self.body, &self.style.sides[side], OUTWARD[side]);
        let phase = self.pose.phase + 0.5 * side as f32;
        let [swing, bend, abduction] = [limbs.shoulder, limbs.elbow, limbs.abduction]
            .map(|curve| curve.mean + (curve.at(phase) - curve.mean) * self.pose.arm_vigour[side]);
        let shoulder =
            shoulders + chest * Vector3::new(outward * build.shoulder_out_m, -0.052 - limbs.shoulder_drop_m, -0.01);
        let upper = attitude(0.0, -swing, outward * abduction.max(3.0));
        let lower = upper * attitude(outward * limbs.arm_inward, -bend.max(2.0), 0.0);
        let elbow = shoulder - upper * Vector3::y() * build.upper_arm_m;
        let wrist = elbow - lower * Vector3::y() * build.forearm_m;

        let cuff = if outfit.long_sleeves || outfit.top != Top::Shirt { 2.0 } else { 0.6 };
        let slack_m = |ring: usize| if ARM[ring][0] < cuff { 0.65 * outfit.bulk_m() } else { 0.0 };
        let rings: [Ring; ARM.len()] = array::from_fn(|ring| {
            let [position, radius_m, forward_m] = ARM[ring];
            let radius_m = radius_m * build.arm_girth + slack_m(ring);
            let flat = 0.3 * ease(1.7, 2.2, position);
            limb_ring(
                [shoulder, elbow, wrist],
                position,
                [radius_m * (0.95 - flat), radius_m * (1.05 + flat)],
                forward_m,
            )
        });
        self.clothed(Material::Arm, &rings, slack_m, |_, _| 0.0);
        rings[8].centre
    }

    /// A skirt or the tails of a coat: cloth from the hips, stretched around both legs.
    fn skirt(&mut self) {
        let Body { build, outfit, trunk, .. } = self.body;
        let (length, slack_m) = match (outfit.top, outfit.skirt) {
            (Top::Coat, _) => (1.0 - outfit.hem * 0.6, outfit.bulk_m()),
            (_, Some(length)) => (length, outfit.trouser_slack_m),
            _ => return,
        };
        let (hips, legs) = (trunk[2], self.pose.stance.legs);
        let rings: [Ring; 6] = array::from_fn(|ring| {
            let position = length * ring as f32 / 5.0;
            let [left, right] = legs.map(|leg| leg.hip + (leg.knee - leg.hip) * position);
            let around_m = (0.095 - 0.025 * position) * build.thigh_girth + slack_m;
            let front_m = (left.z.max(right.z) + around_m).max(hips.front_m);
            let back_m = (left.z.min(right.z) - around_m).min(-hips.back_m);
            let half_width_m = hips.half_width_m + position * (0.008 + 0.03 * outfit.trouser_flare);
            Ring {
                centre: Vector3::new(
                    (left.x + right.x) / 2.0,
                    0.02 - position * build.thigh_m,
                    (front_m + back_m) / 2.0,
                ),
                // The cloth is drawn towards the leading knee.
                side: Vector3::new(half_width_m, 0.0, 0.22 * (left.z - right.z)),
                front: Vector3::z() * (front_m - back_m) / 2.0,
            }
        });
        self.clothed(Material::Trunk, &rings, |ring| 0.005 * ring as f32, |_, _| 0.0);
    }
}

/// The ring at a position along a limb of two bones. Around the middle joint it turns from one bone to the other.
fn limb_ring(
    [root, joint, end]: [Vector3<f32>; 3],
    position: f32,
    [side_m, front_m]: [f32; 2],
    forward_m: f32,
) -> Ring {
    let (upper, lower) = (joint - root, end - joint);
    let along = upper.lerp(&lower, ease(0.75, 1.25, position));
    let front = along.cross(&Vector3::x()).normalize();
    let centre = root + upper * position.min(1.0) + lower * (position - 1.0).max(0.0) + front * forward_m;
    Ring { centre, side: front.cross(&along).normalize() * side_m, front: front * front_m }
}
