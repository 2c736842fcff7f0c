//! What an earlier release stored must open, whole. The fixtures hold simulated people, and are never made again.

use std::fs;

use gait_core::walker::{Cell, Walk};

use crate::support::Sandbox;
use crate::support::gallery::PEOPLE;
use crate::support::visits::ONCE;

fn site_with(version: u32, files: &[(&str, &str)]) -> Sandbox {
    let site = Sandbox::new();
    for (from, to) in files {
        site.write(
            to,
            fs::read(format!("{}/tests/fixtures/store-v{version}/{from}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
    }
    site.write("gaitd.toml", "");
    site
}

/// Figures that between them depend on every field of a walk.
fn digest(Walk { kind, intrinsics, floor, surfaces }: &Walk) -> String {
    let count = |kind| surfaces.iter().flat_map(|surface| &surface.cells).filter(|&&cell| cell == kind).count();
    let depths = surfaces.iter().flat_map(|surface| surface.depth_mm.iter().zip(1..));
    let moment: i64 = depths.map(|(&depth, place)| i64::from(depth) * place).sum();
    let last = surfaces.last().unwrap();
    let camera =
        [intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy, floor.height_m, floor.pitch_deg, floor.roll_deg];
    let pose = [last.time_s as f32, last.position_m.x, last.position_m.y, last.heading_rad, last.range_m];
    let cells = [Cell::Measured, Cell::Filled, Cell::Hidden].map(count);
    format!(
        "{kind:?} {} {camera:.2?} {} {pose:.2?} {:.2?} {cells:?} {moment}",
        intrinsics.width,
        surfaces.len(),
        last.crown_m
    )
}

fn assert_whole(site: &Sandbox) {
    assert_eq!(site.gallery(), ["ada-example active 2", "bob-example disabled 2"]);
    let details = ["Ada Exämple", "form 114", "2999-01-01T00:00:00Z", "ada-example/1.mcap", "\"config\""];
    site.admin("subject show ada-example --json").prints(&details);
    site.admin("subject show bob-example --json").prints(&["\"live\""]);
    let log = site.admin("passages --json").succeeds().objects();
    let log: Vec<_> = log.iter().map(|p| format!("{} {} {}", p["verdict"], p["subject"], p["height_m"])).collect();
    assert_eq!(log, [r#""unknown" null null"#, r#""identified" null null"#, r#""identified" "ada-example" 1.75"#]);
    site.admin("audit --subject cyd-example").prints(&["enrolled", "erased"]);
    site.admin("check").succeeds();

    let store = site.store();
    assert!(store.is_erased("cyd-example").unwrap());
    let ada = store.subject("ada-example").unwrap();
    assert_eq!(ada.refusals.len(), 1);
    assert_eq!(
        digest(&store.walk(&ada, &ada.walks[0].uid).unwrap().unpack().unwrap()),
        "Approach 320 [287.90, 287.90, 160.00, 120.00, 1.20, 5.93, -0.00] 45 [2.93, 0.10, 2.20, 0.01, 2.20] \
         Some(1.66) [57640, 1642, 10769] 3246999914"
    );
    assert_eq!(store.recogniser(Default::default()).unwrap().subjects().len(), 2);
}

#[test]
fn a_version_1_store_opens() {
    let site = site_with(1, &[("store.db", "state/store.db"), ("store.key", "state/store.key")]);
    assert_whole(&site);
    assert_eq!(site.store().next_outgoing("hook", 0).unwrap().unwrap().1.unwrap()["subject"], "ada-example");
}

#[test]
fn a_version_1_backup_restores() {
    let site = site_with(1, &[("store.backup", "backup")]);
    site.write("words", "seven wet stairs");
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_whole(&site);
}

fn assert_whole_at_a_site(site: &Sandbox) {
    assert_eq!(site.gallery(), ["ada-example active 2", "bob-example disabled 2"]);
    site.admin("subject show ada-example --json").prints(&["Ada Exämple", "2999-01-01T00:00:00Z", "\"config\""]);
    site.admin("subject show bob-example").prints(&["the door back"]);
    for (door, subject) in [("front", "ada-example"), ("back", "bob-example")] {
        assert_eq!(site.admin(&format!("passages --json --door {door}")).succeeds().json()["subject"], subject);
    }
    site.admin("check").succeeds();
    assert!(site.store().is_erased("cyd-example").unwrap());
}

#[test]
fn a_version_2_store_opens_and_its_backup_undoes_nothing() {
    let site =
        site_with(2, &[("store.db", "state/store.db"), ("store.key", "state/store.key"), ("store.backup", "backup")]);
    assert_whole_at_a_site(&site);
    site.admin("site key").succeeds();
    assert_eq!(site.store().unsent(9, 9).unwrap().records.len(), 1);

    // Only the stored history can tell that this enable has seen the backup's disable.
    site.admin("subject enable bob-example").succeeds();
    site.write("words", "seven wet stairs");
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 2", "bob-example active 2"]);
}

#[test]
fn a_version_2_backup_restores_without_the_sites_key() {
    let site = site_with(2, &[("store.backup", "backup")]);
    site.write("words", "seven wet stairs");
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_whole_at_a_site(&site);
    site.admin("site key").exits(1);
}

#[test]
fn an_upgrade_keeps_the_earlier_store_until_someone_is_erased_or_the_key_is_rotated() {
    for (version, command) in [(1, "subject erase ada-example --yes"), (2, "key rotate")] {
        let site = site_with(version, &[("store.db", "state/store.db"), ("store.key", "state/store.key")]);
        let (before, copy) = (site.gallery(), format!("store.db.format-{version}"));
        site.admin("subject enable bob-example").succeeds().says(&[&copy]);

        let earlier = site_with(version, &[("store.key", "state/store.key")]);
        fs::copy(site.path("state").join(&copy), earlier.path("state/store.db")).unwrap();
        let database = rusqlite::Connection::open(earlier.path("state/store.db")).unwrap();
        assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(version));
        assert_eq!(earlier.gallery(), before);
        earlier.admin("check").succeeds();

        site.admin(command).succeeds();
        assert!(!site.path("state").join(&copy).exists(), "{command}");
    }
}

fn assert_whole_as_of_version_3(site: &Sandbox) {
    assert_eq!(site.gallery(), ["ada-example active 2", "bob-example disabled 2"]);
    site.admin("subject show ada-example --json").prints(&["Ada Exämple", "2999-01-01T00:00:00Z"]);
    let log = site.admin("passages --json").succeeds().objects();
    let log: Vec<_> = log.iter().map(|passage| format!("{} {}", passage["subject"], passage["admit"])).collect();
    assert_eq!(log, ["null true", r#""bob-example" true"#, r#""ada-example" true"#]);
    assert!(site.store().is_erased("cyd-example").unwrap());
    site.admin("check").succeeds();
}

#[test]
fn a_version_3_store_opens_with_the_revocation_that_only_its_journal_has() {
    let site = site_with(
        3,
        &[
            ("store.db", "state/store.db"),
            ("store.key", "state/store.key"),
            ("store.revocations", "state/store.revocations"),
        ],
    );
    assert!(site.admin("check").exits(1).stdout.contains("lacks revocations"));
    assert_whole_as_of_version_3(&site);
}

#[test]
fn a_version_3_backup_restores() {
    let site = site_with(3, &[("store.backup", "backup")]);
    site.write("words", "seven wet stairs");
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_whole_as_of_version_3(&site);
}

fn assert_whole_as_of_version_4(site: &Sandbox) {
    assert_eq!(site.gallery(), ["ada-example active 3"]);
    let ada = site.store().subject("ada-example").unwrap();
    assert_eq!((ada.learnt_walks().count(), ada.refusals[0].is_doubted), (1, true));
    site.admin("check").succeeds();
}

#[test]
fn a_version_4_store_opens_and_its_backup_brings_back_no_dropped_walk() {
    let site =
        site_with(4, &[("store.db", "state/store.db"), ("store.key", "state/store.key"), ("store.backup", "backup")]);
    assert_whole_as_of_version_4(&site);
    site.write("words", "seven wet stairs");
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_whole_as_of_version_4(&site);

    fs::remove_dir_all(site.path("state")).unwrap();
    site.admin("restore backup --passphrase-file words").succeeds();
    assert_eq!(site.gallery(), ["ada-example active 4"]);
}

/// Does nothing unless `GAITD_TEST_NEW_FIXTURE` names a folder to write to.
#[test]
#[ignore = "makes the fixture of a format that is about to be released"]
fn make_a_fixture_of_the_present_format() {
    let Some(folder) = std::env::var_os("GAITD_TEST_NEW_FIXTURE").map(std::path::PathBuf::from) else { return };
    let [ada, bob, _] = PEOPLE;
    let site = Sandbox::with_people(&[ada]);
    site.save_walk("ada-example/2.mcap", bob, 0);
    site.film_visits(&[ada]);
    site.list(&format!("{ONCE}[learning]\nenabled = true\n"), &[ada]);
    site.write("words", "seven wet stairs");
    site.admin("run").succeeds();
    site.admin("enroll --live ada-example --walks 1").succeeds();
    site.admin("backup state/store.backup --passphrase-file words").succeeds();
    let added = site.store().subject(ada).unwrap().walks.pop().unwrap();
    site.admin(&format!("subject drop ada-example --walk {}", added.uid)).succeeds();
    assert_whole_as_of_version_4(&site);

    fs::create_dir_all(&folder).unwrap();
    for file in ["store.db", "store.key", "store.backup"] {
        fs::copy(site.path("state").join(file), folder.join(file)).unwrap();
    }
}
