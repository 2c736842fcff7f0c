//! `gaitd simulate`

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, assert_near};

#[test]
fn it_writes_recordings_that_open_with_their_truth_and_masks() {
    let sandbox = Sandbox::new();
    let command = "simulate out --people 2 --width 160 --fps 15 --height 2 --roll -4 --company abreast --masks";
    sandbox.gaitd(command.split(' ')).succeeds().prints(&["2 simulated walks"]);

    let walk = sandbox.path("out/person-002/day1-walk1");
    let facts = sandbox.gaitd(["inspect", "--json", walk.to_str().unwrap()]).succeeds().json();
    assert_eq!(facts["width"], 160);
    assert_eq!(facts["frames"], fs::read_dir(walk.join("masks")).unwrap().count());
    let truth: Value = serde_json::from_slice(&fs::read(walk.join("truth.json")).unwrap()).unwrap();
    assert_near(&truth["mount"]["roll_deg"], -4.0, 0.0);
    assert_eq!(truth["walkers"][0]["person"], 2);
    assert_near(&truth["walkers"][1]["speed_m_s"], truth["walkers"][0]["speed_m_s"].as_f64().unwrap(), 0.05);
}

#[test]
fn it_refuses_to_overwrite_and_names_the_range_of_a_bad_number() {
    let sandbox = Sandbox::new();
    sandbox.write("out/person-001/day1-walk2/keep", "");
    sandbox.gaitd(["simulate", "out", "--walks", "2"]).exits(2).says(&["day1-walk2", "already exists"]);
    assert!(!sandbox.path("out/person-001/day1-walk1").exists());
    sandbox.gaitd(["simulate", "out", "--pace", "nan"]).exits(2).says(&["--pace", "0.5 to 1.6"]);
}
