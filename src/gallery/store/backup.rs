//! Backups, which are copies of the store under a passphrase, and restoring from them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use rusqlite::types::Value;
use rusqlite::{OpenFlags, params_from_iter};
use serde::{Deserialize, Serialize};

use super::exchange::Urgency;
use super::log::Serial;
use super::merge::{Merged, unless_damaged};
use super::open::connect;
use super::{Actor, Change, Store, Walks, schema, subject_context};
use crate::config::Label;
use crate::gallery::key::{create_private, remove_if_present};
use crate::gallery::passphrase::Envelope;
use crate::gallery::{Error, Key, LoggedPassage, Membership, PackedWalk, Passphrase, Record, Result, Subject, Uid};

/// What a restore did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restoration {
    /// Subjects brought back, brought up to date, or whose damaged data was replaced.
    pub restored: Vec<Label>,
    /// Subjects that the store already had, left as they were.
    pub kept: Vec<Label>,
    /// Subjects left out or removed, because the store or the backup records their erasure.
    pub erased: Vec<Label>,
    /// Subjects enrolled here under an id that the backup records as erased. They are now disabled.
    pub disabled: Vec<Label>,
    /// Passages added to the log.
    pub passages: usize,
}

/// A working copy of a store, removed when dropped.
struct Scratch {
    path: PathBuf,
    file: File,
    _lock: File,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // One that stays is removed when the store is next opened or scrubbed.
        let _ = remove_if_present(&self.path);
    }
}

impl Store {
    /// Makes a backup, as an open file that has no name.
    pub fn backup(&mut self, actor: Actor, passphrase: &Passphrase) -> Result<File> {
        let envelope = Envelope::new(passphrase);
        let scratch = self.scratch()?;
        self.db.execute("VACUUM INTO CAST(? AS TEXT)", [scratch.path.as_os_str().as_encoded_bytes()])?;
        // The backup then needs no other key, and tells nothing about the store's.
        let mut copy = self.open_scratch(&scratch, self.key.clone())?;
        copy.change(actor, |copy| {
            // It is no way into a site, and what is restored from it must not pass for the door that made it.
            copy.door()?.into_iter().try_for_each(|door| copy.set_membership(&Membership::new(door, None)))?;
            copy.reseal(&envelope.key)
        })?;
        drop(copy);

        let write = || {
            let mut backup = tempfile::tempfile_in(self.folder())?;
            envelope.seal(File::open(&scratch.path)?, &mut backup)?;
            backup.rewind().map(|()| backup)
        };
        let backup = write().map_err(Error::io(self.folder()))?;
        self.change(actor, |change| change.audit("backed up", None))?;
        Ok(backup)
    }

    /// Adds from a backup whatever this store lacks, as one change. It undoes nothing done since, erasures least of all.
    pub fn restore(&mut self, actor: Actor, passphrase: &Passphrase, mut input: impl Read) -> Result<Restoration> {
        let envelope = Envelope::read(passphrase, &mut input)?;
        let mut scratch = self.scratch()?;
        envelope.open(input, |chunk| scratch.file.write_all(chunk).map_err(Error::io(&scratch.path)))?;
        let backup = self.open_scratch(&scratch, envelope.key)?;

        self.learn_id_keys(actor, &backup.secrets.id_keys)?;
        let restoration = self.change(actor, |change| change.restore_from(&backup))?;
        drop((backup, scratch));
        self.scrub().map(|()| restoration)
    }

    /// One of a backup's walks, which must unpack.
    fn sound_walk(&self, subject: &Subject, walk: &Uid) -> Result<PackedWalk> {
        let packed = self.walk(subject, walk).and_then(|packed| packed.unpack().map(|_| packed));
        let damaged = || format!("the backup's walks of \"{}\" are damaged; use another copy", subject.id);
        unless_damaged(packed.map(Some))?.ok_or_else(|| Error::Refused(damaged()))
    }

    pub(super) fn scratch_path(&self) -> PathBuf {
        self.path.with_added_extension("scratch")
    }

    fn scratch(&self) -> Result<Scratch> {
        let (_lock, path) = (self.lock_folder()?, self.scratch_path());
        Ok(Scratch { file: create_private(&path)?, path, _lock })
    }

