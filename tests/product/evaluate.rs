//! `gaitd evaluate`

use std::fs;

use serde_json::{Value, json};

use crate::support::frames::{ramp, write_folder};
use crate::support::{Sandbox, assert_contains, assert_near};

/// People of four walks each, as `set/person-001/day1-walk1` and so on.
fn simulate(people: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let command = format!("simulate set --people {people} --walks 4 --width 320 --fps 15 --distance 5");
    sandbox.gaitd(command.split(' ')).succeeds();
    sandbox
}

fn hits(estimate: &Value) -> (f64, f64) {
    let trials = estimate["trials"].as_f64().unwrap();
    ((estimate["value"].as_f64().unwrap() * trials).round(), trials)
}

#[test]
fn a_badge_is_tried_as_its_holders_and_as_borrowed_and_only_those_who_come_are_admitted() {
    let sandbox = simulate(4);
    let stopping = "simulate set --first-walk 5 --width 320 --fps 15 --path";
    sandbox.gaitd(stopping.split(' ').chain(["0,6 0,2.6"])).succeeds();
    // The second person's last walk is filed under the first, who is thus impersonated at the second's badge.
    let protocol = r#"
        [[subject]]
        id = "ada"
        gallery = ["set/person-001/*[12]"]
        probes = { own = ["set/person-001/*[34]"], stopping = ["set/person-001/*5"], borrowed = ["set/person-002/*4"] }
        [[subject]]
        id = "bo"
        gallery = ["set/person-002/*[12]"]
        [[subject]]
        id = "stranger"
        probes.own = ["set/person-00[34]/*"]
    "#;
    sandbox.write("protocol.toml", protocol);
    let results = sandbox.gaitd("evaluate protocol.toml --json --badge --method fused".split(' ')).succeeds().json();
    let figure = |condition: &str, name: &str| hits(&results["methods"][0]["conditions"][condition][name]);
    assert_eq!(results["badge"], true);
    assert_eq!([figure("own", "admitted"), figure("own", "stranger_in")], [(2.0, 2.0), (0.0, 8.0)]);
    assert_eq!([figure("stopping", "identified"), figure("stopping", "admitted")], [(1.0, 1.0), (0.0, 1.0)]);
    assert_eq!([figure("borrowed", "wrong_name"), figure("borrowed", "admitted")], [(1.0, 1.0), (0.0, 1.0)]);
}

#[needs(python)]
#[test]
fn known_mistakes_show_in_the_figures_the_report_and_pyeer() {
    let sandbox = simulate(4);
    write_folder(&sandbox.path("nobody"), &ramp(3));
    // Ada's "borrowed" walk is really the second person's, and her "absent" one shows no one.
    let protocol = r#"
        [[subject]]
        id = "ada <b>"
        gallery = ["set/person-001/*[12]"]
        probes = { same-day = ["set/person-001/*[34]"], borrowed = ["set/person-002/*4"], absent = ["nobody"] }
        [[subject]]
        id = "bo"
        gallery = ["set/person-002/*[12]"]
        probes.same-day = ["set/person-002/*3"]
        [[subject]]
        id = "cy"
        gallery = ["set/person-003/*[12]"]
        probes.same-day = ["set/person-003/*[34]"]
        [[subject]]
        id = "stranger"
        probes.same-day = ["set/person-004/*"]
    "#;
    sandbox.write("protocol.toml", protocol);
    let run = sandbox.gaitd(["evaluate", "protocol.toml", "--json", "--out", "out"]).succeeds();
    let results = run.says(&["nobody: not acquired"]).json();
    assert_eq!(results, serde_json::from_slice::<Value>(&fs::read(sandbox.path("out/results.json")).unwrap()).unwrap());
    assert_eq!([&results["people"], &results["gallery"], &results["probes"]], [4, 3, 11]);

    let fused = &results["methods"][0];
    assert_eq!((hits(&fused["all"]["acquired"]), hits(&fused["all"]["rank1"])), ((10.0, 11.0), (5.0, 7.0)));
    assert_eq!(hits(&fused["all"]["stranger_in"]), (0.0, 4.0));
    assert_eq!(hits(&fused["conditions"]["same-day"]["rank1"]), (5.0, 5.0));
    assert_eq!(hits(&fused["conditions"]["borrowed"]["identified"]), (0.0, 1.0));
    let sizes = fused["gallery_sizes"].as_array().unwrap().iter().map(|one| json!([one["size"], one["galleries"]]));
    assert_eq!(sizes.collect::<Value>(), json!([[1, 3], [2, 1], [3, 1]]));

    let report = fs::read_to_string(sandbox.path("out/report.html")).unwrap();
    assert_contains(
        &report,
        &["<svg", "data:image/png;base64,", "Not acquired: ada &lt;b&gt;", "set/person-002/day1-walk4"],
    );
    assert!(["<b>", "<script", " href=", ">NaN", ",NaN"].iter().all(|unwanted| !report.contains(unwanted)));

    let pyeer = sandbox.python("pyeer_figures.py", &["out/scores", "3", "fused", "gev", "gei"]);
    for ours in results["methods"].as_array().unwrap() {
        let theirs = &pyeer.json()[ours["method"].as_str().unwrap()];
        assert!(theirs["eer"].as_f64().unwrap() > 0.0);
        assert_near(&theirs["eer"], ours["all"]["eer"]["value"].as_f64().unwrap(), 1e-9);
        (0..3).for_each(|rank| assert_near(&theirs["cmc"][rank], ours["cmc"][rank].as_f64().unwrap(), 1e-9));
    }
}

