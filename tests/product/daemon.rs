//! `gaitd run` and the commands that reach it, on replayed recordings.

pub mod date;
mod dates;
mod health;
mod typos;

use std::collections::HashSet;
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::daemon::{Running, signal};
use crate::support::door::{ADA, ADA_ENTRY, STRANGER, empty_room, walk};
use crate::support::{Sandbox, assert_contains};

const RUN: [&str; 4] = ["run", "--config", "gaitd.toml", "--json"];
const LOOP: &str = "[source]\nkind = \"replay\"\nrecordings = [\"room.mcap\"]\nrepeat = true\n";

/// A site whose daemon watches an empty room for ever.
fn quiet_site() -> Sandbox {
    let site = Sandbox::new();
    site.record("room.mcap", &empty_room());
    site.write("gaitd.toml", LOOP);
    site
}

#[test]
fn a_replay_source_gives_the_events_of_replay_and_ends() {
    let site = Sandbox::new();
    site.record_ada();
    site.record("probes/1.mcap", &walk(ADA, 0));
    site.record("probes/2.mcap", &walk(STRANGER, 0));
    let source = "door = \"Lab\"\n[source]\nkind = \"replay\"\nrecordings = [\"probes/*\"]\npaced = false\n";
    site.write("gaitd.toml", format!("{source}{ADA_ENTRY}"));

    let run = site.gaitd(RUN).succeeds();
    let replay =
        site.gaitd(["replay", "--config", "gaitd.toml", "--json", "probes/1.mcap", "probes/2.mcap"]).succeeds();
    let (passages, replayed) = (run.events("passage"), replay.events("passage"));
    let [ada, stranger] = &passages[..] else { panic!("{passages:?}") };
    for field in ["start_s", "decided_s", "verdict", "subject", "admit", "alerts", "candidates", "height_m"] {
        assert_eq!(ada[field], replayed[0][field], "{field}");
    }
    assert_eq!((&ada["subject"], &ada["door"], &ada["live"]), (&json!("ada"), &json!("Lab"), &json!(false)));
    assert!(ada["recording"].as_str().unwrap().ends_with("probes/1.mcap"));
    assert!(ada["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_ne!(ada["id"], stranger["id"]);
    assert_eq!((&stranger["verdict"], &stranger["candidates"]), (&json!("unknown"), &json!([])));
    assert!(stranger["height_m"].is_null() && replayed[1]["height_m"].is_number());
    assert!(run.events("admit").is_empty());
}

#[test]
fn a_bad_recording_is_named_and_the_rest_are_played() {
    let site = Sandbox::new();
    site.write("1.mcap", "not a recording");
    site.record("2.mcap", &walk(STRANGER, 0));
    site.write("gaitd.toml", "[source]\nkind = \"replay\"\nrecordings = [\"*.mcap\"]\npaced = false\n");
    assert_eq!(site.gaitd(RUN).exits(1).says(&["1.mcap"]).events("passage").len(), 1);

    site.write("gaitd.toml", "[source]\nkind = \"replay\"\nrecordings = [\"1.mcap\"]\nrepeat = true\n");
    site.gaitd(RUN).exits(1).says(&["could not be played"]);
    site.write("gaitd.toml", "[source]\nkind = \"replay\"\nrecordings = [\"nowhere/*\"]\n");
    site.gaitd(RUN).exits(2).says(&["nowhere/*"]);
}

#[test]
fn a_missing_driver_names_its_package() {
    let site = Sandbox::new();
    site.write("gaitd.toml", "[kinect]\nlibrary = \"absent.so\"\n");
    site.gaitd(RUN).exits(1).says(&["absent.so", "libfreenect0.5"]);
}

#[test]
fn impossible_kinect_settings_are_refused() {
    let site = Sandbox::new();
    for (line, key) in
        [("tilt_deg = 40", "tilt_deg"), ("watchdog_s = nan", "watchdog_s"), ("index = 1\nserial = \"A\"", "keep one")]
    {
        site.write("gaitd.toml", format!("[kinect]\n{line}\n"));
        site.gaitd(RUN).exits(2).says(&[key]);
    }
}

#[test]
fn a_state_folder_has_one_daemon_even_after_a_crash() {
    let site = quiet_site();
    site.write("gaitd.toml", format!("state_dir = \"{}\"\n{LOOP}", "far/too/deep/for/a/socket/".repeat(6)));
    let first = site.daemon(None);
    site.gaitd(RUN).exits(1).says(&["already running"]);
    site.await_frames(1);

    drop(first);
    site.gaitd(["status", "--config", "gaitd.toml"]).exits(1).says(&["no daemon is running"]);
    let second = site.daemon(None);
    site.await_frames(1);
    second.stop().succeeds();
}

#[test]
fn a_reload_enrols_and_a_bad_one_changes_nothing() {
    let site = quiet_site();
    let daemon = site.daemon(None);
    site.record_ada();
    site.write("gaitd.toml", format!("door = \"East\"\nstate_dir = \"elsewhere\"\n{LOOP}{ADA_ENTRY}"));
    signal(daemon.pid(), Signal::HUP);
    daemon.await_log("reloaded");
    assert_contains(&daemon.log(), &["`state_dir` takes effect at the next start"]);

    site.write("good.toml", LOOP);
    site.write("gaitd.toml", format!("dor = \"West\"\n{LOOP}"));
    site.gaitd(["reload", "--config", "good.toml"]).exits(1).says(&["nothing was reloaded", "dor"]);
    let status = site.gaitd(["status", "--config", "good.toml", "--json"]).succeeds().json();
    assert_eq!((&status["door"], &status["subjects"]), (&json!("East"), &json!(1)));
    assert_contains(status["reload_error"].as_str().unwrap(), &["dor"]);

    site.write("gaitd.toml", LOOP);
    site.admin("enroll --yes").succeeds();
    site.admin("reload").succeeds();
    assert_eq!((&site.status()["subjects"], &site.status()["reload_error"]), (&json!(0), &Value::Null));
    daemon.stop().succeeds();
}

#[test]
fn systemd_hears_of_readiness_health_and_stopping() {
    let site = quiet_site();
    let systemd = UnixDatagram::bind(site.path("notify")).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    // The shell's process becomes the daemon's, which is how the watchdog's pid can be known beforehand.
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "WATCHDOG_PID=$$ exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_gaitd")]).args(RUN);
    command.current_dir(site.path("")).env("NOTIFY_SOCKET", site.path("notify")).env("WATCHDOG_USEC", "400000");
    let daemon = Running::start(command.args(["--log", "json"]));

    let mut heard = HashSet::new();
    let mut await_message = |wanted: &str| {
        while !heard.contains(wanted) {
            let mut message = [0; 512];
            let length = systemd.recv(&mut message).unwrap();
            heard.insert(String::from_utf8_lossy(&message[..length]).trim().to_owned());
        }
    };
    await_message("READY=1");
    await_message("WATCHDOG=1");
    signal(daemon.pid(), Signal::TERM);
    await_message("STOPPING=1");

    let log = daemon.finish().succeeds().stderr;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["level"] == "INFO" && line["message"].as_str().unwrap().contains("ready")));
    assert!(!site.path("state/control.sock").exists());
}
