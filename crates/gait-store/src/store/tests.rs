use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use super::*;
use crate::StoreConfig;
use crate::packed::tests::arbitrary_walk;
use crate::{Origin, StoredWalk};

pub fn site() -> (TempDir, StoreConfig) {
    let folder = tempfile::tempdir().unwrap();
    let config = StoreConfig { state_dir: folder.path().join("state #1?%"), ..StoreConfig::default() };
    (folder, config)
}

pub fn enrol(store: &mut Store, id: &str) -> Result<Subject> {
    let mut subject = Subject::new(id.parse().unwrap(), Origin::Live);
    subject.walks = vec![StoredWalk::new(None), StoredWalk::new(None)];
    let packed = [1, 2].map(|seed| PackedWalk::new(&arbitrary_walk(seed)));
    let fresh = subject.walks.iter().map(|walk| walk.uid.clone()).zip(packed).collect();
    store.change(Actor::Command, |change| change.put(&subject, &fresh, "enrolled")).map(|()| subject)
}

pub fn files(config: &StoreConfig) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(&config.state_dir).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

pub fn on_disk(config: &StoreConfig, bytes: &[u8]) -> bool {
    files(config).values().any(|file| file.windows(bytes.len()).any(|window| window == bytes))
}

/// The start of each sealed value of a table, by which to look for it on disk.
fn sealed_in(store: &Store, table: &str) -> Vec<Vec<u8>> {
    let mut select = store.db.prepare(&format!("SELECT substr(sealed, 1, 32) FROM {table}")).unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_subject_comes_back_whole_from_private_files_that_do_not_name_them() {
    let (_folder, config) = site();
    let ada = enrol(&mut Store::open(&config).unwrap(), "ada-example").unwrap();
    let store = Store::open(&config).unwrap();
    assert_eq!(store.subjects().unwrap(), std::slice::from_ref(&ada));
    assert_eq!(store.walk(&ada, &ada.walks[1].uid).unwrap().unpack().unwrap(), arbitrary_walk(2));
    assert!(!on_disk(&config, b"ada-example"));
    for path in files(&config).keys() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{path:?}");
    }
}

#[test]
fn reading_creates_and_changes_nothing() {
    let (_folder, config) = site();
    assert!(Store::read_only(&config).unwrap().is_none());
    assert!(!config.state_dir.exists());
    let mut writer = Store::open(&config).unwrap();
    let ada = enrol(&mut writer, "ada").unwrap();
    assert_eq!(Store::read_only(&config).unwrap().unwrap().subject("ada").unwrap(), ada);
    drop(writer);
    let before = files(&config);
    let reader = Store::read_only(&config).unwrap().unwrap();
    assert_eq!(reader.subject("ada").unwrap(), ada);
    assert!(files(&config) == before);
}

#[test]
fn racing_first_uses_agree_on_one_key() {
    let (_folder, config) = site();
    std::thread::scope(|scope| {
        for id in ["a", "b", "c", "d", "e", "f"] {
            scope.spawn(|| enrol(&mut Store::open(&config).unwrap(), id).unwrap());
        }
    });
    assert_eq!(Store::open(&config).unwrap().subjects().unwrap().len(), 6);
}

#[test]
fn a_bad_key_or_file_is_an_error_and_never_an_empty_gallery() {
    let (_folder, config) = site();
    enrol(&mut Store::open(&config).unwrap(), "ada").unwrap();
    let (key, db) = (config.state_dir.join("store.key"), config.state_dir.join("store.db"));
    let good = Key::read(&key).unwrap();
    let refused = |expected: fn(&Error) -> bool| {
        let before = files(&config);
        assert!(Store::open(&config).is_err_and(|error| expected(&error)));
        assert!(Store::read_only(&config).is_err_and(|error| expected(&error)));
        assert!(files(&config) == before);
    };
    fs::remove_file(&key).unwrap();
    refused(|error| matches!(error, Error::MissingKey(_)));
    fs::write(&key, "").unwrap();
    refused(|error| matches!(error, Error::MalformedKey(_)));
    Key::generate().write(&key).unwrap();
    refused(|error| matches!(error, Error::WrongKey(_)));
    good.write(&key).unwrap();
    Store::open(&config).unwrap().db.pragma_update(None, "user_version", 99).unwrap();
    refused(|error| matches!(error, Error::NewerFormat { found: 99, .. }));
    for content in ["", "not a database, whatever its name may say"] {
        fs::write(&db, content).unwrap();
        refused(|error| matches!(error, Error::NotAStore(_)));
    }
}

