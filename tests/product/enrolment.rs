//! `gaitd enroll` and `gaitd check` on a config's subjects.

use std::fs;

use gait_sim::{Company, Person, Scene, Walker};

use crate::support::Sandbox;
use crate::support::door::empty_room;
use crate::support::gallery::{PEOPLE, entry, multiply, small};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];

/// Each subject as "outcome walks processed".
#[track_caller]
fn enrol(site: &Sandbox) -> Vec<String> {
    let subjects = site.admin("enroll --json").succeeds().objects();
    subjects.iter().map(|s| format!("{} {} {}", s["outcome"].as_str().unwrap(), s["walks"], s["processed"])).collect()
}

#[test]
fn only_new_and_changed_recordings_are_processed() {
    let site = Sandbox::with_people(&[ADA]);
    site.record("ada-example/empty.mcap", &small(empty_room()));
    site.write("ada-example/notes.txt", "recorded on Monday");
    site.admin("check").succeeds().prints(&["not enrolled yet"]);
    assert_eq!(enrol(&site), ["enrolled 3 5"]);
    assert_eq!(enrol(&site), ["unchanged 3 0"]);
    site.admin("enroll").says(&["empty.mcap gives no walk: no one was seen"]).prints(&["4 walks are recommended"]);
    site.save_walk("ada-example/0.mcap", ADA, 3);
    site.save_walk("ada-example/3.mcap", ADA, 0);
    assert_eq!(enrol(&site), ["updated 4 2"]);
    site.write("gaitd.toml", "[[subject]]\nid = 'ada-example'\nrecordings = ['ada-example/[12].mcap', 'ada*/1.mcap']");
    assert_eq!(enrol(&site), ["updated 2 0"]);
    site.admin("check").succeeds().prints(&["ok, with 1 enrolled", "too few are enrolled to estimate"]);
}

#[test]
fn missing_footage_never_shrinks_an_enrolment() {
    let site = Sandbox::with_people(&[ADA]);
    enrol(&site);
    let before = site.probe(ADA);
    assert_eq!(before["subject"], ADA);
    fs::remove_file(site.path("ada-example/0.mcap")).unwrap();
    site.write("ada-example/1.mcap", "");
    assert_eq!(enrol(&site), ["unchanged 3 1"]);
    fs::remove_dir_all(site.path(ADA)).unwrap();
    assert_eq!(enrol(&site), ["unchanged 3 0"]);
    for recordings in ["['mistyped/*']", "[]"] {
        site.write("gaitd.toml", format!("[[subject]]\nid = '{ADA}'\nrecordings = {recordings}"));
        assert_eq!(enrol(&site), ["unchanged 3 0"]);
    }
    assert_eq!(site.probe(ADA), before);
}

#[test]
fn a_subject_who_cannot_be_enrolled_says_why_and_the_rest_are() {
    let site = Sandbox::with_people(&[ADA]);
    site.list("", &[ADA, BOB]);
    site.admin("check").exits(2).prints(&["bob-example/* matches no recording"]);
    site.admin("replay room.mcap").exits(2).says(&["bob-example/* matches no recording"]);
    site.admin("enroll").exits(2).says(&["gaitd.toml", "bob-example/* matches no recording"]);

    site.save_walk("bob-example/0.mcap", BOB, 0);
    let pair = Walker::new(&Person::new(2), 0, 1).with(Company::Abreast, &Person::new(9));
    site.record("bob-example/pair.mcap", &small(Scene::new(1, pair)));
    site.write("bob-example/broken.mcap", "not a recording");
    site.admin("enroll").exits(1).says(&[
        "pair.mcap gives no walk: someone else",
        "broken.mcap",
        "takes 2 usable walks",
    ]);
    assert_eq!(site.gallery(), ["ada-example active 3"]);
}

