//! Rows that do not open. Each is set aside: it stays where it is, and every reader passes over it, until a restore
//! replaces it or a repair deletes it.

use gait_core::recognition::Enrolled;
use rusqlite::params;
use serde::de::DeserializeOwned;

use super::{Actor, Change, Secrets, Store, Walks, lock, schema, text};
use crate::record::{Bar, Revocation};
use crate::{Enrolment, Result, Uid};

impl Store {
    /// Opens a sealed value, or else sets it aside.
    pub(super) fn open_sealed(&self, context: &str, sealed: &[u8]) -> Result<Option<Vec<u8>>> {
        let plain = self.key.open(context, sealed);
        if plain.is_none() {
            // After a rotation nothing opens, and nothing is damaged.
            Secrets::read(&self.db, &self.key)?;
            lock(&self.shared.damaged).insert(context.to_owned());
        }
        Ok(plain)
    }

    /// The same for a record.
    pub(super) fn open_record<T: DeserializeOwned>(&self, context: &str, sealed: &[u8]) -> Result<Option<T>> {
        let record = self.open_sealed(context, sealed)?.and_then(|plain| serde_json::from_slice(&plain).ok());
        if record.is_none() {
            lock(&self.shared.damaged).insert(context.to_owned());
        }
        Ok(record)
    }

    /// Stops counting the rows that were set aside. Any that is still damaged counts again when it is next read.
    pub(super) fn forget_damage(&self) {
        lock(&self.shared.damaged).clear();
    }

    /// Whether there is a record under this id, and it cannot be read.
    pub fn is_damaged(&self, id: &str) -> Result<bool> {
        Ok(self.uid_tagged(id)?.is_some() && self.stored_subjects("WHERE tag = ?", [self.secrets.tag(id)])?.is_empty())
    }

    /// Rebuilds what it can, and deletes the rows that nothing can read. Says what it deleted.
    pub fn repair(&mut self, actor: Actor) -> Result<Vec<String>> {
        // SQLite refuses to change a row that its index disagrees with.
        self.db.execute_batch("REINDEX")?;
        let deleted = self.change(actor, |change| {
            mend(change)?;
            change.membership()?.iter().try_for_each(|membership| change.set_membership(membership))?;
            let mut counts =
                vec![("subjects", change.delete_damaged_subjects()?), ("walks", change.drop_damaged_walks()?)];
            for &(table, context) in schema::SEALED.iter().filter(|(table, _)| !["subjects", "walks"].contains(table)) {
                counts.push((table, change.delete_damaged(table, context)?));
            }
            change.db.execute_batch(
                "UPDATE passages SET subject = NULL WHERE subject NOT IN (SELECT serial FROM subjects);
                 UPDATE outbox SET subject = NULL WHERE subject NOT IN (SELECT serial FROM subjects);
                 DELETE FROM histories WHERE uid NOT IN (SELECT uid FROM subjects);
                 DELETE FROM walks WHERE subject NOT IN (SELECT uid FROM subjects);
                 DELETE FROM samples WHERE walk NOT IN (SELECT uid FROM walks)",
            )?;
            change.audit("repaired the store", None)?;
            counts.retain(|&(_, count)| count > 0);
            Ok(counts.iter().map(|(table, count)| format!("{table}: {count} deleted")).collect())
        })?;
        self.forget_damage();
        self.scrub().map(|()| deleted)
    }
}

/// Puts right whatever is stored twice and is sound in one place: a subject and their history, and a revocation in
/// the database and in the journal. It loses nothing, and writes nothing to a sound store.
pub(super) fn mend(change: &Change<'_>) -> Result<()> {
    change.mend_tombstones()?;
    for enrolment in change.mend_subjects()?.iter().filter(|enrolment| !enrolment.bars().is_empty()) {
        if change.history(&enrolment.uid)?.is_none() {
            // The bars of a subject of format 1 have no lasting names until their history is stored.
            change.keep_history(enrolment)?;
        } else {
            change.revocations_in(enrolment).into_iter().for_each(|revocation| change.note(revocation));
        }
    }
    for tombstone in change.tombstones("", [])? {
        change.note(Revocation::from(&tombstone));
    }
    Ok(())
}

