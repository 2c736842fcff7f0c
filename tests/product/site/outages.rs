//! Cut cables, a database that crashes or forgets, and doors that have heard nothing for too long.

use std::collections::BTreeSet;

use gait_core::admission::Concern;
use gait_store::Addendum;
use jiff::SignedDuration;
use serde_json::json;

use super::*;
use crate::support::assert_contains;

fn ids(passages: &[Value]) -> Vec<String> {
    let mut ids: Vec<String> = passages.iter().map(|passage| passage["id"].as_str().unwrap().into()).collect();
    ids.sort();
    ids
}

#[needs(postgres)]
#[test]
fn five_doors_converge_through_crashes_and_cuts_with_each_passage_once() {
    let (mut postgres, mut doors) = site::<5>();
    doors[0].list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    await_galleries(&doors, &["ada-example active 3", "bob-example active 3"]);

    // Each door has a backlog, and people keep coming.
    let mut logged = BTreeSet::new();
    set_cables(&doors, Wire::Frayed);
    for door in &mut doors {
        door.stop();
        logged.extend(door.log_passages(1100, BOB, Timestamp::now()));
        door.save_walk("visits/ada.mcap", ADA, 4);
        door.source = replaying("visits/*", "repeat = true");
        door.start();
    }
    postgres.crash();
    doors[1].admin("subject erase bob-example --yes").succeeds();
    doors[2].list(&[(CYD, CYD)]).succeeds();
    postgres.start(false);
    doors[3].cable.set(Wire::Cut);
    doors[4].await_gallery(&["ada-example active 3", "cyd-example active 3"]);
    doors[4].admin("subject disable cyd-example").succeeds();
    postgres.crash();
    postgres.start(false);
    doors[3].cable.set(Wire::Frayed);
    await_galleries(&doors, &["ada-example active 3", "cyd-example disabled 3"]);

    for door in &mut doors {
        assert_eq!(door.daemon.as_mut().unwrap().await_event("passage")["subject"], ADA);
        logged.extend(ids(&door.stop().events("passage")));
        door.source = EMPTY_ROOM.into();
        door.cable.set(Wire::Whole);
        door.start();
    }
    let logged = Vec::from_iter(logged);
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", logged.len());
    assert_eq!(postgres.sql("SELECT count(*) FROM gaitd_walks"), "6");
    assert_eq!(postgres.sql("SELECT count(DISTINCT subject) FROM gaitd_passages WHERE walker IS NOT NULL"), "1");
    for door in &doors {
        let log = eventually("the whole log", || Some(door.passages("")).filter(|log| log.len() >= logged.len()));
        assert!(ids(&log) == logged, "{} has other passages than were logged", door.name);
        let is_unnamed = |passage: &&Value| passage["verdict"] == "identified" && passage["subject"].is_null();
        assert_eq!(log.iter().filter(is_unnamed).filter(|passage| passage["height_m"].is_null()).count(), 5500);
        door.admin("check").succeeds();
    }
}

#[needs(postgres)]
#[test]
fn a_database_that_is_put_back_or_emptied_revives_no_one_and_is_filled_again() {
    let (postgres, mut doors) = site::<2>();
    doors[0].list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    await_galleries(&doors, &["ada-example active 3", "bob-example active 3"]);
    let dump = postgres.dump();
    doors[1].stop();
    let logged = doors[1].log_passages(3, BOB, Timestamp::now());
    doors[1].admin("subject erase ada-example --yes").succeeds().says(&["other doors will not hear"]);
    doors[1].admin("subject disable bob-example").succeeds();
    doors[1].start();
    await_galleries(&doors, &["bob-example disabled 3"]);

    let losses: [&dyn Fn(); 2] = [&|| postgres.restore(&dump), &|| postgres.empty()];
    for (number, lose) in losses.into_iter().enumerate() {
        postgres.await_answer("SELECT count(*) FROM gaitd_passages", 3);
        set_cables(&doors, Wire::Cut);
        doors.iter().for_each(|door| door.await_site("the outage", |site| site["connected"] == false));
        lose();
        set_cables(&doors, Wire::Whole);
        doors.iter().for_each(Door::settle);
        postgres.await_answer("SELECT count(*) FROM gaitd_walks", 3);

        let mut newcomer = Door::new(&postgres, &format!("new-{number}"));
        newcomer.join(&doors[0], "").succeeds();
        newcomer.start();
        newcomer.await_gallery(&["bob-example disabled 3"]);
        eventually("the log", || (ids(&newcomer.passages("--subject bob-example")) == logged).then_some(()));
        await_galleries(&doors, &["bob-example disabled 3"]);
    }
}

