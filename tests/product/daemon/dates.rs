//! A computer whose date is wrong.

use gait_store::{Outgoing, Store};
use gaitd::config::Config;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::date::Date;
use crate::support::Sandbox;
use crate::support::api::ANY_PORT;
use crate::support::daemon::{Running, eventually};
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};

const VISITS: &str = "[source]\nkind = 'replay'\nrecordings = ['visits/*']\npaced = false\n";

fn in_days(days: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(24 * days)
}

/// Ada's time ran out last week, Bob has no limit, and Cyd has two months left.
fn configure(site: &Sandbox, source: &str) {
    let [ada, bob, cyd] = PEOPLE.map(entry);
    let [past, future] = [-7, 60].map(|days| in_days(days).strftime("%F").to_string());
    site.write("gaitd.toml", format!("{ANY_PORT}{source}{ada}expires = {past}\n{bob}{cyd}expires = {future}\n"));
}

/// Those three, enrolled at the right date, and a visit by each.
fn site() -> Sandbox {
    let site = Sandbox::with_people(&PEOPLE);
    PEOPLE.iter().for_each(|id| site.save_walk(&format!("visits/{id}.mcap"), id, 4));
    configure(&site, VISITS);
    site.admin("enroll").succeeds();
    site
}

fn admits(passages: &[Value]) -> Vec<bool> {
    assert_eq!(passages.iter().map(|passage| &passage["subject"]).collect::<Vec<_>>(), PEOPLE);
    passages.iter().map(|passage| passage["admit"] == true).collect()
}

/// Whether each is admitted by a daemon that starts at this date.
fn visit(site: &Sandbox, date: &Date) -> Vec<bool> {
    admits(&date.admin(site, "run --json").succeeds().events("passage"))
}

/// The same for a round of visits that begins after this call. None of the daemon's events may have been read.
fn next_visits(daemon: &mut Running, site: &Sandbox) -> Vec<bool> {
    let rounds_begun = site.status()["passages"].as_u64().unwrap() as usize / PEOPLE.len() + 1;
    let passages = std::iter::repeat_with(|| daemon.await_event("passage"));
    admits(&passages.skip(rounds_begun * PEOPLE.len()).take(PEOPLE.len()).collect::<Vec<_>>())
}

fn logged(site: &Sandbox) -> usize {
    site.admin("passages --json").succeeds().objects().len()
}

fn store(site: &Sandbox) -> Store {
    Store::open(&Config::load(&site.path("gaitd.toml")).unwrap().for_store()).unwrap()
}

#[needs(faketime)]
#[test]
fn a_date_set_back_admits_no_one_who_has_expired_and_loses_no_passage() {
    let date = Date::new();
    let site = site();
    for behind in ["-45d", "@1970-01-02 00:00:00"] {
        assert_eq!(visit(&site, date.set(behind)), [false, true, false], "{behind}");
        date.admin(&site, "clock").succeeds().prints(&["no one with a time limit"]);
        date.admin(&site, "subject show ada-example").succeeds().prints(&["expired"]);
        let replayed = date.admin(&site, "replay --json visits/ada-example.mcap").succeeds().events("passage");
        assert_eq!(replayed[0]["admit"], false);
    }
    assert_eq!(visit(&site, date.set("+0")), [false, true, true]);
    assert_eq!(logged(&site), 9);
}

#[needs(faketime)]
#[test]
fn a_date_set_back_under_a_running_daemon_changes_no_answer() {
    let date = Date::new();
    let site = site();
    configure(&site, &format!("{VISITS}repeat = true\n"));
    let mut daemon = date.daemon(&site);
    date.set("-45d");
    assert_eq!(next_visits(&mut daemon, &site), [false, true, true]);
    site.admin("clock").succeeds().prints(&["the date is behind"]);
    daemon.stop().succeeds();
    assert_eq!(site.admin(&format!("passages --json --until {}", in_days(-1))).succeeds().stdout, "");
}

#[needs(faketime)]
#[test]
fn a_date_ahead_deletes_nothing_and_bars_no_one_once_it_is_put_right() {
    let date = Date::new();
    let site = site();
    assert_eq!(visit(&site, &date), [false, true, true]);
    let waiting = Outgoing { output: "hook".into(), time: Timestamp::now(), event: json!({}) };
    store(&site).enqueue(&[waiting], 10).unwrap();

    date.set("+365d").admin(&site, "subject disable bob-example").succeeds();
    for _ in 0..2 {
        assert_eq!(visit(&site, &date), [false; 3]);
    }
    assert_eq!(visit(&site, date.set("+0")), [false, false, true]);
    assert_eq!((logged(&site), store(&site).count_outgoing("hook").unwrap()), (12, 1));
}

#[needs(faketime)]
#[test]
fn a_door_that_was_off_for_months_honours_its_retention_once_the_date_is_confirmed() {
    let date = Date::new();
    let site = site();
    visit(&site, &date);
    assert_eq!(visit(&site, date.set("+200d")), [false, true, false]);
    assert_eq!(logged(&site), 6);
    date.admin(&site, "clock").succeeds().prints(&["jumped ahead"]);
    date.admin(&site, "clock --confirm").succeeds().prints(&["none"]);
    visit(&site, &date);
    assert_eq!(logged(&site), 6);

    // That was a mistake, which takes another confirmation to mend.
    assert_eq!(visit(&site, date.set("+0")), [false, true, false]);
    configure(&site, &format!("{VISITS}repeat = true\n"));
    let mut daemon = date.daemon(&site);
    site.admin("clock --confirm").succeeds();
    assert_eq!(next_visits(&mut daemon, &site), [false, true, true]);
}

#[needs(faketime)]
#[test]
fn a_door_that_was_off_for_months_comes_to_honour_its_retention_unaided() {
    let date = Date::new();
    let site = site();
    visit(&site, &date);
    configure(&site, EMPTY_ROOM);

    // Both of its clocks run at about four days a second.
    let mut command = site.command(["run", "--config", "gaitd.toml"]);
    date.set("+200d x350000").attach(&mut command);
    let _daemon = Running::start(command.env("FAKETIME_DONT_FAKE_MONOTONIC", "0").env_remove("FAKETIME_NO_CACHE"));
    let stored = || Store::read_only(&Config::load(&site.path("gaitd.toml")).unwrap().for_store()).unwrap().unwrap();
    let is_believed = || stored().time().unwrap().earliest > in_days(200);
    eventually("the end of the probation", || is_believed().then_some(()));
    eventually("the pruning", || stored().passages(&Default::default()).unwrap().is_empty().then_some(()));
}
