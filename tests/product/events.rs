//! The event stream: resuming it, and clients that stop reading it.

use gait_store::Store;
use gaitd::config::Config;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::outputs::receiver::Receiver;
use crate::support::api::{ANY_PORT, Reply};
use crate::support::daemon::eventually;
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, kinect, walk};
use crate::support::gallery::EMPTY_ROOM;
use crate::support::{Sandbox, assert_contains};

const FROM_THE_START: &str = "?after=00000000-0000-7000-8000-000000000000";

/// Logs strangers' passages in a site whose daemon is not running, and gives their ids.
fn log_strangers(site: &Sandbox, count: usize) -> Vec<Value> {
    let stranger = |_| {
        json!({
            "id": Uuid::now_v7(), "time": jiff::Timestamp::now(), "door": "front", "live": true,
            "verdict": "unknown", "reason": "no_match", "admit": false, "alerts": [],
        })
    };
    let passages: Vec<_> = (0..count).map(stranger).collect();
    let mut store = Store::open(&Config::load(&site.path("gaitd.toml")).unwrap().for_store()).unwrap();
    store.log(passages.iter().map(|passage| serde_json::from_value(passage.clone()).unwrap())).unwrap();
    field(passages, "id")
}

fn field(events: impl IntoIterator<Item = Value>, name: &str) -> Vec<Value> {
    events.into_iter().map(|event| event[name].clone()).collect()
}

#[test]
fn a_long_log_is_resumed_paged_and_exported_with_none_lost_or_repeated() {
    let site = Sandbox::with_people(&[]);
    site.list(&format!("{ANY_PORT}{EMPTY_ROOM}"), &[]);
    let ids = log_strangers(&site, 700);
    let daemon = site.daemon(None);
    let (api, cursor) = (site.api(&daemon, "read-only"), ids[99].as_str().unwrap());

    let mut events = api.with("last-event-id", cursor).events("?explain=true");
    let missed = events.backlog();
    assert_eq!(missed[0]["explanation"], "no one enrolled walks enough like this");
    assert_eq!(field(missed, "id"), ids[100..]);
    assert!(api.events(&format!("?after={}", events.last_id)).backlog().is_empty());
    assert_eq!(api.get(&format!("passages?before={cursor}&limit=1"))[0]["id"], ids[98]);

    let export = |query: &str| -> Vec<Value> {
        let csv = api.call(&format!("GET passages.csv{query}")).is(200).text();
        let cells = |row: &str| -> Vec<Value> { row.split(',').map(|cell| cell.trim_matches('"').into()).collect() };
        let column = cells(csv.lines().next().unwrap()).iter().position(|name| name == "id").unwrap();
        csv.lines().skip(1).map(|row| cells(row).swap_remove(column)).collect()
    };
    assert!(export("").iter().eq(ids.iter().rev()));
    assert_eq!(export(&format!("?after={cursor}&limit=300")), ids[100..400]);
    // An open stream does not keep the daemon from stopping.
    daemon.stop().succeeds();
    assert_eq!(events.next(), None);
}

#[needs(kinect, python)]
#[test]
fn stalled_clients_and_a_dead_webhook_cost_no_frame_and_an_admit_is_never_resumed() {
    let (site, rig) = (Sandbox::new(), kinect());
    site.record_ada();
    let dead = Receiver::new(|_| None);
    let webhook = dead.entry("dead", "events = [\"passage\", \"admit\", \"sensor\"]");
    site.write("gaitd.toml", format!("{ANY_PORT}{PATIENT_KINECT}{webhook}{ADA_ENTRY}"));
    // More than a connection's buffers hold, so that the daemon's writes to a stalled client really do block.
    let logged = log_strangers(&site, 4000).len();
    let daemon = site.daemon(Some(&rig));
    let api = site.api(&daemon, "read-only");
    let mut stalled: Vec<_> = (0..10).map(|_| api.events(FROM_THE_START)).collect();
    let mut readers: Vec<_> = (0..40).map(|_| api.events("")).collect();
    assert!(readers.iter_mut().all(|reader| reader.backlog().is_empty()));
    let before = format!("?after={}", readers[0].last_id);

    site.await_frames(15);
    rig.play(walk(ADA, 0).frames());
    for reader in &mut readers {
        assert_eq!(field(reader.take(2), "event"), ["passage", "admit"]);
    }
    dead.await_post("passage");
    site.await_frames(15);
    assert_eq!(site.status()["dropped_frames"], 0);
    assert_contains(
        &api.call("GET /metrics").text(),
        &["gaitd_output_pending{output=\"dead\"} 1", "gaitd_http_streams 50.0"],
    );
    assert_eq!(field(stalled[0].by_ref().skip(logged).take(1), "subject"), ["ada"]);

    rig.fail("unplugged");
    assert_eq!(readers[0].next().unwrap()["state"], "lost");
    assert_eq!(field(api.events(&before).backlog(), "event"), ["passage", "sensor"]);
    let sick = eventually("ill health", || {
        Some(Reply::read(api.begin("GET /healthz", ""))).filter(|r| r.text().contains("sensor_lost"))
    });
    assert_eq!(sick.is(503).json()["status"], "sensor_lost");

    api.check_conformance(&site);

    site.admin("token read-only --rotate").succeeds();
    rig.heal();
    assert_eq!(readers[0].next(), None);
}
