//! Changes to the gallery, each made whole or not at all.

use std::collections::HashMap;
use std::ops::Deref;

use jiff::Timestamp;
use rusqlite::{Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use super::merge::history_context;
use super::{Actor, Secrets, Store, Walks, subject_context, walk_context};
use crate::gallery::{Edit, Enrolment, Error, Record, Result, Subject, Tombstone, Uid};

/// A change under way. Reads through it see what it has done so far.
pub struct Change<'a> {
    store: &'a Store,
    pub(super) actor: Actor,
}

/// What an erasure removed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Erasure {
    /// Walks deleted.
    pub walks: usize,
    /// Logged passages that no longer say who it was.
    pub passages: usize,
}

impl Store {
    /// Runs `work` as one transaction.
    pub fn change<T>(&mut self, actor: Actor, work: impl FnOnce(&Change<'_>) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        // This also proves that the key is still the store's, before anything is sealed with it.
        self.secrets = Secrets::read(&self.db, &self.key)?;
        let outcome = work(&Change { store: self, actor })?;
        transaction.commit()?;
        Ok(outcome)
    }

    /// Stops admitting a subject, or starts again. Reloading a config does not undo it.
    pub fn set_enabled(&mut self, actor: Actor, id: &str, enabled: bool) -> Result<Subject> {
        self.change(actor, |change| {
            let mut subject = change.subject(id)?;
            if enabled && (!subject.enabled || subject.retired.is_some()) {
                let (standing, origin) = (subject.standing(Timestamp::now()), &subject.origin);
                return Err(Error::Refused(format!("\"{id}\" is {standing} by {origin}; change that there")));
            }
            if subject.suspended == enabled {
                subject.suspended = !enabled;
                change.put(&subject, &HashMap::new(), if enabled { "enabled" } else { "disabled" })?;
            } else if !enabled
                && change.door()?.is_some()
                && let Some(mut enrolment) = change.enrolment(&subject.uid)?
            {
                // Another door may be enabling them at this moment, and this must outlast that.
                enrolment.suspend(Uid::generate());
                change.file(enrolment, &HashMap::new())?;
            }
            Ok(subject)
        })
    }

    /// Changes the details of someone who was enrolled live.
    pub fn edit(&mut self, actor: Actor, id: &str, edit: Edit) -> Result<Subject> {
        self.change(actor, |change| {
            let mut subject = change.subject(id)?;
            edit.apply(&mut subject)?;
            change.put(&subject, &HashMap::new(), "updated").map(|()| subject)
        })
    }

    /// Removes a subject's record, walks and name in the log, from the disk as well as from view, and leaves a
    /// tombstone. Erasing them again finishes an erasure that was cut short.
    pub fn erase(&mut self, actor: Actor, id: &str) -> Result<Erasure> {
        let erasure = self.change(actor, |change| match change.find(id)? {
            Some(subject) => change.erase(&subject, &Tombstone::new(subject.uid.clone(), change.secrets.tag(id))),
            None if change.is_erased(id)? => Ok(Erasure::default()),
            None => Err(Error::NoSuchSubject(id.to_owned())),
        })?;
        self.scrub().map(|()| erasure)
    }
}

impl Change<'_> {
    /// Stores a subject, with those of their walks that are in `fresh`, and deletes walks that they no longer list.
    /// `action` is for the audit trail, and must not name anyone.
    pub fn put(&self, subject: &Subject, fresh: &Walks, action: &str) -> Result<()> {
        let mut enrolment = self.enrolment(&subject.uid)?.unwrap_or_else(|| Enrolment::new(subject));
        enrolment.revise(subject);
        enrolment.after.extend(self.erasures_of(&subject.id)?);
        self.file(enrolment, fresh)?;
        self.audit(action, Some(&subject.id))
    }

