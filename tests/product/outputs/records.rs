//! The outbox, and outputs over the life of a daemon.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::broker::Broker;
use super::receiver::Receiver;
use super::{await_output, configure, leave_records, read, reload};
use crate::support::Sandbox;
use crate::support::daemon::eventually;
use crate::support::door::kinect;

const SENSOR: &str = "events = [\"sensor\"]";

#[needs(kinect)]
#[test]
fn records_keep_their_order_through_an_outage_and_step_around_a_refusal() {
    let (site, rig, calls) = (Sandbox::new(), kinect(), AtomicUsize::new(0));
    let statuses = [503, 200, 422, 200, 200];
    let receiver = Receiver::new(move |_| statuses.get(calls.fetch_add(1, Ordering::Relaxed)).copied());
    configure(&site, &receiver.entry("hook", SENSOR));
    leave_records(&site, "hook", ["a", "b", "c"]);
    let _daemon = site.daemon(Some(&rig));
    await_output(&site, "hook", "delivered", 3);
    assert_eq!(await_output(&site, "hook", "pending", 0)["state"], "working");
    assert_eq!(receiver.fields("id"), ["a", "a", "b", "c", "b"]);
    assert!(receiver.posts().iter().all(|post| post.event()["id"] == post.headers["webhook-id"]));
}

#[needs(kinect)]
#[test]
fn a_record_that_the_store_refuses_is_still_sent_once() {
    let (site, rig) = (Sandbox::new(), kinect());
    let [up, down] = [200, 503].map(|status| Receiver::new(move |_| Some(status)));
    configure(&site, &(up.entry("up", SENSOR) + &down.entry("down", SENSOR)));
    leave_records(&site, "up", [""; 0]);
    let refuse = "CREATE TRIGGER no_room BEFORE INSERT ON outbox BEGIN SELECT RAISE(ABORT, 'no room'); END";
    rusqlite::Connection::open(site.path("state/store.db")).unwrap().execute_batch(refuse).unwrap();
    rig.fail("unplugged");
    let _daemon = site.daemon(Some(&rig));
    assert_eq!(up.await_post("sensor").event()["state"], "lost");
    assert_eq!(await_output(&site, "down", "lost", 1)["pending"], 0);
}

#[needs(kinect)]
#[test]
fn outputs_follow_a_reload_and_keep_their_records() {
    let (site, rig) = (Sandbox::new(), kinect());
    let [wrong, right, removed, door] = [503, 200, 200, 200].map(|status| Receiver::new(move |_| Some(status)));
    configure(
        &site,
        &[wrong.entry("hook", SENSOR), wrong.entry("door", SENSOR), removed.entry("gone", SENSOR)].concat(),
    );
    let _daemon = site.daemon(Some(&rig));
    site.await_frames(1);
    rig.fail("unplugged");
    await_output(&site, "gone", "delivered", 1);
    let failing = await_output(&site, "hook", "state", "failing");
    assert!(failing["fault"].as_str().unwrap().contains("answered 503"), "{failing}");

    reload(&site, &[right.entry("hook", SENSOR), door.entry("door", "")].concat());
    rig.heal();
    await_output(&site, "hook", "delivered", 2);
    assert_eq!(right.fields("state"), ["lost", "back"]);
    assert_eq!(removed.fields("state"), ["lost"]);
    await_output(&site, "door", "lost", 1);
    assert!(door.posts().is_empty(), "an old record must not reach what now takes only admits");
}

#[needs(kinect, mosquitto)]
#[test]
fn the_broker_knows_whether_the_door_is_there() {
    let site = Sandbox::new();
    let (rig, mut broker) = (kinect(), Broker::new(&site, ""));
    let (mqtt, availability) = (broker.open_section(), "gaitd/east/availability");
    configure(&site, &format!("{mqtt}home_assistant = true\n"));
    let (subscriber, daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
    let state = json!({ "sensor": "streaming", "subjects": 0, "healthy": false, "problems": ["no_one_admitted"] });
    subscriber.await_latest("gaitd/east/state", &state.to_string());
    subscriber.await_latest(availability, "online");
    drop(daemon);
    subscriber.await_latest(availability, "offline");

    let daemon = site.daemon(Some(&rig));
    subscriber.await_latest(availability, "online");
    broker.stop();
    std::fs::remove_file(site.path("mosquitto.db")).unwrap();
    broker.start();
    eventually("all to be retained again", || (broker.retained().len() == 9).then_some(()));

    reload(&site, &format!("{mqtt}topic = \"site/west\"\n"));
    broker.subscribe(None).await_latest("site/west/availability", "online");
    daemon.stop().succeeds();
    let retained = broker.retained();
    assert!(
        retained.len() == 2 && retained.contains(&("site/west/availability".into(), "offline".into())),
        "{retained:?}"
    );
}

#[needs(kinect)]
#[test]
fn a_command_that_overruns_may_tidy_up_and_is_then_gone_with_its_children() {
    let (site, rig) = (Sandbox::new(), kinect());
    let script = "trap 'echo tidied >>said' TERM; (trap '' TERM; exec sleep 600) & echo $$ $! >>pids; wait; wait";
    configure(&site, &format!("[[command]]\nrun = [\"sh\", \"-c\", \"{script}\"]\ntimeout_s = 2\n{SENSOR}\n"));
    leave_records(&site, "command", ["a"]);
    let daemon = site.daemon(Some(&rig));
    let failing = await_output(&site, "command", "state", "failing");
    assert!(failing["fault"].as_str().unwrap().contains("timeout_s") && failing["pending"] == 1, "{failing}");
    assert!(read(&site, "said").starts_with("tidied"));
    let pids = read(&site, "pids");
    assert!(!daemon.children().contains(&pids.split(' ').next().unwrap().parse().unwrap()), "a zombie is left");

    daemon.stop().succeeds();
    for pid in read(&site, "pids").split_whitespace() {
        let command = || std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        eventually("its processes to end", || command().is_empty().then_some(()));
    }
}
