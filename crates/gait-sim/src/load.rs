//! What a walker's arms are busy with, and how that changes their gait.

use serde::Serialize;

use super::dice::Dice;
use super::skeleton::OUTWARD;
use super::style::{Limbs, Style};

/// What a walker's arms are busy with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Load {
    /// Both arms swing freely.
    #[default]
    None,
    /// A ball held in front in both hands.
    Ball,
    /// A box held in front in both hands.
    Box,
    /// A bag hanging from one hand.
    Bag,
    /// A pack on the back.
    Backpack,
    /// A phone in one hand, with the head bent over it.
    Phone,
    /// Both hands in pockets.
    Pockets,
    /// One hand in a pocket.
    OnePocket,
    /// A phone in both hands.
    Texting,
    /// A phone at one ear.
    Call,
    /// A cup held level in one hand.
    Cup,
    /// A folder hugged to the chest with one arm.
    Folder,
    /// A bag on one shoulder, with a hand on its strap.
    ShoulderBag,
    /// A bag hanging from each hand.
    Shopping,
    /// A case pulled along on wheels.
    Suitcase,
    /// A stick or a furled umbrella.
    Stick,
    /// Arms folded.
    ArmsFolded,
    /// Hands clasped behind the back.
    HandsBehind,
}

/// How an arm is held.
#[derive(Debug, Clone, Copy)]
struct Hold {
    /// The share of its swing that is left.
    swing: f32,
    shoulder_deg: f32,
    elbow_deg: f32,
    abduction_deg: f32,
    inward_deg: f32,
}

const fn hold(swing: f32, [shoulder_deg, elbow_deg, abduction_deg, inward_deg]: [f32; 4]) -> Hold {
    Hold { swing, shoulder_deg, elbow_deg, abduction_deg, inward_deg }
}

/// The share of an arm's own carriage that shows when it is held.
const OWN_SHARE: f32 = 0.2;

impl Load {
    /// Every load, starting with none.
    pub const ALL: [Self; 18] = [
        Self::None,
        Self::Ball,
        Self::Box,
        Self::Bag,
        Self::Backpack,
        Self::Phone,
        Self::Pockets,
        Self::OnePocket,
        Self::Texting,
        Self::Call,
        Self::Cup,
        Self::Folder,
        Self::ShoulderBag,
        Self::Shopping,
        Self::Suitcase,
        Self::Stick,
        Self::ArmsFolded,
        Self::HandsBehind,
    ];

    /// How many arms it keeps from swinging, and how they are held.
    fn hold(self) -> Option<(usize, Hold)> {
        Some(match self {
            Self::None | Self::Backpack => return None,
            Self::Ball => (2, hold(0.06, [8.0, 66.0, 6.0, 24.0])),
            Self::Box => (2, hold(0.06, [8.0, 66.0, 6.0, 10.0])),
            Self::Bag => (1, hold(0.35, [0.0, 6.0, 9.0, 0.0])),
            Self::Shopping => (2, hold(0.3, [0.0, 6.0, 9.0, 0.0])),
            Self::Phone => (1, hold(0.07, [8.0, 88.0, 4.0, 28.0])),
            Self::Texting => (2, hold(0.05, [8.0, 80.0, 4.0, 32.0])),
            Self::Pockets => (2, hold(0.12, [-12.0, 38.0, 11.0, 42.0])),
            Self::OnePocket => (1, hold(0.12, [-12.0, 38.0, 11.0, 42.0])),
            Self::Call => (1, hold(0.03, [32.0, 135.0, 16.0, 20.0])),
            Self::Cup => (1, hold(0.15, [0.0, 80.0, 6.0, 10.0])),
            Self::Folder => (1, hold(0.04, [6.0, 90.0, 3.0, 62.0])),
            Self::ShoulderBag => (1, hold(0.05, [-5.0, 125.0, 7.0, 22.0])),
            Self::Suitcase => (1, hold(0.1, [-24.0, 4.0, 13.0, 0.0])),
            Self::Stick => (1, hold(0.55, [8.0, 22.0, 9.0, 0.0])),
            Self::ArmsFolded => (2, hold(0.03, [18.0, 85.0, 4.0, 75.0])),
            Self::HandsBehind => (2, hold(0.05, [-26.0, 40.0, 7.0, 95.0])),
        })
    }

    /// Changes a gait as this load demands, when it is on `side` and `size` times its usual size.
    pub(crate) fn burden(self, style: &mut Style, side: usize, size: f32, dice: &mut Dice) {
        if let Some((arms, hold)) = self.hold() {
            let hold = hold.varied(dice, 1.0);
            for side in [side, 1 - side].into_iter().take(arms) {
                hold.varied(dice, 0.3).apply(&mut style.sides[side]);
            }
        }
        match self {
            Self::Ball | Self::Box => {
                style.lean.mean -= 2.0;
                style.chest_turn.amplify(0.6);
                style.cycle_s *= 0.98;
            }
            Self::Bag | Self::ShoulderBag | Self::Suitcase => {
                style.chest_roll.mean += dice.between(0.0, 2.5) * size * OUTWARD[side];
                style.sides[1 - side].shoulder.amplify(dice.between(1.0, 1.3));
            }
            Self::Backpack => style.lean.mean += 3.5 * size,
            Self::Phone | Self::Texting => {
                style.head_nod += dice.between(12.0, 36.0);
                style.hurry(dice.between(0.85, 1.0));
            }
            Self::Call => style.head_tilt -= dice.between(0.0, 8.0) * OUTWARD[side],
            Self::Stick => style.limp += dice.normal(0.008),
            _ => {}
        }
    }
}

impl Hold {
    /// No two people hold a thing alike, nor one person twice.
    fn varied(self, dice: &mut Dice, spread: f32) -> Self {
        Self {
            swing: self.swing * dice.factor(0.4 * spread),
            shoulder_deg: self.shoulder_deg + dice.normal(5.0 * spread),
            elbow_deg: self.elbow_deg + dice.normal(9.0 * spread),
            abduction_deg: self.abduction_deg + dice.normal(2.5 * spread),
            inward_deg: self.inward_deg + dice.normal(12.0 * spread),
        }
    }

    fn apply(self, limbs: &mut Limbs) {
        for (curve, mean_deg) in [
            (&mut limbs.shoulder, self.shoulder_deg),
            (&mut limbs.elbow, self.elbow_deg),
            (&mut limbs.abduction, self.abduction_deg),
        ] {
            curve.amplify(self.swing);
            curve.mean = mean_deg + OWN_SHARE * curve.mean;
        }
        limbs.arm_inward = self.inward_deg;
    }
}
