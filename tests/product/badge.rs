//! A door that requires a badge, with a Kinect and the API. The rules are tested one by one beside the core.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::api::{ANY_PORT, Reply};
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, STRANGER, kinect, walk};

#[test]
fn a_badge_admits_its_owner_once_and_no_one_else() {
    let (site, Some(rig)) = (Sandbox::new(), kinect()) else { return };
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
