//! The API as an integrator uses it. Every answer is also checked against the OpenAPI document.

use serde_json::{Value, json};

use crate::support::api::{ANY_PORT, AWKWARD, AWKWARD_IN_URL};
use crate::support::daemon::eventually;
use crate::support::gallery::{EMPTY_ROOM, PEOPLE};
use crate::support::{Sandbox, assert_contains};

#[needs(python)]
#[test]
fn an_awkward_id_stays_text_from_enrolment_to_erasure() {
    let site = Sandbox::with_people(&PEOPLE[..1]);
    site.save_walk("probe.mcap", PEOPLE[0], 0);
    let entry = format!("[[subject]]\nid = \"{AWKWARD}\"\nrecordings = [\"{}/*\"]\n", PEOPLE[0]);
    site.write("gaitd.toml", format!("{ANY_PORT}{}{entry}", EMPTY_ROOM.replace("room", "probe")));
    let daemon = site.daemon(None);
    let (api, path) = (site.api(&daemon, "operator"), format!("subjects/{AWKWARD_IN_URL}"));
    let mut events = api.events("");

    let subject = api.get(&path);
    assert_eq!((&subject["id"], &api.get("subjects")), (&json!(AWKWARD), &json!([subject])));
    assert_eq!(subject["quality"]["grade"], "fair");
    assert!(api.get("accuracy")["stranger_rate"].is_null());
    let picture = api.call(&format!("GET {path}/walks/{}/gev.png", subject["walks"][0]["uid"].as_str().unwrap()));
    assert!(picture.is(200).body.starts_with(b"\x89PNG"));
    let seen = eventually("a walker in view", || Some(api.get("view")).filter(|view| view["people"][0].is_object()));
    assert_eq!(seen["lane"].as_array().unwrap().len(), 4);

    let event = events.next().unwrap();
    assert_eq!((&event["subject"], &event["admit"]), (&json!(AWKWARD), &json!(true)));
    let theirs = format!("?subject={AWKWARD_IN_URL}");
    let is_it = |passage: &Value| passage["id"] == event["id"];
    let logged = eventually("the log", || {
        api.get(&format!("passages{theirs}")).as_array()?.iter().find(|it| is_it(it)).cloned()
    });
    assert_eq!((&logged["height_m"], &logged["explanation"]), (&event["height_m"], &Value::Null));
    assert_contains(&api.call(&format!("GET passages.csv{theirs}")).is(200).text(), &[&format!(",\"'{AWKWARD}\",")]);
    let metrics = api.call("GET /metrics").is(200).text();
    assert_contains(&metrics, &["gaitd_subjects 1.0\n", "gaitd_sensor_up 1.0\n", "gaitd_admits_total 0\n"]);
    assert!(!metrics.contains("Neil") && !metrics.contains("verdict=\"identified\"} 0"), "{metrics}");

    assert_eq!(api.call(&format!("POST {path}/disable")).is(200).json()["standing"], "disabled");
    assert_eq!(api.call(&format!("POST {path}/enable")).is(200).json()["standing"], "active");
    api.send(&format!("PATCH {path}"), json!({ "name": "Other" })).refuses(409, "gaitd.toml");
    assert_eq!(api.call(&format!("DELETE {path}")).is(200).json()["walks"], 3);
    api.call(&format!("GET {path}")).refuses(404, "no subject");
    let actions: Vec<_> = api.get("audit").as_array().unwrap().iter().map(|entry| entry["action"].clone()).collect();
    assert_eq!(actions, ["erased", "enabled", "disabled", "enrolled"]);
    let resumed = api.events("?after=00000000-0000-7000-8000-000000000000").backlog();
    assert!(resumed.iter().any(is_it));
    assert!(!json!([resumed, api.get("passages")]).to_string().contains("Neil"));
    assert!(api.get("accuracy")["miss_rate"].is_null());
    assert_eq!(api.get("status")["role"], "operator");
    api.check_conformance(&site);
}

#[needs(python)]
#[test]
fn wrong_requests_are_told_what_is_wrong() {
    let site = Sandbox::with_people(&[]);
    site.list(&format!("{ANY_PORT}{EMPTY_ROOM}[badge]\nbefore_s = 0\n"), &[]);
    let daemon = site.daemon(None);
    let api = site.api(&daemon, "operator");
    for (request, body, status, phrase) in [
        ("GET passages?limit=1001", "", 400, "at most 1000"),
        ("GET passages?verdict=maybe", "", 400, "identified, unknown"),
        ("GET passages.csv?since=yesterday", "", 400, "since"),
        ("GET passages?subjects=ada", "", 400, "unknown field `subjects`"),
        ("GET passages?subject=ada", "", 404, "no subject"),
        ("GET audit?limit=1001", "", 400, "at most 1000"),
        ("GET events?after=7", "", 400, "the id of an event"),
        ("GET subjects/a%0Ab", "", 400, "one line"),
        ("GET nothing", "", 404, "openapi.json"),
        ("PUT status", "", 405, "openapi.json"),
        ("POST claims", "{", 400, "JSON"),
        ("POST claims", &"[".repeat(9000), 422, "expected a string"),
        ("POST claims", r#"{"subject": ""}"#, 422, "must not be empty"),
        ("POST claims", &" ".repeat(16385), 413, "16384 bytes"),
        ("POST enrolment", r#"{"id": "ada", "walks": 1}"#, 409, "2 to 20 walks"),
    ] {
        api.send(request, body).refuses(status, phrase);
    }
    assert_eq!(api.send("POST claims", json!({ "subject": "ada" })).is(200).json()["reason"], "no_walk");

    assert_eq!(api.send("POST enrolment", json!({ "id": "ada" })).is(201).json()["stage"], "walking");
    api.send("POST enrolment", json!({ "id": "bob" })).refuses(409, "finish or cancel");
    api.call("POST enrolment/save").refuses(409, "at least 2 accepted walks");
    api.call("DELETE enrolment").is(204);
    assert_eq!((&api.get("enrolment")["stage"], api.get("subjects")), (&json!("stopped"), json!([])));
    api.check_conformance(&site);
}
