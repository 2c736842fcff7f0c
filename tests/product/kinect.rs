//! The daemon on the real libfreenect, over the stand-in for libusb and through fakenect.

use std::process::Command;

use gait_core::Frame;
use gait_sim::Scene;
use gait_source::Recording;
use gait_source::disparity::{Calibration, DepthTable};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::daemon::{Running, eventually, signal};
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, STRANGER, kinect, walk};
use crate::support::rig::Rig;
use crate::support::{Run, Sandbox, assert_contains, assert_near};

fn site(config: &str) -> Sandbox {
    let site = Sandbox::new();
    site.write("gaitd.toml", config);
    site
}

#[needs(kinect)]
#[test]
fn a_walk_through_the_driver_gets_the_verdict_of_its_replay() {
    let rig = kinect();
    let site = site(&format!("{PATIENT_KINECT}serial = \"RIG0000000000001\"\nled = true\ntilt_deg = -12\n{ADA_ENTRY}"));
    site.record_ada();
    let mut daemon = site.daemon(Some(&rig));
    site.await_frames(1);

    rig.play(walk(ADA, 0).frames());
    let (passage, admit) = (daemon.await_event("passage"), daemon.await_event("admit"));
    let replayed = &site.gaitd(["replay", "--config", "gaitd.toml", "--json", "ada/0.mcap"]).events("passage")[0];
    for field in ["verdict", "subject", "admit", "alerts"] {
        assert_eq!(passage[field], replayed[field], "{field}");
    }
    assert_near(&passage["height_m"], replayed["height_m"].as_f64().unwrap(), 0.01);
    assert_near(&passage["cycle_s"], replayed["cycle_s"].as_f64().unwrap(), 0.02);
    assert_eq!((&admit["subject"], &admit["passage"], &admit["live"]), (&json!("ada"), &passage["id"], &json!(true)));
    let [time, expires] =
        ["time", "expires"].map(|key| admit[key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert!(time < expires && expires.duration_since(time).as_secs() <= 3);

    rig.play(walk(STRANGER, 0).frames());
    assert_eq!(daemon.await_event("passage")["verdict"], "unknown");
    eventually("the red light", || rig.report("motor").contains(&"led 2".into()).then_some(()));
    let lit: Vec<_> = rig.report("motor").into_iter().filter(|command| command != "led 0").collect();
    assert_eq!(lit, ["tilt -12", "led 1", "led 2"]);
    assert_eq!(daemon.stop().succeeds().events("admit").len(), 1);
}

#[needs(kinect)]
#[test]
fn a_walk_cut_by_a_fault_admits_no_one() {
    let rig = kinect();
    let site = site(&format!("{PATIENT_KINECT}{ADA_ENTRY}"));
    site.record_ada();
    let mut daemon = site.daemon(Some(&rig));
    // The picture freezes 1.3 s into the walk, so that the fault cannot come too late.
    let frames: Vec<_> = Scene { seconds: Some(1.3), ..walk(ADA, 0) }.frames().collect();
    rig.play(frames.iter().chain([&frames[38]; 100]).cloned());
    eventually("the walk", || (rig.report("sent").len() >= frames.len()).then_some(()));
    rig.fail("unplugged");

    let passage = daemon.await_event("passage");
    assert_eq!((&passage["reason"], &passage["admit"]), (&json!("interrupted"), &json!(false)));
    assert_eq!(daemon.await_event("sensor")["state"], "lost");
    assert!(daemon.stop().succeeds().events("admit").is_empty());
}

#[needs(kinect)]
#[test]
fn a_kinect_is_picked_up_when_it_is_plugged_in() {
    let rig = kinect();
    let site = site(&format!("{PATIENT_KINECT}led = true\n"));
    rig.fail("unplugged");
    let mut daemon = site.daemon(Some(&rig));
    assert_eq!(daemon.await_event("sensor")["reason"], "not_connected");
    assert_eq!(site.status()["state"], "lost");

    rig.fail("no-motor");
    assert_eq!(daemon.await_event("sensor")["state"], "back");
    let sensor = &site.status()["sensor"];
    assert_eq!(sensor["serial"], "RIG0000000000001");
    assert_near(&sensor["calibration"]["reference_pixel_size"], 0.1042, 1e-6);
    assert_eq!(daemon.stop().succeeds().says(&["without the tilt and LED"]).events("sensor").len(), 2);
}

#[needs(kinect)]
#[test]
fn another_kinect_is_not_taken_for_the_one_configured() {
    let rig = kinect();
    for (choice, named) in [("serial = \"A00365\"", "A00365"), ("index = 1", "index 1")] {
        let site = site(&format!("{PATIENT_KINECT}{choice}\n"));
        let event = site.daemon(Some(&rig)).await_event("sensor");
        assert_contains(event["detail"].as_str().unwrap(), &[named]);
    }
}

/// The status's `sensor` once a daemon with these settings is streaming from one of these Kinects.
fn opened(rig: &Rig, kinects: &str, settings: &str) -> Value {
    rig.plug_in(kinects);
    let site = site(&format!("{PATIENT_KINECT}{settings}\n"));
    let _daemon = site.daemon(Some(rig));
    site.await_frames(1);
    site.status()["sensor"].take()
}

#[needs(kinect)]
#[test]
fn a_kinect_that_cannot_be_opened_does_not_shift_the_others() {
    for choice in ["serial = \"RIG0000000000003\"", "index = 2"] {
        let rig = kinect();
        assert_eq!(opened(&rig, "1414+denied 1414 1473 1414", choice)["serial"], "RIG0000000000003");
        assert_eq!(rig.report("claimed"), ["3"]);
    }
}

#[needs(kinect)]
#[test]
fn a_serial_number_that_cannot_be_read_is_not_given_as_zeros() {
    let rig = kinect();
    assert_eq!(opened(&rig, "1473+no-audio", "")["serial"], Value::Null);
    let site = site(&format!("{PATIENT_KINECT}serial = \"RIG0000000000001\"\n"));
    assert_contains(site.daemon(Some(&rig)).await_event("sensor")["detail"].as_str().unwrap(), &["may not read"]);
    site.write("gaitd.toml", "[kinect]\nserial = \"0000000000000000\"\n");
    site.gaitd(["run", "--config", "gaitd.toml"]).exits(2).says(&["gaitd.toml", "all zeros", "gaitd doctor"]);
}

#[needs(kinect)]
#[test]
fn the_motor_of_a_later_model_tilts_or_says_why_not() {
    let cases = [
        ("1473+firmware", 0, None),
        ("1473", 0, Some("firmware")),
        ("1473+firmware+no-audio", 0, Some("audio device")),
        ("1473 1414 1414", 1, Some("another Kinect's motor")),
    ];
    for (kinects, index, fault) in cases {
        let rig = kinect();
        let sensor = opened(&rig, kinects, &format!("index = {index}\ntilt_deg = -12"));
        match fault {
            Some(fault) => assert_contains(sensor["motor_fault"].as_str().unwrap(), &[fault]),
            None => assert_eq!(sensor["motor_fault"], Value::Null),
        }
        assert_eq!(rig.report("motor").contains(&"tilt -12".into()), fault.is_none(), "{kinects}");
    }
}

#[needs(kinect)]
#[test]
fn no_capture_process_outlives_the_daemon() {
    let rig = kinect();
    let site = site(PATIENT_KINECT);
    rig.fail("stuck-closing");
    for (ending, status) in [(Signal::TERM, Some(0)), (Signal::KILL, None)] {
        let daemon = site.daemon(Some(&rig));
        site.await_frames(1);
        let stat = format!("/proc/{}/stat", daemon.children()[0]);
        signal(daemon.pid(), ending);
        assert_eq!(daemon.finish().status, status);
        let is_alive = || std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
        eventually("the child's end", || (!is_alive()).then_some(()));
    }
}

#[needs(kinect)]
#[test]
fn a_reload_drops_no_frame() {
    let rig = kinect();
    let site = site(PATIENT_KINECT);
    site.record_ada();
    let daemon = site.daemon(Some(&rig));
    site.await_frames(1);
    let child = daemon.children();
    site.write("gaitd.toml", format!("{PATIENT_KINECT}{ADA_ENTRY}"));
    site.gaitd(["reload", "--config", "gaitd.toml"]).succeeds();
    let status = site.status();
    assert_eq!(["subjects", "dropped_frames", "sensor_losses"].map(|key| status[key].as_u64()), [1, 0, 0].map(Some));
    assert_eq!(daemon.children(), child);
}

/// Records a moment with no daemon, and gives the last frame.
fn capture(rig: &Rig, site: &Sandbox, name: &str) -> Frame {
    Run::of(rig.attach(&mut site.command(["record", "--config", "gaitd.toml", "--seconds", "0.2", name]))).succeeds();
    let mut recording = Recording::open(site.path(name)).unwrap();
    std::iter::from_fn(|| recording.next_frame().unwrap().cloned()).last().unwrap()
}

#[needs(kinect)]
#[test]
fn depth_arrives_exactly_and_lost_packets_are_no_reading() {
    let table = DepthTable::new(&Calibration::default());
    let mut ramp = Frame::blank(Calibration::default().intrinsics());
    ramp.pixels_mut().iter_mut().zip((400..1050).cycle()).for_each(|(pixel, raw)| *pixel = table.millimetres(raw));
    let rig = Rig::new([ramp.clone()]);
    let site = site(PATIENT_KINECT);
    let whole = capture(&rig, &site, "whole.mcap");
    // The device reports single-precision constants, which can move a value across a millimetre's edge.
    assert!(whole.pixels().iter().zip(ramp.pixels()).all(|(got, sent)| got.abs_diff(*sent) <= 1));

    rig.fail("lose-five");
    let holed = capture(&rig, &site, "holed.mcap");
    let changed: Vec<_> = holed.pixels().iter().zip(whole.pixels()).filter(|(holed, whole)| holed != whole).collect();
    assert!(changed.iter().all(|(holed, _)| **holed == 0));
    assert!(changed.len().abs_diff(5 * 1748 * 8 / 11) <= 16, "{}", changed.len());
}

#[needs(fakenect)]
#[test]
fn fakenect_plays_a_walk_to_the_daemon() {
    let site = site(&format!("{PATIENT_KINECT}{ADA_ENTRY}"));
    site.record_ada();
    site.gaitd(["convert", "ada/0.mcap", "dump", "--to", "fakenect"]).succeeds();
    // The wrapper does not replace itself with the program, so it is asked only for the environment that it would set.
    let printed = Run::of(Command::new("fakenect").args(["dump", "printenv", "LD_LIBRARY_PATH"])).succeeds().stdout;
    let mut command = site.command(["run", "--config", "gaitd.toml", "--json"]);
    let mut daemon = Running::start(command.env("LD_LIBRARY_PATH", printed.trim()).env("FAKENECT_PATH", "dump"));
    assert_eq!(daemon.await_event("admit")["subject"], "ada");
    assert_eq!(daemon.await_event("sensor")["state"], "lost");
    daemon.stop().succeeds();
}