#[needs(postgres)]
#[test]
fn the_pooled_log_has_late_alerts_and_follows_retention() {
    let (postgres, [mut front, back]) = site();
    front.list(&[(ADA, ADA)]).succeeds();
    front.stop();
    let old = front.log_passages(1, ADA, Timestamp::now() - SignedDuration::from_hours(72));
    let new = front.log_passages(1, ADA, Timestamp::now());
    front.start();
    eventually("both", || (back.passages("--door entrance-0").len() == 2).then_some(()));
    assert!(back.passages("--door entrance-1").is_empty());
    let reader = back.api("read-only");
    assert_eq!(reader.get("passages?door=entrance-0&subject=ada-example")[1]["id"], old[0]);
    assert_eq!(reader.get("passages?here=true"), json!([]));
    let start = "?after=00000000-0000-7000-8000-000000000000";
    assert!(reader.events(start).backlog().is_empty(), "a door's events are its own");

    front.stop();
    front
        .store()
        .amend_log(&new[0], Addendum { alerts: vec![Concern::MultiplePeople], ..Addendum::default() })
        .unwrap();
    front.site += "[log]\nretention_days = 2\n";
    front.configure();
    front.admin("enroll --yes").succeeds();
    front.start();
    eventually("the alert", || (back.passages("")[0]["alerts"] == json!(["multiple_people"])).then_some(()));
    postgres.await_answer("SELECT string_agg(id, ' ') FROM gaitd_passages", &new[0]);

    // A door that is gone prunes nothing, so any other does it.
    front.stop();
    postgres.sql("UPDATE gaitd_passages SET expires_ms = 0");
    back.cable.set(Wire::Cut);
    back.cable.set(Wire::Whole);
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", 0);
    assert_eq!(back.passages("").len(), 2);
}

/// The next passage that has, or lacks, the alert.
fn await_passage(door: &mut Door, is_stale: bool) {
    let alerts = if is_stale { json!(["stale_gallery"]) } else { json!([]) };
    let passage = eventually("a passage", || {
        Some(door.daemon.as_mut().unwrap().await_event("passage")).filter(|passage| passage["alerts"] == alerts)
    });
    assert_eq!((&passage["subject"], &passage["admit"]), (&json!(ADA), &json!(!is_stale)));
}

#[needs(postgres, python)]
#[test]
fn a_door_that_has_not_caught_up_for_too_long_admits_no_one() {
    let (_postgres, [mut front, back]) = site();
    front.list(&[(ADA, ADA)]).succeeds();
    front.stop();
    front.save_walk("visits/ada.mcap", ADA, 4);
    front.source = replaying("visits/*", "repeat = true\npaced = false");
    front.site += "stale_after_s = 2\n";
    front.start();
    front.await_site("contact", |site| site["connected"] == true);
    await_passage(&mut front, false);

    front.cable.set(Wire::Cut);
    front.await_site("staleness", |site| site["connected"] == false && site["state"] == "stale");
    await_passage(&mut front, true);
    let reader = front.api("read-only");
    eventually("the alarm", || (reader.call("GET /healthz").json()["status"] == "stale").then_some(()));
    assert_contains(&reader.call("GET /metrics").text(), &["gaitd_site_stale 1", "gaitd_site_connected 0"]);
    assert_eq!(reader.get("status")["site"]["state"], "stale");
    assert_eq!(reader.get("doors")[1]["state"], "unknown");
    reader.check_conformance(&front);
    front.admin("status").prints(&["stale, so no one is admitted"]);
    front.daemon.as_ref().unwrap().await_log("this door is stale");

    // Neither a restart nor taking the section out makes it fresh.
    front.stop();
    let site = front.site.clone();
    for section in [String::new(), site] {
        (front.site, front.source) = (section, replaying("visits/*", "paced = false"));
        front.configure();
        let passage = front.admin("run --json").succeeds().events("passage").remove(0);
        assert_eq!((&passage["alerts"], &passage["admit"]), (&json!(["stale_gallery"]), &json!(false)));
    }
    front.source = replaying("visits/*", "repeat = true\npaced = false");
    front.cable.set(Wire::Whole);
    front.start();
    await_passage(&mut front, false);
    eventually("its log", || back.passages("").iter().find(|passage| passage["admit"] == false).map(drop));
}

#[needs(postgres)]
#[test]
fn a_connection_that_goes_quiet_is_given_up() {
    let (_postgres, [mut front, back]) = site();
    front.cable.set(Wire::Swallowing);
    front.list(&[(ADA, ADA)]).succeeds();
    back.await_gallery(&["ada-example active 3"]);
    front.daemon.as_ref().unwrap().await_log("did not answer in time");
}
