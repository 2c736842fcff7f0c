//! Making a store: on first use, or from a backup when the one that there was is gone.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::OpenFlags;

use super::files::{FILE, connect, is_present, make_folder, write_ahead_log};
use super::{Actor, Restoration, Secrets, Store, journal, schema};
use crate::StoreConfig;
use crate::key::{create_private, remove_if_present, rename_durably};
use crate::{Error, Key, KeySource, Passphrase, Result};

/// Makes the store and, if there is none, its key. Each appears whole or not at all.
pub(super) fn create(path: &Path, source: &KeySource) -> Result<()> {
    let draft = path.with_added_extension("draft");
    make_draft(&draft, source)?;
    rename_durably(&draft, path)
}

/// The draft is there before the key, which tells a first use that was cut short from a store that is gone.
fn make_draft(draft: &Path, source: &KeySource) -> Result<Key> {
    remove_if_present(&PathBuf::from(format!("{}-journal", draft.display())))?;
    create_private(draft)?;
    if !is_present(source.path())? {
        Key::generate().write(source.path())?;
    }
    let key = Key::read(source.path())?;
    let mut db = connect(draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    schema::create(&mut db)?;
    Secrets { id_keys: vec![Key::generate()] }.write(&db, &key)?;
    db.close().map_err(|(_, error)| error)?;
    Ok(key)
}

/// Fails if a folder that has no store has had one. A new one would let a config enrol whoever was erased or disabled.
pub(super) fn refuse_if_gone(config: &StoreConfig) -> Result<()> {
    let (folder, source) = (&config.state_dir, KeySource::of(config));
    let store = folder.join(FILE);
    let mut remains = vec![folder.join(journal::FILE), write_ahead_log(&store)];
    match key_marker(config) {
        Some(marker) if is_marked(&marker, folder) && is_present(source.path())? => remains.push(marker),
        // A key that an operator has supplied is there before its store, but gaitd's own never is.
        None if source.path().starts_with(folder) && !is_present(&store.with_added_extension("draft"))? => {
            remains.push(source.path().to_owned());
        }
        _ => {}
    }
    remains.retain(|path| path.exists());
    if remains.is_empty() { Ok(()) } else { Err(Error::StoreGone { store, remains }) }
}

/// The file beside a `key_file` that lists the state folders whose stores it has sealed.
fn key_marker(config: &StoreConfig) -> Option<PathBuf> {
    let is_used = matches!(KeySource::of(config), KeySource::File(_));
    config.key_file.as_ref().filter(|_| is_used).map(|key| key.with_added_extension("stores"))
}

fn is_marked(marker: &Path, folder: &Path) -> bool {
    fs::read_to_string(marker).is_ok_and(|folders| folders.lines().any(|line| line == folder.to_string_lossy()))
}

/// Lets a key outside the state folder show that it had a store, should the whole folder be lost or not be mounted.
pub(super) fn mark_key(config: &StoreConfig) {
    if let Some(marker) = key_marker(config).filter(|marker| !is_marked(marker, &config.state_dir)) {
        let earlier = fs::read_to_string(&marker).unwrap_or_default();
        // The key's folder may well be read-only to the service.
        let _ = fs::write(&marker, format!("{earlier}{}\n", config.state_dir.display()));
    }
}

impl Store {
    /// Makes a store that [is gone](Error::StoreGone) again from a backup, with every revocation that the journal has.
    /// If that fails there is still no store. The caller must hold the daemon's lock.
    pub fn recreate(
        config: &StoreConfig,
        actor: Actor,
        passphrase: &Passphrase,
        backup: impl Read,
    ) -> Result<Restoration> {
        let (path, source) = (config.state_dir.join(FILE), KeySource::of(config));
        make_folder(&config.state_dir)?;
        if is_present(&path)? {
            return Err(Error::Refused(format!("{} has just come back; try again", path.display())));
        }
        let draft = path.with_added_extension("restoring");
        let restoration = make_draft(&draft, &source).and_then(|key| {
            let db = connect(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
            Self::with_key(db, draft.clone(), source, key)?.with_journal(config)?.restore(actor, passphrase, backup)
        });
        if restoration.is_err() {
            remove_if_present(&draft)?;
            return restoration;
        }
        let old_log = write_ahead_log(&path);
        if is_present(&old_log)? {
            // It belongs with the database that was moved aside.
            rename_durably(&old_log, &old_log.with_added_extension("old"))?;
        }
        rename_durably(&draft, &path).and(restoration)
    }
}
