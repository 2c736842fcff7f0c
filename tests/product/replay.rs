//! `gaitd replay` and `gaitd inspect`

use std::fs;

use serde_json::Value;

use crate::support::door::{ADA, ADA_ENTRY, STRANGER, empty_room, walk};
use crate::support::frames::{overlap, read_png};
use crate::support::{Run, Sandbox, assert_near};

fn site() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.record_ada();
    sandbox.write("gaitd.toml", ADA_ENTRY);
    sandbox.record("again.mcap", &walk(ADA, 9));
    sandbox.record("stranger.mcap", &walk(STRANGER, 9));
    sandbox.record("empty.mcap", &empty_room());
    sandbox
}

fn fields(run: &Run, name: &str) -> Vec<Value> {
    run.events("passage").iter().map(|passage| passage[name].clone()).collect()
}

#[test]
fn recordings_are_judged_in_the_order_given_on_any_number_of_threads_past_a_bad_one() {
    let sandbox = site();
    let args = "replay -c gaitd.toml --json stranger.mcap absent ./again.mcap empty.mcap stranger.mcap".split(' ');
    let [one, many] =
        ["1", "4"].map(|threads| Run::of(sandbox.command(args.clone()).env("RAYON_NUM_THREADS", threads)));
    assert_eq!(one.stdout, many.stdout);
    let run = many.exits(1).says(&["absent: does not exist", "empty.mcap: no passage: no one was seen", "1 of 5"]);
    assert_eq!(fields(&run, "recording"), ["stranger.mcap", "./again.mcap", "stranger.mcap"]);
    assert_eq!(fields(&run, "verdict"), ["unknown", "identified", "unknown"]);
    assert_eq!(fields(&run, "admit"), [false, true, false]);
    assert!(fields(&run, "candidates").iter().all(|candidates| candidates[0]["subject"] == "ada"));
    assert!(!sandbox.path("state").exists());

    let table = ["identified: ada", "no_match: no one enrolled", "empty.mcap: no passage", "1 identified, 1 unknown"];
    sandbox
        .gaitd(["replay", "-c", "gaitd.toml", "again.mcap", "stranger.mcap", "empty.mcap"])
        .succeeds()
        .prints(&table);
}

#[test]
fn a_claim_is_verified_and_must_name_a_subject() {
    let sandbox = site();
    let claim = |id| format!("replay -c gaitd.toml --json --candidates 0 --claim {id} again.mcap stranger.mcap");
    let run = sandbox.gaitd(claim("ada").split(' ')).succeeds();
    assert_eq!(fields(&run, "reason"), [Value::Null, "claim_rejected".into()]);
    assert_eq!(fields(&run, "candidates"), [Value::Array(vec![]), Value::Array(vec![])]);
    sandbox.gaitd(claim("Ada").split(' ')).exits(2).says(&["\"Ada\" is not enrolled; did you mean \"ada\"?"]);
}

