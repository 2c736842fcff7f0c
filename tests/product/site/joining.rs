//! Making a site, joining and leaving it, and each way in which that can go wrong.

use super::*;
use crate::console::journey;

#[needs(postgres)]
#[test]
fn each_mistake_in_joining_has_its_own_message() {
    let postgres = Postgres::new();
    let [mut front, mut back] = ["front", "back"].map(|name| Door::new(&postgres, name));
    postgres.sql("DROP SCHEMA gaitd; REVOKE ALL ON SCHEMA public FROM PUBLIC");
    front.admin("site create").exits(1).says(&["give the role a schema"]);
    postgres.empty();
    front.admin("site create").succeeds();
    back.admin("site create").exits(1).says(&["holds a site already"]);

    // Until it has joined, it admits no one and enrols no one.
    back.list(&[(BOB, BOB)]).succeeds().says(&["once the daemon has caught up"]);
    back.start();
    back.await_fault("gaitd site join");
    assert_eq!(back.api("read-only").call("GET /healthz").is(503).json()["status"], "stale");

    let key = front.admin("site key").stdout;
    let [prefix, site, secret] = key.trim().split(':').collect::<Vec<_>>()[..] else { panic!() };
    for (text, complaint) in [
        (key[..60].to_owned(), "not a site's key"),
        (format!("{prefix}:{}:{secret}", "0".repeat(32)), "another site"),
        (format!("{prefix}:{site}:{}=", "A".repeat(43)), "the key is not the site's"),
    ] {
        back.write("key", text);
        assert!(!back.admin("site join --key-file key").says(&[complaint]).stderr.contains(secret));
    }
    back.join(&front, "").succeeds();
    front.start();
    front.await_gallery(&["bob-example active 3"]);

    let twin = Door::new(&postgres, "back");
    twin.join(&front, "").exits(1).says(&["another door of the site is called \"back\""]);
    twin.join(&front, "--replace").succeeds();
    back.await_fault("another door of the site is called");
    back.await_site("staleness", |site| site["state"] == "stale");

    postgres.sql("UPDATE gaitd_site SET format = 99; NOTIFY gaitd");
    front.await_fault("upgrade gaitd");
    twin.join(&front, "").exits(1).says(&["format 99"]);
}

#[needs(postgres)]
#[test]
fn a_copied_state_folder_admits_no_one_until_it_has_joined_as_a_door_of_its_own() {
    let (postgres, [mut front]) = site();
    front.list(&[(ADA, ADA)]).succeeds();
    front.stop();
    let mut copy = Door::new(&postgres, &front.name);
    copy.copy_state_from(&front);
    for _ in 0..2 {
        front.start();
        front.settle();
        front.stop();
    }
    front.start();
    copy.start();
    copy.await_fault("this state folder is a copy");
    copy.await_site("staleness", |site| site["state"] == "stale");
    copy.join(&front, "").exits(1).says(&["--replace"]);

    // Its config lists no one, and on a cloned disk it would have the same path as the original's.
    copy.name = "side".into();
    copy.stop();
    fs::rename(front.path("gaitd.toml"), front.path("aside.toml")).unwrap();
    copy.start();
    front.configure();
    copy.await_fault("joined the site as \"entrance-0\"");
    copy.join(&front, "").succeeds();
    copy.settle();
    copy.admin("subject show ada-example").prints(&["the door entrance-0"]);
    front.admin("subject set ada-example --name Ada").exits(1).says(&["gaitd.toml"]);
    await_galleries(&[front, copy], &["ada-example active 3"]);
}

#[needs(postgres)]
#[test]
fn a_lost_door_is_shut_out_by_a_new_key_and_one_that_leaves_keeps_only_its_own() {
    let (_postgres, [mut front, mut back, lost]) = site();
    front.list(&[(ADA, ADA)]).succeeds();
    lost.await_gallery(&["ada-example active 3"]);
    front.admin("key rotate").succeeds();
    front.admin("site rekey").succeeds();
    for door in [&back, &lost] {
        door.await_fault("is no longer");
    }
    back.list(&[(BOB, BOB)]).succeeds();
    back.join(&front, "").succeeds();
    for door in [&front, &back] {
        door.await_gallery(&["ada-example active 3", "bob-example active 3"]);
    }
    assert_eq!(lost.gallery(), ["ada-example active 3"]);

    back.admin("site leave").succeeds().prints(&["forgot 1"]).says(&["no one is admitted until"]);
    let section = std::mem::take(&mut back.site);
    back.list(&[(BOB, BOB)]).succeeds();
    back.await_site("independence", Value::is_null);
    assert_eq!(back.gallery(), ["bob-example active 3"]);

    (back.site, back.name) = (section, "renamed".into());
    back.list(&[(BOB, BOB)]).succeeds();
    back.join(&front, "").exits(1).says(&["--merge"]);
    back.join(&front, "--merge").succeeds();
    back.list(&[]).succeeds();
    for door in [&front, &back] {
        door.await_gallery(&["ada-example active 3", "bob-example retired 3"]);
    }
}

#[needs(chromium, kinect, postgres, python)]
#[test]
fn every_door_is_listed_with_its_state_until_it_is_forgotten() {
    let (postgres, [mut front, mut blind, mut gone]) = site();
    front.list(&[(ADA, ADA)]).succeeds();
    gone.await_gallery(&["ada-example active 3"]);
    gone.stop();
    gone.log_passages(1, ADA, Timestamp::now());
    gone.start();
    postgres.await_answer("SELECT count(*) FROM gaitd_passages", 1);
    gone.stop();
    blind.stop();
    let rig = crate::support::door::kinect();
    rig.fail("unplugged");
    blind.source = String::new();
    blind.configure();
    blind.daemon = Some(blind.folder.daemon(Some(&rig)));
    Door::new(&postgres, "new").join(&front, "").succeeds();

    let states = || {
        let state = |door: Value| format!("{} {} {}", door["name"], door["state"], door["sensor"]).replace('"', "");
        front.admin("site doors --json").objects().into_iter().map(state).collect::<Vec<_>>()
    };
    let expected = [
        "entrance-0 in_contact streaming",
        "entrance-1 in_contact lost",
        "entrance-2 out_of_contact null",
        "new stale null",
    ];
    eventually("the list", || {
        // Doors that are running soon report again.
        postgres.sql(
            "UPDATE gaitd_site SET recounts = recounts + 1;
             UPDATE gaitd_doors SET seen = seen - '1 minute'::interval; NOTIFY gaitd",
        );
        postgres.await_answer("SELECT count(*) FROM gaitd_doors WHERE seen > now() - '20 s'::interval", 2);
        postgres.sql("NOTIFY gaitd");
        (0..20).find(|_| states() == expected)
    });
    front.admin("site doors").prints(&["entrance-0 (this one)", "out of contact", env!("CARGO_PKG_VERSION")]);
    front.admin("site forget entrance-1").exits(1).says(&["is in contact"]);

    Run::of(journey("site.js").arg(front.admin("console").succeeds().stdout)).succeeds();
    let operator = front.api("operator");
    operator.call("DELETE doors/entrance-2").refuses(404, "no door called");
    operator.call("DELETE doors/new").is(204);
    eventually("the shorter list", || (operator.get("doors").as_array()?.len() == 2).then_some(()));
    operator.check_conformance(&front);
}