impl Change<'_> {
    /// A tombstone is not sealed, so only the journal can tell that one has been altered.
    fn mend_tombstones(&self) -> Result<()> {
        let mut entered: Vec<_> = self.journal().all().filter_map(Revocation::tombstone).collect();
        // Newest first, so that an id which was allowed back stays so.
        while let Some(latest) = entered.pop() {
            let stored = self.tombstones("WHERE uid = ?", [&latest.uid.0])?.pop().map(|row| Revocation::from(&row));
            let is_sound = |row: &Revocation| self.journal().has(row) || self.revocations.borrow().contains(row);
            if stored.as_ref().is_some_and(is_sound) {
                continue;
            }
            // After a crash, the row may be the first to know that the id was allowed back.
            if latest.lifted || !self.is_enrolled_after(&latest.uid)? {
                self.erase(&latest)?;
            }
        }
        Ok(())
    }

    fn is_enrolled_after(&self, erased: &Uid) -> Result<bool> {
        for subject in self.subjects()? {
            if self.enrolment(&subject.uid)?.is_some_and(|enrolment| enrolment.after.contains(erased)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives every enrolment that can be read.
    pub(super) fn mend_subjects(&self) -> Result<Vec<Enrolment>> {
        let mut enrolments = Vec::new();
        let mut select = self.db.prepare("SELECT uid, tag FROM subjects NOT INDEXED")?;
        let rows = select.query_map([], |row| Ok((Uid(text(row, 0)), text(row, 1))))?;
        for (uid, tag) in rows.collect::<Result<Vec<_>, _>>()? {
            let Some(enrolment) = self.enrolment(&uid)? else { continue };
            if tag != self.secrets.tag(&enrolment.id) {
                self.db.execute_batch("REINDEX subjects")?;
                let retag = "UPDATE subjects SET tag = ? WHERE uid = ?";
                self.db.execute(retag, params![self.secrets.tag(&enrolment.id), uid.0])?;
            }
            let has_history = self.db.prepare_cached("SELECT 1 FROM histories WHERE uid = ?")?.exists([&uid.0])?;
            if self.enrolled_as(&uid)?.is_none() {
                self.file(enrolment.clone(), &Walks::new())?;
            } else if has_history && self.history(&uid)?.is_none() {
                self.keep_history(&enrolment)?;
            }
            enrolments.push(enrolment);
        }
        Ok(enrolments)
    }

    fn delete_damaged_subjects(&self) -> Result<usize> {
        let mut deleted = 0;
        for (serial, uid) in self.subject_rows("", [])? {
            if self.enrolled_as(&uid)?.is_none() {
                self.delete_damaged_subject(serial, uid)?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    /// No one can tell whether they were barred, so whoever is next enrolled under their id starts disabled. Gives the
    /// name of that bar.
    pub(super) fn delete_damaged_subject(&self, serial: i64, uid: Uid) -> Result<Uid> {
        let (tag, name) = (self.tag_of(serial)?, Uid::generate());
        self.audit_tag("deleted, as the record was damaged", Some(&tag))?;
        self.note(Revocation { uid, tag, bar: Bar::Suspended(name.clone()) });
        self.remove(serial).map(|_| name)
    }

    /// Someone who would be left with too few keeps them all, until they are restored or erased.
    fn drop_damaged_walks(&self) -> Result<usize> {
        let mut dropped = 0;
        for before in self.subjects()? {
            let mut after = before.clone();
            after.walks.retain(|walk| self.walk(&before, &walk.uid).is_ok());
            if after.walks.len() < before.walks.len() && after.enrolled_walks().count() >= Enrolled::MIN_WALKS {
                dropped += before.walks.len() - after.walks.len();
                self.put(&after, &Walks::new(), "damaged walks dropped")?;
            }
        }
        Ok(dropped)
    }

    pub(super) fn delete_damaged(&self, table: &str, context: &str) -> Result<usize> {
        let mut deleted = 0;
        self.each_sealed(table, context, |rowid, _, plain| {
            if plain.is_none() {
                deleted += self.db.execute(&format!("DELETE FROM {table} WHERE rowid = ?"), [rowid])?;
            }
            Ok(())
        })?;
        Ok(deleted)
    }
}
