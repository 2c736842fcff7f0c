//! One flipped bit costs at most the row that it is in.

use rusqlite::Connection;

use crate::revocations::door;
use crate::support::Sandbox;
use crate::support::gallery::PEOPLE;
use crate::support::visits::ONCE;

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];
const ADAS: &str = "uid = (SELECT uid FROM subjects ORDER BY serial LIMIT 1)";

/// A door with three passages and a backup of it all.
fn used_door() -> Sandbox {
    let site = door(ONCE);
    assert_eq!(site.admitted_after_start(), PEOPLE);
    site.admin("backup sound --passphrase-file words").succeeds();
    site
}

fn sql(site: &Sandbox, sql: &str) {
    Connection::open(site.path("state/store.db")).unwrap().execute_batch(sql).unwrap();
}

/// Flips a bit in the sealed value of the last row that `filter` picks.
fn damage(site: &Sandbox, table: &str, filter: &str) {
    let database = Connection::open(site.path("state/store.db")).unwrap();
    let last = format!("SELECT rowid, sealed FROM {table} WHERE {filter} ORDER BY rowid DESC");
    let (rowid, mut sealed): (i64, Vec<u8>) = database.query_row(&last, [], |row| row.try_into()).unwrap();
    sealed[30] ^= 1;
    database.execute(&format!("UPDATE {table} SET sealed = ? WHERE rowid = ?"), (sealed, rowid)).unwrap();
}

fn log(site: &Sandbox, flags: &str) -> Vec<String> {
    let passages = site.admin(&format!("passages --json{flags}")).succeeds().objects();
    passages.iter().map(|passage| passage["subject"].as_str().unwrap().into()).collect()
}

#[test]
fn damaged_rows_hold_nothing_up_and_a_restore_mends_them() {
    let site = used_door();
    ["passages", "samples", "walks"].iter().for_each(|table| damage(&site, table, "true"));
    assert_eq!(log(&site, ""), [BOB, ADA]);
    assert_eq!(log(&site, " --limit 2"), [BOB, ADA]);
    site.admin("key rotate").succeeds();
    site.admin("backup damaged --passphrase-file words").succeeds();
    site.admin("check").exits(1).prints(&["passages: 1 damaged", "walks: 1 damaged"]).says(&["gaitd repair"]);

    let new = Sandbox::new();
    new.write("gaitd.toml", "");
    let [backup, words] = ["damaged", "words"].map(|file| site.path(file).display().to_string());
    new.admin(&format!("restore {backup} --passphrase-file {words}")).succeeds().prints(&["damaged in the backup"]);
    assert_eq!((new.gallery(), log(&new, "")), (site.gallery(), log(&site, "")));

    site.admin("restore sound --passphrase-file words").succeeds();
    assert_eq!(log(&site, ""), [CYD, BOB, ADA]);
    site.admin("check").succeeds();
}

#[test]
fn with_no_backup_a_repair_deletes_just_the_damaged_rows() {
    let site = used_door();
    ["passages", "samples", "walks"].iter().for_each(|table| damage(&site, table, "true"));
    sql(&site, "UPDATE passages SET id = CAST(x'ff' AS TEXT) WHERE rowid = 1");
    sql(&site, "UPDATE audit SET action = CAST(x'ff' AS TEXT) WHERE rowid = 1");
    site.admin("audit").succeeds();
    site.admin("repair").succeeds().prints(&["passages: 2 deleted", "walks: 1 deleted"]);
    site.admin("check").succeeds();
    assert_eq!(log(&site, ""), [BOB]);
    assert_eq!(site.admitted_after_start(), PEOPLE);
}

#[test]
fn what_is_stored_twice_mends_itself_and_lets_no_one_in() {
    let site = used_door();
    for command in ["disable ada-example", "enable ada-example", "erase bob-example --yes", "disable cyd-example"] {
        site.admin(&format!("subject {command}")).succeeds();
    }
    let mishaps: [&dyn Fn(); 7] = [
        &|| damage(&site, "subjects", ADAS),
        &|| damage(&site, "histories", ADAS),
        &|| damage(&site, "histories", &format!("NOT {ADAS}")),
        &|| damage(&site, "door_state", "name = 'revocations'"),
        &|| sql(&site, "UPDATE subjects SET tag = 'x' || tag"),
        &|| sql(&site, "UPDATE tombstones SET tag = 'x' || tag"),
        &|| sql(&site, "UPDATE tombstones SET lifted = 1"),
    ];
    for (number, mishap) in mishaps.iter().enumerate() {
        mishap();
        assert_eq!(site.admitted_after_start(), [ADA], "mishap {number}");
        site.admin("check").succeeds();
    }
}

#[test]
fn a_subject_who_cannot_be_read_is_left_out_until_restored_erased_or_repaired() {
    for (remedy, ada) in [
        ("restore sound --passphrase-file words", Some("ada-example active 3")),
        ("subject erase ada-example --yes", None),
        ("repair", Some("ada-example disabled 3")),
    ] {
        let site = used_door();
        ["subjects", "histories"].iter().for_each(|table| damage(&site, table, ADAS));
        assert_eq!(site.admitted_after_start(), [BOB, CYD]);
        site.admin("run").succeeds().says(&["damaged rows"]);
        site.admin("subject show ada-example").exits(1).says(&["damaged"]);
        site.admin(remedy).succeeds();
        site.admin("enroll").succeeds();
        assert_eq!(site.gallery().iter().find(|subject| subject.contains(ADA)).map(String::as_str), ada, "{remedy}");
        site.admin("check").succeeds();
    }
}
