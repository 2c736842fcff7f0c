//! Names, strangers and claims, on simulated people whom the prior has not seen.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use gait_core::pipeline::{Identification, Pipeline, Settings};
use gait_core::recognition::{Enrolled, Method, Params, Question, Reason, Recogniser, Sample};
use gait_core::walker::Walk;
use gait_sim::{Furniture, Load, Person, Room, Scene, Top, Walker};
use rayon::prelude::*;

const PEOPLE: usize = 12;

/// Three walks to enrol, one more that day, and one on another.
static WALKS: LazyLock<Vec<[Walk; 5]>> = LazyLock::new(|| {
    let walks = |person| [(0, 0), (0, 1), (0, 2), (0, 3), (1, 4)].map(|(day, walk)| walk_of(walker(person, day, walk)));
    // Its own pool: a thread of the shared one, waiting here, could be given a job that waits here too.
    rayon::ThreadPoolBuilder::new().build().unwrap().install(|| (0..PEOPLE).into_par_iter().map(walks).collect())
});
const SAME_DAY: usize = 3;
const OTHER_DAY: usize = 4;

fn walker(person: usize, day: u64, walk: u64) -> Walker {
    Walker::new(&Person::new(100 + person as u64), day, walk)
}

fn walk_of(walker: Walker) -> Walk {
    at_door(&Scene::new(1, [walker]), Recogniser::default()).remove(0).walk
}

fn at_door(scene: &Scene, recogniser: Recogniser) -> Vec<Identification> {
    gait_sim::walks(scene, &mut Pipeline::new(Settings::default(), Arc::new(recogniser)))
}

fn sample(person: usize, walk: usize, method: Method) -> Sample {
    Sample::of(&WALKS[person][walk], method).unwrap()
}

fn enrolled(person: usize, method: Method) -> Enrolled {
    Enrolled { id: person.to_string(), samples: (0..3).map(|walk| sample(person, walk, method)).collect() }
}

fn gallery(people: Range<usize>, method: Method) -> Recogniser {
    Recogniser::fit(Params { method, ..Params::default() }, people.map(|person| enrolled(person, method)).collect())
}

fn name(recogniser: &Recogniser, person: usize, walk: usize) -> Result<String, Reason> {
    let probe = sample(person, walk, recogniser.params().method);
    recogniser.decide(&probe, Question::default()).outcome.map(|found| found.id)
}

#[test]
fn every_method_names_its_subjects_and_no_stranger_at_any_size_of_gallery() {
    for (size, method) in [
        (1, Method::Fused),
        (2, Method::Fused),
        (7, Method::Fused),
        (1, Method::Gev),
        (7, Method::Gev),
        (7, Method::Gei),
    ] {
        let recogniser = gallery(0..size, method);
        for person in 0..PEOPLE {
            let expected = if person < size { Ok(person.to_string()) } else { Err(Reason::NoMatch) };
            assert_eq!(name(&recogniser, person, SAME_DAY), expected, "{size} {method:?}");
        }
    }
}

#[test]
fn on_another_day_most_are_named_and_none_wrongly() {
    let recogniser = gallery(0..9, Method::Fused);
    let named: Vec<_> =
        (0..PEOPLE).filter_map(|person| Some((person, name(&recogniser, person, OTHER_DAY).ok()?))).collect();
    assert!(named.len() >= 7 && named.iter().all(|(person, id)| *id == person.to_string()), "{named:?}");
}

#[test]
fn a_load_a_coat_or_hidden_shins_do_not_veto_the_walker() {
    let mut room = Room::random(1);
    room.furniture.push(Furniture::standing(0.0, 1.6, [2.0, 0.72, 0.05]));
    let usual = || walker(0, 0, 5);
    for scene in [
        Scene::new(1, [usual().load(Load::Box)]),
        Scene::new(1, [usual().load(Load::Bag)]),
        Scene::new(1, [usual().top(Top::Coat)]),
        Scene::new(1, [usual().pace(1.4)]),
        Scene { room: Some(room), ..Scene::new(1, [usual()]) },
    ] {
        let passage = &at_door(&scene, gallery(0..PEOPLE, Method::Fused))[0];
        assert_eq!(passage.decision.subject(), Some("0"), "{:?}", passage.decision);
    }
}

#[test]
fn a_clear_match_comes_early_and_once_and_a_stranger_is_given_the_whole_lane() {
    let range_m = |person| {
        let found = at_door(&Scene::new(1, [walker(person, 0, 6)]), gallery(0..7, Method::Fused));
        assert_eq!(found.iter().map(|walked| walked.decision.outcome.is_ok()).collect::<Vec<_>>(), [person < 7]);
        found[0].walk.surfaces.last().unwrap().range_m
    };
    assert!(range_m(1) > 2.7 && range_m(9) < 2.25);
}

