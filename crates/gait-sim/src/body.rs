//! How clothes and loads change a person's shape and gait.

use super::dice::{Dice, Purpose};
use super::load::Load;
use super::outfit::{Outfit, Top};
use super::person::{Build, Section};
use super::skeleton::ease;
use super::style::Style;
use super::walker::Walker;

/// A person in a day's clothes, with a load.
#[derive(Debug, Clone)]
pub(crate) struct Body {
    pub build: Build,
    pub outfit: Outfit,
    pub trunk: [Section; 14],
    pub load: Load,
    /// The side that holds a bag or phone.
    pub busy_side: usize,
    /// The load's size, as a factor.
    pub load_size: f32,
    /// How the cloth lies at each vertex: its rest, and the two phases of its flutter.
    pub folds: Vec<[f32; 3]>,
}

impl Body {
    pub fn new(walker: &Walker, dice: &mut Dice) -> Self {
        let mut daily = walker.daily_dice(Purpose::Folds);
        let mut fold = || [daily.normal(0.8) + dice.normal(0.4), daily.normal(0.4), daily.normal(0.4)];
        Self {
            folds: (0..509).map(|_| fold()).collect(),
            build: walker.person.build.clone(),
            outfit: walker.outfit.clone(),
            trunk: drape(&walker.person.build, &walker.outfit),
            load: walker.load,
            busy_side: usize::from(dice.chance(0.7)),
            load_size: dice.factor(0.14),
        }
    }

    /// Changes the gait as the clothes and the load demand.
    pub fn burden(&self, style: &mut Style, dice: &mut Dice) {
        self.load.burden(style, self.busy_side, self.load_size, dice);
        for limbs in &mut style.sides {
            limbs.abduction.mean += 90.0 * self.outfit.bulk_m() - 1.0;
        }
    }
}

/// The trunk in its clothes. A loose top hangs from whatever stands out above, and so hides the waist.
fn drape(build: &Build, outfit: &Outfit) -> [Section; 14] {
    let slack_m = outfit.bulk_m();
    let hem = if outfit.top == Top::Shirt { outfit.hem } else { outfit.hem.min(0.0) - 0.05 };
    let hang = 0.95 * ease(0.0, 0.022, slack_m);
    let mut sections = build.trunk;
    let (mut width_m, mut front_m, mut back_m) = (0.0_f32, 0.0_f32, 0.0_f32);
    for section in sections.iter_mut().rev() {
        let covered = ease(hem - 0.06, hem + 0.06, section.level);
        if section.level < 0.75 {
            let bust_m = 0.7 * build.bust_m * bust_share(section.level);
            section.half_width_m += (width_m - section.half_width_m).max(0.0) * hang * covered;
            section.front_m += (front_m - section.front_m - bust_m).max(0.0) * hang * covered;
            section.back_m += (back_m - section.back_m).max(0.0) * hang * covered;
            (width_m, front_m, back_m) = (section.half_width_m, section.front_m + bust_m, section.back_m);
        }
        // Cloth rests on the shoulders.
        let gap_m = slack_m * covered * (1.0 - 0.5 * ease(0.75, 1.0, section.level))
            + 0.6 * outfit.trouser_slack_m * (1.0 - covered);
        section.half_width_m += gap_m;
        section.front_m += gap_m;
        section.back_m += gap_m;
    }
    sections
}

/// How much of the bust's depth lies at a level of the trunk.
pub(crate) fn bust_share(level: f32) -> f32 {
    ease(0.52, 0.67, level) - ease(0.69, 0.92, level)
}
