//! Rooms, sensors and company, through the pipeline, against the simulator's truth.

use std::sync::Arc;

use gait_core::gait::motion::Motion;
use gait_core::gait::{Gait, legs};
use gait_core::pipeline::{Event, Identification, Pipeline, Settings};
use gait_core::recognition::Reason;
use gait_core::scene::{Floor, Lane, find_floor};
use gait_core::walker::WalkKind;
use gait_core::{Frame, Intrinsics};
use gait_sim::{Company, Furniture, Load, Mount, Person, Room, Route, Scene, SceneChange, Sensor, Walker};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn passages(events: Vec<Event>) -> Vec<Identification> {
    events.into_iter().filter_map(Event::into_identification).collect()
}

fn reasons(walks: &[Identification]) -> Vec<Option<Reason>> {
    walks.iter().map(|walked| walked.decision.reason()).collect()
}

fn walker(person: u64) -> Walker {
    Walker::new(&Person::new(person), 0, 0)
}

fn pipeline() -> Pipeline {
    Pipeline::new(Settings::default(), Arc::default())
}

fn seen(scene: &Scene) -> Vec<Identification> {
    gait_sim::walks(scene, &mut pipeline())
}

/// Asserts that a lone walker gives one passage, whose measures are near the truth.
#[track_caller]
fn assert_measured(scene: &Scene, what: &str) {
    let (found, truth) = (seen(scene), &scene.truth().walkers[0]);
    assert_eq!((reasons(&found), found[0].accompanied), (vec![Some(Reason::EmptyGallery)], false), "{what}");
    let sample = found[0].sample.as_ref().unwrap();
    let errors = [
        sample.height_m.unwrap() - truth.height_m,
        sample.cycle_s - truth.cycle_s.unwrap(),
        sample.speed_m_s.unwrap() - truth.speed_m_s.unwrap(),
    ];
    assert!(errors[0].abs() < 0.06 && errors[1].abs() < 0.05 && errors[2].abs() < 0.1, "{what}: {errors:?}");
}

#[track_caller]
fn assert_floor(found: Option<Floor>, mount: &Mount) {
    let (found, truth) = (found.unwrap_or_else(|| panic!("no floor from {mount:?}")), mount.floor());
    let tilt_deg = found.up().angle(&truth.up()).to_degrees();
    assert!((found.height_m - truth.height_m).abs() < 0.06 && tilt_deg < 1.5, "{found:?} from {mount:?}");
}

#[test]
fn the_floor_is_found_in_one_frame_from_any_mount_with_someone_in_view() {
    for seed in 0..30 {
        let mount = Mount { roll_deg: seed as f32 - 15.0, ..Mount::at(0.5 + 2.3 * (seed * 7 % 30) as f32 / 29.0) };
        let scene = Scene { mount, ..Scene::new(seed, [walker(seed).route(Route::approach(3.0))]) };
        assert_floor(find_floor(&scene.frames().next().unwrap()), &mount);
    }
}

#[test]
fn walks_are_measured_from_any_mount_and_with_any_load() {
    for (seed, load) in (0..).zip(Load::ALL) {
        let step = (seed % 7) as f32;
        let mount = Mount { roll_deg: 2.0 * step - 6.0, ..Mount::at(0.6 + 0.3 * step) };
        let mount = mount.beside([0.0, 0.9, -0.7][seed as usize % 3]);
        assert_measured(&Scene { mount, ..Scene::new(seed, [walker(seed).load(load)]) }, &format!("{load:?}"));
    }
}

#[test]
fn other_rates_sizes_and_noise_give_the_same_measures() {
    let usual = Sensor::default();
    for sensor in [
        Sensor { fps: 15.0, ..usual },
        Sensor { fps: 60.0, ..usual },
        Sensor { dropped: 0.2, ..usual },
        Sensor { noise: 2.0, ..usual },
        Sensor { width: 320, height: 240, ..usual },
        Sensor { width: 513, height: 425, ..usual },
        Sensor { width: 1280, height: 960, fps: 15.0, ..usual },
    ] {
        assert_measured(&Scene { sensor, ..Scene::new(2, [walker(2)]) }, &format!("{sensor:?}"));
    }
}

#[test]
fn a_recording_with_its_background_removed_is_measured_too() {
    for height_m in [1.1, 2.2] {
        let scene = Scene { room: None, mount: Mount::at(height_m), ..Scene::new(3, [walker(3).delay_s(0.3)]) };
        assert_measured(&scene, &format!("from {height_m} m"));
    }
}

#[test]
fn too_few_frames_are_a_reason_and_no_name() {
    let scene = Scene { sensor: Sensor { fps: 6.0, ..Sensor::default() }, ..Scene::new(4, [walker(4)]) };
    assert_eq!(reasons(&seen(&scene)), [Some(Reason::LowFrameRate)]);
}

