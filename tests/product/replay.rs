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
