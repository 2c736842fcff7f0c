//! Recordings from real sensors.

use crate::support::frames::{overlap, read_png};
use crate::support::{Sandbox, assert_near, real_data};

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn a_fakenect_dump_has_the_right_depths_and_times() {
    let dump = real_data("fakenect");
    let found = Sandbox::new().gaitd(["inspect", "--json", &dump]).succeeds().json();
    assert_eq!(
        (&found["format"], &found["frames"], &found["skipped_frames"]),
        (&"fakenect".into(), &20.into(), &0.into())
    );
    assert_near(&found["duration_s"], 19.0 * 2_002_155.0 / 60e6, 1e-6);
    assert_near(&found["median_depth_m"], 2.10, 0.01);
    assert!(found["floor"].is_null(), "{found}");
    Sandbox::new().gaitd(["replay", &dump]).succeeds().prints(&["No passages"]);
}

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn a_mask_beside_the_depth_is_no_frame() {
    let folder = real_data("biwi-frame");
    let sandbox = Sandbox::new();
    for path in [format!("{folder}/000_000000-b_8349124_depth.pgm"), folder] {
        let found = sandbox.gaitd(["inspect", "--json", &path]).succeeds().prints(&["\"width\":640"]).json();
        assert_eq!((&found["frames"], &found["skipped_frames"]), (&1.into(), &0.into()));
    }
}

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn a_standing_person_and_their_floor_agree_with_the_sdks() {
    let folder = real_data("biwi-frame");
    let sandbox = Sandbox::new();
    let floor = &sandbox.gaitd(["inspect", "--json", &folder]).succeeds().json()["floor"];
    assert_near(&floor["height_m"], 1.243, 0.03);
    assert_near(&floor["pitch_deg"], 6.7, 1.5);

    sandbox.gaitd(["replay", "--trace", ".", &folder]).succeeds().prints(&["did not approach"]);
    let people = sandbox.json_lines("biwi-frame/frames.jsonl")[0]["people"].clone();
    assert_eq!(people.as_array().unwrap().len(), 1);
    let ours = read_png(&sandbox.path("biwi-frame").join(people[0]["mask"].as_str().unwrap()));
    let theirs = std::fs::read(format!("{folder}/000_000000-c_8349124_userMap.pgm")).unwrap();
    let overlap = overlap(&ours, &theirs[theirs.len() - 640 * 480..]);
    assert!(overlap >= 0.85, "{overlap}");
}

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn a_classroom_at_four_frames_a_second_has_approaches_but_names_no_one() {
    let folder = real_data("classroom");
    let sandbox = Sandbox::new();
    let [alone, in_file] = ["there-and-back", "in-file"].map(|name| {
        let path = format!("{folder}/{name}");
        let floor = &sandbox.gaitd(["inspect", "--json", &path]).succeeds().json()["floor"];
        assert_near(&floor["height_m"], 2.36, 0.08);
        assert_near(&floor["pitch_deg"], 27.0, 2.0);
        assert_near(&floor["roll_deg"], -11.0, 2.5);
        sandbox.gaitd(["replay", "--json", &path]).succeeds().events("passage")
    });
    assert_eq!((alone.len(), &alone[0]["reason"]), (1, &"low_frame_rate".into()));
    assert!(in_file.len() >= 2);
    // Its first five seconds show only furniture.
    assert!(in_file.iter().all(|one| one["verdict"] == "not_acquired" && one["start_s"].as_f64() >= Some(5.0)));
}

#[test]
#[ignore = "needs real recordings in GAITD_TEST_DATA"]
fn people_stepping_on_the_spot_are_all_ranked_first() {
    let set = real_data("utd-mhad");
    let sandbox = Sandbox::new();
    sandbox.write("gaitd.toml", "[portal]\nwalk = 'in-place'");
    let limits = ["--fail-below", "rank1=100", "--fail-above", "stranger_in=0"];
    sandbox.gaitd(["evaluate", &set, "-c", "gaitd.toml", "--method", "gev"].iter().chain(&limits)).succeeds();
}