#[test]
fn a_file_of_claims_gives_each_recording_its_badge() {
    let sandbox = site();
    let replay = |claims: &str| {
        sandbox.write("claims.json", claims);
        sandbox.gaitd("replay -c gaitd.toml --json --claims claims.json again.mcap stranger.mcap ada/0.mcap".split(' '))
    };
    let run = replay("\u{feff}{\"again.mcap\": \"ada\",\r\n\"stranger.mcap\": \"ada\"}").succeeds();
    assert_eq!(fields(&run, "admit"), [true, false, true]);
    assert_eq!(fields(&run, "claimed"), ["ada".into(), "ada".into(), Value::Null]);
    assert_eq!(fields(&run, "reason")[1], "claim_rejected");

    let run = replay(r#"{"again.mcap": "bob"}"#).succeeds().says(&["\"bob\" is not enrolled"]);
    assert_eq!(fields(&run, "withheld")[0], "wrong_claim");
    replay(r#"["again.mcap"]"#).exits(2).says(&["claims.json", "write one JSON object", "line 1"]);
    replay(r#"{"walks/again.mcap": "ada"}"#).exits(2).says(&["claims.json: names none of these recordings"]);

    sandbox.write("gaitd.toml", format!("badge.required = true\n{ADA_ENTRY}"));
    assert_eq!(fields(&replay("{}").succeeds(), "withheld"), ["no_claim".into(), Value::Null, "no_claim".into()]);
}

#[test]
fn the_config_places_the_door_and_the_simulator_stages_the_scene() {
    let site = site();
    let stage =
        format!("simulate . --first-person {ADA} --day 0 --first-walk 5 --seed 1 --companions {STRANGER} --company");
    site.gaitd(stage.split(' ').chain(["loitering", "--path", "0,5.6 0,1.4", "--from-rest", "0.5", "--stay", "1"]))
        .succeeds();
    site.gaitd(["simulate", ".", "--path", "0,5 0;1"]).exits(2).says(&["give 2 to 100 points"]);

    let ignore = "[[portal.ignore]]\nleft_m = 0.2\nright_m = 2\nnear_m = 1\nfar_m = 3\n";
    for (portal, recording, withheld) in [
        ("", "person-001/day0-walk5", Some("company")),
        ("portal.company = 'alert'\n", "person-001/day0-walk5", None),
        (ignore, "person-001/day0-walk5", None),
        ("[portal.door]\nright_m = -1.5\n", "again.mcap", Some("not_coming")),
    ] {
        site.write("gaitd.toml", format!("{portal}{ADA_ENTRY}"));
        let passage = &site.gaitd(["replay", "-c", "gaitd.toml", "--json", recording]).succeeds().events("passage")[0];
        assert_eq!(
            (passage["withheld"].as_str(), passage["admit"] == true),
            (withheld, withheld.is_none()),
            "{portal}"
        );
        assert_eq!(passage["live"], false);
    }
    for (portal, remedy) in [
        ("[portal.door]\nahead_m = 2.5\n", "less than the lane's near_m"),
        ("[portal.door]\nwidth_m = nan\n", "between 0.5 and 6"),
        (&ignore.replace("0.2", "2.5"), "number 1: right_m must be more than left_m"),
    ] {
        site.write("gaitd.toml", portal);
        site.gaitd(["replay", "-c", "gaitd.toml", "again.mcap"]).exits(2).says(&["gaitd.toml", remedy]);
    }
}

#[test]
fn a_bad_config_is_bad_usage_and_a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.record("walk.mcap", &walk(ADA, 0));
    sandbox.write("gaitd.toml", ADA_ENTRY);
    sandbox.gaitd(["replay", "-c", "gaitd.toml", "walk.mcap"]).exits(2).says(&["ada/* matches no recording"]);
    let (_, closed) = std::io::pipe().unwrap();
    let run = Run::of(sandbox.command(["replay", "--json", "walk.mcap", "walk.mcap", "walk.mcap"]).stdout(closed));
    assert_eq!(run.succeeds().stderr, "");
}

#[test]
fn the_trace_timings_and_floor_agree_with_the_simulators_truth() {
    let sandbox = Sandbox::new();
    sandbox.gaitd("simulate . --masks --day 2 --height 1.6 --pitch 14 --roll 3".split(' ')).succeeds();
    let walk = "person-001/day2-walk1";
    let facts = sandbox.gaitd(["inspect", "--json", walk]).succeeds().json();
    assert_near(&facts["floor"]["height_m"], 1.6, 0.03);
    assert_near(&facts["floor"]["pitch_deg"], 14.0, 1.0);
    assert_near(&facts["floor"]["roll_deg"], 3.0, 1.0);
    sandbox.gaitd(["inspect", walk]).succeeds().prints(&["640x480", "30.0 frames a second", "m below the sensor"]);

    let run = sandbox.gaitd(["replay", "--json", "--timings", "--trace", "trace", walk]).succeeds();
    assert_eq!(fields(&run, "reason"), ["empty_gallery"]);
    let timings = &run.events("timings")[0];
    let stages = ["decode_ms", "scene_ms", "walker_ms", "gait_ms", "recognition_ms"]
        .map(|stage| timings[stage].as_f64().unwrap());
    assert!(stages[..4].iter().all(|&ms| ms > 0.0), "{timings}");
    assert_near(&timings["total_ms"], stages.iter().sum(), 1e-4);

    let frames = sandbox.json_lines("trace/day2-walk1/frames.jsonl");
    assert_eq!([&facts["frames"], &timings["frames"]], [frames.len(); 2]);
    let track = &fields(&run, "track")[0];
    let person = frames[50]["people"].as_array().unwrap().iter().find(|one| one["track"] == *track).unwrap();
    let traced = read_png(&sandbox.path("trace/day2-walk1").join(person["mask"].as_str().unwrap()));
    assert!(overlap(&traced, &read_png(&sandbox.path(walk).join("masks/000050.png"))) > 0.85);
    assert_eq!(person["motion"], "approaching");

    let truth: Value = serde_json::from_slice(&fs::read(sandbox.path(walk).join("truth.json")).unwrap()).unwrap();
    let true_frame =
        |line: &Value| &truth["walkers"][0]["frames"][(line["time_s"].as_f64().unwrap() * 30.0).round() as usize];
    assert_near(&person["z_m"], true_frame(&frames[50])["position_m"][1].as_f64().unwrap(), 0.2);
    let legs = sandbox.json_lines("trace/day2-walk1/legs.jsonl");
    assert!(legs.len() > 30);
    for (line, (side, name)) in legs.iter().flat_map(|line| [(line, (0, "left")), (line, (1, "right"))]) {
        assert_near(&line[name]["thigh_deg"], true_frame(line)["thigh_deg"][side].as_f64().unwrap(), 7.0);
    }
}

#[test]
fn pictures_replace_an_earlier_replays_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.record("a/walk.mcap", &walk(ADA, 0));
    sandbox.record("b/walk.mcap", &empty_room());
    sandbox.write("out/a-walk.mcap/passage-7-gev.png", "stale");
    sandbox.write("out/a-walk.mcap/notes.png", "the tester's own");
    sandbox.gaitd(["replay", "--pictures", "out", "a/walk.mcap", "b/walk.mcap"]).succeeds();
    let names = |folder| {
        let mut names: Vec<_> =
            fs::read_dir(sandbox.path(folder)).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    let pictures = ["passage-1-cycles.png", "passage-1-gev.png", "passage-1-surfaces.png", "passage-1-walker.png"];
    assert_eq!(names("out/a-walk.mcap"), [&["notes.png"], &pictures[..]].concat());
    assert_eq!(names("out/b-walk.mcap"), ["passage-none.png"]);

    let blue = |path: &str| {
        let samples = read_png(&sandbox.path(path));
        samples.as_chunks().0.iter().filter(|&&[red, _, blue]| red < 90 && blue > 200).count()
    };
    assert!(blue("out/a-walk.mcap/passage-1-walker.png") > 5000);
    assert_eq!(blue("out/b-walk.mcap/passage-none.png"), 0);
}