#[test]
fn a_walk_moved_to_another_subject_does_not_open() {
    let (_folder, config) = site();
    let mut store = Store::open(&config).unwrap();
    let [ada, bob] = ["ada", "bob"].map(|id| enrol(&mut store, id).unwrap());
    let swap = "UPDATE walks SET sealed = (SELECT sealed FROM walks WHERE uid = ?) WHERE uid = ?";
    store.db.execute(swap, [&bob.walks[0].uid.0, &ada.walks[0].uid.0]).unwrap();
    assert!(matches!(store.walk(&ada, &ada.walks[0].uid), Err(Error::Damaged(_))));
    assert!(matches!(store.walk(&ada, &bob.walks[0].uid), Err(Error::Damaged(_))));
}

#[test]
fn migrations_run_all_or_none_and_keep_the_gallery() {
    let (_folder, config) = site();
    let mut store = Store::open(&config).unwrap();
    let ada = enrol(&mut store, "ada").unwrap();
    let mut migrations = [schema::MIGRATIONS, &["CREATE TABLE later (x)", "not sql"]].concat();
    assert!(schema::migrate(&mut store.db, &migrations).is_err());
    assert_eq!(schema::version(&store.db, &store.path).unwrap(), schema::MIGRATIONS.len());
    migrations.pop();
    for _ in 0..2 {
        schema::migrate(&mut store.db, &migrations).unwrap();
    }
    assert!(store.db.table_exists(None, "later").unwrap());
    assert_eq!(store.subjects().unwrap(), [ada]);
}

#[test]
fn erasure_overwrites_the_person_and_bars_their_id() {
    let (_folder, config) = site();
    let mut store = Store::open(&config).unwrap();
    let ada = enrol(&mut store, "ada").unwrap();
    let traces = [sealed_in(&store, "walks"), sealed_in(&store, "subjects")].concat();
    enrol(&mut store, "bob").unwrap();
    assert!(traces.iter().all(|trace| on_disk(&config, trace)));
    assert_eq!(store.erase(Actor::Command, "ada").unwrap().walks, 2);
    assert!(!traces.iter().any(|trace| on_disk(&config, trace)));

    assert!(matches!(enrol(&mut store, "ada"), Err(Error::Refused(_))));
    let trail = store.audit_trail(Some("ada"), 9).unwrap();
    let trail: Vec<_> = trail.iter().map(|entry| (entry.action.as_str(), &entry.subject)).collect();
    assert_eq!(trail, [("erased", &None), ("enrolled", &None)]);
    store.change(Actor::Command, |change| change.readmit("ada")).unwrap();
    assert!(store.change(Actor::Command, |change| change.put(&ada, &HashMap::new(), "enrolled")).is_err());
    enrol(&mut store, "ada").unwrap();
}

#[test]
fn rotation_leaves_nothing_for_the_old_key() {
    let (_folder, config) = site();
    let mut store = Store::open(&config).unwrap();
    let [ada, _] = ["ada", "bob"].map(|id| enrol(&mut store, id).unwrap());
    store.erase(Actor::Command, "bob").unwrap();
    let mut stale = Store::open(&config).unwrap();
    let traces: Vec<_> = schema::SEALED.iter().flat_map(|(table, _)| sealed_in(&store, table)).collect();
    store.rotate_key(Actor::Command, None).unwrap();
    assert!(!traces.iter().any(|trace| on_disk(&config, trace)));
    assert!(matches!(enrol(&mut stale, "eve"), Err(Error::StaleKey)));
    let store = Store::open(&config).unwrap();
    assert_eq!(store.walk(&ada, &ada.walks[0].uid).unwrap().unpack().unwrap(), arbitrary_walk(1));
    assert!(store.is_erased("bob").unwrap());
}

#[test]
fn a_rotation_cut_short_on_either_side_of_its_commit_opens() {
    for committed in [false, true] {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let ada = enrol(&mut store, "ada").unwrap();
        let (new, next) = (Key::generate(), store.source.next_path());
        new.write(&next).unwrap();
        if committed {
            store.change(Actor::Command, |change| change.reseal(&new)).unwrap();
        }
        drop(store);
        assert_eq!(Store::read_only(&config).unwrap().unwrap().subject("ada").unwrap(), ada);
        let store = Store::open(&config).unwrap();
        assert_eq!(store.subject("ada").unwrap(), ada);
        assert_eq!(Key::read(store.source.path()).unwrap() == new, committed);
        assert!(!next.exists());
    }
}

#[test]
fn a_full_disk_leaves_the_old_gallery() {
    let (_folder, config) = site();
    let mut store = Store::open(&config).unwrap();
    let ada = enrol(&mut store, "ada").unwrap();
    store.db.pragma_update(None, "max_page_count", 1).unwrap();
    assert!(enrol(&mut store, "bob").unwrap_err().to_string().contains("free space"));
    assert_eq!(Store::open(&config).unwrap().subjects().unwrap(), [ada]);
}
