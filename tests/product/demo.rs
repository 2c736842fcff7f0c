//! `gaitd demo`

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn it_names_the_enrolled_admits_colleagues_and_keeps_out_a_stranger_a_tailgater_and_a_passer_by() {
    let sandbox = Sandbox::new();
    let passages = sandbox.gaitd(["demo", "--json"]).succeeds().says(&["simulated"]).events("passage");
    let subjects: Vec<_> = passages.iter().map(|passage| &passage["subject"]).collect();
    assert_eq!(json!(subjects[..6]), json!(["sim-1", "sim-2", "sim-3", null, "sim-4", null]));
    let admits: Vec<_> = passages.iter().map(|passage| &passage["admit"]).collect();
    assert_eq!(json!(admits), json!([true, true, true, false, false, false, true, true, false]));
    assert_eq!(passages[8]["withheld"], "not_coming");
    assert_eq!(passages[3]["verdict"], "unknown");
    assert_eq!(passages[4]["withheld"], "company");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}