#[test]
fn a_near_miss_is_given_one_more_step_and_still_one_passage() {
    let scene = Scene::new(1, [walker(0, 0, 6)]);
    let twin = Enrolled { id: "twin".into(), ..enrolled(0, Method::Fused) };
    let found = at_door(&scene, Recogniser::fit(Params::default(), vec![enrolled(0, Method::Fused), twin]));
    assert_eq!(
        found.iter().map(|walked| walked.decision.reason()).collect::<Vec<_>>(),
        [Some(Reason::CloseCandidates)]
    );
    assert!((1.5..1.6).contains(&found[0].walk.surfaces.last().unwrap().range_m));
}

#[test]
fn one_person_enrolled_twice_is_ambiguous_and_a_look_alike() {
    let mut subjects: Vec<_> = (0..6).map(|person| enrolled(person, Method::Fused)).collect();
    subjects.push(Enrolled { id: "twin".into(), ..subjects[0].clone() });
    let recogniser = Recogniser::fit(Params::default(), subjects);
    assert_eq!(name(&recogniser, 0, SAME_DAY), Err(Reason::CloseCandidates));
    let health = recogniser.health();
    let alike: Vec<_> =
        health.subjects.iter().filter_map(|s| Some((s.id.as_str(), s.look_alike.as_deref()?))).collect();
    assert_eq!(alike, [("0", "twin"), ("twin", "0")]);
}

#[test]
fn a_subject_whose_walks_are_two_peoples_is_weak() {
    let mut subjects: Vec<_> = (0..6).map(|person| enrolled(person, Method::Fused)).collect();
    subjects[2].samples[2] = sample(10, 0, Method::Fused);
    let health = Recogniser::fit(Params::default(), subjects).health();
    assert_eq!(
        health.subjects.iter().filter(|subject| subject.weak).map(|subject| &subject.id).collect::<Vec<_>>(),
        ["2"]
    );
    assert_eq!(health.accuracy.miss_rate, Some(1.0 / 6.0));
    assert!(health.accuracy.stranger_rate.unwrap() <= 0.01);
}

#[test]
fn a_claim_holds_only_for_the_person_claimed() {
    let recogniser = gallery(0..7, Method::Fused);
    for (person, claim) in (0..PEOPLE).flat_map(|person| ["0", "3", "nobody"].map(|claim| (person, claim))) {
        let outcome = recogniser.verify(claim, &sample(person, SAME_DAY, Method::Fused)).map(|found| found.id);
        assert_eq!(outcome, if person.to_string() == claim { Ok(claim.into()) } else { Err(Reason::ClaimRejected) });
    }
}

#[test]
fn the_threshold_follows_the_rate_and_scores_ignore_the_order_of_subjects() {
    let subjects = || (0..7).map(|person| enrolled(person, Method::Fused));
    let fit =
        |max_stranger_rate| Recogniser::fit(Params { max_stranger_rate, ..Params::default() }, subjects().collect());
    assert!(fit(0.0001).accuracy().threshold > fit(0.01).accuracy().threshold + 3.0);
    let (probe, all) = (sample(0, OTHER_DAY, Method::Fused), Question { candidates: 7, ..Question::default() });
    assert_eq!(
        fit(0.01).decide(&probe, all),
        Recogniser::fit(Params::default(), subjects().rev().collect()).decide(&probe, all)
    );
}

#[test]
fn two_walks_by_one_stranger_are_known_for_that_and_two_peoples_seldom_are() {
    for size in [1, 7] {
        let recogniser = gallery(0..size, Method::Fused);
        let is_same = |(one, other)| {
            recogniser.is_same_walker(&sample(one, 0, Method::Fused), &sample(other, SAME_DAY, Method::Fused))
        };
        assert!((7..PEOPLE).map(|stranger| (stranger, stranger)).all(is_same), "{size}");
        let pairs = (0..size).flat_map(|subject| (7..PEOPLE).map(move |stranger| (subject, stranger)));
        assert!(pairs.filter(|&pair| is_same(pair)).count() <= size / 4, "{size}");
    }
}

#[test]
fn a_tighter_threshold_turns_a_marginal_match_away() {
    // The strictest rate at which some other-day walk still passes leaves it no room for a tighter one.
    let subjects: Vec<_> = (0..7).map(|person| enrolled(person, Method::Fused)).collect();
    let probes: Vec<_> = (0..7).map(|person| sample(person, OTHER_DAY, Method::Fused)).collect();
    let turned_away = [1e-2, 1e-3, 1e-4, 1e-5].into_iter().any(|max_stranger_rate| {
        let recogniser = Recogniser::fit(Params { max_stranger_rate, ..Params::default() }, subjects.clone());
        let passes = |probe, wary| recogniser.decide(probe, Question { wary, ..Question::default() }).outcome.is_ok();
        probes.iter().any(|probe| passes(probe, false) && !passes(probe, true))
    });
    assert!(turned_away);
}
