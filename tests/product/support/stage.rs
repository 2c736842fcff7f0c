//! A door inside the test's own process, at which scenes are played as fast as they render.

use std::sync::{Arc, LazyLock};

use gait_core::admission::{Concern, Conditions, Controller, Event, Passage, Policy};
use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Enrolled, Params, Recogniser};
use gait_core::word;
use gait_sim::{Person, Room, Scene, Walker};

/// The enrolled, whose ids are the letters from "a" on.
pub const STAFF: [u64; 6] = [201, 202, 203, 204, 205, 206];
pub const STRANGERS: [u64; 2] = [301, 302];
pub const ENROLMENT_WALKS: u64 = 3;

static GALLERY: LazyLock<Arc<Recogniser>> = LazyLock::new(|| {
    let sample = |person, walk| {
        let mut pipeline = Pipeline::new(Settings::default(), Arc::default());
        gait_sim::walks(&foyer([Walker::new(&Person::new(person), 0, walk)]), &mut pipeline).remove(0).sample.unwrap()
    };
    let enrolled = |(place, person)| Enrolled {
        id: id(place),
        samples: (0..ENROLMENT_WALKS).map(|walk| sample(person, walk)).collect(),
    };
    Arc::new(Recogniser::fit(Params::default(), STAFF.into_iter().enumerate().map(enrolled).collect()))
});

/// The id of the person at this place in [`STAFF`].
pub fn id(place: usize) -> String {
    char::from(b'a' + place as u8).into()
}

/// A walk that enrolment did not see, straight down the middle of the lane.
pub fn walker(person: u64) -> Walker {
    Walker::new(&Person::new(person), 0, ENROLMENT_WALKS).offset_m(0.0)
}

pub fn foyer(walkers: impl IntoIterator<Item = Walker>) -> Scene {
    Scene { room: Some(Room::foyer()), ..Scene::new(1, walkers) }
}

/// When a walker of a scene first comes within this distance of the sensor.
pub fn time_at(scene: &Scene, walker: usize, ahead_m: f32) -> f64 {
    scene.truth().walkers[walker].frames.iter().find(|frame| frame.position_m[1] <= ahead_m).unwrap().time_s
}

pub struct Stage {
    pub settings: Settings,
    pub policy: Policy,
    pub conditions: Conditions<'static>,
    /// Whose badge is read when, in order of time.
    pub claims: Vec<(f64, String)>,
}

impl Default for Stage {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            policy: Policy::default(),
            conditions: Conditions::IDEAL,
            claims: Vec::new(),
        }
    }
}

impl Stage {
    pub fn play(&self, scene: &Scene) -> Outcome {
        let (mut controller, mut events) = (Controller::new(self.policy), Vec::new());
        let mut claims = self.claims.iter().peekable();
        gait_sim::stage(scene, &mut Pipeline::new(self.settings.clone(), GALLERY.clone()), |pipeline, found| {
            while let Some((_, id)) = claims.next_if(|(time_s, _)| *time_s <= pipeline.frame_s()) {
                controller.claim(id, false);
            }
            events.extend(controller.update(pipeline, &found, &self.conditions));
        });
        Outcome(events)
    }
}

/// Plays a scene under default settings.
pub fn play(scene: &Scene) -> Outcome {
    Stage::default().play(scene)
}

pub struct Outcome(Vec<Event>);

impl Outcome {
    pub fn passages(&self) -> Vec<Passage> {
        self.0.iter().cloned().filter_map(Event::into_passage).collect()
    }

    /// Each passage in a word or two, in alphabetical order: `a in`, `b company` or `no_match`.
    pub fn story(&self) -> Vec<String> {
        let tell = |passage: Passage| match (passage.subject, passage.withheld) {
            (Some(id), Some(why)) => format!("{id} {}", word(&why)),
            (Some(id), None) if passage.admit => format!("{id} in"),
            _ => word(&passage.reason),
        };
        let mut story: Vec<_> = self.passages().into_iter().map(tell).collect();
        story.sort();
        story
    }

    pub fn admitted(&self) -> Vec<String> {
        self.story().iter().filter_map(|told| Some(told.strip_suffix(" in")?.to_owned())).collect()
    }

    /// The alerts that are events of their own.
    pub fn alerts(&self) -> Vec<Concern> {
        self.0
            .iter()
            .filter_map(|event| if let Event::Alert(alert) = event { Some(alert.reason) } else { None })
            .collect()
    }

    /// The answers to the claims, in the order in which those were made.
    pub fn answers(&self) -> Vec<String> {
        let mut answers: Vec<_> = self
            .0
            .iter()
            .filter_map(|event| if let Event::Claim(answer) = event { Some(answer) } else { None })
            .collect();
        answers.sort_by_key(|answer| answer.ticket);
        let verified = |admit| if admit { "admit" } else { "verified" }.to_owned();
        answers
            .iter()
            .map(|answer| answer.outcome.map_or_else(|denial| word(&denial), |()| verified(answer.admit)))
            .collect()
    }
}
