//! A simulated person: their build and their usual way of walking.

use std::array;

use super::dice::{Dice, Purpose};
use super::style::{Spread, Style};

/// A horizontal slice of the trunk, measured from the line between hips and shoulders.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Section {
    /// Zero at the hip joints and one at the shoulders.
    pub level: f32,
    pub half_width_m: f32,
    pub front_m: f32,
    pub back_m: f32,
}

/// An average man's trunk, from the crotch to the root of the neck: level, half width, front and back in metres, and
/// how much of the slice belongs to the hips, waist, chest and shoulders.
const TRUNK: [([f32; 4], [f32; 4]); 14] = [
    ([-0.17, 0.120, 0.045, 0.070], [1.0, 0.0, 0.0, 0.0]),
    ([-0.08, 0.166, 0.082, 0.115], [1.0, 0.0, 0.0, 0.0]),
    ([0.03, 0.172, 0.098, 0.125], [1.0, 0.0, 0.0, 0.0]),
    ([0.14, 0.166, 0.106, 0.112], [0.7, 0.3, 0.0, 0.0]),
    ([0.25, 0.156, 0.114, 0.097], [0.3, 0.7, 0.0, 0.0]),
    ([0.37, 0.148, 0.118, 0.088], [0.0, 1.0, 0.0, 0.0]),
    ([0.49, 0.150, 0.120, 0.093], [0.0, 0.7, 0.3, 0.0]),
    ([0.60, 0.156, 0.122, 0.102], [0.0, 0.25, 0.75, 0.0]),
    ([0.69, 0.162, 0.124, 0.109], [0.0, 0.0, 1.0, 0.0]),
    ([0.78, 0.167, 0.115, 0.112], [0.0, 0.0, 0.8, 0.2]),
    ([0.88, 0.178, 0.092, 0.108], [0.0, 0.0, 0.35, 0.65]),
    ([0.97, 0.184, 0.060, 0.092], [0.0, 0.0, 0.0, 1.0]),
    ([1.03, 0.135, 0.042, 0.078], [0.0, 0.0, 0.0, 1.0]),
    ([1.09, 0.062, 0.036, 0.062], [0.0, 0.0, 0.0, 1.0]),
];

/// Bone lengths and girths. A girth is a factor on the average man's.
#[derive(Debug, Clone)]
pub(crate) struct Build {
    pub ankle_m: f32,
    pub shin_m: f32,
    pub thigh_m: f32,
    pub trunk_m: f32,
    pub neck_m: f32,
    pub head_m: f32,
    pub upper_arm_m: f32,
    pub forearm_m: f32,
    pub foot_m: f32,
    /// From the midline to each hip joint.
    pub hip_out_m: f32,
    /// From the midline to each shoulder joint.
    pub shoulder_out_m: f32,
    pub trunk: [Section; TRUNK.len()],
    pub bust_m: f32,
    pub thigh_girth: f32,
    pub calf_girth: f32,
    pub arm_girth: f32,
    pub neck_girth: f32,
    pub head_girth: f32,
}

/// Someone who does not exist. The same seed always gives the same person.
#[derive(Debug, Clone)]
pub struct Person {
    pub(crate) seed: u64,
    pub(crate) female: bool,
    pub(crate) build: Build,
    pub(crate) style: Style,
    /// The thickness of their usual hair.
    pub(crate) hair_m: f32,
    pub(crate) long_hair: bool,
    /// How loose they like their clothes, as a factor.
    pub(crate) looseness: f32,
}

impl Person {
    /// Draws an adult from the population.
    pub fn new(seed: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Person, &[seed]);
        let female = dice.chance(0.5);
        let stature_m = if female { 1.645 + dice.normal(0.064) } else { 1.775 + dice.normal(0.072) };
        // Weight is skewed: people are much heavier than average more often than much lighter.
        let heaviness = dice.normal(0.95);
        let heaviness = heaviness + 0.13 * heaviness * heaviness - 0.1;
        let build = Build::draw(dice, female, stature_m.max(1.48), heaviness);
        let mut style = Style::typical(female, build.ankle_m + build.shin_m + build.thigh_m, heaviness);
        style.vary(dice, Spread::PERSON);
        Self {
            seed,
            female,
            build,
            style,
            hair_m: if female { dice.between(0.008, 0.028) } else { dice.between(0.0, 0.022) },
            long_hair: dice.chance(if female { 0.65 } else { 0.06 }),
            looseness: dice.factor(0.25),
        }
    }

    /// The seed that they were drawn from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Upright and barefoot, without hair.
    pub fn stature_m(&self) -> f32 {
        let Build { ankle_m, shin_m, thigh_m, trunk_m, neck_m, head_m, .. } = self.build;
        ankle_m + shin_m + thigh_m + trunk_m + neck_m + head_m
    }
}

