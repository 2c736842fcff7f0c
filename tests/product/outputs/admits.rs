//! Someone walks up to a live door.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::broker::{Broker, PASSWORD};
use super::receiver::{Receiver, SECRET};
use super::{AWKWARD, await_output, configure, leave_records, read, reload};
use crate::support::Sandbox;
use crate::support::daemon::{Running, eventually, signal};
use crate::support::door::{ADA, PATIENT_KINECT, STRANGER, kinect, walk};
use crate::support::rig::Rig;

const RELAY: &str = r#"
[[command]]
name = "relay"
run = ["sh", "-c", 'cat >>input; env >environment; printf "%s|%s\n" "$1" "$GAITD_DOOR" >>opened', "sh", "{subject}"]
"#;

fn enrolled(site: &Sandbox) -> String {
    site.record_ada();
    format!("[[subject]]\nid = \"{AWKWARD}\"\nrecordings = [\"ada/*\"]\n")
}

/// Gives the passage and the admit that the daemon printed.
fn walk_up(site: &Sandbox, rig: &Rig, daemon: &mut Running) -> (Value, Value) {
    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    (daemon.await_event("passage"), daemon.await_event("admit"))
}

/// The verdict comes before the walker has left the picture.
fn await_empty_room(site: &Sandbox) {
    site.await_frames(45);
}

