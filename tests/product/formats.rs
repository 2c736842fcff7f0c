//! Reading and converting whole recordings.

use std::fs;

use gait_core::{Frame, Intrinsics};
use gait_source::{FrameWriter, McapWriter};

use crate::support::frames::{pgm, ramp, read_all, write_folder};
use crate::support::{Run, Sandbox, assert_near};

#[test]
fn png_and_mcap_lose_nothing_and_overwrite_nothing() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(40));
    sandbox.gaitd(["convert", "walk", "new/walk.mcap"]).succeeds().prints(&["40 frames"]);
    sandbox.gaitd(["convert", "new/walk.mcap", "again"]).succeeds();
    for output in ["again", "new/walk.mcap"] {
        sandbox.gaitd(["convert", "walk/00000.png", output]).exits(2).says(&[output, "never overwritten"]);
        assert_eq!(read_all(&sandbox.path(output)), ramp(40));
    }
}

#[test]
fn a_failed_conversion_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(20));
    (10..20).for_each(|k| sandbox.write(format!("walk/{k:05}.png"), ""));
    for output in ["copy", "copy.mcap"] {
        sandbox.gaitd(["convert", "walk", output]).exits(1).says(&["10 of 20 frames", "00010.png"]);
        assert!(!sandbox.path(output).exists());
    }
}

#[test]
fn a_fakenect_dump_shows_what_a_kinect_would_see_across_its_clock_wrap() {
    let sandbox = Sandbox::new();
    let camera = Intrinsics::kinect(320, 240);
    let mut frames = [0.0, 70.5, 70.7, 200.0].map(|time_s| Frame { time_s, ..Frame::blank(camera) });
    frames.iter_mut().for_each(|frame| frame.depth_mm[[100, 50]] = 1825);
    write_folder(&sandbox.path("walk"), &frames);
    sandbox.gaitd(["convert", "walk", "dump", "--to", "fakenect"]).succeeds();
    let dumped = read_all(&sandbox.path("dump"));
    assert_eq!(dumped.len(), frames.len());
    for (dumped, original) in dumped.iter().zip(frames) {
        assert!((dumped.time_s - original.time_s).abs() < 1e-6, "{}", dumped.time_s);
        assert_eq!((dumped.depth_mm[[200, 100]], dumped.depth_mm[[200, 104]]), (1824, 0));
    }
}

#[test]
fn a_dump_is_read_with_its_devices_calibration() {
    let sandbox = Sandbox::new();
    sandbox.write("dump/INDEX.txt", "r-1.0-5.ppm\nd-1.0-5.pgm\n");
    sandbox.write("dump/d-1.0-5.pgm", pgm(640, 480, vec![900_u16.to_le_bytes(); 640 * 480]));
    let device = |pixel_size: f32| {
        let plane =
            format!(r#""dcmos_emitter_distance":7.5,"reference_distance":120,"reference_pixel_size":{pixel_size}"#);
        sandbox.write(
            "dump/device.json",
            format!(r#"{{"const_shift":200,"reg_info":{{"zero_plane_info":{{{plane}}}}}}}"#),
        );
        sandbox.gaitd(["inspect", "--json", "dump"])
    };
    let found = device(0.1).succeeds().json();
    assert_near(&found["fx"], 600.0, 0.01);
    assert_near(&found["median_depth_m"], 1.786, 1e-4);
    device(0.0).exits(1).says(&["device.json", "impossible calibration"]);
}

#[test]
fn unlisted_images_go_in_natural_order_at_the_given_rate_and_unit() {
    let sandbox = Sandbox::new();
    for k in [10_u16, 2, 1] {
        sandbox.write(format!("walk/depth{k}.PGM"), pgm(4, 3, [(5000 + 5 * k).to_be_bytes(); 12]));
        sandbox.write(format!("walk/mask{k}.pgm"), "P5 4 3 255\n000000000000");
    }
    sandbox.write("walk/._depth1.PGM", "left by a file manager");
    sandbox.write("walk/recording.toml", "\u{feff}units_per_metre = 5000\r\nfps = 10\r\n");
    let found: Vec<_> = read_all(&sandbox.path("walk")).iter().map(|frame| (frame.time_s, frame.pixels()[0])).collect();
    assert_eq!(found, [(0.0, 1001), (0.1, 1002), (0.2, 1010)]);
}

#[test]
fn an_index_may_be_saved_as_on_windows() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(2));
    sandbox.write("walk/depth.txt", "\u{feff}# depth\r\n\r\n1305031102.5\t00001.png # first\r\n 1305031103  00000.png");
    let found: Vec<_> = read_all(&sandbox.path("walk")).iter().map(|frame| (frame.time_s, frame.pixels()[1])).collect();
    assert_eq!(found, [(0.0, 1011), (0.5, 1001)]);
}

#[test]
fn an_mcap_file_is_readable_up_to_any_cut_and_past_a_damaged_chunk() {
    let (sandbox, frames) = (Sandbox::new(), ramp(4));
    let (whole, broken) = (sandbox.path("whole.mcap"), sandbox.path("broken.mcap"));
    let mut writer = McapWriter::create(&whole, frames[0].intrinsics).unwrap();
    let ends: Vec<usize> =
        frames.iter().map(|frame| writer.write(frame).map(|()| writer.bytes() as usize).unwrap()).collect();
    writer.finish().unwrap();
    let mut bytes = fs::read(whole).unwrap();

    for cut in (ends[0]..bytes.len()).step_by(37).chain(ends.clone()) {
        fs::write(&broken, &bytes[..cut]).unwrap();
        assert!(read_all(&broken).len() >= ends.iter().filter(|&&end| end <= cut).count(), "cut at {cut}");
        assert!(frames.starts_with(&read_all(&broken)));
    }
    fs::write(&broken, [&bytes[..ends[1]], &[0; 4096]].concat()).unwrap();
    assert_eq!(
        sandbox.gaitd(["inspect", "--json", "broken.mcap"]).says(&["broken.mcap: is cut short"]).json()["frames"],
        2
    );

    bytes[ends[1].midpoint(ends[2])] ^= 1;
    fs::write(&broken, bytes).unwrap();
    assert_eq!(read_all(&broken), [0, 1, 3].map(|k| frames[k].clone()));
}

#[test]
fn decoding_ahead_changes_nothing() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(50));
    sandbox.gaitd(["convert", "walk", "walk.mcap"]).succeeds();
    for (source, threads) in [("walk", "1"), ("walk", "4"), ("walk.mcap", "1"), ("walk.mcap", "4")] {
        let copy = format!("{source}-{threads}");
        Run::of(sandbox.command(["convert", source, &copy]).env("RAYON_NUM_THREADS", threads)).succeeds();
        assert_eq!(read_all(&sandbox.path(&copy)), ramp(50), "{copy}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(2));
    let (_, closed) = std::io::pipe().unwrap();
    let run = crate::support::Run::of(sandbox.command(["inspect", "walk"]).stdout(closed)).succeeds();
    assert_eq!(run.stderr, "");
}
