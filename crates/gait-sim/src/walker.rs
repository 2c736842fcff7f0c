//! One walk by one person: who, in what, where and how fast.

use nalgebra::Vector2;
use serde::Serialize;

use super::dice::{Dice, Purpose};
use super::load::Load;
use super::outfit::{Outfit, Top};
use super::path::Path;
use super::person::Person;
use super::style::{Spread, Style};

/// Where a walker goes. Distances are along the lane from the sensor. Walkers appear at the start in full stride
/// and vanish at the end, unless they [start from rest](Walker::from_rest) or [stay](Walker::stay_s).
#[derive(Debug, Clone, PartialEq, Serialize)]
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
    /// Along any path, with its corners rounded.
    Through {
        /// The points passed in turn: to the right of the lane's middle, and along the lane.
        points_m: Vec<[f32; 2]>,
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

    /// Through these points in turn.
    pub fn through(points_m: impl Into<Vec<[f32; 2]>>) -> Self {
        Self::Through { points_m: points_m.into() }
    }
}

/// A stretch of a walk that is slower than the rest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Slowdown {
    /// How far the walker has gone when they start to slow down, which takes a step. At zero they appear already slowed.
    pub after_m: f32,
    /// The share of their speed that they keep, roughly. At zero they stand.
    pub share: f32,
    /// How long it lasts.
    pub seconds: f32,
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
    /// How much their strides differ from one to the next: zero is a very steady walker, and one a typical one.
    pub restlessness: f32,
    /// How far right of the lane's middle the path lies at its midpoint.
    pub offset_m: f32,
    /// How far a straight path is turned about its midpoint. Positive makes an approach veer to the sensor's right.
    pub heading_deg: f32,
    /// When they appear.
    pub delay_s: f32,
    /// Where they slow down or halt.
    pub slowdowns: Vec<Slowdown>,
    /// If set, they stop at the end of the route and stand there for this long.
    pub stay_s: Option<f32>,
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
            restlessness: 0.0,
            offset_m: dice.normal(0.1),
            heading_deg: dice.normal(1.8),
            delay_s: 0.0,
            slowdowns: Vec::new(),
            stay_s: None,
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
        self.slowed(Slowdown { after_m, share: 0.0, seconds })
    }

    /// Stands at the start for this long before setting off.
    pub fn from_rest(self, seconds: f32) -> Self {
        self.pause(0.0, seconds)
    }

    /// Keeps only this share of their speed, from this far on to the end.
    pub fn slow_down(self, after_m: f32, share: f32) -> Self {
        // At a standstill the end would never come.
        self.slowed(Slowdown { after_m, share: share.clamp(0.1, 1.0), seconds: f32::INFINITY })
    }

    /// Stops at the end of the route, and stands there for this long.
    pub fn stay_s(self, seconds: f32) -> Self {
        Self { stay_s: Some(seconds), ..self }
    }

    fn slowed(mut self, slowdown: Slowdown) -> Self {
        self.slowdowns.push(slowdown);
        self
    }

    /// Another person's walk on the same day, which takes the same route at the same time.
    pub(crate) fn alongside(&self, other: &Person) -> Self {
        Self::new(other, self.day, self.walk).route(self.route.clone()).delay_s(self.delay_s)
    }

    pub(crate) fn daily_dice(&self, purpose: Purpose) -> Dice {
        Dice::new(purpose, &[self.person.seed, self.day])
    }

    pub(crate) fn own_dice(&self, purpose: Purpose) -> Dice {
        Dice::new(purpose, &[self.person.seed, self.day, self.walk])
    }

    /// The gait of this one walk, and the dice for whatever else is particular to it.
    pub(crate) fn style(&self) -> (Style, Dice) {
        let mut style = self.person.style.clone();
        let mut daily = self.daily_dice(Purpose::Day);
        let mut dice = self.own_dice(Purpose::Walk);
        style.vary(&mut daily, Spread::DAY);
        style.vary(&mut dice, Spread::WALK);
        if self.restlessness > 0.0 {
            style.vary(&mut self.own_dice(Purpose::Strides), Spread::strides(self.restlessness));
        }
        style.hurry(self.pace.clamp(0.3, 2.0) * daily.factor(0.03) * dice.factor(0.025));
        // High heels shorten the stride and keep the knees bent.
        let heel_m = (self.outfit.sole_m - 0.03).max(0.0);
        for limbs in &mut style.sides {
            limbs.thigh.amplify(1.0 - 1.5 * heel_m);
            limbs.knee.mean += 50.0 * heel_m;
        }
        (style, dice)
    }

    pub(crate) fn path(&self) -> Path {
        let (middle_m, ahead, length_m) = match self.route {
            Route::Through { ref points_m } => {
                return Path::through(&points_m.iter().map(|[x, z]| [x + self.offset_m, *z]).collect::<Vec<_>>());
            }
            Route::Along { from_m, to_m } => {
                ((from_m + to_m) / 2.0, Vector2::y() * (to_m - from_m).signum(), (to_m - from_m).abs())
            }
            Route::Across { at_m, from_right_m } => {
                (at_m, Vector2::x() * -from_right_m.signum(), 2.0 * from_right_m.abs())
            }
            Route::Stand { at_m, .. } | Route::InPlace { at_m, .. } => (at_m, -Vector2::y(), 0.0),
        };
        let ahead = nalgebra::Rotation2::new(self.heading_deg.to_radians()) * ahead;
        Path::Straight { start_m: Vector2::new(self.offset_m, middle_m) - ahead * length_m / 2.0, ahead, length_m }
    }
}