    /// Every subject is written here, whether the change is this door's or came from elsewhere.
    pub(super) fn file(&self, mut enrolment: Enrolment, fresh: &Walks) -> Result<()> {
        let here = self.door()?;
        enrolment.set_door(enrolment.door().or(here.as_ref()).cloned());
        let subject = enrolment.subject(here.as_ref());
        let Subject { uid, id, walks, .. } = &subject;
        if self.is_erased(id)? || self.is_buried(uid)? {
            return Err(Error::erased(id));
        }
        let record = self.key.seal_json(&subject_context(&uid.0), &subject);
        let upsert = "INSERT INTO subjects (uid, tag, sealed) VALUES (?1, ?2, ?3)
                      ON CONFLICT (uid) DO UPDATE SET sealed = ?3";
        self.db.execute(upsert, params![uid.0, self.secrets.tag(id), record])?;

        let listed = walks.iter().map(|walk| walk.uid.0.as_str()).collect::<serde_json::Value>().to_string();
        let unlisted = "DELETE FROM walks WHERE subject = ? AND uid NOT IN (SELECT value FROM json_each(?))";
        self.db.execute(unlisted, [&uid.0, &listed])?;
        for (walk, packed) in walks.iter().filter_map(|walk| fresh.get_key_value(&walk.uid)) {
            let sealed = self.key.seal(&walk_context(uid, walk), &packed.0);
            self.db.execute("REPLACE INTO walks VALUES (?, ?, ?)", params![walk.0, uid.0, sealed])?;
        }
        let stored = self.count_walks(uid)?;
        if stored != walks.len() || stored < Subject::MIN_WALKS {
            return Err(Error::Refused(format!("\"{id}\" would be left with {stored} of {} walks", walks.len())));
        }
        self.keep_history(&enrolment)?;
        self.queue_record(&enrolment.into())
    }

    pub(super) fn keep_history(&self, enrolment: &Enrolment) -> Result<()> {
        let sealed = self.key.seal_json(&history_context(&enrolment.uid), enrolment);
        self.db.prepare_cached("REPLACE INTO histories VALUES (?, ?)")?.execute(params![enrolment.uid.0, sealed])?;
        Ok(())
    }

    /// Lets an erased id be enrolled afresh. What was erased stays so, even if a backup holds it.
    pub fn readmit(&self, id: &str) -> Result<()> {
        let standing: Vec<_> = self.tombstones_of(id)?.into_iter().filter(|tombstone| !tombstone.lifted).collect();
        if !standing.is_empty() {
            self.audit("readmitted", Some(id))?;
        }
        standing.into_iter().try_for_each(|tombstone| self.bury(&Tombstone { lifted: true, ..tombstone }))
    }

    pub(super) fn erase(&self, subject: &Subject, tombstone: &Tombstone) -> Result<Erasure> {
        let erasure = self.remove(subject)?;
        self.bury(tombstone)?;
        self.audit(if tombstone.tag.is_empty() { "discarded" } else { "erased" }, Some(&subject.id))?;
        Ok(erasure)
    }

    /// Leaves nothing of a subject, not even a tombstone.
    pub(super) fn remove(&self, Subject { uid, id, walks, .. }: &Subject) -> Result<Erasure> {
        let passages = self.unname_passages(id)?;
        self.unname_outgoing(id)?;
        self.db.execute("DELETE FROM subjects WHERE uid = ?", [&uid.0])?;
        Ok(Erasure { walks: walks.len(), passages })
    }

    pub(super) fn bury(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { uid, tag, time_ms, lifted } = tombstone;
        self.db.execute("REPLACE INTO tombstones VALUES (?, ?, ?, ?)", params![uid.0, tag, time_ms, lifted])?;
        self.queue_record(&Record::Tombstone(tombstone.clone()))
    }
}

impl Store {
    /// Whether this very enrolment was erased.
    pub(super) fn is_buried(&self, subject: &Uid) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM tombstones WHERE uid = ?")?.exists([&subject.0])?)
    }

    pub(super) fn count_walks(&self, subject: &Uid) -> Result<usize> {
        Ok(self.db.query_row("SELECT count(*) FROM walks WHERE subject = ?", [&subject.0], |row| row.get(0))?)
    }
}

impl Deref for Change<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