impl Build {
    /// Lengths scatter about the shares of stature that Drillis and Contini give.
    fn draw(dice: &mut Dice, female: bool, stature_m: f32, heaviness: f32) -> Self {
        let by_sex = |woman: f32, man: f32| if female { woman } else { man };
        let size = stature_m / 1.775;
        // Tall people owe more of their height to their legs, and long legs come with long arms.
        let legginess = dice.factor(0.022) * size.powf(0.15);
        let leg_m = 0.482 * stature_m * legginess;
        let thigh_m = leg_m * (0.497 + dice.normal(0.011));
        let ankle_m = 0.039 * stature_m;
        let head_m = by_sex(0.224, 0.231) * size.powf(0.3) * dice.factor(0.035);
        let neck_m = 0.052 * stature_m * dice.factor(0.13);
        let muscle = dice.normal(1.0);
        let mut girth = |sex: f32, fat: f32, lean: f32, own: f32| {
            sex * size.sqrt() * (fat * heaviness + lean * muscle).exp() * dice.factor(own)
        };
        let regions = [
            girth(by_sex(1.08, 0.99), 0.06, 0.0, 0.03),
            girth(by_sex(0.91, 0.99), 0.105, 0.0, 0.04),
            girth(by_sex(0.9, 1.0), 0.06, 0.025, 0.025),
            girth(by_sex(0.92, 1.0), 0.025, 0.02, 0.032),
        ];
        Self {
            thigh_girth: girth(by_sex(1.04, 1.0), 0.08, 0.02, 0.04),
            calf_girth: girth(by_sex(0.99, 1.0), 0.055, 0.025, 0.045),
            arm_girth: girth(by_sex(0.9, 1.0), 0.08, 0.04, 0.04),
            neck_girth: girth(by_sex(0.87, 1.0), 0.05, 0.025, 0.035),
            head_girth: girth(by_sex(0.99, 1.0), 0.01, 0.0, 0.03),
            ankle_m,
            shin_m: leg_m - thigh_m,
            thigh_m,
            trunk_m: stature_m - ankle_m - leg_m - neck_m - head_m,
            neck_m,
            head_m,
            upper_arm_m: 0.172 * stature_m * legginess.sqrt() * dice.factor(0.03),
            forearm_m: 0.148 * stature_m * legginess.sqrt() * dice.factor(0.03),
            foot_m: by_sex(0.148, 0.152) * stature_m * dice.factor(0.035),
            hip_out_m: 0.087 * regions[0].powf(0.7) * dice.factor(0.03),
            shoulder_out_m: 0.186 * regions[3],
            trunk: trunk(dice, regions, by_sex(0.006, 0.011) * heaviness),
            bust_m: by_sex(0.032, 0.005) * dice.factor(0.33) * (0.18 * heaviness).exp(),
        }
    }
}

fn trunk(dice: &mut Dice, regions: [f32; 4], belly_m: f32) -> [Section; TRUNK.len()] {
    let belly_m = belly_m + dice.normal(0.008);
    let depths = regions.map(|girth| girth * dice.factor(0.045));
    array::from_fn(|i| {
        let ([level, half_width_m, front_m, back_m], shares) = TRUNK[i];
        let blend = |factors: [f32; 4]| factors.iter().zip(shares).map(|(factor, share)| factor * share).sum::<f32>();
        Section {
            level,
            half_width_m: half_width_m * blend(regions) * dice.factor(0.01),
            front_m: front_m * blend(depths) * dice.factor(0.015) + belly_m * shares[1],
            back_m: back_m * blend(depths),
        }
    })
}