    fn open_scratch(&self, scratch: &Scratch, key: Key) -> Result<Self> {
        let mut db = connect(&scratch.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if !schema::is_as_migrated(&db, schema::version(&db, "the backup".as_ref())?)? {
            return Err(Error::Refused("the backup's tables are not gaitd's; use another copy".into()));
        }
        db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")?;
        schema::migrate(&mut db, schema::MIGRATIONS)?;
        Self::with_key(db, scratch.path.clone(), self.source.clone(), key)
    }
}

impl Change<'_> {
    fn restore_from(&self, backup: &Store) -> Result<Restoration> {
        let mut restoration = Restoration::default();
        // A site's people must not be admitted by a door that will never hear of their erasure.
        if let (None, Some(lapsed)) = (self.membership()?, backup.membership()?) {
            self.set_membership(&Membership::new(lapsed.door, None))?;
        }
        self.copy_audit(backup)?;
        for tombstone in backup.tombstones("", [])? {
            if let Merged::Gone(Some(subject)) = self.merge(Record::Tombstone(tombstone), &Walks::new())? {
                restoration.erased.push(subject.id);
            }
        }
        let theirs = backup.subjects()?;
        for subject in &theirs {
            let list = match self.restore_subject(backup, subject)? {
                Merged::Gone(_) => &mut restoration.erased,
                Merged::Filed => &mut restoration.restored,
                Merged::Known | Merged::WantsWalks => &mut restoration.kept,
            };
            list.push(subject.id.clone());
        }
        for mut subject in self.overtaken()? {
            // Either a leftover config entry has brought someone back, or this is a namesake. Only a person can say.
            self.readmit(&subject.id)?;
            subject.suspended = true;
            self.put(&subject, &Walks::new(), "disabled")?;
            restoration.disabled.push(subject.id);
        }
        restoration.passages = self.restore_passages(backup, &theirs)?;
        self.audit("restored a backup", None)?;
        Ok(restoration)
    }

