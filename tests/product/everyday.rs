//! People as they really come to a door, all simulated and unseen by the prior.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Enrolled, Method, Params, Question, Reason, Recogniser, Sample};
use gait_core::walker::{Walk, WalkKind};
use gait_sim::{Headwear, Load, Person, Room, Route, Scene, Walker};
use rayon::prelude::*;

const PEOPLE: usize = 16;
const SUBJECTS: usize = 10;
/// Each person's walks: an enrolment, and then a visit on each later day.
const ENROLMENT: Range<usize> = 0..3;
const WALKS: usize = 9;

/// A visit that is not acquired is left out, and so counts as a miss.
static SAMPLES: LazyLock<Vec<Vec<Sample>>> = LazyLock::new(|| {
    let walker = |person: usize, walk: usize| match walk.checked_sub(ENROLMENT.end) {
        None => Walker::indoors(&person_of(person), 0, walk as u64),
        Some(day) => Walker::everyday(&person_of(person), day as u64 + 1, 0),
    };
    let samples = |person| (0..WALKS).filter_map(|walk| sample(walker(person, walk))).collect();
    // Its own pool: a thread of the shared one, waiting here, could be given a job that waits here too.
    rayon::ThreadPoolBuilder::new().build().unwrap().install(|| (0..PEOPLE).into_par_iter().map(samples).collect())
});

fn person_of(number: usize) -> Person {
    Person::new(300 + number as u64)
}

fn walk(walker: Walker, kind: WalkKind) -> Walk {
    let scene = Scene { room: Some(Room::foyer()), ..Scene::new(1, [walker]) };
    let mut pipeline = Pipeline::new(Settings { walk: kind, whole_walks: true, ..Settings::default() }, Arc::default());
    gait_sim::walks(&scene, &mut pipeline).remove(0).walk
}

fn sample(walker: Walker) -> Option<Sample> {
    Sample::of(&walk(walker, WalkKind::Approach), Method::Fused).ok()
}

fn subjects(people: Range<usize>, walks: usize) -> Vec<Enrolled> {
    people.map(|person| Enrolled { id: person.to_string(), samples: SAMPLES[person][..walks].to_vec() }).collect()
}

fn gallery(people: Range<usize>, walks: usize) -> Recogniser {
    Recogniser::fit(Params::default(), subjects(people, walks))
}

/// How many of these visits by everyone are rightly named. None may be named wrongly.
#[track_caller]
fn named(gallery: &Recogniser, visits: Range<usize>) -> usize {
    let mut named = 0;
    for (person, walks) in SAMPLES.iter().enumerate() {
        for walk in walks.iter().take(visits.end).skip(visits.start) {
            if let Some(id) = gallery.decide(walk, Question::default()).subject() {
                assert_eq!(id, person.to_string());
                named += 1;
            }
        }
    }
    named
}

#[test]
fn most_everyday_visits_are_named_and_more_surely_once_other_days_are_enrolled() {
    let later = 6..WALKS;
    let [once, often] = [ENROLMENT.end, later.start].map(|walks| gallery(0..SUBJECTS, walks));
    assert!(named(&once, later.clone()) >= 26 && named(&often, later.clone()) >= 26);
    let gains = SAMPLES.iter().flat_map(|walks| {
        let [few, many] = [ENROLMENT.end, later.start].map(|count| walks[..count].iter().collect::<Vec<_>>());
        let gallery = &once;
        walks[later.start..].iter().map(move |probe| gallery.compare(probe, &many) - gallery.compare(probe, &few))
    });
    let gains: Vec<_> = gains.collect();
    assert!(gains.iter().sum::<f32>() > 0.5 * gains.len() as f32, "{gains:?}");
}

#[test]
fn galleries_of_two_name_most_everyday_visits() {
    let pairs = (0..SUBJECTS).step_by(2).map(|first| gallery(first..first + 2, ENROLMENT.end));
    let named: usize = pairs.map(|gallery| named(&gallery, ENROLMENT.end..WALKS)).sum();
    assert!(named >= 39, "{named} of 60");
}

#[test]
fn repeating_one_sitting_does_not_pass_for_more_days() {
    let (gallery, walks) = (gallery(0..SUBJECTS, ENROLMENT.end), &SAMPLES[0]);
    let once: Vec<_> = walks[ENROLMENT].iter().collect();
    for probe in &walks[ENROLMENT.end..] {
        let gain = gallery.compare(probe, &once.repeat(5)) - gallery.compare(probe, &once);
        assert!(gain.abs() < 1.5, "{gain}");
    }
}

#[test]
fn no_habit_hides_a_walker() {
    let gallery = gallery(0..SUBJECTS, ENROLMENT.end);
    let usual = |person| Walker::indoors(&person_of(person), 0, 7);
    let loads =
        Load::ALL.into_iter().zip((0..SUBJECTS).cycle()).map(|(load, person)| (person, usual(person).load(load)));
    let hats = Headwear::ALL.into_iter().zip(0..).map(|(headwear, person)| {
        let mut walker = usual(person);
        walker.outfit.headwear = Some(headwear);
        (person, walker)
    });
    for (person, walker) in loads.chain(hats) {
        let habit = format!("{:?} {:?}", walker.load, walker.outfit.headwear);
        let decision = gallery.decide(&sample(walker).unwrap(), Question { candidates: 1, ..Question::default() });
        assert_eq!(decision.subject(), Some(&*person.to_string()), "{habit}: {decision:?}");
    }
}

#[test]
fn the_heading_follows_a_walker_round_a_corner() {
    let corner = Route::through([[-2.6, 4.6], [0.0, 4.6], [0.0, 0.9]]);
    let walk = walk(Walker::indoors(&person_of(0), 0, 7).route(corner).offset_m(0.0), WalkKind::Approach);
    assert!(walk.surfaces[0].heading_rad > 0.5);
    for surface in walk.surfaces.iter().filter(|surface| surface.range_m < 3.6) {
        assert!(surface.heading_rad.abs() < 0.06, "{} at {} m", surface.heading_rad, surface.range_m);
    }
    let decision =
        gallery(0..SUBJECTS, ENROLMENT.end).decide(&Sample::of(&walk, Method::Fused).unwrap(), Question::default());
    assert_eq!(decision.subject(), Some("0"));
}

#[test]
fn a_walk_is_compared_only_with_those_of_its_own_kind() {
    let on_the_spot = |person, number| {
        let walker = Walker::indoors(&person_of(person), 0, number).route(Route::InPlace { at_m: 3.0, seconds: 4.0 });
        Sample::of(&walk(walker, WalkKind::InPlace), Method::Fused).unwrap()
    };
    let (approaches, probe) = (gallery(0..4, ENROLMENT.end), on_the_spot(0, 0));
    assert_eq!(approaches.decide(&probe, Question::default()).outcome, Err(Reason::NoMatch));

    let mut both = subjects(0..4, ENROLMENT.end);
    both[0].samples.extend([1, 2].map(|number| on_the_spot(0, number)));
    let both = Recogniser::fit(Params::default(), both);
    assert_eq!(both.decide(&probe, Question::default()).subject(), Some("0"));
    assert_eq!(both.accuracy(), approaches.accuracy());
}
