//! A door of a site whose date is wrong.

use jiff::SignedDuration;

use super::*;
use crate::daemon::date::Date;

#[needs(faketime, postgres)]
#[test]
fn a_date_ahead_deletes_nothing_from_the_site_and_still_takes_in_its_log() {
    let (date, (postgres, [mut front, mut back])) = (Date::new(), site());
    for door in [&mut front, &mut back] {
        door.stop();
        door.log_passages(2, ADA, Timestamp::now());
    }
    front.start();
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", 2);
    front.stop();
    back.start();
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", 4);

    front.daemon = Some(date.set("+365d").daemon(&front));
    eventually("the other door's log", || (front.passages("").len() == 4).then_some(()));
    front.settle();
    assert_eq!(postgres.sql("SELECT count(*) FROM gaitd_passages"), "4");
}

#[needs(faketime, postgres)]
#[test]
fn a_door_whose_date_has_always_been_behind_goes_by_the_database() {
    let (date, (postgres, [mut front])) = (Date::new(), site());
    front.list(&[(BOB, BOB), (ADA, ADA)]).succeeds();
    front.entries += &format!("expires = {:.0}\n", Timestamp::now() - SignedDuration::from_hours(7 * 24));
    front.configure();
    front.admin("reload").succeeds();
    front.settle();

    let mut back = Door::new(&postgres, "back");
    back.write("key", front.admin("site key").succeeds().stdout);
    date.set("-45d").admin(&back, "site join --key-file key").succeeds();
    [ADA, BOB].iter().for_each(|id| back.save_walk(&format!("visits/{id}.mcap"), id, 4));
    back.source = replaying("visits/*", "repeat = true\npaced = false");
    back.configure();
    let daemon = back.daemon.insert(date.daemon(&back.folder));
    let mut passages = std::iter::repeat_with(|| daemon.await_event("passage"));
    eventually("Bob's admission", || passages.next().filter(|passage| passage["admit"] == true));
    let next = passages.next().unwrap();
    assert_eq!((next["subject"].as_str(), next["admit"].as_bool()), (Some(ADA), Some(false)));
    eventually("its log", || front.passages("").iter().find(|passage| passage["id"] == next["id"]).map(drop));
}
