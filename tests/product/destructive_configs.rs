//! A config that was cut short, or generated empty, is valid, but must not be taken at its word.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::revocations::door;
use crate::support::Sandbox;
use crate::support::daemon::eventually;
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};
use crate::support::visits::ONCE;

const A_YEAR: &str = "[log]\nretention_days = 365\n";
const EVERYONE: [&str; 3] = ["ada-example active 3", "bob-example active 3", "cyd-example active 3"];

/// A door that keeps its log for a year, and has a passage from 100 days ago.
fn door_with_an_old_passage() -> Sandbox {
    let site = door("");
    site.list(&format!("{EMPTY_ROOM}{A_YEAR}"), &PEOPLE);
    site.daemon(None).stop().succeeds();
    let time = Timestamp::now() - SignedDuration::from_hours(100 * 24);
    let passage = json!({
        "id": uuid::Uuid::now_v7(), "time": time, "door": "the-old-door", "live": true, "verdict": "unknown",
        "admit": false, "alerts": [],
    });
    site.store().log([serde_json::from_value(passage).unwrap()]).unwrap();
    site
}

fn has_old_passage(site: &Sandbox) -> bool {
    site.admin("passages").succeeds().stdout.contains("the-old-door")
}

#[test]
fn a_reload_that_would_retire_everyone_or_cut_the_log_needs_confirming() {
    let site = door_with_an_old_passage();
    let daemon = site.daemon(None);
    let everyone: String = PEOPLE.map(entry).concat();
    for (config, complaint) in [
        (String::new(), "is empty"),
        (format!("{EMPTY_ROOM}{A_YEAR}"), "would retire 3 of its 3"),
        (format!("{EMPTY_ROOM}{A_YEAR}{}", entry("newcomer")), "would retire 3 of its 3"),
        (format!("{EMPTY_ROOM}{everyone}"), "from 365 to 30, deleting 1 passages"),
    ] {
        site.write("gaitd.toml", config);
        site.admin("check").prints(&["needs --yes"]);
        site.admin("reload").exits(1).says(&["gaitd.toml", complaint, "--yes"]);
        site.admin("enroll").exits(1).says(&[complaint]);
        assert!(site.status()["reload_error"].as_str().unwrap().contains(complaint));
        assert_eq!(site.gallery(), EVERYONE);
    }
    site.list(EMPTY_ROOM, &[]);
    site.admin("check").prints(&["would retire ada-example, bob-example, cyd-example", "would delete 1 passages"]);
    assert!(has_old_passage(&site));
    site.admin("reload --yes").succeeds();
    assert!(site.gallery().iter().all(|subject| subject.contains("retired")));
    drop(daemon);
    let _daemon = site.daemon(None);
    eventually("the pruning", || (!has_old_passage(&site)).then_some(()));
}

#[test]
fn a_start_with_such_a_config_admits_none_of_them_and_deletes_nothing() {
    let site = door_with_an_old_passage();
    site.list(ONCE, &[]);
    site.admin("enroll").exits(1).says(&["would retire 3"]);
    let run = site.admin("run --json").succeeds().says(&["would retire 3", "from 365 to 30"]);
    assert_eq!(run.events("passage").iter().map(|passage| &passage["admit"]).collect::<Vec<_>>(), [false; 3]);
    assert_eq!(site.gallery(), EVERYONE);
    assert!(has_old_passage(&site));

    site.list(&format!("{ONCE}{A_YEAR}"), &PEOPLE[..2]);
    assert_eq!(site.admitted_after_start(), PEOPLE[..2]);
    assert_eq!(site.gallery()[2], "cyd-example retired 3");
}
