//! One list of problems, wherever it is asked for.

use std::process::Command;

use gait_sim::{Furniture, Scene};
use gait_source::{FrameWriter, McapWriter};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};

use super::date::Date;
use crate::support::api::{ANY_PORT, Api};
use crate::support::daemon::{Running, eventually};
use crate::support::door::{PATIENT_KINECT, empty_room, kinect};
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, small};
use crate::support::{Sandbox, assert_contains};

const ADA: &[&str] = &[PEOPLE[0]];

fn site(settings: &str) -> Sandbox {
    let site = Sandbox::with_people(ADA);
    site.list(&format!("{ANY_PORT}{settings}"), ADA);
    site
}

fn healthz(api: &Api) -> (u16, Value) {
    let reply = api.with("authorization", "").call("GET /healthz");
    (reply.status, reply.json())
}

/// Waits for a problem, and checks that everyone who is asked tells of it alike.
#[track_caller]
fn await_problem(site: &Sandbox, api: &Api, kind: &str, is_failure: bool) {
    let (code, answer) = eventually(kind, || {
        Some(healthz(api)).filter(|(_, answer)| answer["problems"].as_array().unwrap().contains(&json!(kind)))
    });
    assert_eq!((code, answer["status"].as_str().unwrap()), if is_failure { (503, kind) } else { (200, "ok") });
    assert_eq!(answer.as_object().unwrap().len(), 2, "it must say no more than the kinds: {answer}");

    let listed = |status: Value| status["problems"].as_array().unwrap().iter().find(|it| it["kind"] == kind).cloned();
    let [problem, served] = [site.status(), api.get("status")].map(|status| listed(status).unwrap());
    assert_eq!([&problem["failure"], &served["failure"]], [is_failure; 2]);
    site.admin("status").succeeds().prints(&[problem["remedy"].as_str().unwrap()]);
    let gauges = [format!("gaitd_problem{{kind=\"{kind}\"}} 1"), format!("gaitd_healthy {}", u8::from(!is_failure))];
    assert_contains(&api.call("GET /metrics").text(), &[&gauges[0], &gauges[1]]);
}

#[track_caller]
fn await_health(api: &Api) {
    eventually("good health", || (healthz(api) == (200, json!({ "status": "ok", "problems": [] }))).then_some(()));
}

#[needs(python)]
#[test]
fn a_door_that_no_one_may_enter_is_failing_and_a_bad_reload_needs_attention() {
    let site = site(EMPTY_ROOM);
    let daemon = site.daemon(None);
    let api = site.api(&daemon, "read-only");
    await_health(&api);
    site.admin("subject disable ada-example").succeeds();
    await_problem(&site, &api, "no_one_admitted", true);
    site.admin("doctor").exits(1).prints(&["FAILED", "no one may enter"]);
    site.admin("subject enable ada-example").succeeds();
    await_health(&api);

    site.list(&format!("{ANY_PORT}{EMPTY_ROOM}ada = 1\n"), ADA);
    site.admin("reload").exits(2);
    await_problem(&site, &api, "reload_failed", false);
    api.check_conformance(&site);
}

#[test]
fn a_view_that_could_not_show_a_walk_is_a_failure() {
    let mut blocked = empty_room();
    blocked.room.as_mut().unwrap().furniture.push(Furniture::standing(0.0, 2.2, [0.8, 1.1, 0.4]));
    let mut slow = Scene { seconds: Some(1.0), ..empty_room() };
    slow.sensor.fps = 5.0;
    // A depth stands for something that covers the sensor, at that distance.
    let cases = [
        (empty_room(), Some(0), "sensor_blind"),
        (empty_room(), Some(600), "no_floor"),
        (slow, None, "low_frame_rate"),
        (Scene { seconds: Some(1.0), ..blocked }, None, "lane_hidden"),
    ];
    let site = site(&format!("{EMPTY_ROOM}paced = false\n"));
    for (scene, cover_mm, kind) in cases {
        let scene = small(scene);
        std::fs::remove_file(site.path("room.mcap")).unwrap();
        let mut writer = McapWriter::create(&site.path("room.mcap"), scene.sensor.intrinsics()).unwrap();
        for mut frame in scene.frames() {
            cover_mm.inspect(|&depth_mm| frame.pixels_mut().fill(depth_mm));
            writer.write(&frame).unwrap();
        }
        writer.finish().unwrap();
        let daemon = site.daemon(None);
        await_problem(&site, &site.api(&daemon, "read-only"), kind, true);
        daemon.stop().succeeds();
    }
}

#[needs(kinect)]
#[test]
fn a_failing_output_is_a_failure_if_it_carries_admits() {
    let rig = kinect();
    for (events, kind, is_failure) in
        [("'sensor'", "output_failing", false), ("'admit', 'sensor'", "admit_output_failing", true)]
    {
        let site = site(&format!("{PATIENT_KINECT}[[command]]\nrun = ['/bin/false']\nevents = [{events}]\n"));
        rig.fail("unplugged");
        let daemon = site.daemon(Some(&rig));
        let api = site.api(&daemon, "read-only");
        await_problem(&site, &api, "sensor_lost", true);
        rig.heal();
        site.await_frames(30);
        eventually("the sensor", || (healthz(&api).1["status"] != "sensor_lost").then_some(()));
        await_problem(&site, &api, kind, is_failure);
    }
}

#[test]
fn a_store_that_takes_no_writes_is_a_failure() {
    let site = site(EMPTY_ROOM);
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; exec \"$0\" run --config gaitd.toml", env!("CARGO_BIN_EXE_gaitd")]);
    let daemon = Running::start(command.current_dir(site.path("")));
    daemon.await_log("ready");
    let api = site.api(&daemon, "read-only");
    let limit_files = |bytes| {
        let pid = Pid::from_raw(daemon.pid().cast_signed());
        prlimit(pid, Resource::Fsize, Rlimit { current: bytes, ..getrlimit(Resource::Fsize) }).unwrap();
    };
    // That is less than one of SQLite's pages, so each write fails as on a full disk.
    limit_files(Some(4000));
    site.admin("clock --confirm").exits(1);
    await_problem(&site, &api, "store_fault", true);
    limit_files(getrlimit(Resource::Fsize).current);
    await_health(&api);
}

#[needs(faketime)]
#[test]
fn a_doubted_date_is_a_failure_only_if_it_bars_people() {
    let date = Date::new();
    let site = site(EMPTY_ROOM);
    site.admin("enroll").succeeds();
    let daemon = date.set("-45d").daemon(&site);
    let api = site.api(&daemon, "read-only");
    await_problem(&site, &api, "date_unknown", true);
    daemon.await_log("no one with a time limit");
    for (wrong, kind) in [("-45d", "date_behind"), ("+365d", "date_ahead")] {
        date.set("+0");
        await_health(&api);
        date.set(wrong);
        await_problem(&site, &api, kind, false);
    }
}
