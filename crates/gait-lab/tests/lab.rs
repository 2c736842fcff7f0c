//! `gait-lab` as its users meet it.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../../../tests/product/support/run.rs"]
mod run;

use std::fs;
use std::process::Command;

use gait_core::gait::energy::VOXEL_M;
use gait_lab::simulated::{self, Class};
use gait_lab::sivapalan::{CameraView, Energies};
use gait_sim::Movement;
use image::{DynamicImage, GrayImage, Luma};
use run::{NEEDS, Run, assert_contains, assert_near, make_pipe, real_data};
use serde_json::Value;
use tempfile::TempDir;
use test_needs::needs;

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gait-lab"));
    command.args(line.split(' ')).current_dir(folder.path());
    command
}

fn lab(folder: &TempDir, line: &str) -> Run {
    Run::of(&mut command(folder, line))
}

/// Saves a simulated pass as `name`, with names that sort wrongly as text, and returns its truth.
fn render(folder: &TempDir, name: &str, walk: u64, convert: impl Fn(GrayImage) -> DynamicImage) -> Movement {
    let (walker, path) = (simulated::crossing(7, walk), folder.path().join(name));
    fs::create_dir_all(&path).unwrap();
    for (number, frame) in simulated::side_view(&walker, 0).frames.into_iter().enumerate() {
        convert(frame).save(path.join(format!("{number}.bmp"))).unwrap();
    }
    Movement::of(&walker)
}

/// The RMS error of a fit's thigh, against the nearer true leg.
fn thigh_error_deg(fit: &Value, truth: &Movement) -> f64 {
    let frames = fit["frames"].as_array().unwrap();
    let error = |frame: &Value, side: usize| {
        let true_deg = truth.at(frame["time_s"].as_f64().unwrap() as f32).unwrap().thigh_deg[side];
        (frame["thigh_deg"].as_f64().unwrap() - f64::from(true_deg)).powi(2)
    };
    let [left, right] = [0, 1].map(|side| frames.iter().map(|frame| error(frame, side)).sum::<f64>());
    (left.min(right) / frames.len() as f64).sqrt()
}

#[test]
fn both_models_follow_the_thigh_in_both_directions() {
    let folder = TempDir::new().unwrap();
    for (walk, direction, options) in [(1, "left", "--harmonics 5"), (2, "right", "--seed 3")] {
        let truth = render(&folder, direction, walk, |grey| DynamicImage::from(grey).into_rgb8().into());
        for (model, limit_deg) in [("outline".into(), 4.5), (format!("line {options}"), 2.0)] {
            let fit = lab(&folder, &format!("fit {direction} --json --model {model}")).succeeds().json();
            assert_eq!(fit["direction"], direction);
            assert_near(&fit["cycle_s"], truth.cycle_s_and_speed_m_s().unwrap().0.into(), 0.03);
            assert_near(&thigh_error_deg(&fit, &truth).into(), 0.0, limit_deg);
            let phase = truth.at(fit["heel_strike_s"].as_f64().unwrap() as f32).unwrap().phase;
            assert!(((2.0 * phase + 0.5) % 1.0 - 0.5).abs() < 0.15, "{phase}");
        }
    }
}

#[test]
fn silhouettes_are_fitted_and_drawn() {
    let folder = TempDir::new().unwrap();
    let truth = render(&folder, "pass", 1, |mut grey| {
        grey.iter_mut().for_each(|pixel| *pixel = if *pixel < 148 { 255 } else { 0 });
        grey.into()
    });
    let fit = lab(&folder, "fit pass --json --pictures out").succeeds().json();
    assert_near(&thigh_error_deg(&fit, &truth).into(), 0.0, 4.5);
    assert_eq!(fit["frames"].as_array().unwrap().len(), folder.path().join("out/frames").read_dir().unwrap().count());
    let sheet = image::open(folder.path().join("out/fit.png")).unwrap().into_rgb8();
    assert!(sheet.pixels().filter(|pixel| pixel.0 == [255, 140, 0]).count() > 500);
}

