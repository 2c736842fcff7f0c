//! Joint positions from joint angles. The body's axes are x to the walker's left, y up and z forward.

use std::array;
use std::f32::consts::PI;

use nalgebra::{Rotation3, Vector3};

use super::person::Build;
use super::style::{JointCurve, Style};

/// The sign of x on the left and on the right.
pub(crate) const OUTWARD: [f32; 2] = [1.0, -1.0];
/// The share of a cycle, after each heel strike, for which both feet are down.
const DOUBLE_SUPPORT: f32 = 0.1;

/// Eases from zero to one as `value` goes from `from` to `to`.
pub(crate) fn ease(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Turns the left side forward, leans forward and lifts the left side, by degrees.
pub(crate) fn attitude(turn: f32, lean: f32, roll: f32) -> Rotation3<f32> {
    Rotation3::from_axis_angle(&Vector3::y_axis(), -turn.to_radians())
        * Rotation3::from_axis_angle(&Vector3::x_axis(), lean.to_radians())
        * Rotation3::from_axis_angle(&Vector3::z_axis(), roll.to_radians())
}

/// One leg, with positions measured from the middle of the pelvis.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LegJoints {
    pub hip: Vector3<f32>,
    pub knee: Vector3<f32>,
    pub ankle: Vector3<f32>,
    pub thigh_deg: f32,
    pub shin_deg: f32,
    /// Positive lifts the toes.
    pub foot_deg: f32,
    pub toe_out_deg: f32,
    /// The share of the body's weight on this leg.
    pub support: f32,
    /// How far below the pelvis the sole reaches.
    pub reach_m: f32,
    /// How far ahead of the pelvis the footprint lies. It stays put while the foot rolls from heel to ball.
    pub footprint_m: f32,
}

/// The pelvis and legs at an instant.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stance {
    pub legs: [LegJoints; 2],
    pub pelvis: Rotation3<f32>,
    pub sway_m: f32,
    /// The pelvis's height, which is wherever the supporting legs put it.
    pub height_m: f32,
}

impl Stance {
    /// `vigour` scales the movement: one is walking and zero is standing.
    pub fn new(build: &Build, style: &Style, sole_m: f32, phase: f32, vigour: f32) -> Self {
        let pelvis = attitude(style.pelvis_turn.at(phase) * vigour, 0.0, style.pelvis_roll.at(phase) * vigour);
        let sway_m = style.sway_m.at(phase) * vigour;
        let right_strike = 0.5 + style.limp;
        let on_left = ease(0.0, DOUBLE_SUPPORT, phase) - ease(right_strike, right_strike + DOUBLE_SUPPORT, phase);
        let ankle_m = build.ankle_m + sole_m;

        let mut legs = [0, 1].map(|side| {
            let (limbs, outward) = (&style.sides[side], OUTWARD[side]);
            let phase = [phase, (phase - right_strike).rem_euclid(1.0)][side];
            let thigh_deg = limbs.thigh.at(phase) * vigour;
            let shin_deg = thigh_deg - limbs.knee.at(phase).max(-3.0) * vigour;
            let flat = ease(0.02, 0.1, phase) - ease(0.3, 0.48, phase);
            let foot_deg = (shin_deg + limbs.ankle.at(phase) * vigour) * (1.0 - flat);

            let swing = (PI * ease(0.55, 1.0, phase)).sin() * vigour;
            let hip = pelvis * Vector3::x() * outward * build.hip_out_m;
            let ankle_x = outward * (style.step_width_m / 2.0 + limbs.circumduction_m * swing) - sway_m;
            let knee_x = (hip.x + ankle_x) / 2.0 + outward * limbs.knee_out_m.at(phase);
            let knee = hip + bone(build.thigh_m, thigh_deg, knee_x - hip.x);
            let ankle = knee + bone(build.shin_m, shin_deg, ankle_x - knee_x);

            let pivot_m = build.foot_m * if foot_deg > 0.0 { -0.2 } else { 0.54 };
            let (sin, cos) = foot_deg.to_radians().sin_cos();
            LegJoints {
                hip,
                knee,
                ankle,
                thigh_deg,
                shin_deg,
                foot_deg,
                toe_out_deg: limbs.toe_out,
                support: [on_left, 1.0 - on_left][side],
                reach_m: ankle_m * cos - pivot_m * sin - ankle.y,
                footprint_m: ankle.z + ankle_m * sin + pivot_m * (cos - 1.0),
            }
        });
        let height_m = legs.iter().map(|leg| leg.support * leg.reach_m).sum();
        for leg in legs.iter_mut().filter(|leg| leg.foot_deg < 0.0) {
            // A foot that would scuff the floor lifts its toes.
            let scuff_m: f32 = leg.reach_m - height_m;
            leg.foot_deg += (scuff_m.max(0.0) / (0.54 * build.foot_m)).to_degrees();
        }
        Self { legs, pelvis, sway_m, height_m }
    }

    /// How far the planted feet have pushed the body forward since an earlier stance.
    pub fn advance_m(&self, earlier: &Self) -> f32 {
        self.legs
            .iter()
            .zip(earlier.legs)
            .map(|(now, was)| (now.support + was.support) / 2.0 * (was.footprint_m - now.footprint_m))
            .sum()
    }
}

/// Joint curves drawn at random do not quite make a walk. This bends the thighs' until both feet reach the floor in
/// double support, and the body's speed ripples only as much as a real walker's does.
pub(crate) fn coordinate(build: &Build, style: &mut Style, sole_m: f32) {
    const SAMPLES: usize = 40;
    const CORRECTED: f32 = 0.75;
    let stances: [_; SAMPLES] = array::from_fn(|i| Stance::new(build, style, sole_m, i as f32 / SAMPLES as f32, 1.0));
    let mut travelled_m = [0.0; SAMPLES + 1];
    for i in 0..SAMPLES {
        travelled_m[i + 1] = travelled_m[i] + stances[(i + 1) % SAMPLES].advance_m(&stances[i]);
    }
    let surge_deg: [_; SAMPLES] = array::from_fn(|i| {
        let surge_m = travelled_m[i] - travelled_m[SAMPLES] * i as f32 / SAMPLES as f32;
        (CORRECTED * surge_m / stances[i].height_m).to_degrees()
    });
    let mut correction = JointCurve::through(&surge_deg);
    correction.mean = 0.0;
    let leads = [0.0, 0.5 + style.limp];
    for (limbs, lead) in style.sides.iter_mut().zip(leads) {
        limbs.thigh.add(&correction, lead);
    }
    let slopes = leads.map(|strike| {
        let [left, right] = Stance::new(build, style, sole_m, strike + DOUBLE_SUPPORT / 2.0, 1.0).legs;
        (left.reach_m - right.reach_m) / (left.footprint_m - right.footprint_m)
    });
    for limbs in &mut style.sides {
        limbs.thigh.mean += (CORRECTED * (slopes[0] + slopes[1]) / 2.0).to_degrees().clamp(-8.0, 8.0);
    }
}

/// A bone that hangs at an angle as seen from the side, and ends `across_m` to the left of where it starts.
fn bone(length_m: f32, angle_deg: f32, across_m: f32) -> Vector3<f32> {
    let side_on_m = (length_m * length_m - across_m * across_m).sqrt();
    let (sin, cos) = angle_deg.to_radians().sin_cos();
    Vector3::new(across_m, -side_on_m * cos, side_on_m * sin)
}
