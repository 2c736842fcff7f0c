//! Looking after a gallery, both with and without a daemon holding it.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::daemon::{Running, eventually};
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};
use crate::support::{Run, Sandbox};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const KEYS: [&str; 2] =
    ["AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\r\n", "BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA="];

/// Runs `test` on a site where Ada and Bob are enrolled, and then on one whose daemon is running.
fn both_ways(test: impl Fn(&Sandbox, bool)) {
    for running in [false, true] {
        let site = Sandbox::with_people(&[ADA, BOB]);
        let daemon = running.then(|| site.daemon(None));
        site.admin("enroll").succeeds();
        test(&site, running);
        site.admin("check").succeeds();
        if let Some(daemon) = daemon {
            let log = daemon.stop().succeeds().stderr;
            assert!(!log.contains("-example"), "the daemon's log names someone:\n{log}");
        }
    }
}

/// Settings under which a daemon sees Ada walk up, again and again.
fn ada_walking(site: &Sandbox, more: &str) -> String {
    site.save_walk("walking.mcap", ADA, 4);
    format!("[source]\nkind = 'replay'\nrecordings = ['walking.mcap']\npaced = false\n{more}\n")
}

/// The first passage that the daemon decides after `moment`.
fn passage_after(daemon: &mut Running, moment: Timestamp) -> Value {
    let is_later = |passage: &Value| passage["time"].as_str().unwrap().parse::<Timestamp>().unwrap() > moment;
    std::iter::repeat_with(|| daemon.await_event("passage")).find(is_later).unwrap()
}

#[test]
fn disabling_outlasts_a_reload() {
    both_ways(|site, _| {
        site.admin("subject disable ada-example").succeeds().prints(&["is disabled"]);
        site.write(
            "gaitd.toml",
            format!("{EMPTY_ROOM}{}consent = 'form 12'\n{}enabled = false", entry(ADA), entry(BOB)),
        );
        site.admin("enroll").succeeds();
        assert_eq!(site.gallery(), ["ada-example disabled 3", "bob-example disabled 3"]);
        site.admin("subject enable bob-example").exits(1).says(&["gaitd.toml"]);
        site.admin("subject set ada-example --name Ada").exits(1).says(&["gaitd.toml"]);
        site.admin("subject enable ada-example").succeeds();
        site.admin("subject show ada-example").succeeds().prints(&["active", "form 12", "ada-example/2.mcap"]);
        site.admin("subject show eve").exits(1).says(&["no subject has the id"]);
    });
}

#[test]
fn an_erasure_leaves_a_gallery_that_never_held_the_person() {
    let never = Sandbox::with_people(&[BOB]).probe(ADA);
    both_ways(|site, running| {
        site.write("words", "seven wet stairs\r\n");
        site.admin("backup old --passphrase-file words").succeeds();
        site.admin("subject erase ada-example").exits(2).says(&["--yes"]);
        site.admin("subject erase ada-example --yes").succeeds().says(&["still lists"]);
        for (path, bytes) in site.state() {
            assert!(!bytes.windows(ADA.len()).any(|window| window == ADA.as_bytes()), "{path:?}");
        }
        site.admin("enroll").succeeds().says(&["ada-example", "was erased"]);
        site.admin("restore old --passphrase-file words").succeeds().prints(&["erased, so left out  ada-example"]);
        assert_eq!(site.gallery(), ["bob-example active 3"]);
        assert_eq!(site.probe(ADA), never);
        assert!(!running || site.status()["subjects"] == 1);
        assert!(!site.admin("audit").succeeds().prints(&["erased"]).stdout.contains(ADA));

        site.admin("enroll --readmit ada-example").succeeds();
        assert_eq!(site.gallery(), ["ada-example active 3", "bob-example active 3"]);
    });
}

#[test]
fn a_backup_restores_on_a_new_machine_with_no_footage() {
    both_ways(|site, running| {
        site.write("words", "seven wet stairs");
        site.admin("backup all --passphrase-file words").succeeds();
        site.admin("backup all --passphrase-file words").exits(2).says(&["never overwritten"]);
        site.admin("backup other").exits(2).says(&["at least 12 characters"]);

        let new = Sandbox::with_people(&[]);
        new.admin("backup none --passphrase-file room.mcap").exits(2);
        fs::copy(site.path("all"), new.path("all")).unwrap();
        new.list(EMPTY_ROOM, &[ADA]);
        let _daemon = running.then(|| new.daemon(None));
        new.write("words", "seven dry stairs");
        new.admin("restore all --passphrase-file words").exits(1).says(&["passphrase is wrong"]);
        new.write("words", "\u{feff}seven wet stairs\r\n");
        new.admin("restore room.mcap --passphrase-file words").exits(1).says(&["not a file made by"]);
        new.admin("restore all --passphrase-file words").succeeds().prints(&["Restored 2 subjects"]);
        assert_eq!(new.probe(ADA), site.probe(ADA));
        assert!(!running || new.status()["subjects"] == 2);
    });
}

