//! The store: one SQLite file, with everything personal sealed.
//!
//! # Invariants
//! 1. No id, name, path or body measure is on disk in the clear. Sealed values open only in their own row.
//! 2. A subject's record lists exactly the walks stored for them, and at least two unless doors have dropped walks at once.
//! 3. A subject's tag is the keyed hash of their id, and neither that nor their uid is under a standing tombstone.
//! 4. A change is one transaction, with its audit entries.
//! 5. One key opens every sealed value.
//! 6. The log and the outbox name people by serial number, which is never reused, so erasing a subject unnames them throughout.
//! 7. At a site's door, whatever changes a record or logs a passage queues it in the same transaction.
//! 8. Every revocation is in the journal before its change returns, and no read shows a subject without those.

mod actor;
mod audit;
mod backup;
mod change;
mod check;
mod columns;
mod create;
mod damage;
mod door_state;
mod drop_walks;
mod files;
mod journal;
mod lockouts;
mod log;
mod merge;
mod open;
mod outbox;
mod pages;
mod restore;
mod restrictions;
mod revoke;
mod rotate;
mod samples;
mod schema;
mod site;
mod upgrade;
mod upkeep;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use actor::Actor;
pub use audit::AuditEntry;
pub use change::{Change, Erasure};
pub use drop_walks::WalkChoice;
use gait_core::Label;
pub use outbox::{OutboxCounts, Outgoing};
pub use pages::PassageQuery;
pub use restore::Restoration;
use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use site::{Age, Membership, Parcel, Place, Position, Received, SiteKey, Turn, Unsent};
pub use upkeep::StoreFault;

use self::columns::{bytes, text};
use self::journal::Journal;
use super::record::Revocation;
use super::{Error, Key, KeySource, PackedWalk, Result, Subject, Uid};

/// An open store.
pub struct Store {
    db: Connection,
    path: PathBuf,
    source: KeySource,
    key: Key,
    secrets: Secrets,
    shared: Arc<Shared>,
    /// Whether a change is under way, which has taken in the whole journal.
    is_changing: bool,
    /// Why a change failed, until the store has been found writable again.
    write_fault: Option<String>,
    /// Whether erased data may linger in the write-ahead log.
    owes_scrub: bool,
    /// Held by a reader that has promised SQLite that the file will not change.
    _lock: Option<File>,
}

/// What a store has in common with its [readers](Store::reader).
#[derive(Default)]
struct Shared {
    journal: Mutex<Journal>,
    /// The contexts of the rows that were found not to open.
    damaged: Mutex<HashSet<String>>,
    /// The config's name for the door.
    door: Option<Label>,
    /// SQLite's way to the files, if it is not the usual one.
    vfs: Option<&'static str>,
}

/// Packed walks, by uid.
pub type Walks = HashMap<Uid, PackedWalk>;

/// Locks a mutex even if it is poisoned, for state that no panic leaves half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What must outlive a rotation of the key.
#[derive(Clone, Serialize, Deserialize)]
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

fn history_context(uid: &Uid) -> String {
    format!("history/{uid}")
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
        match self.find(id)? {
            Some(subject) => Ok(subject),
            None if self.is_damaged(id)? => Err(Error::Damaged(format!("the record of \"{id}\""))),
            None => Err(Error::NoSuchSubject(id.to_owned())),
        }
    }

    /// One of a subject's walks.
    pub fn walk(&self, subject: &Subject, walk: &Uid) -> Result<PackedWalk> {
        let mut select = self.db.prepare_cached("SELECT sealed FROM walks WHERE uid = ?")?;
        let sealed = select.query_row([&walk.0], |row| Ok(bytes(row, 0).to_vec())).optional()?;
        let packed = sealed.map(|sealed| self.open_sealed(&walk_context(&subject.uid, walk), &sealed)).transpose()?;
        // An empty one stands in for a walk that was damaged in the backup that it came from.
        let packed = packed.flatten().filter(|packed| !packed.is_empty());
        packed.map(PackedWalk).ok_or_else(|| Error::Damaged(format!("a walk of \"{}\"", subject.id)))
    }

    /// Whether this id was erased, and has not been allowed back.
    pub fn is_erased(&self, id: &str) -> Result<bool> {
        let standing = "SELECT 1 FROM tombstones WHERE NOT lifted AND tag IN (SELECT value FROM json_each(?))";
        if self.db.prepare_cached(standing)?.exists([self.secrets.tags(id)])? {
            return Ok(true);
        }
        if self.is_changing {
            return Ok(false);
        }
        let tags: Vec<_> = self.secrets.id_keys.iter().map(|key| key.tag(id)).collect();
        let journal = self.journal();
        let erasures = journal.pending().filter(|revocation| tags.contains(&revocation.tag));
        Ok(erasures.filter_map(Revocation::tombstone).last().is_some_and(|latest| !latest.lifted))
    }

    /// A store that is only being read has not been migrated, and lacks the tables of later formats.
    fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.db.table_exists(None, name)?)
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        lock(&self.shared.journal)
    }

    /// Every read of a subject comes this way, and so has all that stands against them at this door.
    fn select_subjects(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Subject>> {
        // Taken first, since a revocation that the database takes in meanwhile stops being pending.
        let pending: Vec<_> = self.journal().pending().filter(|_| !self.is_changing).cloned().collect();
        let mut subjects = self.stored_subjects(filter, params)?;
        self.add_restrictions(&mut subjects)?;
        let barred = |subject: Subject| {
            let uid = subject.uid.clone();
            let mut theirs = pending.iter().filter(|revocation| revocation.uid == uid);
            theirs.try_fold(subject, |subject, revocation| revocation.bar.applied_to(subject))
        };
        Ok(subjects.into_iter().filter_map(barred).collect())
    }

    /// The records as the database has them.
    fn stored_subjects(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Subject>> {
        let mut select = self.db.prepare_cached(&format!("SELECT uid, sealed FROM subjects {filter}"))?;
        let rows =
            select.query_and_then(params, |row| self.open_record(&subject_context(&text(row, 0)), bytes(row, 1)))?;
        rows.filter_map(Result::transpose).collect()
    }

    /// The serial numbers and uids of subjects, whether or not their records can be read.
    fn subject_rows(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<(i64, Uid)>> {
        let mut select = self.db.prepare_cached(&format!("SELECT serial, uid FROM subjects {filter}"))?;
        let rows = select.query_map(params, |row| Ok((row.get(0)?, Uid(text(row, 1)))))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn uid_tagged(&self, id: &str) -> Result<Option<Uid>> {
        Ok(self.subject_rows("WHERE tag = ?", [self.secrets.tag(id)])?.pop().map(|(_, uid)| uid))
    }

    fn texts(&self, sql: &str) -> Result<Vec<String>> {
        Ok(self.db.prepare(sql)?.query_map([], |row| Ok(text(row, 0)))?.collect::<Result<_, _>>()?)
    }

    /// Overwrites what has been deleted. SQLite zeroes it in the newest copy of each page; this drops the older ones.
    pub fn scrub(&self) -> Result<()> {
        super::key::remove_if_present(&self.scratch_path())?;
        let blocked = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if blocked { Err(Error::NotScrubbed) } else { Ok(()) }
    }
}

#[cfg(test)]
pub(crate) mod tests;
