//! `gaitd enroll --live`, and the rules by which it takes walks.

use gait_sim::{Company, Load, Person, Scene, Top, Walker};

use crate::support::Sandbox;
use crate::support::api::ANY_PORT;
use crate::support::daemon::{Running, eventually};
use crate::support::door::{ADA_ENTRY, PATIENT_KINECT, kinect, walk};
use crate::support::gallery::{PEOPLE, small};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];
const AWKWARD: &str = "<b>O'Neil/#+,=1";

/// Makes the source these walks, in order, with these subjects in the config.
fn script(site: &Sandbox, walks: &[(&str, usize)], subjects: &[&str]) {
    let _ = std::fs::remove_dir_all(site.path("live"));
    for (place, (id, number)) in walks.iter().enumerate() {
        site.save_walk(&format!("live/{place}.mcap"), id, *number);
    }
    site.list("[source]\nkind = 'replay'\nrecordings = ['live/*']\npaced = false\n", subjects);
}

#[test]
fn only_a_lone_walker_whose_walks_agree_is_enrolled() {
    let site = Sandbox::new();
    script(&site, &[(BOB, 0), (ADA, 0), (ADA, 1), (ADA, 2), (CYD, 0), (ADA, 3)], &[]);
    let pair = Walker::new(&Person::new(1), 0, 1).with(Company::Abreast, &Person::new(9));
    site.record("live/2a.mcap", &small(Scene::new(1, pair)));
    let run = site.admin(&format!("enroll --live {AWKWARD} --walks 4 --name {AWKWARD} --consent 12")).succeeds();
    run.prints(&[
        "walk 1  not used: it disagrees with another walk",
        "walk 2  accepted",
        "walk 4  not used: someone else was walking close by",
        "walk 7  not used: it disagrees",
        "Saved 4 walks",
    ]);
    assert_eq!(site.probe(ADA)["subject"], AWKWARD);

    // A config leaves them be.
    site.admin("enroll").succeeds();
    site.admin(&format!("subject set {AWKWARD} --expires 2001-01-01 --consent=")).succeeds();
    let profile = site.admin(&format!("subject show {AWKWARD} --json")).json();
    assert!(
        profile["name"] == AWKWARD && profile["standing"] == "expired" && profile["consent"].is_null(),
        "{profile}"
    );
}

#[test]
fn it_adds_only_their_own_walks_and_those_can_be_dropped() {
    let site = Sandbox::with_people(&[ADA]);
    site.admin("enroll").succeeds();
    script(&site, &[(BOB, 0), (ADA, 3)], &[ADA]);
    site.admin("enroll --live twin --walks 1").exits(1).says(&["2 to 20 walks"]);
    site.admin("enroll --live ada-example --walks 2").exits(1).says(&["ended before"]);
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    site.admin("enroll --live ada-example --walks 1").succeeds().prints(&["walk 1  not used: it disagrees"]);
    site.admin("enroll").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 4"]);

    let walks = site.admin("subject show ada-example --json").json()["walks"].clone();
    let drop = |walk: usize| {
        site.admin(&format!("subject drop ada-example --walk {:.8}", walks[walk]["uid"].as_str().unwrap()))
    };
    drop(0).exits(1).says(&["gaitd.toml lists", "take it off the list"]);
    site.write("words", "seven wet stairs");
    site.admin("backup all --passphrase-file words").succeeds();
    drop(3).succeeds();
    site.admin("restore all --passphrase-file words").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    site.admin("audit --subject ada-example").prints(&["walks dropped"]);

    site.admin("subject erase ada-example --yes").succeeds();
    site.admin("enroll --live ada-example").exits(1).says(&["--readmit"]);
}

