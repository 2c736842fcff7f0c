//! What someone wears on a day.

use serde::Serialize;

use super::dice::{Dice, Purpose};
use super::person::Person;

/// The outermost garment above the waist.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Top {
    /// A shirt or a jumper.
    Shirt,
    /// A jacket down to the hips.
    Jacket,
    /// A coat down to the knees, which hides the thighs.
    Coat,
}

/// What is worn on the head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Headwear {
    /// A woollen hat.
    Beanie,
    /// A cap with a peak.
    Cap,
    /// A hat with a brim.
    Brimmed,
    /// A hard hat, or a cyclist's helmet.
    Helmet,
    /// A hood, which also hides the neck.
    Hood,
    /// Hair worn up.
    Bun,
    /// Large headphones.
    Headphones,
}

impl Headwear {
    /// Every kind.
    pub const ALL: [Self; 7] =
        [Self::Beanie, Self::Cap, Self::Brimmed, Self::Helmet, Self::Hood, Self::Bun, Self::Headphones];
}

/// Clothes, shoes and hair. Slack is the gap between skin and cloth.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outfit {
    /// A jacket or coat adds its own bulk to `top_slack_m`.
    pub top: Top,
    /// Around the trunk.
    pub top_slack_m: f32,
    /// Where the top ends: zero is at the hip joints and one at the shoulders.
    pub hem: f32,
    /// Whether the forearms are covered.
    pub long_sleeves: bool,
    /// Around the thighs.
    pub trouser_slack_m: f32,
    /// From zero, for trousers that follow the calf, to one, for those that fall straight from the knee.
    pub trouser_flare: f32,
    /// Whether a dark stripe runs down the outside of each trouser leg.
    pub striped: bool,
    /// The length of a skirt, in thighs.
    pub skirt: Option<f32>,
    /// How far the shoes lift the heel.
    pub sole_m: f32,
    /// The thickness of the hair.
    pub hair_m: f32,
    /// Whether hair hangs down to the shoulders.
    pub hair_down: bool,
    /// How far a close-fitting hat rises above the hair.
    pub hat_m: Option<f32>,
    /// Anything larger on the head.
    pub headwear: Option<Headwear>,
    /// A factor on how far that rises.
    pub headwear_size: f32,
    /// Whether a scarf hides the neck.
    pub scarf: bool,
    /// How little light the trousers return: zero is ordinary cloth, and one loses half its readings at 4 m.
    pub dark_legs: f32,
    /// The same for the top.
    pub dark_top: f32,
}

impl Outfit {
    /// What a person wears on a day. It is never a coat: set [`top`](Self::top) for that.
    pub fn of(person: &Person, day: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Outfit, &[person.seed, day]);
        let (top, skirt) = (if dice.chance(0.25) { Top::Jacket } else { Top::Shirt }, dice.between(0.7, 1.25));
        let heeled = person.female && dice.chance(0.15);
        let hat_m = dice.between(0.008, 0.035);
        Self {
            top,
            top_slack_m: 0.01 * person.looseness * dice.factor(0.5),
            hem: dice.between(-0.1, 0.25),
            long_sleeves: dice.chance(0.6),
            trouser_slack_m: 0.008 * person.looseness * dice.factor(0.5),
            trouser_flare: dice.between(0.0, 1.0),
            striped: false,
            skirt: (person.female && dice.chance(0.15)).then_some(skirt),
            sole_m: if heeled { dice.between(0.035, 0.065) } else { dice.between(0.012, 0.036) },
            hair_m: person.hair_m * dice.factor(0.25),
            hair_down: person.long_hair && dice.chance(0.7),
            hat_m: dice.chance(0.07).then_some(hat_m),
            headwear: None,
            headwear_size: 1.0,
            scarf: false,
            dark_legs: 0.0,
            dark_top: 0.0,
        }
    }

    /// The slack around the trunk, with the bulk of a jacket or coat.
    pub(crate) fn bulk_m(&self) -> f32 {
        self.top_slack_m
            + match self.top {
                Top::Shirt => 0.0,
                Top::Jacket => 0.013,
                Top::Coat => 0.02,
            }
    }
}
