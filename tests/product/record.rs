//! `gaitd record`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gait_sim::{Company, Person, Route, Scene};
use gait_source::Recording;
use rustix::process::Signal;

use crate::support::daemon::{Running, eventually, signal};
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, STRANGER, empty_room, kinect, walk};
use crate::support::gallery::PEOPLE;
use crate::support::{Run, Sandbox};

fn replaying(recordings: &str, more: &str) -> String {
    format!("[source]\nkind = \"replay\"\nrecordings = [\"{recordings}\"]\npaced = false\n{more}")
}

fn frames(site: &Sandbox, name: &str) -> u64 {
    site.gaitd(["inspect", "--json", name]).succeeds().json()["frames"].as_u64().unwrap()
}

fn names(site: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(site.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_recording_is_lossless_private_and_never_overwritten() {
    let site = Sandbox::new();
    site.record("room.mcap", &empty_room());
    site.write("gaitd.toml", replaying("room.mcap", ""));
    let record = ["record", "--config", "gaitd.toml", "copy.mcap"];
    site.gaitd(record).succeeds().prints(&["6 frames"]);
    let mut copy = Recording::open(site.path("copy.mcap")).unwrap();
    for frame in empty_room().frames() {
        assert_eq!(copy.next_frame().unwrap().unwrap().depth_mm, frame.depth_mm);
    }
    assert_eq!(site.path("copy.mcap").metadata().unwrap().permissions().mode() & 0o007, 0);
    site.gaitd(record).exits(2).says(&["never overwritten"]);
    site.gaitd(["record", "--config", "gaitd.toml", "walks"]).exits(2).says(&[".mcap", "--passages"]);
}

#[test]
fn the_size_limit_ends_a_recording_whose_time_keeps_increasing() {
    let site = Sandbox::new();
    site.record("room.mcap", &empty_room());
    site.write("gaitd.toml", replaying("room.mcap", "repeat = true"));
    site.gaitd(["record", "--config", "gaitd.toml", "--max-mb", "4", "long.mcap"]).succeeds().says(&["limit of 4 MB"]);
    assert!((4_000_000..4_500_000).contains(&site.path("long.mcap").metadata().unwrap().len()));
    let inspected = site.gaitd(["inspect", "--json", "long.mcap"]).succeeds();
    assert!(inspected.json()["frames"].as_u64().unwrap() > 6 && !inspected.stderr.contains("skipped"));
}

#[test]
fn only_whole_lone_walks_are_kept_and_they_enrol() {
    let site = Sandbox::new();
    let walker = |number| walk(ADA, number).walkers.remove(0);
    let there_and_back =
        [walker(0).delay_s(1.0), walker(1).route(Route::leave(5.5)).delay_s(7.0), walker(2).delay_s(14.0)];
    site.record("door/1.mcap", &Scene::new(1, there_and_back));
    site.record("door/2.mcap", &Scene::new(1, walker(3).with(Company::Tailgating, &Person::new(STRANGER))));
    site.record("door/3.mcap", &walk(ADA, 4));
    site.write("gaitd.toml", replaying("door/*", ""));
    let run = site.gaitd(["record", "--config", "gaitd.toml", "--passages", "ada"]).succeeds();
    run.says(&["someone else was in the lane"]).prints(&["Kept 3", "recordings = ["]);
    assert_eq!(names(&site, "ada"), ["walk-001.mcap", "walk-002.mcap", "walk-003.mcap"]);

    site.gaitd(["record", "--config", "gaitd.toml", "--passages", "--count", "1", "ada"]).succeeds();
    assert_eq!(names(&site, "ada").len(), 4);
    site.write("gaitd.toml", ADA_ENTRY);
    assert_eq!(site.gaitd(["enroll", "--config", "gaitd.toml", "--json"]).succeeds().json()["walks"], 4);
}

#[test]
fn a_colleague_and_a_stranger_who_pass_are_not_kept() {
    let [ada, bob, cyd] = PEOPLE;
    let site = Sandbox::with_people(&[bob]);
    for (place, id) in [cyd, bob, ada, ada].into_iter().enumerate() {
        site.save_walk(&format!("door/{place}.mcap"), id, place + 1);
    }
    site.list(&replaying("door/*", ""), &[bob]);
    site.admin("record --passages new").succeeds().says(&["took back", "--subject bob-example"]).prints(&["Kept 2"]);
    assert_eq!(names(&site, "new"), ["walk-001.mcap", "walk-002.mcap"]);
    site.admin("record --passages bob-example").succeeds().prints(&["Kept 1"]);
    site.write("gaitd.toml", "[[subject]]\nid = 'new'\nrecordings = ['new/*']");
    assert_eq!(site.probe(ada)["subject"], "new");
}

#[needs(kinect)]
#[test]
fn the_door_keeps_working_while_an_enrolment_is_recorded() {
    let rig = kinect();
    let site = Sandbox::new();
    site.write("gaitd.toml", PATIENT_KINECT);
    let mut daemon = site.daemon(Some(&rig));
    // Only the daemon has the Kinect on its bus.
    let record = Running::start(&mut site.command(["record", "-c", "gaitd.toml", "--passages", "--count", "1", "ada"]));
    record.await_log("recording to");
    rig.play(walk(ADA, 0).frames());
    assert_eq!(daemon.await_event("passage")["reason"], "empty_gallery");
    record.finish().succeeds();
    assert_eq!(site.gaitd(["replay", "--json", "ada/walk-001.mcap"]).succeeds().events("passage").len(), 1);
    daemon.stop().succeeds();
}

#[needs(kinect)]
#[test]
fn a_recording_survives_any_ending() {
    let rig = kinect();
    let site = Sandbox::new();
    site.write("gaitd.toml", PATIENT_KINECT);
    for (ending, name, status) in [(Signal::INT, "stopped.mcap", Some(0)), (Signal::KILL, "killed.mcap", None)] {
        let record = Running::start(rig.attach(&mut site.command(["record", "--config", "gaitd.toml", name])));
        eventually("frames", || site.path(name).metadata().ok().filter(|file| file.len() > 1_000_000));
        signal(record.pid(), ending);
        assert_eq!(record.finish().status, status);
        assert!(frames(&site, name) >= 3);
    }

    // A limit on the size of files stands in for a full disk.
    let mut command = std::process::Command::new("sh");
    let script = "trap '' XFSZ; ulimit -f 2000; exec \"$0\" record --config gaitd.toml full.mcap";
    command.args(["-c", script, env!("CARGO_BIN_EXE_gaitd")]).current_dir(site.path(""));
    Run::of(rig.attach(&mut command)).exits(1).says(&["full.mcap"]);
    assert!(frames(&site, "full.mcap") >= 3);
}