#[test]
fn a_colleague_costs_their_own_walks_and_cannot_be_enrolled_again() {
    let site = Sandbox::with_people(&[ADA]);
    site.admin("enroll").succeeds();
    script(&site, &[(ADA, 0), (ADA, 1), (ADA, 3), (ADA, 4)], &[ADA]);
    site.admin("enroll --live twin --walks 2").exits(1).says(&["matches \"ada-example\""]);
    script(&site, &[(ADA, 3), (BOB, 0), (ADA, 4), (BOB, 1)], &[ADA]);
    site.admin("enroll --live bob --walks 2").succeeds().prints(&["walk 3  not used: it matches \"ada-example\""]);
    assert_eq!(site.gallery(), ["ada-example active 3", "bob active 2"]);
}

#[needs(kinect, python)]
#[test]
fn someone_turned_away_in_a_coat_has_walks_added_and_is_admitted_in_another() {
    // A coat alone seldom keeps Ada out. On these days a padded one does, when she hurries with her hands in its pockets.
    const DAY: u64 = 10;
    const ANOTHER_DAY: u64 = 5;
    const PADDING_M: f32 = 0.05;
    let rig = kinect();
    let site = Sandbox::new();
    site.record_ada();
    site.write("gaitd.toml", format!("{PATIENT_KINECT}{ANY_PORT}{ADA_ENTRY}"));
    let mut daemon = site.daemon(Some(&rig));
    let api = site.api(&daemon, "operator");
    let mut come_in_a_coat = |day, number| {
        let mut walker = Walker::new(&Person::new(1), day, number).top(Top::Coat).load(Load::Pockets).pace(1.25);
        walker.outfit.top_slack_m += PADDING_M;
        rig.play(Scene::new(1, [walker]).frames());
        daemon.await_event("passage")
    };
    assert_eq!(come_in_a_coat(DAY, 0)["verdict"], "unknown");

    api.send("POST enrolment", r#"{"id": "ada", "walks": 2}"#).is(201);
    (1..3).for_each(|number| drop(come_in_a_coat(DAY, number)));
    eventually("both walks", || (api.get("enrolment")["stage"] == "ready").then_some(()));
    let walks = api.call("POST enrolment/save").is(200).json()["walks"].clone();
    let passage = come_in_a_coat(ANOTHER_DAY, 0);
    assert!(passage["subject"] == "ada" && passage["admit"] == true, "{passage}");

    api.call("DELETE subjects/ada/walks/nothing").refuses(404, "no walk");
    api.call(&format!("DELETE subjects/ada/walks/{}", walks[0]["uid"].as_str().unwrap())).refuses(409, "gaitd.toml");
    api.call(&format!("DELETE subjects/ada/sittings/{}", walks[4]["sitting"].as_str().unwrap())).is(200);
    assert_eq!(site.gallery(), ["ada active 3"]);
    assert_eq!(come_in_a_coat(ANOTHER_DAY, 0)["verdict"], "unknown");
    api.check_conformance(&site);
}

#[needs(kinect)]
#[test]
fn someone_enrolled_at_a_running_door_is_admitted_next_time() {
    let rig = kinect();
    let site = Sandbox::new();
    site.write("gaitd.toml", PATIENT_KINECT);
    let mut daemon = site.daemon(Some(&rig));
    let enrol = |id| {
        // The daemon takes a moment to notice that the last command has gone.
        eventually("the start", || {
            let words = ["enroll", "--config", "gaitd.toml", "--json", "--walks", "2", "--live", id];
            let mut command = Running::start(&mut site.command(words));
            command.next_line().map(|_| command)
        })
    };
    let abandoned = enrol("bob");
    site.admin("enroll --live cyd").exits(1).says(&["\"bob\" is being enrolled"]);
    drop(abandoned);

    let command = enrol("ada");
    for number in 0..2 {
        rig.play(walk(1, number).frames());
        daemon.await_event("passage");
    }
    command.finish().succeeds().prints(&["\"stage\":\"saved\""]);
    rig.play(walk(1, 2).frames());
    assert_eq!(daemon.await_event("admit")["subject"], "ada");
    assert_eq!(site.gallery(), ["ada active 2"]);
}
