//! People as they really come to a door: in all weathers, with their hands full, and from any side.

use super::dice::{Dice, Purpose};
use super::load::Load;
use super::outfit::{Headwear, Outfit, Top};
use super::person::Person;
use super::walker::{Route, Walker};

impl Outfit {
    /// Like [`Outfit::of`], but high heels are rarer and may be higher, and skirts may be long.
    pub fn indoors(person: &Person, day: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Shoes, &[person.seed, day]);
        let mut outfit = Self::of(person, day);
        let is_heeled = dice.chance(if person.female { 0.1 } else { 0.02 });
        outfit.sole_m = if is_heeled { dice.between(0.036, 0.09) } else { dice.between(0.012, 0.036) };
        if person.female && dice.chance(0.04) {
            outfit.skirt = Some(dice.between(1.2, 1.6));
        }
        outfit
    }

    /// Like [`Outfit::indoors`], but now and then with a coat, something on the head, a scarf or dark cloth.
    pub fn everyday(person: &Person, day: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Weather, &[person.seed, day]);
        let mut outfit = Self::indoors(person, day);
        if dice.chance(0.18) {
            outfit.top = Top::Coat;
            outfit.hem = dice.between(-0.5, 0.7);
        }
        if outfit.top != Top::Shirt && dice.chance(0.3) {
            // It is padded.
            outfit.top_slack_m += dice.between(0.0, 0.025);
        }
        if dice.chance(0.2) {
            outfit.headwear = Some(dice.pick(&Headwear::ALL));
            outfit.headwear_size = dice.factor(0.35);
        }
        outfit.scarf = dice.chance(0.08);
        outfit.dark_legs = if dice.chance(0.12) { dice.between(0.3, 1.0) } else { 0.0 };
        outfit.dark_top = if dice.chance(0.05) { dice.between(0.3, 1.0) } else { 0.0 };
        outfit
    }
}

impl Walker {
    /// A straight approach with empty hands, as at an enrolment. Unlike in [`Walker::new`], it is at the person's
    /// indoor pace, which is mostly slower, and no two strides are alike.
    pub fn indoors(person: &Person, day: u64, walk: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Manner, &[person.seed]);
        let mut walker = Self::new(person, day, walk).pace(dice.between(0.74, 1.0));
        walker.restlessness = dice.between(0.3, 1.4);
        walker.outfit = Outfit::indoors(person, day);
        walker
    }

    /// An approach in an [everyday outfit](Outfit::everyday), often with a load, at any pace and along any path. It
    /// needs a [wide room](crate::Room::foyer).
    pub fn everyday(person: &Person, day: u64, walk: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Errand, &[person.seed, day, walk]);
        let mut walker = Self::indoors(person, day, walk).route(route(dice));
        walker.outfit = Outfit::everyday(person, day);
        if dice.chance(0.45) {
            walker.load = dice.pick(&Load::ALL);
        }
        if dice.chance(0.35) {
            walker.pace *= dice.between(0.76, 1.5);
        }
        match dice.below(10) {
            0 => walker.from_rest(dice.between(0.1, 0.6)),
            1 => walker.slow_down(dice.between(1.5, 3.2), dice.between(0.3, 0.8)),
            _ => walker,
        }
    }
}

fn route(dice: &mut Dice) -> Route {
    let (side, door) = (dice.pick(&[-1.0, 1.0]), [dice.normal(0.12), 0.9]);
    match dice.below(12) {
        // Round a corner.
        0 => {
            let corner_m = dice.between(3.8, 5.2);
            Route::through([[side * 2.6, corner_m + dice.normal(0.4)], [dice.normal(0.15), corner_m], door])
        }
        // On a diagonal.
        1 => {
            let start = [side * dice.between(0.8, 2.4), dice.between(4.6, 5.6)];
            Route::through([start, [door[0], dice.between(1.4, 2.4)], door])
        }
        // Round something in the way.
        2 => Route::through([[dice.normal(0.3), 5.7], [side * dice.between(0.3, 0.8), dice.between(3.2, 4.2)], door]),
        3 | 4 => Route::approach(dice.between(3.9, 4.8)),
        _ => Route::approach(dice.between(4.8, 5.9)),
    }
}