#[needs(kinect, mosquitto, python)]
#[test]
fn an_admit_reaches_every_output_past_backlogs_and_dead_receivers() {
    let site = Sandbox::new();
    let (rig, broker) = (kinect(), Broker::new(&site, ""));
    let (dead, busy) = (Receiver::new(|_| None), Receiver::new(|event| (event["event"] == "admit").then_some(200)));
    let all = "events = [\"admit\", \"passage\", \"sensor\"]";
    let outputs =
        [broker.tls_section(), "home_assistant = true\n".into(), dead.entry("dead", all), busy.entry("busy", all)];
    let sections = format!("{}{RELAY}{}", outputs.concat(), enrolled(&site));
    site.write("gaitd.toml", format!("door = \"{AWKWARD}\"\n{PATIENT_KINECT}{sections}"));
    leave_records(&site, "busy", 0..10_000);
    drop(broker.subscribe(Some("away")));
    let (subscriber, mut daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
    let (passage, admit) = walk_up(&site, &rig, &mut daemon);

    let topic = |leaf| format!("gaitd/%3Cb%3EO%27Neil%2F%23%2B%2C%3D1%20%24%28id%29%20%7B%7Bdoor%7D%7D/{leaf}");
    assert_eq!(subscriber.await_json(&topic("admit")), admit);
    assert_eq!(subscriber.await_json(&topic("passage"))["id"], passage["id"]);
    let post = busy.await_post("admit");
    assert_eq!((post.event(), &*post.target), (admit.clone(), "/private-token?door=1"));
    site.write("post.json", json!(post).to_string());
    site.python("verify_webhook.py", &[SECRET, "post.json"]);
    let backlog = await_output(&site, "busy", "lost", 1);
    assert_eq!((&backlog["pending"], &backlog["delivered"]), (&json!(10_000), &json!(1)));

    await_empty_room(&site);
    rig.play(walk(STRANGER, 0).frames());
    eventually("the stranger's passage", || (subscriber.on(&topic("passage")).len() == 2).then_some(()));
    await_output(&site, "dead", "missed_admits", 1);
    assert_eq!(dead.fields("event").iter().filter(|event| *event == "admit").count(), 1);
    assert_eq!(read(&site, "opened"), format!("{AWKWARD}|{AWKWARD}\n"));
    assert_eq!(serde_json::from_str::<Value>(&read(&site, "input")).unwrap(), admit);
    assert!(!read(&site, "environment").contains("KINECT_RIG"));

    let returned = broker.subscribe(Some("away"));
    assert_eq!((returned.on(&topic("passage")).len(), returned.on(&topic("admit")).len()), (2, 0));
    let retained = broker.retained();
    let descriptions: Vec<_> = retained.iter().filter(|(topic, _)| topic.starts_with("homeassistant/")).collect();
    assert_eq!((descriptions.len(), retained.len()), (7, 9));
    for (_, description) in descriptions {
        assert_eq!(serde_json::from_str::<Value>(description).unwrap()["device"]["name"], AWKWARD);
        assert_eq!(description.matches("O'Neil").count(), 1, "the door's name is in no template");
    }
    let log = daemon.stop().succeeds().stderr;
    assert!([PASSWORD, &SECRET[6..], "private-token"].iter().all(|secret| !log.contains(secret)), "{log}");
}

#[needs(kinect, mosquitto)]
#[test]
fn a_hung_broker_gets_the_record_when_it_wakes_but_never_the_admit() {
    let site = Sandbox::new();
    let (rig, broker) = (kinect(), Broker::new(&site, ""));
    configure(&site, &(broker.open_section() + &enrolled(&site)));
    let (subscriber, mut daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
    subscriber.await_latest("gaitd/east/availability", "online");

    signal(broker.pid(), Signal::STOP);
    let (passage, _) = walk_up(&site, &rig, &mut daemon);
    await_output(&site, "mqtt", "missed_admits", 1);
    signal(broker.pid(), Signal::CONT);
    assert_eq!(subscriber.await_json("gaitd/east/passage")["id"], passage["id"]);
    await_output(&site, "mqtt", "pending", 0);
    broker.catch_up(&subscriber);
    assert!(subscriber.on("gaitd/east/admit").is_empty());

    let (_, admit) = walk_up(&site, &rig, &mut daemon);
    assert_eq!(subscriber.await_json("gaitd/east/admit"), admit);
}

#[needs(kinect)]
#[test]
fn a_busy_command_misses_an_admit_outlasts_a_reload_and_tidies_up_when_the_daemon_stops() {
    let (site, rig) = (Sandbox::new(), kinect());
    let script = "trap 'echo shut >>relay; exit' TERM; echo open >>relay; sleep 600 & wait";
    let command = format!("[[command]]\nrun = [\"sh\", \"-c\", \"{script}\"]\ntimeout_s = 300\nmax_running = 1\n");
    let subject = enrolled(&site);
    configure(&site, &(command + &subject));
    let mut daemon = site.daemon(Some(&rig));
    walk_up(&site, &rig, &mut daemon);
    await_empty_room(&site);
    walk_up(&site, &rig, &mut daemon);
    await_output(&site, "command", "missed_admits", 1);

    reload(&site, &subject);
    site.await_frames(100);
    assert_eq!(read(&site, "relay"), "open\n");
    daemon.stop().succeeds();
    assert_eq!(read(&site, "relay"), "open\nshut\n");
}

#[needs(kinect, mosquitto)]
#[test]
fn a_record_outlives_a_broker_restart_and_a_crash_without_its_admit_or_an_erased_name() {
    let site = Sandbox::new();
    let (rig, mut broker) = (kinect(), Broker::new(&site, "queue_qos0_messages true"));
    let mqtt = broker.tls_section() + "home_assistant = true\n";
    configure(&site, &(mqtt.clone() + &enrolled(&site)));
    drop(broker.subscribe(Some("away")));
    let mut daemon = site.daemon(Some(&rig));
    await_output(&site, "mqtt", "state", "working");
    // This broker is set to keep even such messages for the absent, so only its expiry stops it.
    site.gaitd(["outputs", "admit", "mqtt", "--config", "gaitd.toml"]).succeeds();

    broker.stop();
    let (passage, _) = walk_up(&site, &rig, &mut daemon);
    await_output(&site, "mqtt", "pending", 1);
    await_output(&site, "mqtt", "missed_admits", 1);
    site.gaitd(["subject", "erase", AWKWARD, "--yes", "--config", "gaitd.toml"]).succeeds();
    for file in std::fs::read_dir(site.path("state")).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("O'Neil"));
    }
    drop(daemon);

    configure(&site, &mqtt);
    let daemon = site.daemon(Some(&rig));
    assert_eq!(await_output(&site, "mqtt", "state", "failing")["pending"], 1);
    broker.start();
    await_output(&site, "mqtt", "pending", 0);
    let subscriber = broker.subscribe(Some("away"));
    let record = subscriber.await_json("gaitd/east/passage");
    assert_eq!((&record["id"], &record["verdict"]), (&passage["id"], &json!("identified")));
    assert!(record["subject"].is_null() && record["height_m"].is_null());
    assert!(subscriber.on("gaitd/east/admit").is_empty());
    assert!(!format!("{record} {:?} {}", broker.retained(), daemon.log()).contains("Neil"));
}

#[test]
fn a_replay_source_fires_no_output() {
    let (site, receiver) = (Sandbox::new(), Receiver::new(|_| Some(200)));
    let source = "[source]\nkind = \"replay\"\nrecordings = [\"ada/0.mcap\"]\npaced = false\nrepeat = true\n";
    let hook = receiver.entry("hook", "events = [\"admit\", \"passage\", \"sensor\"]");
    configure(&site, &format!("{source}{hook}{RELAY}events = [\"admit\", \"passage\"]\n{}", enrolled(&site)));
    leave_records(&site, "hook", ["old"]);
    let mut daemon = site.daemon(None);
    (0..2).for_each(|_| assert_eq!(daemon.await_event("passage")["admit"], true));
    site.gaitd(["status", "--config", "gaitd.toml"]).succeeds().prints(&["relay", "off, since the source is a replay"]);
    daemon.stop().succeeds();
    assert!(receiver.posts().is_empty() && !site.path("opened").exists());
}
