//! A door that requires a badge, with a Kinect and the API. The rules are tested one by one beside the core.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::api::{ANY_PORT, Reply};
use crate::support::daemon::eventually;
use crate::support::door::{ADA, ADA_ENTRY, PATIENT_KINECT, STRANGER, kinect, walk};

#[test]
fn a_badge_admits_its_owner_once_and_no_one_else() {
    let (site, Some(rig)) = (Sandbox::new(), kinect()) else { return };
    site.record_ada();
    let badge = "[badge]\nrequired = true\nbefore_s = 30\nafter_s = 30\n";
    site.write("gaitd.toml", format!("{ANY_PORT}{PATIENT_KINECT}{badge}{ADA_ENTRY}"));
    let mut daemon = site.daemon(Some(&rig));
    let (reader, operator) = (site.api(&daemon, "badge"), site.api(&daemon, "operator"));
    let claim = json!({ "subject": "ada" }).to_string();

    site.await_frames(15);
    let early = reader.begin("POST claims", &claim);
    rig.play(walk(STRANGER, 0).frames());
    let answer = Reply::read(early).is(200).json();
    assert_eq!((&answer["verified"], &answer["reason"]), (&json!(false), &json!("claim_rejected")));
    assert_eq!(daemon.await_event("passage")["id"], answer["passage"]);

    let range_m = || operator.get("view")["people"][0]["range_m"].as_f64();
    let await_empty_lane = || eventually("an empty lane", || range_m().is_none().then_some(()));
    await_empty_lane();
    rig.play(walk(ADA, 0).frames());
    eventually("the walker", range_m);
    await_empty_lane();
    assert_eq!(site.status()["passages"], 1);
    let answer = reader.send("POST claims", &claim).is(200).json();
    assert_eq!((&answer["verified"], &answer["admit"]), (&json!(true), &json!(true)));
    let admit = daemon.await_event("admit");
    assert_eq!((&admit["subject"], &admit["passage"]), (&json!("ada"), &answer["passage"]));

    let _again = reader.begin("POST claims", &claim);
    site.await_frames(15);
    assert_eq!(daemon.stop().succeeds().events("admit").len(), 1);
}
