//! Once an operator has barred someone, only an operator's explicit act lets them in again.

use std::fs;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::support::Sandbox;
use crate::support::daemon::{Running, eventually};
use crate::support::disk::{Disk, flip_bit};
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};
use crate::support::visits::{FOR_EVER, ONCE};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];
const NO_ONE: [&str; 0] = [];

/// Three people in the config, not yet enrolled, who each walk up.
pub fn door(source: &str) -> Sandbox {
    let site = Sandbox::with_people(&PEOPLE);
    site.film_visits(&PEOPLE);
    site.list(source, &PEOPLE);
    site.write("words", "seven wet stairs");
    site
}

#[test]
fn a_restore_after_a_start_on_an_empty_folder_brings_back_bars_and_names() {
    for is_running in [false, true] {
        let site = door(ONCE);
        assert_eq!(site.admitted_after_start(), PEOPLE);
        site.admin("subject disable ada-example").succeeds();
        site.admin("subject erase bob-example --yes").succeeds();
        site.admin("backup all --passphrase-file words").succeeds();
        let log = site.admin("passages --json").stdout;

        fs::remove_dir_all(site.path("state")).unwrap();
        site.list(EMPTY_ROOM, &PEOPLE);
        let daemon = Some(site.daemon(None)).filter(|_| is_running);
        site.admin("restore all --passphrase-file words").succeeds().prints(&["tokens"]);
        assert_eq!(site.gallery(), ["ada-example disabled 3", "bob-example disabled 3", "cyd-example active 3"]);
        assert_eq!(site.admin("passages --json").prints(&[ADA, CYD]).stdout, log);
        drop(daemon);
        site.list(ONCE, &PEOPLE);
        assert_eq!(site.admitted_after_start(), [CYD]);

        site.admin("subject enable ada-example").succeeds();
        site.admin("restore all --passphrase-file words").succeeds();
        assert_eq!(site.admitted_after_start(), [ADA, CYD]);
    }
}

#[test]
fn a_restore_gives_a_namesake_the_bar_but_not_the_passages() {
    let site = door(ONCE);
    site.admitted_after_start();
    site.admin("subject disable ada-example").succeeds();
    site.admin("backup all --passphrase-file words").succeeds();
    fs::remove_dir_all(site.path("state")).unwrap();
    site.write("gaitd.toml", "[[subject]]\nid = 'ada-example'\nrecordings = ['bob-example/*']");
    site.admin("enroll").succeeds();
    site.admin("restore all --passphrase-file words").succeeds().prints(&["perhaps someone else"]);
    assert_eq!(site.gallery()[0], "ada-example disabled 3");
    assert_eq!(site.admin("passages --subject ada-example --json").succeeds().stdout, "");
}

#[test]
fn a_store_that_is_gone_is_an_error_and_an_older_backup_lets_no_one_back() {
    let site = door(ONCE);
    site.admin("enroll").succeeds();
    site.admin("subject disable cyd-example").succeeds();
    site.admin("subject enable cyd-example").succeeds();
    site.admin("backup old --passphrase-file words").succeeds();
    site.admin("subject erase ada-example --yes").succeeds();
    site.admin("subject disable bob-example").succeeds();
    fs::remove_file(site.path("state/store.db")).unwrap();

    site.write("wrong", "seven dry stairs");
    site.admin("restore old --passphrase-file wrong").exits(1);
    for command in ["run", "enroll", "check", "subject list", "replay room.mcap"] {
        site.admin(command).exits(1).says(&["store.db is gone", "gaitd restore"]);
    }
    site.admin("restore old --passphrase-file words").succeeds();
    assert_eq!(site.admitted_after_start(), [CYD]);
    assert_eq!(site.gallery(), ["bob-example disabled 3", "cyd-example active 3"]);
    site.admin("check").succeeds();
}