#[test]
fn a_knock_near_the_door_costs_that_walk_and_the_next_one_is_measured() {
    let before = Mount::default();
    for after in [
        Mount { pitch_deg: before.pitch_deg + 4.0, ..before },
        Mount { pitch_deg: before.pitch_deg - 2.0, ..before },
        Mount { roll_deg: 5.0, yaw_deg: 6.0, ..before },
    ] {
        let walkers = [walker(5), walker(6).delay_s(4.5)];
        let frames = &Scene::new(5, walkers.clone()).truth().walkers[0].frames;
        let knock_s = frames.iter().find(|frame| frame.position_m[1] < 3.0).unwrap().time_s as f32;
        let scene = Scene { changes: vec![(knock_s, SceneChange::Mount(after))], ..Scene::new(5, walkers) };
        let mut pipeline = pipeline();
        let mut frames = scene.frames();
        let mut events = Vec::new();
        while let Some(frame) = frames.advance() {
            events.extend(pipeline.push(frame));
        }
        assert_floor(pipeline.floor(), &after);
        let found = passages(events);
        assert_eq!(found.len(), 2, "{after:?}");
        assert_eq!(reasons(&found), [Some(Reason::Interrupted), Some(Reason::EmptyGallery)]);
        assert!((found[1].sample.as_ref().unwrap().height_m.unwrap() - scene.truth().walkers[1].height_m).abs() < 0.05);
    }
}

#[test]
fn furniture_moved_or_a_sensor_turned_is_no_passage_and_is_soon_part_of_the_room() {
    let mut room = Room::random(7);
    room.furniture.push(Furniture::standing(0.8, 3.2, [0.5, 1.7, 0.5]));
    for change in [SceneChange::Room(room), SceneChange::Mount(Mount { yaw_deg: 9.0, ..Mount::default() })] {
        let sensor = Sensor { fps: 15.0, ..Sensor::default() };
        let scene = Scene { sensor, changes: vec![(1.0, change)], ..Scene::new(7, [walker(7).delay_s(26.0)]) };
        let (mut pipeline, mut frames) = (pipeline(), scene.frames());
        while let Some(frame) = frames.advance().filter(|frame| frame.time_s < 25.9) {
            assert_eq!(passages(pipeline.push(frame)), []);
        }
        assert_eq!(pipeline.people().count(), 0);
        assert_measured(&Scene { walkers: vec![walker(7).delay_s(2.0)], ..scene }, "just after the change");
    }
}

#[test]
fn no_furniture_is_taken_for_a_person() {
    for seed in 0..60 {
        let scene = Scene { mount: Mount::random(seed), seconds: Some(0.2), ..Scene::new(seed, []) };
        let mut pipeline = pipeline();
        gait_sim::walks(&scene, &mut pipeline);
        assert_eq!(pipeline.summary().frames_with_people, 0, "room {seed}");
    }
}

#[test]
fn the_room_behind_someone_in_the_first_frame_is_no_company() {
    let (scene, mut pipeline) = (Scene::new(13, walker(13).with(Company::Passing, &Person::new(33))), pipeline());
    for frame in scene.frames().take(45) {
        pipeline.push(&frame);
    }
    assert_eq!(pipeline.people().count(), 2);
}

#[test]
fn only_an_approach_is_a_passage_and_the_summary_says_why() {
    for (route, why) in [
        (Route::leave(5.5), "walked away"),
        (Route::Stand { at_m: 3.0, seconds: 2.0 }, "did not approach"),
        (Route::Across { at_m: 3.5, from_right_m: 0.9 }, "did not approach"),
        (Route::InPlace { at_m: 3.0, seconds: 3.0 }, "in-place"),
        (Route::Along { from_m: 4.0, to_m: 3.3 }, "an approach is at least"),
    ] {
        let mut pipeline = pipeline();
        assert_eq!(gait_sim::walks(&Scene::new(8, [walker(8).route(route.clone())]), &mut pipeline), []);
        assert!(pipeline.summary().to_string().contains(why), "{route:?}: {}", pipeline.summary());
    }
}

#[test]
fn a_walk_in_place_is_one_passage_and_standing_is_none() {
    let seen = |route| {
        let mut pipeline = Pipeline::new(Settings { walk: WalkKind::InPlace, ..Settings::default() }, Arc::default());
        gait_sim::walks(&Scene::new(9, [walker(9).route(route)]), &mut pipeline)
    };
    let found = seen(Route::InPlace { at_m: 3.0, seconds: 12.0 });
    let truth = Scene::new(9, [walker(9).route(Route::InPlace { at_m: 3.0, seconds: 12.0 })]).truth();
    assert_eq!(found.len(), 1);
    let sample = found[0].sample.as_ref().unwrap();
    assert!((sample.cycle_s - truth.walkers[0].cycle_s.unwrap()).abs() < 0.03);
    assert_eq!((sample.cycles, sample.speed_m_s), (4, None));
    assert_eq!(seen(Route::Stand { at_m: 3.0, seconds: 5.0 }), []);
}

#[test]
fn a_long_pause_is_still_one_passage() {
    let scene =
        Scene { sensor: Sensor { fps: 15.0, ..Sensor::default() }, ..Scene::new(10, [walker(10).pause(1.9, 30.0)]) };
    assert_measured(&scene, "pausing");
}

