//! A door that requires a badge, with a Kinect and the API. `claims.rs` tests the rules one by one.

use gait_sim::{Person, Scene, Walker};
use serde_json::{Value, json};

use crate::claims::queue;
use crate::support::Sandbox;
use crate::support::api::{ANY_PORT, Api, Reply};
use crate::support::daemon::eventually;
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, STRANGER, empty_room, kinect, walk};
use crate::support::rig::Rig;
use crate::support::stage::{ENROLMENT_WALKS, STAFF, foyer, id};

#[needs(kinect)]
#[test]
fn a_badge_admits_its_owner_once_and_no_one_else() {
    let (site, rig) = (Sandbox::new(), kinect());
    site.record_ada();
    let badge = "[badge]\nrequired = true\nbefore_s = 30\nafter_s = 30\n";
    site.write("gaitd.toml", format!("{ANY_PORT}{PATIENT_KINECT}{badge}{ADA_ENTRY}"));
    let mut daemon = site.daemon(Some(&rig));
    let reader = site.api(&daemon, "badge");
    let play = |person| {
        let frames: Vec<_> = walk(person, 0).frames().collect();
        let length = frames.len() as u64;
        rig.play(frames);
        site.await_frames(length + 15);
    };
    let claim = json!({ "subject": "ada" }).to_string();

    site.await_frames(15);
    let early = reader.begin("POST claims", &claim);
    play(STRANGER);
    let answer = Reply::read(early).is(200).json();
    assert_eq!((&answer["verified"], &answer["reason"]), (&json!(false), &json!("claim_rejected")));
    assert_eq!(daemon.await_event("passage")["id"], answer["passage"]);

    play(ADA);
    assert_eq!(site.status()["passages"], 1);
    let answer = reader.send("POST claims", &claim).is(200).json();
    assert_eq!((&answer["verified"], &answer["admit"]), (&json!(true), &json!(true)));
    let admit = daemon.await_event("admit");
    assert_eq!((&admit["subject"], &admit["passage"]), (&json!("ada"), &answer["passage"]));

    let _again = reader.begin("POST claims", &claim);
    site.await_frames(15);
    assert_eq!(daemon.stop().succeeds().events("admit").len(), 1);
}

#[needs(kinect)]
#[test]
fn a_queue_is_admitted_one_by_one_except_whoever_holds_anothers_badge() {
    let empty = Scene { seconds: Some(0.2), ..foyer([]) };
    let (site, rig) = (Sandbox::new(), Rig::new(empty.frames()));
    let mut config = format!("{ANY_PORT}{PATIENT_KINECT}[badge]\nrequired = true\n");
    for (id, person) in (0..5).map(|place| (id(place), Person::new(STAFF[place]))) {
        for walk in 0..ENROLMENT_WALKS {
            site.record(&format!("{id}/{walk}.mcap"), &foyer([Walker::new(&person, 0, walk)]));
        }
        config += &format!("[[subject]]\nid = '{id}'\nrecordings = ['{id}/*']\n");
    }
    site.write("gaitd.toml", config);
    let daemon = site.daemon(Some(&rig));
    let (reader, viewer) = (site.api(&daemon, "badge"), site.api(&daemon, "read-only"));
    let frames = || viewer.get("status")["frames"].as_f64().unwrap();
    site.await_frames(15);

    for (spacing_s, badges, admits) in [(2.0, "abcde", [true; 5]), (3.0, "acdde", [true, false, false, true, true])] {
        let (scene, times_s) = queue(&STAFF[..5], spacing_s);
        rig.play(scene.frames());
        // The badges keep time by the frames, which a busy machine may deliver slowly.
        let first = frames();
        let present = |(time_s, badge): (&f64, char)| {
            eventually("the walker", || (frames() >= first + 30.0 * time_s).then_some(()));
            reader.begin("POST claims", &json!({ "subject": badge }).to_string())
        };
        let pending: Vec<_> = times_s.iter().zip(badges.chars()).map(present).collect();
        let answers: Vec<_> = pending.into_iter().map(|claim| Reply::read(claim).is(200).json()).collect();
        assert!(answers.iter().map(|answer| &answer["admit"]).eq(&admits), "{answers:#?}");
    }
    let admitted: Vec<_> =
        daemon.stop().succeeds().events("admit").iter().map(|admit| admit["subject"].clone()).collect();
    assert_eq!(json!(admitted), json!(["a", "b", "c", "d", "e", "a", "d", "e"]));

    let of_c = site.admin("passages --json --subject c --limit 2").succeeds().objects();
    let told: Vec<_> = of_c.iter().map(|row| json!([row["subject"], row["claimed"], row["withheld"]])).collect();
    assert_eq!(json!(told), json!([["c", "d", "wrong_claim"], ["b", "c", "wrong_claim"]]));
}