    fn copy_audit(&self, backup: &Store) -> Result<()> {
        let mut select = backup.db.prepare("SELECT * FROM audit ORDER BY rowid")?;
        let mut insert = self.db.prepare("INSERT OR IGNORE INTO audit VALUES (?, ?, ?, ?, ?)")?;
        let columns = select.column_count();
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values: Vec<Value> = (0..columns).map(|column| row.get(column)).collect::<Result<_, _>>()?;
            insert.execute(params_from_iter(values))?;
        }
        Ok(())
    }

    /// Merges their record into ours, with any of its walks that are missing or damaged here.
    fn restore_subject(&self, backup: &Store, subject: &Subject) -> Result<Merged> {
        let ours = self.enrolment(&subject.uid)?;
        ours.iter().try_for_each(|ours| self.keep_history(ours))?;
        // A backup of format 1 has no history, so it cannot show that it is the later copy.
        let theirs = if ours.is_some() && backup.history(&subject.uid)?.is_none() {
            ours.clone()
        } else {
            backup.enrolment(&subject.uid)?
        };
        let theirs = theirs.ok_or_else(|| Error::Damaged(subject_context(&subject.uid.0)))?;
        if self.is_buried(&subject.uid)? {
            return Ok(Merged::Gone(None));
        } else if self.rival_of(&theirs)?.is_some() {
            return Ok(Merged::Known);
        }
        let merged = ours.into_iter().map(Record::from).fold(theirs.into(), Record::merge);
        let (needed, mut lost) = (merged.walks(), Walks::new());
        for walk in subject.walks.iter().filter(|walk| needed.contains(&walk.uid)) {
            if self.walk(subject, &walk.uid).is_err() {
                lost.insert(walk.uid.clone(), backup.sound_walk(subject, &walk.uid)?);
            }
        }
        self.merge(merged, &lost)
    }

    fn restore_passages(&self, backup: &Store, theirs: &[Subject]) -> Result<usize> {
        // By enrolment, not by id, which may have passed to someone else.
        let mut serials = HashMap::new();
        for subject in theirs {
            serials.extend(backup.serial(&subject.id)?.zip(self.serial_of(&subject.uid)?));
        }
        let here = self.door()?;
        let mut added = 0;
        backup.each_sealed("passages", schema::PASSAGE_CONTEXT, |_, context, plain| {
            let passage = plain.and_then(|plain| serde_json::from_slice(&plain).ok());
            let passage: LoggedPassage<Serial> = passage.ok_or_else(|| Error::Damaged(context.into()))?;
            let passage = passage.rename(|serial| Ok::<_, Error>(serials.get(&serial).copied()))?;
            if self.insert_passage(&passage, here.as_ref())? {
                added += 1;
                if here.as_deref() == Some(&passage.door) {
                    self.queue(Urgency::Passage, &passage.id)?;
                }
            }
            Ok(())
        })?;
        Ok(added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gallery::PassageQuery;
    use crate::gallery::store::log::tests::passage;
    use crate::gallery::store::tests::{enrol, files, site};

    fn words() -> Passphrase {
        String::from("seven wet stairs").try_into().unwrap()
    }

    fn backup_of(store: &mut Store) -> Vec<u8> {
        let mut bytes = Vec::new();
        store.backup(Actor::Command, &words()).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn ids(ids: &[Label]) -> String {
        ids.join(" ")
    }

    #[test]
    fn a_backup_restores_whole_under_another_key() {
        let ((_old, old), (_new, new)) = (site(), site());
        let mut old = Store::open(&old).unwrap();
        let _ = ["eve", "ada", "bob"].map(|id| enrol(&mut old, id).unwrap());
        old.log([passage(0, Some("bob")), passage(1, None)]).unwrap();
        old.erase(Actor::Command, "eve").unwrap();
        let backup = backup_of(&mut old);

        let mut store = Store::open(&new).unwrap();
        let wrong = String::from("seven dry stairs").try_into().unwrap();
        assert!(store.restore(Actor::Command, &wrong, &backup[..]).unwrap_err().to_string().contains("passphrase"));
        assert_eq!(ids(&store.restore(Actor::Command, &words(), &backup[..]).unwrap().restored), "ada bob");
        assert_eq!(store.subjects().unwrap(), old.subjects().unwrap());
        assert_eq!(store.passages(&PassageQuery::default()).unwrap(), old.passages(&PassageQuery::default()).unwrap());
        assert!(store.is_erased("eve").unwrap());
        assert_eq!(store.audit_trail(Some("eve"), 9).unwrap().len(), 2);
        assert_eq!(store.check().unwrap(), [""; 0]);
        assert!(!files(&new).contains_key(&store.scratch_path()));
    }

    #[test]
    fn a_restore_mends_damage_and_undoes_nothing() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let [_, _, cy, _] = ["ada", "bob", "cy", "dee"].map(|id| enrol(&mut store, id).unwrap());
        store.log([passage(0, Some("dee"))]).unwrap();
        let backup = backup_of(&mut store);
        store.erase(Actor::Command, "ada").unwrap();
        store.set_enabled(Actor::Command, "bob", false).unwrap();
        store.db.execute("UPDATE walks SET sealed = x'00' WHERE uid = ?", [&cy.walks[0].uid.0]).unwrap();
        store.erase(Actor::Command, "dee").unwrap();
        store.change(Actor::Command, |change| change.readmit("dee")).unwrap();
        enrol(&mut store, "dee").unwrap();
        store.prune(jiff::Timestamp::MAX).unwrap();
        let before = store.subjects().unwrap();
        assert!(!store.check().unwrap().is_empty());

        let Restoration { restored, kept, erased, passages, .. } =
            store.restore(Actor::Command, &words(), &backup[..]).unwrap();
        assert_eq!([ids(&restored), ids(&kept), ids(&erased)], ["cy", "bob", "ada dee"]);
        assert_eq!(store.subjects().unwrap(), before);
        assert_eq!((passages, &store.passages(&PassageQuery::default()).unwrap()[0].subject), (1, &None));
        assert_eq!(store.check().unwrap(), [""; 0]);
    }

    #[test]
    fn an_erasure_in_a_newer_backup_wins() {
        let ((_one, one), (_two, two)) = (site(), site());
        let (mut one, mut two) = (Store::open(&one).unwrap(), Store::open(&two).unwrap());
        enrol(&mut one, "ada").unwrap();
        two.restore(Actor::Command, &words(), &backup_of(&mut one)[..]).unwrap();
        for store in [&mut one, &mut two] {
            enrol(store, "bob").unwrap();
        }
        let _ = ["ada", "bob"].map(|id| one.erase(Actor::Command, id).unwrap());
        let restoration = two.restore(Actor::Command, &words(), &backup_of(&mut one)[..]).unwrap();
        assert_eq!([ids(&restoration.erased), ids(&restoration.disabled)], ["ada", "bob"]);
        let left: Vec<_> = two.subjects().unwrap().into_iter().map(|s| (s.id.to_string(), s.suspended)).collect();
        assert_eq!(left, [("bob".into(), true)]);
    }
}
