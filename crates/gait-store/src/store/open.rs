//! Finding and unlocking a store.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, OpenFlags};

use super::change::APPLIED;
use super::create::{create, mark_key, refuse_if_gone};
use super::damage::mend;
use super::files::{FILE, connect, connect_even_if_full, connect_with, is_present, make_folder, write_ahead_log};
use super::{Actor, Journal, Secrets, Shared, Store, schema};
use crate::StoreConfig;
use crate::key::remove_if_present;
use crate::{Error, Key, KeySource, Result};

impl Store {
    /// Opens a config's store for changes, making the folder, the key and the store on first use. One that cannot be
    /// written still opens, and lists that among its [faults](Self::faults).
    pub fn open(config: &StoreConfig) -> Result<Self> {
        let (folder, source) = (&config.state_dir, KeySource::of(config));
        make_folder(folder)?;
        let _lock = lock(folder, File::lock)?;
        let path = folder.join(FILE);
        if !Self::exists(config)? {
            create(&path, &source)?;
        }
        let (db, vfs) = connect_even_if_full(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut store = Self::unlock(db, path, source, vfs)?;
        store.prepare_for_changes()?;
        store.settle_rotation()?;
        remove_if_present(&store.scratch_path())?;
        mark_key(config);

        let mut store = store.with_journal(config)?;
        let pending = store.journal().pending().count();
        if pending > 0 {
            tracing::warn!("the database lacks revocations ({pending}), which are taken from the journal beside it");
        }
        // Before anything that is dated. If the store cannot be written, the next change finds that too.
        drop(store.note_time());
        let mended = store.change(Actor::Daemon, mend).and_then(|()| store.pay_scrub());
        store.write_fault = mended.err().map(|error| error.to_string());
        store.forget_damage();
        store.journal().save();
        Ok(store)
    }

    /// Whether a config's state folder has a store yet. It is an error if it had one that is gone.
    pub fn exists(config: &StoreConfig) -> Result<bool> {
        if is_present(&config.state_dir.join(FILE))? { Ok(true) } else { refuse_if_gone(config).map(|()| false) }
    }

    /// Opens a config's store, if there is one, without creating or changing any file.
    ///
    /// Drop it soon: until then a process that wants to change the store may have to wait.
    pub fn read_only(config: &StoreConfig) -> Result<Option<Self>> {
        let path = config.state_dir.join(FILE);
        if !Self::exists(config)? {
            return Ok(None);
        }
        let lock = lock(&config.state_dir, File::lock_shared)?;
        // Even a reader makes SQLite create the write-ahead log, unless it is promised that the file will not change.
        // With no log nobody has the store open, and while we hold the lock nobody can open it.
        let idle = !write_ahead_log(&path).exists();
        let (db, vfs) = if idle {
            (connect(&immutable(&path), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?, None)
        } else {
            connect_even_if_full(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?
        };
        // All reads see one state of the gallery.
        db.execute_batch("BEGIN")?;
        let mut store = Self::unlock(db, path, KeySource::of(config), vfs)?.with_journal(config)?;
        store._lock = (idle || vfs.is_some()).then_some(lock);
        Ok(Some(store))
    }

    /// A second connection, whose reads go on while this one is in the middle of a change.
    pub fn reader(&self) -> Result<Self> {
        let db = connect_with(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY, self.shared.vfs)?;
        let reader = Self::with_key(db, self.path.clone(), self.source.clone(), self.key.clone())?;
        Ok(Self { shared: self.shared.clone(), ..reader })
    }

    /// Gives a [reader](Self::reader) the keys that its writer now has.
    pub fn follow(&mut self, writer: &Self) {
        self.key = writer.key.clone();
        self.secrets = writer.secrets.clone();
    }

    pub(super) fn with_journal(self, config: &StoreConfig) -> Result<Self> {
        let journal = Mutex::new(Journal::read(self.folder(), self.door_state(APPLIED)?.unwrap_or(0))?);
        let shared = Shared { journal, door: config.door.clone(), vfs: self.shared.vfs, ..Shared::default() };
        Ok(Self { shared: Arc::new(shared), ..self })
    }

    fn unlock(db: Connection, path: PathBuf, source: KeySource, vfs: Option<&'static str>) -> Result<Self> {
        schema::version(&db, &path)?;
        // A rotation that was cut short leaves two keys, and the store sealed with one of them.
        let next = Key::read(&source.next_path()).ok().filter(|next| Secrets::read(&db, next).is_ok());
        let key = match next {
            Some(next) => next,
            None if is_present(source.path())? => Key::read(source.path())?,
            None => return Err(Error::MissingKey(source.path().to_owned())),
        };
        Ok(Self { shared: Arc::new(Shared { vfs, ..Shared::default() }), ..Self::with_key(db, path, source, key)? })
    }

    pub(super) fn with_key(db: Connection, path: PathBuf, source: KeySource, key: Key) -> Result<Self> {
        let secrets = Secrets::read(&db, &key).map_err(|error| match error {
            Error::StaleKey => Error::WrongKey(source.path().to_owned()),
            other => other,
        })?;
        Ok(Self {
            db,
            path,
            source,
            key,
            secrets,
            shared: Arc::default(),
            is_changing: false,
            write_fault: None,
            owes_scrub: false,
            _lock: None,
        })
    }

    pub(super) fn prepare_for_changes(&mut self) -> Result<()> {
        self.db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
             PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8000000",
        )?;
        self.upgrade()
    }

    /// Keeps other processes from opening the store while its key or its scratch files are in flux.
    pub(super) fn lock_folder(&self) -> Result<File> {
        lock(self.folder(), File::lock)
    }
}

fn lock(folder: &Path, how: fn(&File) -> std::io::Result<()>) -> Result<File> {
    File::open(folder).and_then(|file| how(&file).map(|()| file)).map_err(Error::io(folder))
}

fn immutable(path: &Path) -> PathBuf {
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable=1").into()
}
