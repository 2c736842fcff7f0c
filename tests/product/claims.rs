//! Which walker a badge is tried against, at a door that requires one. `badge.rs` has the same through the daemon.

use gait_core::admission::{BadgeRules, Conditions, GalleryState, Policy, Standing};
use gait_sim::{Company, Person, Route, Scene, Walker};

use crate::support::stage::{STAFF, STRANGERS, Stage, foyer, id, time_at, walker};

const A: u64 = STAFF[0];
const B: u64 = STAFF[1];
const X: u64 = STRANGERS[0];

fn door(claims: &[(f64, &str)]) -> Stage {
    let policy = Policy { badge: BadgeRules { required: true, ..BadgeRules::default() }, ..Policy::default() };
    Stage { policy, claims: claims.iter().map(|&(time_s, id)| (time_s, id.into())).collect(), ..Stage::default() }
}

fn lasting(seconds: f32, walkers: impl IntoIterator<Item = Walker>) -> Scene {
    Scene { seconds: Some(seconds), ..foyer(walkers) }
}

/// People who reach the sensor this far apart, and the times, two seconds later, at which they present a badge.
pub fn queue(people: &[u64], spacing_s: f64) -> (Scene, Vec<f64>) {
    let reach_s = |place: usize| 5.0 + spacing_s * place as f64;
    let walker = |(place, &person): (usize, &u64)| {
        let walker = walker(person).offset_m([0.15, -0.15][place % 2]);
        walker.clone().delay_s((reach_s(place) - time_at(&foyer([walker]), 0, 1.1)) as f32)
    };
    let scene = lasting(reach_s(people.len()) as f32 + 1.0, people.iter().enumerate().map(walker));
    (scene, (0..people.len()).map(|place| reach_s(place) + 2.0).collect())
}

#[test]
fn each_badge_in_a_queue_goes_to_its_own_walker_and_a_borrowed_one_to_its_bearer() {
    for spacing_s in [2.0, 3.0] {
        let (scene, times_s) = queue(&STAFF[..5], spacing_s);
        let admitted = |badges: [usize; 5]| {
            let claims = times_s.iter().zip(badges).map(|(&time_s, place)| (time_s, id(place))).collect();
            Stage { claims, ..door(&[]) }.play(&scene).admitted().concat()
        };
        assert_eq!(admitted([0, 1, 2, 3, 4]), "abcde", "{spacing_s}");
        assert_eq!(admitted([1, 2, 3, 4, 0]), "", "{spacing_s}");
        assert_eq!(admitted([0, 2, 2, 2, 4]), "ace", "{spacing_s}");
    }
}

#[test]
fn a_badge_does_not_admit_the_next_person_on_the_walk_of_one_who_has_gone() {
    for (next, told) in [(B, "b wrong_claim"), (X, "claim_rejected")] {
        let (scene, times_s) = queue(&[A, next], 3.0);
        assert_eq!(door(&[(times_s[1], "a")]).play(&scene).story(), ["a no_claim", told]);
    }
    // Nor does one who presented no badge cost the next their turn.
    let (scene, times_s) = queue(&[X, B], 3.0);
    assert_eq!(door(&[(times_s[1], "b")]).play(&scene).story(), ["b in", "no_match"]);
}

#[test]
fn a_stranger_who_comes_up_to_the_reader_spoils_the_claim() {
    let at_reader = walker(A).offset_m(-0.4).route(Route::Along { from_m: 5.5, to_m: 1.5 }).stay_s(14.0);
    let behind = walker(X).offset_m(0.4).route(Route::Along { from_m: 5.5, to_m: 1.9 }).stay_s(11.0).delay_s(3.0);
    assert_eq!(door(&[(7.0, "a")]).play(&foyer([at_reader, behind])).story(), ["a company", "no_match"]);
}

#[test]
fn colleagues_abreast_need_both_badges_in_either_order() {
    let scene = lasting(16.0, walker(A).with(Company::Abreast, &Person::new(B)));
    for [first, second] in [["a", "b"], ["b", "a"]] {
        let outcome = door(&[(5.0, first), (7.5, second)]).play(&scene);
        assert_eq!(
            (outcome.admitted().concat(), outcome.answers()),
            ("ab".into(), vec!["awaiting_company".into(), "admit".into()])
        );
    }
    assert_eq!(door(&[(5.0, "a")]).play(&scene).story(), ["a company", "b no_claim"]);
}

#[test]
fn a_claim_and_a_walk_are_each_used_once_and_only_close_together() {
    let scene = lasting(27.0, [walker(A).delay_s(11.0)]);
    for (claims, answers, story) in [
        (&[(8.0, "a"), (14.5, "a")][..], &["admit", "repeated"][..], "a in"),
        (&[(20.0, "a")], &["admit"], "a in"),
        (&[(0.0, "a")], &["no_walk"], "a no_claim"),
        (&[(25.0, "a")], &[], "a no_claim"),
        (&[(8.0, "a"), (9.0, "b"), (16.0, "a")], &["superseded", "claim_rejected", "no_walk"], "a wrong_claim"),
    ] {
        let outcome = door(claims).play(&scene);
        assert_eq!(outcome.answers(), answers, "{claims:?}");
        assert_eq!(outcome.story(), [story], "{claims:?}");
    }
}

#[test]
fn a_badge_overrules_neither_a_bar_nor_a_stale_gallery_nor_the_walkers_way() {
    let disabled = Conditions { standing: &|_| Standing::Disabled, ..Conditions::IDEAL };
    let stale = Conditions { gallery: GalleryState::Stale, ..Conditions::IDEAL };
    for (conditions, answer, story) in
        [(disabled, "not_allowed", "a disabled"), (stale, "stale_gallery", "a stale_gallery")]
    {
        let outcome = Stage { conditions, ..door(&[(4.0, "a")]) }.play(&lasting(5.0, [walker(A)]));
        assert_eq!([outcome.answers(), outcome.story()], [[answer], [story]]);
    }
    let veering = walker(A).route(Route::through([[0.0, 6.0], [0.0, 2.6], [3.0, 2.6]]));
    assert_eq!(door(&[(1.0, "a")]).play(&foyer([veering])).story(), ["a not_coming"]);
}

#[test]
fn where_gait_alone_admits_a_claim_is_only_answered() {
    for (claim, answer) in [((1.0, "a"), "verified"), ((4.0, "a"), "verified"), ((1.0, "b"), "claim_rejected")] {
        let outcome = Stage { policy: Policy::default(), ..door(&[claim]) }.play(&lasting(5.0, [walker(A)]));
        assert_eq!([outcome.answers(), outcome.story()], [[answer], ["a in"]]);
    }
}
