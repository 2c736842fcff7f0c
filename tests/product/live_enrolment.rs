//! `gaitd enroll --live`, and the rules by which it takes walks.

use gait_sim::{Company, Person, Scene, Walker};

use crate::support::Sandbox;
use crate::support::daemon::{Running, eventually};
use crate::support::door::{PATIENT_KINECT, kinect, walk};
use crate::support::gallery::{PEOPLE, small};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];
const AWKWARD: &str = "<b>O'Neil/#+,=1";

/// Makes the source these walks, in order, with these subjects in the config.
fn script(site: &Sandbox, walks: &[(&str, usize)], subjects: &[&str]) {
    let _ = std::fs::remove_dir_all(site.path("live"));
    for (place, (id, number)) in walks.iter().enumerate() {
        site.film(&format!("live/{place}.mcap"), id, *number);
    }
    site.list("[source]\nkind = 'replay'\nrecordings = ['live/*']\npaced = false\n", subjects);
}

#[test]
fn only_a_lone_walker_whose_walks_agree_is_enrolled() {
    let site = Sandbox::new();
    script(&site, &[(BOB, 0), (ADA, 0), (ADA, 1), (ADA, 2), (CYD, 0), (ADA, 3)], &[]);
    let pair = Walker::new(&Person::new(1), 0, 1).with(Company::Abreast, &Person::new(9));
    site.record("live/2a.mcap", &small(Scene::new(1, pair)));
    let run = site.admin(&format!("enroll --live {AWKWARD} --walks 3 --name {AWKWARD} --consent 12")).succeeds();
    run.prints(&[
        "walk 1  not used: it disagrees with the next walk",
        "walk 3  accepted",
        "walk 4  not used: someone else was walking close by",
        "walk 7  not used: it disagrees",
        "Saved 3 walks",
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
fn it_stops_on_someone_enrolled_and_adds_only_their_own_walks() {
    let site = Sandbox::with_people(&[ADA]);
    site.admin("enroll").succeeds();
    script(&site, &[(BOB, 0), (ADA, 3)], &[ADA]);
    site.admin("enroll --live twin --walks 2").exits(1).says(&["matches \"ada-example\""]);
    site.admin("enroll --live twin --walks 1").exits(1).says(&["2 to 20 walks"]);
    site.admin("enroll --live ada-example --walks 2").exits(1).says(&["ended before"]);
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    site.admin("enroll --live ada-example --walks 1").succeeds().prints(&["walk 1  not used: it disagrees"]);
    site.admin("enroll").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 4"]);
    site.admin("subject erase ada-example --yes").succeeds();
    site.admin("enroll --live ada-example").exits(1).says(&["--readmit"]);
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