#[test]
fn someone_who_vanishes_far_from_the_door_is_not_judged() {
    let route = Route::Along { from_m: 6.0, to_m: 3.8 };
    let scene = Scene { seconds: Some(5.0), ..Scene::new(11, [walker(11).route(route)]) };
    assert_eq!(reasons(&seen(&scene)), [Some(Reason::Abandoned)]);
}

#[test]
fn company_keeps_its_own_tracks_and_counts_only_when_it_approaches_close_by() {
    for (company, expected) in [
        (Company::Abreast, &[true, true][..]),
        (Company::Tailgating, &[true, true]),
        (Company::Passing, &[false]),
        (Company::Queue, &[false, false]),
        (Company::Loitering, &[false]),
    ] {
        for seed in 12..15 {
            let found = seen(&Scene::new(seed, walker(seed).with(company, &Person::new(seed + 20))));
            let accompanied: Vec<_> = found.iter().map(|walked| walked.accompanied).collect();
            assert_eq!(accompanied, expected, "{company:?} {seed}");
        }
    }
}

#[test]
fn the_lane_leaves_out_those_beside_it_and_sets_where_the_verdict_comes() {
    let scene = Scene::new(17, walker(17).with(Company::Abreast, &Person::new(18)));
    let lane = Lane { left_m: -1.0, right_m: 0.0, near_m: 3.0, far_m: 5.0 };
    let found = gait_sim::walks(&scene, &mut Pipeline::new(Settings { lane, ..Settings::default() }, Arc::default()));
    assert_eq!(found.iter().map(|walked| walked.accompanied).collect::<Vec<_>>(), [false]);
    let ranges_m = [found[0].walk.surfaces[0].range_m, found[0].walk.surfaces.last().unwrap().range_m];
    assert!((ranges_m[0] - 4.95).abs() < 0.06 && (ranges_m[1] - 2.95).abs() < 0.06, "{ranges_m:?}");
}

#[test]
fn the_leg_model_follows_the_true_thighs_and_shins() {
    let mut squares = Vec::new();
    for seed in 20..26 {
        let mut walker = walker(seed);
        walker.outfit.skirt = None;
        let scene = Scene::new(seed, [walker]);
        let (walk, truth) = (&seen(&scene)[0].walk, &scene.truth().walkers[0].frames);
        let gait = Gait::of(walk).unwrap();
        let legs = legs::fit(&Motion::of(&gait));
        for beat in &gait.rhythm.beats {
            let truth = truth.iter().find(|frame| frame.time_s == gait.surface(beat).time_s).unwrap();
            for (side, (thigh, shin)) in legs.iter().map(|leg| leg.angles_rad(beat.phase)).enumerate() {
                squares.push(
                    [thigh.to_degrees() - truth.thigh_deg[side], shin.to_degrees() - truth.shin_deg[side]]
                        .map(|e| e * e),
                );
            }
        }
    }
    let rms = |limb: usize| (squares.iter().map(|pair| pair[limb]).sum::<f32>() / squares.len() as f32).sqrt();
    assert!(rms(0) < 4.0 && rms(1) < 5.0, "thigh {}, shin {}", rms(0), rms(1));
}

#[test]
fn no_frame_allocates_once_the_buffers_have_grown() {
    let scene = Scene::new(27, [walker(27).delay_s(0.5)]);
    let (mut pipeline, frames): (_, Vec<Frame>) = (pipeline(), scene.frames().collect());
    let mut allocating = |round: u32| {
        let later = frames.iter().map(|frame| Frame { time_s: frame.time_s + f64::from(round) * 7.0, ..frame.clone() });
        later.filter(|frame| allocation_counter::measure(|| drop(pipeline.push(frame))).count_total > 0).count()
    };
    (0..4).for_each(|round| _ = allocating(round));
    // The frame that a walker enters in, and the one with their verdict.
    assert_eq!(allocating(4), 2);
}

#[test]
fn noise_of_any_size_is_no_passage_and_no_panic() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut pipeline = pipeline();
    let mut time_s = 0.0;
    for (width, height) in [(1, 1), (2, 700), (700, 2), (3, 3), (161, 9), (640, 480)] {
        for most_mm in [1, 3000, u16::MAX] {
            time_s += 0.6;
            let mut frame = Frame { time_s, ..Frame::blank(Intrinsics::kinect(width, height)) };
            frame.pixels_mut().fill_with(|| rng.random_range(0..=most_mm));
            assert_eq!(passages(pipeline.push(&frame)), []);
        }
    }
    // And over a real floor, where noise fills the foreground.
    let room = Scene { seconds: Some(2.0), ..Scene::new(1, []) };
    for (index, mut frame) in room.frames().enumerate() {
        let spoilt = if index > 5 { 640 * 300 } else { 0 };
        frame.pixels_mut()[..spoilt].chunks_mut(6400).for_each(|band| band.fill(rng.random_range(0..7000)));
        assert!(passages(pipeline.push(&frame)).iter().all(|passage| passage.sample.is_none()));
    }
}
