//! Learning with use, in a replay and in the daemon.

use gait_sim::{Company, Person, Scene, Walker};
use serde_json::json;

use crate::support::Sandbox;
use crate::support::gallery::{PEOPLE, entry, small};
use crate::support::visits::ONCE;

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];
const LEARNING: &str = "[learning]\nenabled = true\n";

/// Ada's score in the last passage of a replay.
#[track_caller]
fn last_score(site: &Sandbox, words: &str) -> f64 {
    let passage = site.admin(&format!("replay --json {words}")).succeeds().events("passage").pop().unwrap();
    let candidates = passage["candidates"].as_array().unwrap();
    candidates.iter().find(|candidate| candidate["subject"] == ADA).unwrap()["score"].as_f64().unwrap()
}

#[test]
fn a_replay_learns_from_a_lone_subject_and_not_from_company_a_stolen_badge_or_the_barred() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    site.save_walk("ada.mcap", ADA, 4);
    site.save_walk("thief.mcap", CYD, 4);
    let pair = Walker::new(&Person::new(1), 0, 3).with(Company::Abreast, &Person::new(2));
    site.record("pair.mcap", &small(Scene::new(1, pair)));
    site.write("claims.json", json!({ "thief.mcap": ADA, "ada.mcap": ADA }).to_string());

    let unlearnt = last_score(&site, "ada.mcap");
    assert!(last_score(&site, "--learn ada.mcap ada.mcap") > unlearnt);
    assert!(last_score(&site, "--learn --claims claims.json ada.mcap ada.mcap") > unlearnt);
    assert_eq!(last_score(&site, "--learn --claims claims.json thief.mcap pair.mcap ada.mcap"), unlearnt);
    site.list(&(entry(ADA) + "enabled = false\n"), &[BOB]);
    assert_eq!(last_score(&site, "--learn ada.mcap ada.mcap"), unlearnt);
    assert!(!site.path("state").exists());
}

#[test]
fn a_daemon_learns_one_walk_a_day_if_told_to_and_a_config_keeps_it_while_it_is_theirs() {
    let site = Sandbox::with_people(&[ADA]);
    site.film_visits(&[ADA, BOB]);
    site.save_walk("visits/again.mcap", ADA, 3);
    let run_with = |settings: &str| {
        site.list(&format!("{ONCE}{settings}"), &[ADA]);
        site.admin("run").succeeds();
        site.gallery()
    };
    assert_eq!(run_with(""), ["ada-example active 3"]);
    assert_eq!(run_with(LEARNING), ["ada-example active 4"]);
    site.admin("subject show ada-example").prints(&["learnt"]);
    site.admin("subject drop ada-example --learnt").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    assert_eq!(run_with(LEARNING), ["ada-example active 4"]);

    (0..3).for_each(|number| site.save_walk(&format!("ada-example/{number}.mcap"), ADA, number));
    site.admin("enroll").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 4"]);
    // The id passes to someone else, whose entry must not go on admitting Ada.
    (0..3).for_each(|number| site.save_walk(&format!("ada-example/{number}.mcap"), CYD, number));
    site.admin("enroll").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    assert!(site.probe(ADA)["subject"].is_null());
}
