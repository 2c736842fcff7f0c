//! The store: one SQLite file, with everything personal sealed.
//!
//! # Invariants
//! 1. No id, name, path or body measure is on disk in the clear. Sealed values open only in their own row.
//! 2. A subject's record lists exactly the walks stored for them, and at least two.
//! 3. A subject's tag is the keyed hash of their id, and neither that nor their uid is under a standing tombstone.
//! 4. A change is one transaction, with its audit entries.
//! 5. One key opens every sealed value.
//! 6. The log and the outbox name people by serial number, which is never reused, so erasing a subject unnames them throughout.
//! 7. At a site's door, whatever changes a record or logs a passage queues it in the same transaction.

mod audit;
mod backup;
mod change;
mod check;
mod door_state;
mod exchange;
mod log;
mod membership;
mod merge;
mod open;
mod outbox;
mod pages;
mod rotate;
mod samples;
mod schema;

use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use audit::{Actor, AuditEntry};
pub use backup::Restoration;
pub use change::{Change, Erasure};
pub use exchange::{Received, Turn, Unsent, Walks};
pub use outbox::{OutboxCounts, Outgoing};
pub use pages::PassageQuery;

use super::{Error, Key, KeySource, PackedWalk, Result, Subject, Uid};

/// An open store.
pub struct Store {
    db: Connection,
    path: PathBuf,
    source: KeySource,
    key: Key,
    secrets: Secrets,
    /// Held by a reader that has promised SQLite that the file will not change.
    _lock: Option<File>,
}

/// What must outlive a rotation of the key.
#[derive(Serialize, Deserialize)]
struct Secrets {
    /// The keys that hash ids. The first is this store's; the rest came with other stores' tombstones.
    id_keys: Vec<Key>,
}

impl Secrets {
    fn read(db: &Connection, key: &Key) -> Result<Self> {
        let sealed: Vec<u8> = db.prepare_cached("SELECT sealed FROM secrets")?.query_row([], |row| row.get(0))?;
        unseal(key, "secrets", &sealed).map_err(|_| Error::StaleKey)
    }

    fn write(&self, db: &Connection, key: &Key) -> Result<()> {
        db.execute("REPLACE INTO secrets (rowid, sealed) VALUES (1, ?)", [key.seal_json("secrets", self)])?;
        Ok(())
    }

    fn tag(&self, id: &str) -> String {
        self.id_keys[0].tag(id)
    }

    /// Every tag that the id may go by, as a list for SQL's `json_each`.
    fn tags(&self, id: &str) -> String {
        self.id_keys.iter().map(|key| key.tag(id)).collect::<serde_json::Value>().to_string()
    }
}

fn unseal<T: DeserializeOwned>(key: &Key, context: &str, sealed: &[u8]) -> Result<T> {
    key.open_json(context, sealed).ok_or_else(|| Error::Damaged(context.to_owned()))
}

fn subject_context(uid: &str) -> String {
    format!("subject/{uid}")
}

fn walk_context(subject: &Uid, walk: &Uid) -> String {
    format!("walk/{subject}/{walk}")
}

impl Store {
    /// The database's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The state folder.
    pub fn folder(&self) -> &Path {
        self.path.parent().expect("the store is a file in a folder")
    }

    /// Everyone stored, retired or not, in order of id.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        let mut subjects = self.select_subjects("", [])?;
        subjects.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(subjects)
    }

    /// The subject with this id, if there is one.
    pub fn find(&self, id: &str) -> Result<Option<Subject>> {
        Ok(self.select_subjects("WHERE tag = ?", [self.secrets.tag(id)])?.pop())
    }

    /// The subject with this id.
    pub fn subject(&self, id: &str) -> Result<Subject> {
        self.find(id)?.ok_or_else(|| Error::NoSuchSubject(id.to_owned()))
    }

    /// One of a subject's walks.
    pub fn walk(&self, subject: &Subject, walk: &Uid) -> Result<PackedWalk> {
        let mut select = self.db.prepare_cached("SELECT sealed FROM walks WHERE uid = ?")?;
        let sealed: Option<Vec<u8>> = select.query_row([&walk.0], |row| row.get(0)).optional()?;
        let packed = sealed.and_then(|sealed| self.key.open(&walk_context(&subject.uid, walk), &sealed));
        packed.map(PackedWalk).ok_or_else(|| Error::Damaged(format!("a walk of \"{}\"", subject.id)))
    }

    /// Whether this id was erased, and has not been allowed back.
    pub fn is_erased(&self, id: &str) -> Result<bool> {
        let standing = "SELECT 1 FROM tombstones WHERE NOT lifted AND tag IN (SELECT value FROM json_each(?))";
        Ok(self.db.prepare_cached(standing)?.exists([self.secrets.tags(id)])?)
    }

    /// A store that is only being read has not been migrated, and lacks the tables of later formats.
    fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.db.table_exists(None, name)?)
    }

    fn select_subjects(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Subject>> {
        let mut select = self.db.prepare_cached(&format!("SELECT uid, sealed FROM subjects {filter}"))?;
        let rows = select.query_and_then(params, |row| {
            let (uid, sealed): (String, Vec<u8>) = row.try_into()?;
            unseal(&self.key, &subject_context(&uid), &sealed)
        })?;
        rows.collect()
    }

    /// Overwrites what has been deleted. SQLite zeroes it in the newest copy of each page; this drops the older ones.
    pub fn scrub(&self) -> Result<()> {
        super::key::remove_if_present(&self.scratch_path())?;
        let blocked = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if blocked { Err(Error::NotScrubbed) } else { Ok(()) }
    }
}

#[cfg(test)]
mod exchange_tests;
#[cfg(test)]
pub(crate) mod tests;