#[test]
fn after_a_rotation_only_the_new_key_opens_the_store() {
    both_ways(|site, _| {
        let (before, old) = (site.probe(ADA), fs::read(site.path("state/store.key")).unwrap());
        site.admin("key rotate").succeeds();
        site.admin("subject disable bob-example").succeeds();
        assert_eq!(site.probe(ADA), before);
        site.write("old.key", old);
        site.write("old.toml", "[store]\nkey_file = 'old.key'");
        site.gaitd(["replay", "--config", "old.toml", "room.mcap"]).exits(1).says(&["old.key is not the key"]);
    });
}

#[test]
fn the_key_can_be_a_systemd_credential() {
    let site = Sandbox::with_people(&[ADA]);
    let service = |words: &str| {
        let mut command = site.command(words.split(' ').chain(["--config", "gaitd.toml"]));
        Run::of(command.env("CREDENTIALS_DIRECTORY", site.path("credentials")))
    };
    site.write("credentials/store-key", KEYS[0]);
    service("enroll").succeeds();
    assert!(!site.path("state/store.key").exists());
    site.admin("enroll").exits(1).says(&["store.key is missing"]);
    service("key rotate").exits(1).says(&["--to"]);
    site.write("new.key", KEYS[1]);
    service("key rotate --to new.key").succeeds().prints(&["Make it the credential"]);
    service("subject list").exits(1).says(&["is not the key"]);
    site.write("credentials/store-key", KEYS[1]);
    service("subject list").succeeds().prints(&[ADA]);
}

#[test]
fn changes_and_expiry_take_effect_at_a_running_door() {
    let site = Sandbox::with_people(&[ADA, BOB]);
    let settings = ada_walking(&site, "repeat = true");
    site.list(&settings, &[BOB, ADA]);
    let mut daemon = site.daemon(None);
    let mut after = |words: &str, moment: Timestamp| {
        site.admin(words).succeeds();
        let passage = passage_after(&mut daemon, moment.max(Timestamp::now()));
        (passage["subject"] == ADA, passage["admit"] == true)
    };
    assert_eq!(after("subject disable ada-example", Timestamp::MIN), (true, false));
    assert_eq!(after("subject enable ada-example", Timestamp::MIN), (true, true));
    let soon = Timestamp::now() + SignedDuration::from_secs(1);
    site.write("gaitd.toml", format!("{settings}{}{}expires = {soon}", entry(BOB), entry(ADA)));
    assert_eq!(after("reload", soon), (true, false));
    site.list(&settings, &[BOB]);
    assert_eq!(after("reload", Timestamp::MIN), (false, false));
    site.list(&settings, &[BOB, ADA]);
    assert_eq!(after("enroll", Timestamp::MIN), (true, true));
    eventually("the log", || (!site.admin("passages --subject ada-example --json").stdout.is_empty()).then_some(()));
    assert_eq!(after("subject erase ada-example --yes", Timestamp::MIN), (false, false));
    assert!(!site.admin("passages --json").succeeds().stdout.contains(ADA));
    site.admin("passages --verdict identified").prints(&["(erased)"]);

    site.list(&settings, &[BOB, "nobody"]);
    site.admin("reload").exits(2).says(&["[[subject]] number 2", "match no recording"]);
}

#[test]
fn the_log_keeps_passages_for_its_retention_and_nothing_of_strangers() {
    let site = Sandbox::with_people(&[ADA]);
    site.save_walk("walking2.mcap", BOB, 4);
    let settings = ada_walking(&site, "").replace("walking.mcap", "walking*");
    site.write("gaitd.toml", format!("door = '=1+1'\n{settings}{}", entry(ADA)));
    let events = site.admin("run --json").succeeds().events("passage");

    let [stranger, ada] = &site.admin("passages --json").succeeds().objects()[..] else { panic!("two passages") };
    let mut logged = ada.as_object().unwrap().clone();
    for only_in_the_log in ["taken_by", "missed_by"] {
        assert_eq!(logged.remove(only_in_the_log), Some(serde_json::json!([])));
    }
    assert!(logged.iter().all(|(field, value)| events[0][field] == *value), "{ada}");
    assert_eq!((&ada["subject"], &stranger["verdict"]), (&ADA.into(), &"unknown".into()));
    assert!(stranger["height_m"].is_null() && stranger["candidates"][0].is_null());
    let csv =
        site.admin("passages --csv --since 2001-01-01 --verdict identified").succeeds().prints(&["\"'=1+1\"", ADA]);
    assert_eq!(csv.stdout.lines().count(), 2);
    site.admin("passages --until 2001-01-01").succeeds().prints(&["No passages"]);

    site.list(&format!("{settings}[log]\nretention_days = 0\n"), &[ADA]);
    site.admin("enroll --yes").succeeds();
    site.admin("run").succeeds();
    site.admin("passages").succeeds().prints(&["No passages"]);
}
