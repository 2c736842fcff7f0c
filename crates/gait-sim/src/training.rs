//! Learning the fused method's prior from the simulator.

use std::sync::Arc;

use gait_core::gait::Gait;
use gait_core::pipeline::{Event, Pipeline, Settings};
use gait_core::recognition::cues::WalkMeasures;
use gait_core::recognition::prior::Prior;
use gait_core::recognition::training::{TrainingPerson, learn};
use rayon::prelude::*;

use crate::dice::{Dice, Purpose};
use crate::{Mount, Outfit, Person, Room, Route, Scene, Sensor, Walker};

/// The seed of the first person. Tests, samples and the demo use small seeds, and so people whom the prior has not seen.
const FIRST_PERSON: u64 = 1_000_000;
/// The day of each of a person's walks. The first two are an enrolment's, and the rest are everyday visits.
const DAYS: [u64; 8] = [0, 0, 0, 1, 2, 3, 4, 5];
const ENROLMENT_WALKS: usize = 2;
/// This many people share a door.
const SITE_PEOPLE: u64 = 20;
/// The columns and frame rates of sensors, as often as they are drawn.
const SENSORS: [(usize, f32); 7] =
    [(640, 30.0), (640, 30.0), (640, 30.0), (640, 30.0), (480, 30.0), (320, 30.0), (640, 15.0)];

/// Walks this many simulated people through the pipeline, eight times each, and calls `done` after each person.
/// `None` if they are too few.
pub fn train(people: u64, done: impl Fn() + Sync) -> Option<Prior> {
    let seeds = (FIRST_PERSON..FIRST_PERSON + people).into_par_iter();
    let walked: Vec<_> = seeds.map(|seed| scenes(seed).each_ref().map(measure)).inspect(|_| done()).collect();
    learn_from(walked)
}

/// Learns from each person's walks in turn. A walk that was not acquired is `None`.
fn learn_from(walked: Vec<[Option<WalkMeasures>; DAYS.len()]>) -> Option<Prior> {
    let person = |[first, second, same_sitting, other_days @ ..]: [Option<WalkMeasures>; DAYS.len()]| {
        Some(TrainingPerson {
            enrolment: [first?, second?],
            same_sitting: same_sitting.into_iter().collect(),
            other_days: other_days.into_iter().flatten().collect(),
        })
    };
    let mut sites = vec![Vec::new(); walked.len().div_ceil(SITE_PEOPLE as usize)];
    for (number, walks) in walked.into_iter().enumerate() {
        sites[number / SITE_PEOPLE as usize].extend(person(walks));
    }
    learn(&sites)
}

/// One person's walks. On a quarter of their later days they come to another door.
fn scenes(seed: u64) -> [Scene; DAYS.len()] {
    let (home, sensor) = door(seed / SITE_PEOPLE);
    let (person, dice) = (Person::new(seed), &mut Dice::new(Purpose::Training, &[seed]));
    std::array::from_fn(|walk| {
        let (day, scene_seed) = (DAYS[walk], 100 * seed + walk as u64);
        let mut walker = Walker::everyday(&person, day, walk as u64);
        if walk < ENROLMENT_WALKS {
            walker = Walker::indoors(&person, day, walk as u64).route(Route::approach(dice.between(4.8, 5.9)));
        }
        let (mut mount, mut sensor) = (home, sensor);
        if day == 0 {
            walker.outfit = Outfit::indoors(&person, day);
        } else if dice.chance(0.25) {
            mount = Mount::random(scene_seed);
            sensor.device = Some(scene_seed);
        } else {
            mount.pitch_deg += dice.normal(1.0);
            mount.roll_deg += dice.normal(1.0);
        }
        Scene { mount, sensor, room: Some(Room::foyer()), ..Scene::new(scene_seed, [walker]) }
    })
}

/// The door at which a site enrols.
fn door(site: u64) -> (Mount, Sensor) {
    let dice = &mut Dice::new(Purpose::Site, &[site]);
    let mount = if dice.chance(0.75) { Mount::at(dice.between(0.8, 1.5)) } else { Mount::random(site) };
    let ((width, fps), noise) = (dice.pick(&SENSORS), dice.between(0.8, 1.5));
    (mount, Sensor { device: Some(site), width, height: width * 3 / 4, fps, noise, dropped: 0.01 })
}
fn measure(scene: &Scene) -> Option<WalkMeasures> {
    let (mut pipeline, mut frames) = (Pipeline::new(Settings::default(), Arc::default()), scene.frames());
    while let Some(frame) = frames.advance() {
        if let Some(walked) = pipeline.push(frame).into_iter().find_map(Event::into_identification) {
            return Gait::of(&walked.walk).ok().map(|gait| WalkMeasures::of(&gait));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_prior_was_learnt_from_what_is_measured_now() {
        let [first, second, ..] = scenes(FIRST_PERSON);
        let stale = Prior::shipped().stale(&measure(&first).unwrap());
        assert!(stale.is_empty(), "changed since training: {stale:?}; run `gaitd train`");
        assert!(Prior::shipped().stale(&measure(&second).unwrap()).len() > 10, "another walk must not pass for it");
    }
}