#[test]
fn a_config_changes_and_retires_only_its_own() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    site.list("", &[ADA]);
    site.write("other.toml", entry(BOB));
    enrol(&site);
    site.gaitd(["enroll", "--config", "other.toml"]).succeeds();
    site.write("gaitd.toml", entry(BOB) + "enabled = false");
    site.admin("enroll").exits(2).says(&["belongs to", "other.toml"]);
    assert_eq!(site.gallery(), ["ada-example retired 3", "bob-example disabled 3"]);
    site.admin("subject list").prints(&["Due for `gaitd subject erase`"]);
    assert!(site.probe(ADA)["subject"].is_null());

    // A config that has been moved still answers for its people.
    fs::remove_file(site.path("other.toml")).unwrap();
    site.list("", &[ADA]);
    assert_eq!(site.probe(ADA)["subject"], ADA);
    assert_eq!(enrol(&site), ["updated 3 0", "retired 3 0"]);
    assert_eq!(site.gallery(), ["ada-example active 3", "bob-example retired 3"]);
}

#[test]
fn someone_elses_walk_is_left_out_and_named_and_the_rest_are_enrolled() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    site.save_walk("ada-example/-stranger.mcap", CYD, 0);
    site.save_walk("ada-example/colleague.mcap", BOB, 0);
    assert!(site.probe(CYD)["subject"].is_null());
    site.admin("enroll").succeeds().says(&[
        "-stranger.mcap is left out",
        "colleague.mcap is left out",
        "(\"bob-example\")",
    ]);
    assert_eq!(enrol(&site), ["unchanged 3 0", "unchanged 3 0"]);

    // Stored walks outweigh any number of new ones, and what is remembered names no one.
    (1..5).for_each(|number| site.save_walk(&format!("bob-example/cyd-{number}.mcap"), CYD, number));
    let run = site.admin("enroll").succeeds().says(&["cyd-4.mcap is left out", "it matches another subject;"]);
    assert_eq!(site.gallery(), ["ada-example active 3", "bob-example active 3"], "{}", run.stderr);
}

#[test]
fn one_person_is_not_enrolled_under_two_ids() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    (3..5).for_each(|number| site.save_walk(&format!("twin/{number}.mcap"), ADA, number));
    site.list("", &[ADA, BOB, "twin"]);
    site.admin("enroll").exits(1).says(&["\"twin\": walks just like \"ada-example\"", "just like \"twin\""]);
    assert_eq!(site.gallery(), ["bob-example active 3"]);

    site.list("", &[ADA, BOB]);
    enrol(&site);
    site.list("", &[ADA, BOB, "twin"]);
    site.admin("enroll").exits(1);
    assert_eq!(site.gallery(), ["ada-example active 3", "bob-example active 3"]);

    // A change of id is no double, but bringing the old one back is.
    site.list("", &[BOB, "twin"]);
    enrol(&site);
    site.list("", &[ADA, BOB, "twin"]);
    site.admin("enroll").exits(1).says(&["just like \"twin\""]);
    assert_eq!(site.gallery(), ["ada-example retired 3", "bob-example active 3", "twin active 2"]);
}

#[test]
fn check_points_out_a_double_who_came_in_unscreened() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    enrol(&site);
    multiply(&mut site.store(), ADA, 2);
    let check = site.admin("check").succeeds().prints(&["\"copy-1\" walks like \"ada-example\""]);
    assert!(!check.stdout.contains("\"bob-example\" walks like"), "{}", check.stdout);
}

#[test]
fn replay_writes_nothing_and_scores_as_the_stored_gallery_does() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    let unstored = site.probe(ADA);
    assert!(!site.path("state").exists());
    site.list("", &[ADA]);
    enrol(&site);
    site.list("", &[BOB]);
    let state = site.state();
    assert_eq!(site.probe(ADA), unstored);
    site.admin("check").succeeds();
    assert!(site.state() == state);
}

#[test]
fn the_disabled_and_the_expired_are_named_but_not_admitted() {
    let site = Sandbox::with_people(&[ADA]);
    enrol(&site);
    for (setting, admit) in
        [("enabled = false", false), ("expires = 2001-01-01", false), ("expires = 2999-01-01", true)]
    {
        site.write("gaitd.toml", entry(ADA) + setting);
        let passage = site.probe(ADA);
        assert_eq!((&passage["subject"], &passage["admit"]), (&ADA.into(), &admit.into()), "{setting}");
    }
}