#[needs(ffmpeg)]
#[test]
fn a_video_is_read_at_its_own_rate_whatever_its_name() {
    let folder = TempDir::new().unwrap();
    let truth = render(&folder, "pass", 1, Into::into);
    let encode = "-v error -framerate 20 -i pass/%d.bmp -c:v mpeg4 -q:v 2 file:take:1.avi";
    Run::of(Command::new("ffmpeg").args(encode.split(' ')).current_dir(folder.path())).succeeds();
    let fit = lab(&folder, "fit take:1.avi --json").succeeds().json();
    assert_near(&fit["cycle_s"], f64::from(truth.cycle_s_and_speed_m_s().unwrap().0) * 25.0 / 20.0, 0.04);

    fs::write(folder.path().join("notes.mp4"), "not a video").unwrap();
    lab(&folder, "fit notes.mp4").exits(1).says(&["notes.mp4", "ffmpeg cannot read it"]);
}

#[test]
fn bad_video_is_named_with_its_cause() {
    let folder = TempDir::new().unwrap();
    let save = |name: &str, size: u32| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        GrayImage::from_pixel(size, size, Luma([90])).save(path).unwrap();
    };
    [
        ("still/1.png", 64),
        ("still/2.png", 64),
        ("dot/1.png", 1),
        ("mixed/1.png", 64),
        ("mixed/2.png", 32),
        ("cut/1.png", 64),
    ]
    .into_iter()
    .for_each(|(name, size)| save(name, size));
    fs::write(folder.path().join("cut/2.png"), b"\x89PNG").unwrap();
    fs::write(folder.path().join("walk.mp4"), "").unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    for (pass, phrases) in [
        ("still", ["still", "no one walking"]),
        ("dot", ["dot", "no one walking"]),
        ("mixed", ["2.png", "32x32"]),
        ("cut", ["2.png", "not a readable image"]),
        ("empty", ["empty", "no frames"]),
        ("absent", ["absent", "No such file"]),
    ] {
        lab(&folder, &format!("fit {pass}")).exits(1).says(&phrases);
    }
    Run::of(command(&folder, "fit walk.mp4").env("PATH", "")).exits(1).says(&["walk.mp4", "install it"]);
    lab(&folder, "fit still --search exhaustive").exits(2).says(&["--model line"]);
    lab(&folder, "identify --method gei empty").exits(2).says(&["PERSON/PASS"]);
}

#[track_caller]
fn assert_refused_within_cap(folder: &TempDir, name: &str, cause: &str) {
    Run::capped(&command(folder, &format!("fit {name}"))).exits(1).says(&[name, cause]);
}

#[test]
fn a_huge_image_or_a_pipe_is_refused_within_a_memory_cap() {
    let folder = TempDir::new().unwrap();
    let refuses = |name, cause| assert_refused_within_cap(&folder, name, cause);
    fs::write(folder.path().join("huge.pgm"), "P5 20000 20000 255\n").unwrap();
    refuses("huge.pgm", "declares an image of over 8192 pixels a side, or of over 256 MiB; scale it down");
    GrayImage::new(9000, 9000).save(folder.path().join("bomb.png")).unwrap();
    refuses("bomb.png", "declares an image of over 8192 pixels");
    for name in ["pipe.png", "pipe.mp4"] {
        make_pipe(&folder.path().join(name));
        refuses(name, "is not an ordinary file; copy its contents to one");
    }
}

#[needs(ffmpeg)]
#[test]
fn a_huge_or_endless_video_is_refused_within_a_memory_cap() {
    let folder = TempDir::new().unwrap();
    let refuses = |name, cause| assert_refused_within_cap(&folder, name, cause);
    let write = |name, contents: &str| fs::write(folder.path().join(name), contents).unwrap();
    write("huge.y4m", "YUV4MPEG2 W16000 H16000 F25:1 Cmono\nFRAME\n");
    refuses("huge.y4m", "16000x16000");
    write("endless.y4m", &("YUV4MPEG2 W2 H2 F25:1 Cmono\n".to_owned() + &"FRAME\nabcd".repeat(1_000_000)));
    refuses("endless.y4m", "is longer than 20000 frames, the limit at its size; trim it");
}

