//! A long backlog of passages on a slow line.

use super::*;

/// The line takes minutes over this many, which is longer than a test waits for anything.
const ENDLESS: usize = 30_000;

#[needs(postgres)]
#[test]
fn a_backlog_either_way_holds_up_neither_the_gallery_nor_the_lease() {
    let (postgres, [mut slow, mut fast]) = site();
    fast.list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    slow.await_gallery(&["ada-example active 3", "bob-example active 3"]);
    for door in [&mut slow, &mut fast] {
        door.stop();
        door.log_passages(ENDLESS, BOB, Timestamp::now());
    }
    fast.start();
    fast.settle();
    slow.cable.set(Wire::Slow(400));
    slow.start();

    let sent = || postgres.sql("SELECT count(*) FROM gaitd_passages").parse::<usize>().unwrap() - ENDLESS;
    eventually("some of the backlog", || (sent() > 100).then_some(()));
    let lease = slow.status()["site"]["caught_up"].clone();
    fast.admin("subject erase ada-example --yes").succeeds();
    slow.admin("subject disable bob-example").succeeds();
    [&slow, &fast].iter().for_each(|door| door.await_gallery(&["bob-example disabled 3"]));
    slow.await_site("a new lease", |site| site["caught_up"] != lease && site["state"] == "behind");
    assert!(sent() < ENDLESS);
}

#[needs(postgres)]
#[test]
fn a_backlog_drains_through_a_slow_line() {
    let (postgres, [mut door]) = site();
    door.list(&[(ADA, ADA)]).succeeds();
    door.stop();
    door.log_passages(1100, ADA, Timestamp::now());
    door.cable.set(Wire::Slow(800));
    door.start();
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", 1100);
    door.settle();
}

#[needs(postgres)]
#[test]
fn passages_that_the_database_refuses_hold_up_neither_the_gallery_nor_the_lease() {
    let (postgres, [mut front, mut back]) = site();
    postgres.sql("ALTER TABLE gaitd_passages ADD CHECK (false)");
    back.stop();
    back.log_passages(5, ADA, Timestamp::now());
    back.start();
    back.daemon.as_ref().unwrap().await_log("check constraint");
    let lease = back.status()["site"]["caught_up"].clone();
    front.list(&[(ADA, ADA)]).succeeds();
    back.await_gallery(&["ada-example active 3"]);
    back.await_site("a new lease", |site| site["caught_up"] != lease);
}
