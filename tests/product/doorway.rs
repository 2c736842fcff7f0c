//! Whom the door opens for, and when, among people who come, pass, wait and follow.

use gait_core::admission::{CompanyRule, Concern, Conditions, Policy, Standing};
use gait_core::pipeline::Settings;
use gait_core::scene::{Area, DoorPlace, Doorway};
use gait_sim::{Company, Furniture, Mount, Person, Room, Route, Scene, SceneChange, Sensor, Top, Walker};

use crate::support::stage::{STAFF, STRANGERS, Stage, foyer, play, time_at, walker};

const A: u64 = STAFF[0];
const B: u64 = STAFF[1];
const C: u64 = STAFF[2];
const X: u64 = STRANGERS[0];

fn along(person: u64, points_m: &[[f32; 2]]) -> Walker {
    walker(person).route(Route::through(points_m))
}

fn group(company: Company, people: &[u64]) -> Scene {
    foyer(walker(people[0]).with_all(company, &people[1..].iter().map(|&seed| Person::new(seed)).collect::<Vec<_>>()))
}

fn with_doorway(doorway: Doorway) -> Stage {
    Stage { settings: Settings { doorway, ..Settings::default() }, ..Stage::default() }
}

/// For long scenes.
fn coarse(scene: Scene) -> Scene {
    Scene { sensor: Sensor { width: 320, height: 240, fps: 15.0, ..Sensor::default() }, ..scene }
}

#[test]
fn the_admit_comes_at_the_near_end_however_the_walker_gets_there() {
    for walker in [
        walker(A),
        walker(A).from_rest(1.0),
        walker(A).slow_down(2.4, 0.3),
        walker(A).pause(2.4, 4.0),
        walker(A).route(Route::Along { from_m: 5.5, to_m: 1.3 }).stay_s(2.0),
        along(A, &[[-2.2, 5.6], [0.0, 5.2], [0.0, 1.0]]),
    ] {
        let scene = foyer([walker.clone()]);
        let outcome = play(&scene);
        assert_eq!(outcome.story(), ["a in"], "{:?} {:?}", walker.route, walker.slowdowns);
        let admitted_s = outcome.passages()[0].decided_s.unwrap();
        assert!((time_at(&scene, 0, 2.4)..time_at(&scene, 0, 2.0)).contains(&admitted_s), "{:?}", walker.route);
    }
}

#[test]
fn someone_recognised_who_does_not_come_to_the_door_is_not_admitted() {
    for points_m in [
        &[[0.0, 6.0], [0.0, 2.6], [3.0, 2.6]][..],
        &[[0.0, 6.0], [0.0, 2.7], [-2.5, 1.0]],
        &[[-0.3, 6.0], [-0.3, 2.5], [0.5, 2.5], [0.5, 4.5]],
        &[[0.0, 6.0], [0.0, 2.8]],
    ] {
        assert_eq!(play(&foyer([along(A, points_m)])).story(), ["a not_coming"], "{points_m:?}");
    }
    // This sensor is turned so far that it sees the passer-by all the way to the near end.
    let mount = Mount { yaw_deg: 38.0, ..Mount::default() };
    let outcome = play(&Scene { mount, ..foyer([along(A, &[[1.9, 6.0], [1.9, 0.5]])]) });
    assert_eq!((outcome.passages().len(), outcome.admitted().len()), (1, 0));
}

#[test]
fn a_sensor_beside_the_lane_needs_no_setting_and_a_door_can_be_placed() {
    for offset_m in [-1.1, 1.1] {
        let scene = Scene { mount: Mount::default().beside(offset_m), ..foyer([walker(A)]) };
        assert_eq!(play(&scene).story(), ["a in"], "{offset_m}");
    }
    for (right_m, story) in [(0.3, "a in"), (1.4, "a not_coming")] {
        let door = Some(DoorPlace { right_m, ..DoorPlace::default() });
        assert_eq!(with_doorway(Doorway { door, ..Doorway::default() }).play(&foyer([walker(A)])).story(), [story]);
    }
}

#[test]
fn people_together_are_all_admitted_or_none_is() {
    assert_eq!(play(&group(Company::Abreast, &[A, B])).story(), ["a in", "b in"]);
    assert_eq!(play(&group(Company::Stream, &STAFF[..4])).story(), ["a in", "b in", "c in", "d in"]);
    for (company, people) in [
        (Company::Abreast, &[A, X][..]),
        (Company::Tailgating, &[A, X]),
        (Company::Stream, &[X, A, B]),
        (Company::Stream, &[A, X, B]),
        (Company::Stream, &[A, B, C, X]),
    ] {
        let outcome = play(&group(company, people));
        assert_eq!((outcome.passages().len(), outcome.admitted()), (people.len(), vec![]), "{people:?}");
        assert!(outcome.passages().iter().all(|passage| passage.alerts == [Concern::MultiplePeople]), "{people:?}");
    }
    let standing = &|id: &str| if id == "b" { Standing::Disabled } else { Standing::Active };
    let stage = Stage { conditions: Conditions { standing, ..Conditions::IDEAL }, ..Stage::default() };
    assert_eq!(stage.play(&group(Company::Abreast, &[A, B])).story(), ["a company", "b disabled"]);
}