#[test]
fn simulated_side_views_are_identified_and_a_bad_pass_counts_as_wrong() {
    let folder = TempDir::new().unwrap();
    lab(&folder, "simulate side set --people 2").succeeds();
    fs::write(folder.path().join("set/person-001/notes.txt"), "").unwrap();
    lab(&folder, "identify --method legs set").succeeds().prints(&["8 of 8"]);

    fs::create_dir(folder.path().join("set/person-002/pass-5")).unwrap();
    let report = lab(&folder, "identify --json --method gei set").exits(1).says(&["pass-5", "no frames"]).json();
    assert_eq!([&report["passes"], &report["correct"]], [9, 8]);
}

#[test]
fn the_hull_is_as_tall_and_large_as_a_person_and_the_frontal_volume_is_filled_behind() {
    let cameras = simulated::treadmill(2, Class::Fast);
    let views = cameras.map(|view| CameraView::new(&view.calibration, &view.video, Some(&view.empty)).unwrap());
    let cycles = Energies::of(&views).unwrap();
    assert!((9..15).contains(&cycles.len()), "{}", cycles.len());
    let Energies { hull, frontal, .. } = &cycles[0];
    let height_m = hull.outer_iter().filter(|row| row.sum() > 1.0).count() as f32 * VOXEL_M;
    assert!((height_m - Movement::of(&simulated::crossing(2, 1)).height_m()).abs() < 0.06, "{height_m}");
    assert!((0.05..0.14).contains(&(hull.sum() * VOXEL_M.powi(3))), "{}", hull.sum());
    let (chest, middle) = ((0.75 * height_m / VOXEL_M) as usize, hull.dim().1 / 2);
    assert_eq!([0, 14, 27].map(|layer| hull[[chest, middle, layer]]), [0.0, 1.0, 0.0]);
    assert_eq!([0, 14, 27].map(|layer| frontal[[chest, middle, layer]].round()), [0.0, 1.0, 1.0]);
}

#[test]
fn a_rig_is_read_from_its_file_and_a_wrong_one_is_explained() {
    let folder = TempDir::new().unwrap();
    lab(&folder, "simulate treadmill set --people 1").succeeds();
    lab(&folder, "energy set/person-001/ball out.png").succeeds();
    assert!(image::open(folder.path().join("out.png")).unwrap().width() > 1000);

    let rig = folder.path().join("set/person-001/ball/cameras.toml");
    let text = fs::read_to_string(&rig).unwrap();
    fs::write(&rig, text.replacen("rvec", "rvecs", 1)).unwrap();
    lab(&folder, "energy set/person-001/ball out.png").exits(1).says(&["cameras.toml", "rvec"]);
    fs::write(&rig, text.replace("tvec = [", "tvec = [0, 0, 4000] #")).unwrap();
    lab(&folder, "energy set/person-001/ball out.png").exits(1).says(&["enclose no body", "metres"]);
}

#[test]
fn reproduce_writes_tables_and_plots() {
    let folder = TempDir::new().unwrap();
    lab(&folder, "reproduce occlusion kinect --people 2").succeeds().prints(&["VHT error", "normal-fast"]);
    let read = |name| fs::read_to_string(folder.path().join("reproduced").join(name)).unwrap();
    assert_contains(&read("occlusion.md"), &["| 90 | 26.7% | 0.0 |", "(occlusion.svg)"]);
    assert_contains(&read("roc-normal-fast.svg"), &["<svg", "GEV", "GEI"]);
}

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn the_model_stays_on_real_legs() {
    let pass = real_data("kth/person01/pass-1.mp4");
    let fit = Run::of(command(&TempDir::new().unwrap(), "fit --json").current_dir(".").arg(pass)).succeeds().json();
    assert_near(&fit["on_silhouette"], 1.0, 0.05);
    assert_near(&fit["cycle_s"], 1.1, 0.1);
}
