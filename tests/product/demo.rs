//! `gaitd demo`

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn it_names_the_enrolled_rejects_a_stranger_and_notices_a_tailgater() {
    let sandbox = Sandbox::new();
    let passages = sandbox.gaitd(["demo", "--json"]).succeeds().says(&["simulated"]).events("passage");
    let subjects: Vec<_> = passages.iter().map(|passage| &passage["subject"]).collect();
    assert_eq!(json!(subjects), json!(["sim-1", "sim-2", "sim-3", null, "sim-4", null]));
    assert_eq!(passages[3]["verdict"], "unknown");
    assert_eq!(passages[4]["alerts"], json!(["multiple_people"]));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}
