use gait_source::disparity::{Calibration, DepthTable};

use super::*;

fn mean_and_deviation(values: impl IntoIterator<Item = f32>) -> (f32, f32) {
    let values: ndarray::Array1<f32> = values.into_iter().collect();
    (values.mean().unwrap(), values.std(1.0))
}

fn small(scene: Scene) -> Scene {
    Scene { sensor: Sensor { width: 160, height: 120, ..scene.sensor }, ..scene }
}

fn walker(person: u64) -> Walker {
    Walker::new(&Person::new(person), 0, 0)
}

#[test]
fn a_seed_decides_the_frames() {
    let frames = |seed| small(Scene::new(seed, [walker(1)])).frames().take(9).collect::<Vec<_>>();
    assert_eq!(frames(4), frames(4));
    assert_ne!(frames(4), frames(5));
}

#[test]
fn the_population_walks_as_adults_do() {
    let motions: Vec<_> = (0..200).map(|person| Movement::of(&walker(person))).collect();
    let gaits = || motions.iter().map(|motion| motion.cycle_s_and_speed_m_s().unwrap());
    for ((mean, deviation), means, deviations) in [
        (mean_and_deviation(motions.iter().map(Movement::height_m)), 1.72..1.78, 0.08..0.11),
        (mean_and_deviation(gaits().map(|gait| gait.0)), 1.02..1.12, 0.06..0.1),
        (mean_and_deviation(gaits().map(|gait| gait.1)), 1.3..1.46, 0.12..0.2),
    ] {
        assert!(means.contains(&mean) && deviations.contains(&deviation), "{mean} ± {deviation}");
    }
}

#[test]
fn people_differ_more_than_days_and_days_more_than_walks() {
    let cycle_s = |person, day, walk| {
        Movement::of(&Walker::new(&Person::new(person), day, walk)).cycle_s_and_speed_m_s().unwrap().0
    };
    let people = mean_and_deviation((0..60).map(|i| cycle_s(i, 0, 0))).1;
    let days = mean_and_deviation((0..60).map(|i| cycle_s(0, i, 0))).1;
    let walks = mean_and_deviation((0..60).map(|i| cycle_s(0, 0, i))).1;
    assert!(people > 2.0 * days && days > 1.2 * walks && walks > 0.01, "{people} {days} {walks}");
}

#[test]
fn a_planted_foot_stays_put() {
    let mut mesh = Mesh::default();
    for person in 0..20 {
        let motion = Movement::of(&walker(person));
        let mut heel_m = Vec::new();
        // The left shoe is the first, and is flat from a tenth to three tenths of the cycle.
        let times_s = (0..250).map(|tick| tick as f32 * 0.01);
        let is_flat = |time_s: &f32| (0.11..0.3).contains(&motion.at(*time_s).unwrap().phase);
        for time_s in times_s.skip_while(is_flat).skip_while(|time_s| !is_flat(time_s)).take_while(is_flat) {
            motion.shape(time_s, &mut mesh);
            let (corners, _) = mesh.triangles.iter().find(|(_, part)| *part == Material::Shoe).unwrap();
            heel_m.push(mesh.vertices[corners[0] as usize].z);
        }
        assert!(heel_m.len() > 10 && mean_and_deviation(heel_m).1 < 0.002, "person {person} skates");
    }
}

#[test]
fn a_pause_halts_the_walker_and_then_they_go_on() {
    let motion = Movement::of(&walker(2).pause(1.5, 5.0));
    let range_m = |time_s| motion.at(time_s).unwrap().position_m.y;
    assert_eq!(range_m(2.5), range_m(6.0));
    assert!((3.2..4.0).contains(&range_m(4.0)) && range_m(motion.end_s() - 0.02) < 1.1);
}