#[test]
fn a_key_alone_shows_that_its_store_is_gone() {
    let site = door(ONCE);
    site.admin("enroll").succeeds();
    for file in ["state/store.db", "state/store.revocations"] {
        fs::remove_file(site.path(file)).unwrap();
    }
    site.admin("run").exits(1).says(&["store.db is gone", "store.key"]);

    fs::rename(site.path("state/store.key"), site.path("supplied.key")).unwrap();
    site.list(&format!("{ONCE}[store]\nkey_file = 'supplied.key'\n"), &PEOPLE);
    site.admin("enroll").succeeds();
    fs::remove_dir_all(site.path("state")).unwrap();
    site.admin("run").exits(1).says(&["store.db is gone", "supplied.key.stores"]);
}

/// Bars Ada and Bob, kills the daemon, and damages the write-ahead log so that SQLite drops all that is in it.
fn lose_the_latest_changes(site: &Sandbox) {
    let daemon = site.daemon(None);
    site.admin("subject erase bob-example --yes").succeeds();
    site.admin("subject disable ada-example").succeeds();
    drop(daemon);
    flip_bit(&site.path("state/store.db-wal"), 100);
    site.list(ONCE, &PEOPLE);
}

#[test]
fn a_damaged_write_ahead_log_undoes_no_bar() {
    let site = door(EMPTY_ROOM);
    lose_the_latest_changes(&site);
    assert_eq!(site.gallery(), ["ada-example disabled 3", "cyd-example active 3"]);
    site.admin("check").exits(1).prints(&["lacks revocations (1)"]);
    assert_eq!(site.admitted_after_start(), [CYD]);
    site.admin("check").succeeds();
    site.admin("subject enable ada-example").succeeds();
    assert_eq!(site.admitted_after_start(), [ADA, CYD]);
}

#[test]
fn a_database_from_before_they_were_enrolled_does_not_let_the_config_enrol_them_afresh() {
    let site = door(ONCE);
    site.list(ONCE, &[CYD]);
    site.admin("enroll").succeeds();
    let early = fs::read(site.path("state/store.db")).unwrap();
    site.list(ONCE, &PEOPLE);
    for command in ["enroll", "subject disable ada-example", "subject erase bob-example --yes"] {
        site.admin(command).succeeds();
    }
    site.write("state/store.db", early);
    assert_eq!(site.admitted_after_start(), [CYD]);
    assert_eq!(site.gallery(), ["ada-example disabled 3", "cyd-example active 3"]);
}

#[test]
fn a_revocation_that_both_files_have_lost_shuts_the_door_until_an_operator_acts() {
    let site = door(EMPTY_ROOM);
    lose_the_latest_changes(&site);
    flip_bit(&site.path("state/store.revocations"), 128 + 10);
    assert_eq!(site.admitted_after_start(), NO_ONE);
    site.admin("check").exits(1).prints(&["no one is admitted", "store.revocations"]);
    site.admin("subject disable ada-example").succeeds();
    fs::remove_file(site.path("state/store.revocations")).unwrap();
    assert_eq!(site.admitted_after_start(), [CYD]);
}

#[test]
fn a_lost_journal_is_made_again_from_the_database() {
    let site = door(ONCE);
    site.admin("enroll").succeeds();
    let early = fs::read(site.path("state/store.db")).unwrap();
    site.admin("subject disable ada-example").succeeds();
    site.admin("subject erase bob-example --yes").succeeds();
    fs::remove_file(site.path("state/store.revocations")).unwrap();
    assert_eq!(site.admitted_after_start(), [CYD]);
    site.write("state/store.db", early);
    assert_eq!(site.admitted_after_start(), [CYD]);
}