#[test]
fn a_folder_is_split_by_recording_and_limits_set_the_status() {
    let sandbox = simulate(2);
    let evaluate = |more: &str| sandbox.gaitd(format!("evaluate set --method gev {more}").split_whitespace());
    evaluate("--fail-below rank1=100 --fail-above day1-walk:eer=1%")
        .succeeds()
        .prints(&["2 probes of 2", "1 enrolled"]);

    fs::create_dir(sandbox.path("set/person-002/lost-1")).unwrap();
    for (person, walk) in [(1, 1), (1, 3), (2, 2), (2, 4)] {
        let folder = sandbox.path(format!("set/person-00{person}"));
        fs::rename(folder.join(format!("day1-walk{walk}")), folder.join(format!("enrol-{walk}"))).unwrap();
    }
    evaluate("").exits(1).says(&["lost-1: holds no depth frames", "1 of the recordings"]).prints(&["5 probes"]);
    evaluate("--fail-below rank1=90% --fail-above lost:eer=5%")
        .exits(1)
        .says(&["rank1 of gev is 80.00%, below the limit of 90%", "eer of gev on lost cannot be measured"]);
}

#[test]
fn a_set_or_limit_that_would_mislead_is_refused() {
    let sandbox = Sandbox::new();
    (1..=3).for_each(|walk| sandbox.write(format!("set/ada/{walk}.mcap"), ""));
    for (args, message) in [
        ("set/ada", "lay it out as PERSON/RECORDING"),
        ("set --enrol 3", "3 gallery recordings and 0 probes"),
        ("set --fail-below rank1=0.9", "share or a percentage"),
        ("set --fail-below eer=5", "one of acquired, rank1"),
        ("set --fail-below coat:rank1=90", "\"coat\", which no probe has"),
    ] {
        sandbox.gaitd(["evaluate"].into_iter().chain(args.split(' '))).exits(2).says(&[message]);
    }
    for (rest, message) in [
        ("probes.coat = ['set/../set/ada/1.mcap']", "1.mcap: is used twice"),
        ("probes.coat = ['coats/*']", "line 4: coats/* matches no recording"),
        ("probe.coat = []", "did you mean `probes`?"),
        ("[[subject]]\nid = 'ada'", "line 5: duplicate id"),
    ] {
        sandbox.write("protocol.toml", format!("[[subject]]\nid = 'ada'\ngallery = ['set/ada/*']\n{rest}"));
        sandbox.gaitd(["evaluate", "protocol.toml"]).exits(2).says(&[message]);
    }
}