#[test]
fn masked_pixels_lie_where_the_truth_says_on_any_mount() {
    for seed in 0..8 {
        let scene = small(Scene { mount: Mount::random(seed), seconds: Some(1.0), ..Scene::new(seed, [walker(seed)]) });
        let mut frames = scene.frames();
        let frame = frames.by_ref().last().unwrap();
        let to_world = scene.mount.floor().camera_to_world();
        let mask = frames.mask();
        let on_walker =
            mask.indexed_iter().filter(|&(at, &label)| label == 1 && (1..5200).contains(&frame.depth_mm[at]));
        let points: Vec<_> = on_walker
            .map(|((row, column), _)| {
                to_world * frame.intrinsics.ray(column as f32, row as f32) * f32::from(frame.depth_mm[[row, column]])
                    / 1000.0
            })
            .collect();
        let truth = &scene.truth().walkers[0];
        let [x_m, z_m] = truth.frames.last().unwrap().position_m;
        let mean = |axis: usize| mean_and_deviation(points.iter().map(|point| point[axis])).0;
        let crown_m = points.iter().map(|point| point.y).fold(f32::MIN, f32::max) + scene.mount.height_m;
        assert!((mean(0) - x_m).abs() < 0.08 && (mean(2) - z_m + 0.08).abs() < 0.15, "seed {seed}");
        assert!((crown_m - truth.height_m).abs() < 0.1, "seed {seed}: {crown_m} for {}", truth.height_m);
    }
}

#[test]
fn depths_are_a_kinects_with_noise_that_grows_with_range_squared() {
    let table = DepthTable::new(&Calibration::default());
    for length_m in [2.0, 4.0] {
        let scene = Scene {
            room: Some(Room { left_m: 9.0, right_m: 9.0, length_m, ceiling_m: 9.0, furniture: Vec::new() }),
            mount: Mount { pitch_deg: 0.0, ..Mount::at(4.0) },
            sensor: Sensor { device: None, ..Sensor::default() },
            ..Scene::new(0, [])
        };
        let frame = scene.frames().next().unwrap();
        let readings = || frame.pixels().iter().copied().filter(|&mm| mm > 0);
        assert!(readings().all(|mm| table.millimetres(table.raw(mm)).abs_diff(mm) <= 1));
        let (mean_m, deviation_m) = mean_and_deviation(readings().step_by(31).map(|mm| f32::from(mm) / 1000.0));
        assert!((mean_m - length_m).abs() < 0.005, "{mean_m}");
        assert!((deviation_m / (1.425e-3 * length_m * length_m) - 1.0).abs() < 0.15, "{deviation_m}");
    }
}

#[test]
fn a_walker_casts_a_shadow_to_the_left_and_leaves_no_trace() {
    let room = Room { length_m: 4.0, furniture: Vec::new(), ..Room::random(0) };
    let standing = walker(3).route(Route::Stand { at_m: 1.5, seconds: 0.1 }).offset_m(0.0);
    let mut frames = Scene { room: Some(room), ..Scene::new(0, [standing]) }.frames();
    let frame = frames.next().unwrap();
    let mask = frames.mask();
    let (left, right) = (
        mask.row(200).iter().position(|&label| label > 0).unwrap(),
        mask.row(200).iter().rposition(|&label| label > 0).unwrap(),
    );
    assert_eq!(frame.depth_mm[[200, left - 9]], 0);
    assert!(frame.depth_mm[[200, right + 9]] > 3000);
    assert!(frames.last().unwrap().depth_mm[[200, 320]] > 3000);
}

#[test]
fn changes_and_dropped_frames_show_in_the_recording() {
    let level = Mount { pitch_deg: 0.0, ..Mount::default() };
    let mut scene = small(Scene { mount: level, seconds: Some(4.0), ..Scene::new(0, []) });
    scene.changes.push((2.0, SceneChange::Mount(Mount { pitch_deg: 30.0, ..level })));
    scene.sensor.dropped = 0.25;
    assert!((75..105).contains(&scene.frames().len()));
    for frame in scene.frames() {
        assert_eq!((2200..2600).contains(&frame.depth_mm[[60, 80]]), frame.time_s >= 2.0);
    }
}

#[test]
fn every_load_and_top_gives_a_finite_body_at_any_pace() {
    let mut mesh = Mesh::default();
    for (person, load) in (0..70).zip(Load::ALL.into_iter().cycle()) {
        let top = [Top::Shirt, Top::Jacket, Top::Coat][person as usize % 3];
        let motion = Movement::of(&walker(person).load(load).top(top).pace(0.3 + 0.025 * person as f32));
        motion.shape(0.7, &mut mesh);
        assert!(motion.end_s() < 30.0 && mesh.vertices.iter().all(|vertex| (0.0..2.2).contains(&vertex.y)));
    }
}
