//! Finding, making and unlocking a store.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::{Secrets, Store, schema};
use crate::config::Config;
use crate::gallery::key::{create_private, remove_if_present, rename_durably};
use crate::gallery::{Error, Key, KeySource, Result};

const FILE: &str = "store.db";
/// How long to wait for another process's change.
const PATIENCE: Duration = Duration::from_secs(10);

impl Store {
    /// Opens a config's store for changes, making the folder, the key and the store on first use.
    pub fn open(config: &Config) -> Result<Self> {
        let (folder, source) = (&config.state_dir, KeySource::of(config));
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io(folder))?;
        let _lock = lock(folder, File::lock)?;
        let path = folder.join(FILE);
        if !is_present(&path)? {
            create(&path, &source)?;
        }
        let mut store = Self::unlock(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, path, source)?;
        store.prepare_for_changes()?;
        store.settle_rotation()?;
        remove_if_present(&store.scratch_path())?;
        Ok(store)
    }

    /// Whether a config's state folder has a store yet.
    pub fn exists(config: &Config) -> Result<bool> {
        is_present(&config.state_dir.join(FILE))
    }

    /// Opens a config's store, if there is one, without creating or changing any file.
    ///
    /// Drop it soon: until then a process that wants to change the store may have to wait.
    pub fn read_only(config: &Config) -> Result<Option<Self>> {
        let path = config.state_dir.join(FILE);
        if !is_present(&path)? {
            return Ok(None);
        }
        let lock = lock(&config.state_dir, File::lock_shared)?;
        // Even a reader makes SQLite create the write-ahead log, unless it is promised that the file will not change.
        // With no log nobody has the store open, and while we hold the lock nobody can open it.
        let idle = !write_ahead_log(&path).exists();
        let db = if idle {
            connect(&immutable(&path), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?
        } else {
            connect(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?
        };
        // All reads see one state of the gallery.
        db.execute_batch("BEGIN")?;
        let mut store = Self::unlock(db, path, KeySource::of(config))?;
        store._lock = idle.then_some(lock);
        Ok(Some(store))
    }

    /// A second connection, whose reads go on while this one is in the middle of a change.
    pub fn reader(&self) -> Result<Self> {
        let db = connect(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Self::with_key(db, self.path.clone(), self.source.clone(), self.key.clone())
    }

    fn unlock(db: Connection, path: PathBuf, source: KeySource) -> Result<Self> {
        schema::version(&db, &path)?;
        // A rotation that was cut short leaves two keys, and the store sealed with one of them.
        let next = Key::read(&source.next_path()).ok().filter(|next| Secrets::read(&db, next).is_ok());
        let key = match next {
            Some(next) => next,
            None if is_present(source.path())? => Key::read(source.path())?,
            None => return Err(Error::MissingKey(source.path().to_owned())),
        };
        Self::with_key(db, path, source, key)
    }

    pub(super) fn with_key(db: Connection, path: PathBuf, source: KeySource, key: Key) -> Result<Self> {
        let secrets = Secrets::read(&db, &key).map_err(|error| match error {
            Error::StaleKey => Error::WrongKey(source.path().to_owned()),
            other => other,
        })?;
        Ok(Self { db, path, source, key, secrets, _lock: None })
    }

    pub(super) fn prepare_for_changes(&mut self) -> Result<()> {
        self.db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
             PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8000000",
        )?;
        if schema::version(&self.db, &self.path)? < schema::MIGRATIONS.len() {
            schema::migrate(&mut self.db, schema::MIGRATIONS)?;
        }
        Ok(())
    }

    /// Keeps other processes from opening the store while its key or its scratch files are in flux.
    pub(super) fn lock_folder(&self) -> Result<File> {
        lock(self.folder(), File::lock)
    }
}

/// Makes the key and then the store. Each appears whole or not at all.
fn create(path: &Path, source: &KeySource) -> Result<()> {
    if write_ahead_log(path).exists() {
        return Err(Error::NotAStore(path.to_owned()));
    }
    if !is_present(source.path())? {
        Key::generate().write(source.path())?;
    }
    let key = Key::read(source.path())?;
    let draft = path.with_added_extension("draft");
    remove_if_present(&path.with_added_extension("draft-journal"))?;
    create_private(&draft)?;
    let mut db = connect(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    schema::create(&mut db)?;
    Secrets { id_keys: vec![Key::generate()] }.write(&db, &key)?;
    db.close().map_err(|(_, error)| error)?;
    rename_durably(&draft, path)
}

pub(super) fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(PATIENCE)?;
    Ok(db)
}

fn lock(folder: &Path, how: fn(&File) -> std::io::Result<()>) -> Result<File> {
    File::open(folder).and_then(|file| how(&file).map(|()| file)).map_err(Error::io(folder))
}

/// Unlike [`Path::exists`], this does not take a file that we may not see for one that is absent.
fn is_present(path: &Path) -> Result<bool> {
    path.try_exists().map_err(Error::io(path))
}

fn write_ahead_log(path: &Path) -> PathBuf {
    path.with_file_name(format!("{FILE}-wal"))
}

fn immutable(path: &Path) -> PathBuf {
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable=1").into()
}