#[needs(tmpfs)]
#[test]
fn on_a_full_disk_bars_hold_the_daemon_restarts_and_the_rest_is_done_once_there_is_room() {
    let site = door(FOR_EVER);
    let disk = Disk::for_state_of(&site);
    site.daemon(None).stop().succeeds();
    let mut daemon = site.daemon(None);
    // This leaves no room in the write-ahead log either.
    site.admin("key rotate").succeeds();
    disk.fill();
    daemon.await_log("nothing can be stored");
    site.admin("subject disable ada-example").succeeds().says(&["cannot be written"]);
    site.admin("subject erase bob-example --yes").exits(1).says(&["in force at this door", "free space"]);
    site.admin("subject enable ada-example").exits(1);
    assert_eq!(site.admitted_by(&mut daemon), [CYD]);

    daemon.stop().succeeds();
    disk.fill();
    assert_eq!(site.gallery(), ["ada-example disabled 3", "cyd-example active 3"]);
    let mut daemon = site.daemon(None);
    assert_eq!(site.admitted_by(&mut daemon), [CYD]);
    site.list(FOR_EVER, &[ADA, BOB]);
    site.admin("reload").exits(1);
    assert_eq!(site.admitted_by(&mut daemon), NO_ONE);
    drop(daemon);
    disk.fill();
    let mut daemon = site.daemon(None);
    assert_eq!(site.admitted_by(&mut daemon), NO_ONE);

    disk.free();
    eventually("the store", || (site.gallery() == ["ada-example disabled 3", "cyd-example retired 3"]).then_some(()));
    site.admin("audit --subject bob-example").prints(&["erased"]);
    site.admin("check").succeeds();
    site.admin("subject enable ada-example").succeeds();
    assert_eq!(site.admitted_by(&mut daemon), [ADA]);
}

#[test]
fn no_one_is_admitted_while_a_revocation_can_be_written_nowhere() {
    let site = door(FOR_EVER);
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; exec \"$0\" run --json --config gaitd.toml", env!("CARGO_BIN_EXE_gaitd")]);
    let mut daemon = Running::start(shell.current_dir(site.path("")));
    daemon.await_log("ready");
    let pid = Pid::from_raw(daemon.pid().cast_signed());
    let limit_files_to = |bytes| prlimit(pid, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();

    limit_files_to(Some(0));
    site.admin("subject disable ada-example").exits(1).says(&["not on disk"]);
    assert_eq!(site.admitted_by(&mut daemon), NO_ONE);
    limit_files_to(None);
    eventually("the door to open", || (site.admitted_by(&mut daemon) == [BOB, CYD]).then_some(()));
    drop(daemon);
    assert_eq!(site.gallery()[0], "ada-example disabled 3");
}

#[test]
fn any_config_bars_anyone_at_its_door() {
    let site = door(FOR_EVER);
    site.write("other.toml", entry(ADA) + &entry(BOB));
    site.gaitd(["enroll", "--config", "other.toml"]).succeeds();
    let bars =
        "[[subject]]\nid = 'ada-example'\nenabled = false\n[[subject]]\nid = 'bob-example'\nexpires = 2001-01-01\n";
    site.list(&format!("{FOR_EVER}{bars}"), &[CYD]);
    site.admin("check").succeeds().prints(&["would bar ada-example, bob-example"]);
    let mut daemon = site.daemon(None);
    assert_eq!(site.admitted_by(&mut daemon), [CYD]);
    site.gaitd(["enroll", "--config", "other.toml"]).succeeds();
    site.admin("subject enable ada-example").exits(1).says(&["gaitd.toml"]);
    assert_eq!(site.gallery(), ["ada-example disabled 3", "bob-example expired 3", "cyd-example active 3"]);

    site.write("third.toml", "[[subject]]\nid = 'cyd-example'\nenabled = false\n");
    site.gaitd(["enroll", "--config", "third.toml"]).succeeds();
    drop(daemon);
    let mut daemon = site.daemon(None);
    assert_eq!(site.admitted_by(&mut daemon), NO_ONE);
    site.list(FOR_EVER, &[CYD]);
    site.admin("reload").succeeds();
    assert_eq!(site.admitted_by(&mut daemon), [ADA, BOB]);
    site.list(FOR_EVER, &[CYD, ADA]);
    site.admin("check").exits(2).prints(&["not enrolled by this config"]);
}
