//! Learning the fused method's prior from the simulator.

use std::sync::Arc;

use gait_core::gait::Gait;
use gait_core::pipeline::{Event, Pipeline, Settings};
use gait_core::recognition::cues;
use gait_core::recognition::prior::{Prior, TrainingPerson, Variation};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::{Mount, Outfit, Person, Route, Scene, Sensor, Walker};

/// The seed of the first person. Tests, samples and the demo use small seeds, and so people whom the prior has not seen.
const FIRST_PERSON: u64 = 1_000_000;

/// Walks this many simulated people through the pipeline, seven times each, and calls `done` after each person.
/// `None` if they are too few.
pub fn train(people: u64, done: impl Fn() + Sync) -> Option<Prior> {
    let trained = (FIRST_PERSON..FIRST_PERSON + people).into_par_iter().map(training_person).inspect(|_| done());
    Prior::learn(&trained.flatten().collect::<Vec<_>>())
}

/// `None` if any walk was not acquired, as from a mount that sees too little of the legs.
fn training_person(seed: u64) -> Option<TrainingPerson> {
    let (person, mut rng) = (Person::new(seed), ChaCha8Rng::seed_from_u64(seed));
    let home = Mount::at(rng.random_range(0.9..1.4));
    let mut walks = 0;
    let mut walk = |variation: Option<Variation>| {
        walks += 1;
        let (day, route) = (u64::from(variation == Some(Variation::Day)), Route::approach(rng.random_range(4.8..5.9)));
        let mut walker = Walker::new(&person, day, walks).route(route);
        walker.outfit = Outfit::of(&person, if variation == Some(Variation::Outfit) { 2 } else { 0 });
        let (mut mount, mut device, scene_seed) = (home, 10 * seed, 10 * seed + walks);
        match variation {
            Some(Variation::Pace) => walker.pace = rng.random_range(0.75..1.65),
            Some(Variation::Mount) => (mount, device) = (Mount::random(scene_seed), scene_seed),
            Some(Variation::Beside) => {
                let side = if rng.random() { 1.0 } else { -1.0 };
                (mount, device) = (home.beside(side * rng.random_range(0.3..1.2)), scene_seed);
            }
            Some(Variation::Outfit | Variation::Day) | None => {}
        }
        let sensor = Sensor { device: Some(device), ..Sensor::default() };
        measure(&Scene { mount, sensor, ..Scene::new(scene_seed, [walker]) })
    };
    let enrolment = [walk(None)?, walk(None)?];
    let varied: Option<Vec<_>> = Variation::ALL.into_iter().map(|variation| walk(Some(variation))).collect();
    Some(TrainingPerson { enrolment, varied: varied?.try_into().ok()? })
}

fn measure(scene: &Scene) -> Option<Vec<Vec<f32>>> {
    let (mut pipeline, mut frames) = (Pipeline::new(Settings::default(), Arc::default()), scene.frames());
    while let Some(frame) = frames.advance() {
        if let Some(walked) = pipeline.push(frame).into_iter().find_map(Event::into_identification) {
            return Gait::of(&walked.walk).ok().map(|gait| cues::measure(&gait));
        }
    }
    None
}