#[test]
fn a_lockout_outlasts_a_restart_and_the_log_has_every_claim() {
    let site = Sandbox::new();
    site.record_ada();
    site.record("stranger.mcap", &Scene { seconds: Some(4.5), ..walk(STRANGER, 0) });
    site.record("empty.mcap", &empty_room());
    let start = |recording: &str, before_s| {
        let source = format!("[source]\nkind = 'replay'\nrecordings = ['{recording}']\nrepeat = true\npaced = false\n");
        site.write(
            "gaitd.toml",
            format!("{ANY_PORT}{source}[badge]\nrequired = true\nbefore_s = {before_s}\n{ADA_ENTRY}"),
        );
        let daemon = site.daemon(None);
        (site.api(&daemon, "badge"), daemon)
    };
    let claim =
        |reader: &Api, id| reader.send("POST claims", json!({ "subject": id })).is(200).json()["reason"].clone();

    let (reader, daemon) = start("stranger.mcap", 30);
    let reasons = std::iter::repeat_with(|| claim(&reader, "ada")).filter(|reason| reason != "repeated");
    assert_eq!(
        json!(reasons.take(6).collect::<Vec<_>>()),
        json!([&["claim_rejected"; 5][..], &["locked_out"]].concat())
    );
    daemon.stop().succeeds();

    let (reader, daemon) = start("empty.mcap", 1);
    assert_eq!([claim(&reader, "ada"), claim(&reader, "nobody")], ["locked_out", "no_walk"]);
    daemon.stop().succeeds();
    let log = site.admin("passages --json --limit 2").succeeds().objects();
    let told: Vec<_> = log.iter().map(|row| json!([row["reason"], row["claimed"], row["alerts"]])).collect();
    assert_eq!(json!(told), json!([["no_walk", Value::Null, []], ["no_walk", "ada", ["locked_out"]]]));
    assert_eq!(site.admin("passages --json --subject ada").succeeds().objects().len(), 7);
    site.admin("passages --subject ada").prints(&["(replay)", "no_walk, locked_out"]);
}

#[needs(kinect, python)]
#[test]
fn the_log_says_which_outputs_took_an_admit_and_why_someone_got_none() {
    let (site, rig) = (Sandbox::new(), kinect());
    site.record_ada();
    let outputs =
        ["true", "false"].map(|name| format!("[[command]]\nname = '{name}'\nrun = ['/bin/{name}']\n")).concat();
    site.write("gaitd.toml", format!("{ANY_PORT}{PATIENT_KINECT}{outputs}{ADA_ENTRY}"));
    let mut daemon = site.daemon(Some(&rig));
    let api = site.api(&daemon, "read-only");
    let latest =
        |what, is_ready: fn(&Value) -> bool| eventually(what, || Some(api.get("passages")[0].clone()).filter(is_ready));

    rig.play(walk(ADA, 0).frames());
    let row = latest("both outputs", |row| row["taken_by"][0].is_string() && row["missed_by"][0].is_string());
    assert_eq!(json!([row["taken_by"], row["missed_by"]]), json!([["true"], ["false"]]));
    assert_eq!(row["explanation"], "the output false did not take the admit");
    daemon.await_event("admit");

    site.admin("subject disable ada").succeeds();
    site.await_frames(45);
    rig.play(walk(ADA, 1).frames());
    let row = latest("the second walk", |row| row["admit"] == false);
    assert_eq!([&row["withheld"], &row["explanation"]], ["disabled", "they are disabled"]);
    api.check_conformance(&site);
}