#[test]
fn a_follower_who_stops_behind_the_leader_is_recognised_there() {
    let stops = |person, x_m, z_m| along(person, &[[x_m, 5.6], [x_m, z_m]]).stay_s(3.0);
    assert_eq!(play(&foyer([stops(A, 0.4, 1.5), stops(B, -0.35, 2.0).delay_s(1.1)])).story(), ["a in", "b in"]);
}

#[test]
fn someone_passing_crossing_or_far_off_blocks_nothing() {
    for company in [Company::Passing, Company::Crossing, Company::Watching, Company::Queue] {
        let outcome = play(&group(company, &[A, X]));
        assert_eq!((outcome.admitted(), outcome.alerts()), (vec!["a".into()], vec![]), "{company:?}");
    }
}

#[test]
fn a_stranger_at_the_door_blocks_it_from_the_first_frame_and_for_as_long_as_they_stay() {
    for height_m in [0.9, 2.2] {
        let outcome = play(&Scene { mount: Mount::at(height_m), ..group(Company::Loitering, &[A, X]) });
        assert_eq!((outcome.story(), outcome.alerts()), (vec!["a company".into()], vec![]), "{height_m}");
    }
    let loiterer = along(X, &[[1.8, 1.9], [0.55, 1.9]]).stay_s(330.0);
    let outcome = play(&coarse(foyer([loiterer, walker(A).offset_m(-0.3).delay_s(320.0)])));
    assert_eq!((outcome.story(), outcome.alerts()), (vec!["a company".into()], vec![Concern::LongWait]));
}

#[test]
fn a_colleague_who_stays_at_the_door_blocks_nothing() {
    let first = along(B, &[[0.5, 5.5], [0.5, 1.8]]).stay_s(26.0);
    let outcome = play(&coarse(foyer([first, walker(A).offset_m(-0.3).delay_s(24.0)])));
    assert_eq!((outcome.admitted(), outcome.alerts()), (vec!["a".into(), "b".into()], vec![]));
}

#[test]
fn furniture_at_the_door_blocks_nothing_whenever_it_was_put_there() {
    for size_m in [[0.5, 1.1, 0.5], [0.45, 2.0, 0.45], [0.3, 1.6, 0.3], [0.6, 1.4, 0.05]] {
        let room = Room { furniture: vec![Furniture::standing(0.75, 2.1, size_m)], ..Room::foyer() };
        let scene = foyer([walker(A).offset_m(-0.2).delay_s(1.0)]);
        assert_eq!(play(&Scene { room: Some(room.clone()), ..scene.clone() }).story(), ["a in"], "{size_m:?}");
        assert_eq!(
            play(&Scene { changes: vec![(0.5, SceneChange::Room(room))], ..scene }).story(),
            ["a in"],
            "{size_m:?}"
        );
    }
}

#[test]
fn a_site_can_ignore_an_area_or_only_be_alerted() {
    let scene = group(Company::Loitering, &[A, X]);
    let ignored = vec![Area { left_m: 0.2, right_m: 1.5, near_m: 1.0, far_m: 3.0 }];
    let outcome = with_doorway(Doorway { ignored, ..Doorway::default() }).play(&scene);
    assert_eq!((outcome.story(), outcome.alerts()), (vec!["a in".into()], vec![]));

    let stage = Stage { policy: Policy { company: CompanyRule::Alert, ..Policy::default() }, ..Stage::default() };
    for scene in [scene, group(Company::Tailgating, &[A, X])] {
        let outcome = stage.play(&scene);
        assert_eq!((outcome.admitted(), outcome.alerts()), (vec!["a".into()], vec![Concern::MultiplePeople]));
    }
}

#[test]
fn a_stranger_who_closes_in_on_an_open_door_is_an_alert() {
    let first = along(A, &[[-0.4, 5.5], [-0.4, 1.6]]).stay_s(3.0);
    let outcome = play(&foyer([first, walker(X).offset_m(0.4).delay_s(2.8)]));
    assert_eq!(outcome.story(), ["a in", "no_match"]);
    assert_eq!(outcome.alerts(), [Concern::MultiplePeople]);
}

#[test]
fn a_knock_between_the_verdict_and_the_door_admits_no_one() {
    let scene = foyer([walker(A).pause(2.6, 2.0)]);
    let knocked = Mount { pitch_deg: 11.0, ..Mount::default() };
    let changes = vec![(time_at(&scene, 0, 2.9) as f32 + 1.0, SceneChange::Mount(knocked))];
    assert_eq!(play(&Scene { changes, ..scene }).story(), ["a interrupted"]);
}

#[test]
fn the_threshold_tightens_only_for_the_walker_who_keeps_trying_and_not_during_an_enrolment() {
    let tries = (0..4).map(|turn| Walker::new(&Person::new(X), 0, turn).top(Top::Coat).delay_s(6.0 * turn as f32));
    let scene = foyer(tries.chain([walker(A).delay_s(24.0)]));
    let outcome = play(&scene);
    let tightened: Vec<_> = outcome.passages().iter().map(|passage| passage.tightened).collect();
    assert_eq!(
        (tightened, outcome.alerts()),
        (vec![false, false, false, true, false], vec![Concern::RepeatedRejections])
    );

    let enrolling = Stage { settings: Settings { whole_walks: true, ..Settings::default() }, ..Stage::default() };
    let outcome = enrolling.play(&scene);
    assert!(outcome.alerts().is_empty() && outcome.passages().iter().all(|passage| !passage.tightened));
}
