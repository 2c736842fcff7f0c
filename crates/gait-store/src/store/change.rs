//! Changes to the gallery, each made whole or not at all.

use std::cell::RefCell;
use std::ops::Deref;

use gait_core::recognition::Enrolled;
use rusqlite::{Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use super::columns::Serial;
use super::{Actor, Secrets, Store, Walks, history_context, subject_context, text, walk_context};
use crate::record::Revocation;
use crate::{Enrolment, Error, Record, Result, Subject, Tombstone, Uid};

/// The name of the door's count of the journal's entries that the database holds.
pub(super) const APPLIED: &str = "revocations";

/// A change under way. Reads through it see what it has done so far.
pub struct Change<'a> {
    store: &'a Store,
    pub(super) actor: Actor,
    /// Those that it has made and the journal lacks.
    pub(super) revocations: &'a RefCell<Vec<Revocation>>,
}

/// What an erasure removed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Erasure {
    /// Walks deleted.
    pub walks: usize,
    /// Logged passages that no longer say who it was.
    pub passages: usize,
}

impl Store {
    /// Runs `work` as one transaction, and enters the revocations that it makes in the journal.
    pub fn change<T>(&mut self, actor: Actor, work: impl FnOnce(&Change<'_>) -> Result<T>) -> Result<T> {
        self.is_changing = true;
        let outcome = self.transact(actor, work);
        self.is_changing = false;
        if let Err(error @ Error::Database(_)) = &outcome {
            self.write_fault = Some(error.to_string());
        }
        outcome
    }

    fn transact<T>(&mut self, actor: Actor, work: impl FnOnce(&Change<'_>) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        // This also proves that the key is still the store's, before anything is sealed with it.
        self.secrets = Secrets::read(&self.db, &self.key)?;
        let revocations = RefCell::default();
        let change = Change { store: self, actor, revocations: &revocations };
        let has_erased = Change { actor: Actor::Daemon, ..change }.take_in_journal()?;
        let outcome = work(&change)?;
        let applied = self.journal().applied_after(revocations.borrow().len());
        if applied != self.journal().applied {
            change.set_door_state(APPLIED, &applied)?;
        }
        transaction.commit()?;

        self.owes_scrub |= has_erased;
        let revocations = revocations.into_inner();
        let mut journal = self.journal();
        journal.applied = applied;
        if !revocations.is_empty() {
            journal.add(revocations);
            // The database has them, so a failure here is a fault to report and no reason to fail the change.
            journal.save();
        }
        Ok(outcome)
    }
}

impl Change<'_> {
    /// Stores a subject, with those of their walks that are in `fresh`, and deletes walks that they no longer list.
    /// `action` is for the audit trail, and must not name anyone.
    pub fn put(&self, subject: &Subject, fresh: &Walks, action: &str) -> Result<()> {
        self.put_unaudited(subject, fresh)?;
        self.audit(action, Some(&subject.id))
    }

    pub(crate) fn put_unaudited(&self, subject: &Subject, fresh: &Walks) -> Result<()> {
        let mut enrolment = self.enrolment(&subject.uid)?.unwrap_or_else(|| Enrolment::new(subject));
        enrolment.revise(subject);
        enrolment.after.extend(self.erasures_of(&subject.id)?);
        self.file(enrolment, fresh)
    }

    /// Every subject is written here, whether the change is this door's or came from elsewhere.
    pub(super) fn file(&self, mut enrolment: Enrolment, fresh: &Walks) -> Result<()> {
        let here = self.door()?;
        enrolment.set_door(enrolment.door().or(here.as_ref()).cloned());
        self.impose_journal(&mut enrolment)?;
        let others = params![self.secrets.tag(&enrolment.id), enrolment.uid.0];
        for (serial, uid) in self.subject_rows("WHERE tag = ? AND uid <> ?", others)? {
            if self.enrolment(&uid)?.is_none() {
                enrolment.suspend(self.delete_damaged_subject(serial, uid)?);
            }
        }
        let had_walks = self.enrolment(&enrolment.uid)?.is_some_and(|before| before.walks().eq(enrolment.walks()));
        let subject = enrolment.subject(here.as_ref());
        let Subject { uid, id, walks, .. } = &subject;
        if self.is_buried(uid)? || (self.serial_of(uid)?.is_none() && self.is_erased(id)?) {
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
        // Two doors may each drop a walk that the other counted on. Both stay dropped, and `check` tells of it.
        let is_too_few = subject.enrolled_walks().count() < Enrolled::MIN_WALKS && !enrolment.has_dropped();
        // A walk that has been lost must not stand in the way of a bar.
        if !had_walks && (stored != walks.len() || is_too_few) {
            return Err(Error::Refused(format!("\"{id}\" would be left with {stored} of {} walks", walks.len())));
        }
        self.keep_history(&enrolment)?;
        self.queue_record(&enrolment.into())
    }

    pub(super) fn keep_history(&self, enrolment: &Enrolment) -> Result<()> {
        let sealed = self.key.seal_json(&history_context(&enrolment.uid), enrolment);
        self.db.prepare_cached("REPLACE INTO histories VALUES (?, ?)")?.execute(params![enrolment.uid.0, sealed])?;
        self.revocations_in(enrolment).into_iter().for_each(|revocation| self.note(revocation));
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

    /// Stores a tombstone, in place of its enrolment if the store has that.
    pub(super) fn erase(&self, tombstone: &Tombstone) -> Result<Erasure> {
        let mut erasure = Erasure::default();
        if let Some(serial) = self.serial_of(&tombstone.uid)? {
            self.audit_tag(if tombstone.tag.is_empty() { "discarded" } else { "erased" }, Some(&self.tag_of(serial)?))?;
            erasure = self.remove(serial)?;
        }
        self.bury(tombstone).map(|()| erasure)
    }

    /// Leaves nothing of a subject, not even a tombstone. It does not need their record to be readable.
    pub(super) fn remove(&self, serial: Serial) -> Result<Erasure> {
        self.delete_earlier_copies()?;
        let passages = self.unname_passages(serial)?;
        self.unname_outgoing(serial)?;
        let walks = "DELETE FROM walks WHERE subject = (SELECT uid FROM subjects WHERE serial = ?)";
        let walks = self.db.execute(walks, [serial])?;
        self.db.execute("DELETE FROM subjects WHERE serial = ?", [serial])?;
        Ok(Erasure { walks, passages })
    }

    pub(super) fn tag_of(&self, serial: Serial) -> Result<String> {
        Ok(self.db.query_row("SELECT tag FROM subjects WHERE serial = ?", [serial], |row| Ok(text(row, 0)))?)
    }

    pub(super) fn bury(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { uid, tag, time_ms, lifted } = tombstone;
        self.db.execute("REPLACE INTO tombstones VALUES (?, ?, ?, ?)", params![uid.0, tag, time_ms, lifted])?;
        self.note(tombstone.into());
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
