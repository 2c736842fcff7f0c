//! Doors that change one person without hearing of each other.

use super::*;

/// Makes changes while no door can reach the database.
fn apart(doors: &mut [Door], changes: impl FnOnce(&mut [Door])) {
    set_cables(doors, Wire::Cut);
    changes(doors);
    set_cables(doors, Wire::Whole);
}

fn await_name(doors: &[Door], name: &str) {
    for door in doors {
        eventually(name, || (door.admin("subject show ada-example --json").json()["name"] == name).then_some(()));
    }
}

#[needs(postgres)]
#[test]
fn erasing_and_disabling_win_over_whatever_had_not_seen_them() {
    let (postgres, mut doors) = site::<3>();
    doors[0].stop();
    doors[0].enrol_live(ADA);
    doors[0].start();
    await_galleries(&doors, &["ada-example active 2"]);
    doors[2].write("words", "seven wet stairs");
    doors[2].admin("backup old.backup --passphrase-file words").succeeds();

    apart(&mut doors, |doors| {
        doors[0].admin("subject disable ada-example").succeeds();
        for change in ["disable ada-example", "enable ada-example", "set ada-example --name Ada"] {
            doors[1].admin(&format!("subject {change}")).succeeds();
        }
    });
    await_name(&doors, "Ada");
    await_galleries(&doors, &["ada-example disabled 2"]);

    // Disabling someone who is disabled already also counts.
    apart(&mut doors, |doors| {
        doors[0].admin("subject disable ada-example").succeeds();
        doors[1].admin("subject enable ada-example").succeeds();
        doors[1].admin("subject set ada-example --name Augusta").succeeds();
    });
    await_name(&doors, "Augusta");
    await_galleries(&doors, &["ada-example disabled 2"]);
    doors[2].admin("restore old.backup --passphrase-file words").succeeds().prints(&["here already"]);
    assert_eq!(doors[2].gallery(), ["ada-example disabled 2"]);
    doors[2].admin("subject enable ada-example").succeeds();
    await_galleries(&doors, &["ada-example active 2"]);

    apart(&mut doors, |doors| {
        doors[0].admin("subject erase ada-example --yes").succeeds();
        doors[1].admin("subject set ada-example --name Lovelace").succeeds();
    });
    await_galleries(&doors, &[]);
    postgres.await_answer("SELECT count(*) FROM gaitd_walks", 0);

    // A door that is rebuilt from a backup which has her, with a config that lists her.
    let [front, _, rebuilt] = &mut doors;
    rebuilt.stop();
    fs::remove_dir_all(rebuilt.path("state")).unwrap();
    rebuilt.admin("restore old.backup --passphrase-file words").succeeds().says(&["no one is admitted until"]);
    rebuilt.admin("site key").exits(1);
    rebuilt.join(front, "--merge --replace").succeeds();
    rebuilt.start();
    rebuilt.await_gallery(&[]);
    rebuilt.list(&[(ADA, ADA)]).says(&["was erased"]);

    // Only an enrolment that knows of the erasure brings the id back.
    rebuilt.admin("enroll --readmit ada-example").succeeds();
    await_galleries(&doors, &["ada-example active 3"]);
    doors.iter().for_each(|door| drop(door.admin("check").succeeds()));
}

#[needs(postgres)]
#[test]
fn a_config_rules_its_own_people_and_no_others() {
    let (_postgres, mut doors) = site::<2>();
    doors[0].list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    await_galleries(&doors, &["ada-example active 3", "bob-example active 3"]);
    assert_eq!(doors[1].probe(ADA)["subject"], ADA);
    doors[1].admin("subject set ada-example --name Eve").exits(1).says(&["the door entrance-0"]);
    doors[1].list(&[(ADA, CYD)]).exits(2).says(&["belongs to the config of the door entrance-0"]);
    doors[1].list(&[]).succeeds();

    // A door is not shown as up to date until it has confirmed the latest change.
    let state = |door: &Door| door.admin("site doors --json").objects()[1]["state"].clone();
    eventually("the confirmation", || (state(&doors[0]) == "in_contact").then_some(()));
    doors[1].cable.set(Wire::Cut);
    doors[0].admin("subject disable ada-example").succeeds();
    assert_eq!(eventually("a doubt", || Some(state(&doors[0])).filter(|state| state != "in_contact")), "behind");
    doors[0].admin("subject enable ada-example").succeeds();

    apart(&mut doors, |doors| {
        doors[0].entries = entry(ADA) + "enabled = false\n";
        doors[0].configure();
        doors[0].admin("reload").succeeds();
        for change in ["disable ada-example", "enable ada-example", "disable bob-example", "enable bob-example"] {
            doors[1].admin(&format!("subject {change}")).succeeds();
        }
    });
    await_galleries(&doors, &["ada-example disabled 3", "bob-example retired 3"]);
    doors[1].admin("subject enable ada-example").exits(1).says(&["change that there"]);

    doors[0].save_walk("ada-example/3.mcap", ADA, 3);
    fs::remove_file(doors[0].path("ada-example/0.mcap")).unwrap();
    doors[0].list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    await_galleries(&doors, &["ada-example active 4", "bob-example active 3"]);
}

#[needs(postgres)]
#[test]
fn a_walk_dropped_at_one_door_goes_everywhere_and_shuts_out_earlier_releases() {
    let (postgres, mut doors) = site::<2>();
    doors[0].stop();
    doors[0].enrol_live(ADA);
    doors[0].enrol_live(ADA);
    doors[0].start();
    await_galleries(&doors, &["ada-example active 4"]);
    postgres.await_answer("SELECT format::bigint FROM gaitd_site", 1);

    let first = doors[1].admin("subject show ada-example --json").json()["walks"][0]["sitting"].clone();
    doors[1].admin(&format!("subject drop ada-example --sitting {}", first.as_str().unwrap())).succeeds();
    await_galleries(&doors, &["ada-example active 2"]);
    postgres.await_answer("SELECT count(*) FROM gaitd_walks", 2);
    postgres.await_answer("SELECT format::bigint FROM gaitd_site", 2);
}

#[needs(postgres)]
#[test]
fn one_id_given_out_twice_admits_no_one_until_an_operator_has_looked() {
    let (postgres, mut doors) = site::<3>();
    apart(&mut doors, |doors| {
        doors[0].list(&[("twice", ADA), ("erased", CYD)]).succeeds();
        doors[0].admin("subject erase erased --yes").succeeds();
        doors[1].list(&[("twice", BOB), ("erased", CYD)]).succeeds();
    });
    await_galleries(&doors, &["twice disabled 3"]);
    postgres.await_answer("SELECT count(*) FROM gaitd_walks", 3);
    doors[2].admin("subject enable twice").succeeds();
    await_galleries(&doors, &["twice active 3"]);
    doors[1].list(&[]).succeeds();
    for door in &doors[1..] {
        assert_eq!([door.probe(ADA), door.probe(BOB)].map(|passage| passage["admit"] == true), [true, false]);
    }
}
