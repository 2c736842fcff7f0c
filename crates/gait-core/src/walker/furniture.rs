//! Telling furniture that has been put down or pushed into view from a person who stands still.
//!
//! Shape decides. But whatever came as a person must also keep rigid for a while, since a person may carry anything.

use nalgebra::Vector2;

/// The time constant over which shapes are averaged.
const WATCH_S: f64 = 0.5;
/// A figure is shaped like furniture once more than the first share of its recent frames are, and like a person once
/// fewer than the second are.
const OBJECT_SHARE: f32 = 0.75;
const HUMAN_SHARE: f32 = 0.25;
/// Going this far is walking. The middle of something wide is not found in the same place each time, but never so far off.
const WALKED_M: f32 = 1.0;
/// A move of this much is more than the sensor's noise, and less than a standing person's sway.
const STIR_M: f32 = 0.025;
/// What came as a person and is now shaped like furniture counts as that once it has been rigid for the first time, or
/// so shaped for the second.
const RIGID_S: f64 = 5.0;
const SETTLED_S: f64 = 60.0;
/// Whatever its shape, a figure is no person once it has never stirred in the first time, or not lately in the second.
const NEVER_STIRRED_S: f64 = 120.0;
const LIFELESS_S: f64 = 1800.0;
/// A new figure starts midway between the two shares.
const UNDECIDED_SHARE: f32 = 0.5;

#[derive(Debug, Clone, Copy)]
pub struct FurnitureTest {
    first_s: f64,
    last_s: f64,
    /// Where it was first seen or, if it is furniture, where it was found to be.
    place_m: Vector2<f32>,
    /// Whether it has walked, or been shaped like a person.
    has_come_as_person: bool,
    /// The share of its recent frames in which it had no human shape.
    object_share: f32,
    object_since_s: Option<f64>,
    /// Where and when it last stirred.
    stirred_m: Vector2<f32>,
    stirred_s: f64,
    is_furniture: bool,
}

impl FurnitureTest {
    pub fn new(time_s: f64, position_m: Vector2<f32>) -> Self {
        Self {
            first_s: time_s,
            last_s: time_s,
            place_m: position_m,
            has_come_as_person: false,
            object_share: UNDECIDED_SHARE,
            object_since_s: None,
            stirred_m: position_m,
            stirred_s: time_s,
            is_furniture: false,
        }
    }

    pub fn is_furniture(&self) -> bool {
        self.is_furniture
    }

    pub fn has_come_as_person(&self) -> bool {
        self.has_come_as_person
    }

    /// Whether it could be a person, however long it has kept to its spot.
    pub fn may_be_alive(&self) -> bool {
        // A figure shifts a little as the room is told from it.
        let has_stirred = self.stirred_s > self.first_s + WATCH_S;
        !self.is_furniture && self.last_s - self.stirred_s < if has_stirred { LIFELESS_S } else { NEVER_STIRRED_S }
    }

    /// Takes in one frame, and what the figure's shape was in it, if that was looked at.
    pub fn note(&mut self, time_s: f64, position_m: Vector2<f32>, looks_human: Option<bool>) {
        let elapsed_s = time_s - std::mem::replace(&mut self.last_s, time_s);
        if (position_m - self.stirred_m).norm() > STIR_M {
            self.stirred_m = position_m;
            self.stirred_s = time_s;
        }
        if (position_m - self.place_m).norm() > WALKED_M {
            self.has_come_as_person = true;
            self.is_furniture = false;
        }
        let Some(looks_human) = looks_human else { return };

        let gain = (elapsed_s / (WATCH_S + elapsed_s)) as f32;
        self.object_share += gain * (f32::from(!looks_human) - self.object_share);
        if self.object_share < HUMAN_SHARE {
            self.has_come_as_person = true;
            self.is_furniture = false;
            self.object_since_s = None;
        } else if self.object_share > OBJECT_SHARE && !self.is_furniture {
            let object_s = time_s - *self.object_since_s.get_or_insert(time_s);
            self.is_furniture = !self.has_come_as_person || time_s - self.stirred_s >= RIGID_S || object_s >= SETTLED_S;
            if self.is_furniture {
                self.place_m = position_m;
            }
        }
    }
}
