//! One walk by one person: who, in what, where and how fast.

use nalgebra::Vector2;
use serde::Serialize;

use super::dice::{Dice, Purpose};
use super::motion::Motion;
use super::outfit::{Load, Outfit, Top};
use super::person::Person;
use super::style::{Spread, Style};

/// Where a walker goes. Distances are along the lane from the sensor. Walkers appear at the start in full stride
/// and vanish at the end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Route {
    /// Along the lane: an approach if it ends nearer than it starts, else a departure.
    Along {
        /// Where it starts.
        from_m: f32,
        /// Where it ends.
        to_m: f32,
    },
    /// Across the lane, seen from the side.
    Across {
        /// How far from the sensor.
        at_m: f32,
        /// Where it starts, to the right of the lane's middle. It ends as far to the other side.
        from_right_m: f32,
    },
    /// Standing still, facing the sensor.
    Stand {
        /// How far from the sensor.
        at_m: f32,
        /// For how long.
        seconds: f32,
    },
    /// On a treadmill, facing the sensor.
    InPlace {
        /// How far from the sensor.
        at_m: f32,
        /// For how long.
        seconds: f32,
    },
}

impl Route {
    /// An approach from this far away to just short of the sensor.
    pub fn approach(from_m: f32) -> Self {
        Self::Along { from_m, to_m: 1.0 }
    }

    /// From just past the sensor to this far away.
    pub fn leave(to_m: f32) -> Self {
        Self::Along { from_m: 1.0, to_m }
    }
}

/// A halt on the way.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pause {
    /// How far the walker has gone when they start to slow down. They stop within a step.
    pub after_m: f32,
    /// How long they stand.
    pub seconds: f32,
}

/// How a second person walks with the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Company {
    /// Side by side.
    Abreast,
    /// A metre behind.
    Tailgating,
    /// The other way, at the same time.
    Passing,
    /// Well behind, waiting their turn.
    Queue,
}

/// One walk. Change the fields, or chain the methods of the same names.
#[derive(Debug, Clone)]
pub struct Walker {
    /// Who walks.
    pub person: Person,
    /// What they wear.
    pub outfit: Outfit,
    /// What they carry.
    pub load: Load,
    /// Where they go.
    pub route: Route,
    /// Speed as a factor on their usual one: 0.75 is slow and 1.3 is fast.
    pub pace: f32,
    /// How far right of the lane's middle the path lies at its midpoint.
    pub offset_m: f32,
    /// How far the path is turned about its midpoint. Positive makes an approach veer to the sensor's right.
    pub heading_deg: f32,
    /// When they appear.
    pub delay_s: f32,
    /// Where they halt.
    pub pause: Option<Pause>,
    day: u64,
    walk: u64,
}

impl Walker {
    /// A person's approach from 5.5 m. The day picks the outfit and shifts the gait a little; the walk's number
    /// shifts it less, and picks the path and the starting phase.
    pub fn new(person: &Person, day: u64, walk: u64) -> Self {
        let dice = &mut Dice::new(Purpose::Path, &[person.seed, day, walk]);
        Self {
            person: person.clone(),
            outfit: Outfit::of(person, day),
            load: Load::None,
            route: Route::approach(5.5),
            pace: 1.0,
            offset_m: dice.normal(0.1),
            heading_deg: dice.normal(1.8),
            delay_s: 0.0,
            pause: None,
            day,
            walk,
        }
    }

    /// Takes another route.
    pub fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    /// Walks at this factor on the usual speed.
    pub fn pace(self, pace: f32) -> Self {
        Self { pace, ..self }
    }

    /// Carries something.
    pub fn load(self, load: Load) -> Self {
        Self { load, ..self }
    }

    /// Wears this over the day's outfit.
    pub fn top(mut self, top: Top) -> Self {
        self.outfit.top = top;
        self
    }

    /// Keeps straight along a line this far right of the lane's middle.
    pub fn offset_m(self, offset_m: f32) -> Self {
        Self { offset_m, heading_deg: 0.0, ..self }
    }

    /// Appears this long after the scene starts.
    pub fn delay_s(self, delay_s: f32) -> Self {
        Self { delay_s, ..self }
    }

    /// Halts after going this far, for this long.
    pub fn pause(self, after_m: f32, seconds: f32) -> Self {
        Self { pause: Some(Pause { after_m, seconds }), ..self }
    }

    /// This walk and another person's, who keeps to the same route and speed.
    pub fn with(self, company: Company, other: &Person) -> [Self; 2] {
        let speed_m_s =
            |walker: &Self| Motion::of(walker).cycle_s_and_speed_m_s().map_or(1.0, |(_, speed_m_s)| speed_m_s);
        let (first, mut second) =
            (self.clone().offset_m(0.0), Self::new(other, self.day, self.walk).route(self.route).offset_m(0.0));
        let first_m_s = speed_m_s(&first);
        second.pace = first_m_s / speed_m_s(&second);
        second.delay_s = self.delay_s;
        if let (Company::Passing, Route::Along { from_m, to_m }) = (company, self.route) {
            second.route = Route::Along { from_m: to_m, to_m: from_m };
        }
        match company {
            Company::Abreast | Company::Passing => [first.offset_m(-0.38), second.offset_m(0.38)],
            Company::Tailgating => [first, second.offset_m(0.2).delay_s(self.delay_s + 1.0 / first_m_s)],
            Company::Queue => [first, second.delay_s(self.delay_s + 4.0 / first_m_s)],
        }
    }

    pub(super) fn daily_dice(&self, purpose: Purpose) -> Dice {
        Dice::new(purpose, &[self.person.seed, self.day])
    }

    /// The gait of this one walk, and the dice for whatever else is particular to it.
    pub(super) fn style(&self) -> (Style, Dice) {
        let mut style = self.person.style.clone();
        let mut daily = self.daily_dice(Purpose::Day);
        let mut dice = Dice::new(Purpose::Walk, &[self.person.seed, self.day, self.walk]);
        style.vary(&mut daily, Spread::DAY);
        style.vary(&mut dice, Spread::WALK);
        style.hurry(self.pace.clamp(0.3, 2.0) * daily.factor(0.03) * dice.factor(0.025));
        // High heels shorten the stride and keep the knees bent.
        let heel_m = (self.outfit.sole_m - 0.03).max(0.0);
        for limbs in &mut style.sides {
            limbs.thigh.amplify(1.0 - 1.5 * heel_m);
            limbs.knee.mean += 50.0 * heel_m;
        }
        (style, dice)
    }

    /// The path's start, its direction and its length, in the room's x and z.
    pub(super) fn path(&self) -> (Vector2<f32>, Vector2<f32>, f32) {
        let (middle_m, ahead, length_m) = match self.route {
            Route::Along { from_m, to_m } => {
                ((from_m + to_m) / 2.0, Vector2::y() * (to_m - from_m).signum(), (to_m - from_m).abs())
            }
            Route::Across { at_m, from_right_m } => {
                (at_m, Vector2::x() * -from_right_m.signum(), 2.0 * from_right_m.abs())
            }
            Route::Stand { at_m, .. } | Route::InPlace { at_m, .. } => (at_m, -Vector2::y(), 0.0),
        };
        let ahead = nalgebra::Rotation2::new(self.heading_deg.to_radians()) * ahead;
        (Vector2::new(self.offset_m, middle_m) - ahead * length_m / 2.0, ahead, length_m)
    }
}
