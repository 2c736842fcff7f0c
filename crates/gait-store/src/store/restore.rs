//! Merging a backup into a store.

use std::collections::HashMap;

use gait_core::Label;
use rusqlite::params_from_iter;
use rusqlite::types::Value;
use serde::{Deserialize, Serialize};

use super::columns::Serial;
use super::merge::{Merged, unless_damaged};
use super::site::Urgency;
use super::{Change, Store, Walks, lock, schema, subject_context};
use crate::{Enrolment, Error, LoggedPassage, Membership, PackedWalk, Record, Result, Subject, Uid};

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
    /// Subjects enrolled here under an id that the backup gives to another enrolment, which may be another person's.
    /// They are disabled if that one is barred, and do not get its passages.
    pub conflicting: Vec<Label>,
    /// Rows of the backup that are damaged, and were passed over.
    pub damaged: usize,
    /// Passages added to the log, or mended.
    pub passages: usize,
}

impl Change<'_> {
    pub(super) fn restore_from(&self, backup: &Store) -> Result<Restoration> {
        let mut restoration = Restoration::default();
        // A site's people must not be admitted by a door that will never hear of their erasure.
        let is_alone = self.membership()?.is_none();
        if is_alone && let Some(lapsed) = backup.membership()? {
            self.set_membership(&Membership::new(lapsed.door, None))?;
        }
        self.copy_audit(backup)?;
        for tombstone in backup.tombstones("", [])? {
            if let Merged::Gone(Some(subject)) = self.merge(Record::Tombstone(tombstone), &Walks::new())? {
                restoration.erased.push(subject.id);
            }
        }
        // The log is carried over by person, not by id, which may have passed to someone else.
        let mut serials = HashMap::new();
        for subject in backup.subjects()? {
            let uid = self.restore_subject(backup, &subject, &mut restoration)?;
            serials.extend(backup.serial_of(&subject.uid)?.zip(self.serial_of(&uid)?));
        }
        restoration.disabled = self.disable_overtaken()?;
        restoration.passages = self.restore_passages(backup, &serials)?;
        if is_alone {
            self.unqueue_what_was_sent(backup)?;
        }
        restoration.damaged = lock(&backup.shared.damaged).len();
        // These are measured again from their walks.
        self.delete_damaged("samples", schema::SAMPLE_CONTEXT)?;
        self.audit("restored a backup", None)?;
        Ok(restoration)
    }

    fn copy_audit(&self, backup: &Store) -> Result<()> {
        let mut select = backup.db.prepare("SELECT * FROM audit ORDER BY rowid")?;
        let mut insert = self.db.prepare("INSERT OR IGNORE INTO audit VALUES (?, ?, ?, ?, ?)")?;
        let columns = select.column_count();
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let values: Vec<Value> = (0..columns).map(|column| row.get(column).unwrap_or(Value::Null)).collect();
            insert.execute(params_from_iter(values))?;
        }
        Ok(())
    }

    /// Takes in one of the backup's subjects, and gives the uid that the person has here.
    fn restore_subject(&self, backup: &Store, subject: &Subject, restoration: &mut Restoration) -> Result<Uid> {
        let ours = self.enrolment(&subject.uid)?;
        ours.iter().try_for_each(|ours| self.keep_history(ours))?;
        // A backup of format 1 has no history, so it cannot show that it is the later copy.
        let theirs = if ours.is_some() && backup.history(&subject.uid)?.is_none() {
            ours.clone()
        } else {
            backup.enrolment(&subject.uid)?
        };
        let mut theirs = theirs.ok_or_else(|| Error::Damaged(subject_context(&subject.uid.0)))?;
        let mut uid = subject.uid.clone();
        let merged = match self.rival_of(&theirs)? {
            _ if self.is_buried(&uid)? => Merged::Gone(None),
            Some(_) if self.is_overtaken(&theirs)? => Merged::Gone(None),
            Some(mut rival) => {
                self.journal().of(&uid).for_each(|revocation| theirs.impose(revocation.bar.clone()));
                if !rival.shares_footage_with(&theirs) {
                    self.bar_like(&rival, &theirs)?;
                    restoration.conflicting.push(subject.id.clone());
                    return Ok(uid);
                }
                // The config has enrolled them afresh, on a new computer, before the backup came.
                rival.absorb(&theirs);
                uid = rival.uid.clone();
                self.merge_with_walks(rival.into(), backup, subject)?
            }
            None => {
                let record = ours.into_iter().map(Record::from).fold(theirs.into(), Record::merge);
                self.merge_with_walks(record, backup, subject)?
            }
        };
        let list = match merged {
            Merged::Gone(_) => &mut restoration.erased,
            Merged::Filed => &mut restoration.restored,
            Merged::Known | Merged::WantsWalks => &mut restoration.kept,
        };
        list.push(subject.id.clone());
        Ok(uid)
    }

    /// Disables an enrolment if another of its id is barred or will be, since the two may be one person.
    fn bar_like(&self, before: &Enrolment, other: &Enrolment) -> Result<()> {
        let mut after = before.clone();
        if !other.bars().is_empty() {
            // Named after its cause, so that to restore the backup again does not undo an enable.
            after.suspend(other.uid.clone());
        }
        if after == *before { Ok(()) } else { self.file_news(after, &Walks::new()) }
    }

    /// Merges a record, with any of the backup's walks of `theirs` that it needs and that are missing or damaged here.
    fn merge_with_walks(&self, record: Record, backup: &Store, theirs: &Subject) -> Result<Merged> {
        let ours = Subject { uid: record.uid().clone(), ..theirs.clone() };
        let (needed, mut lost) = (record.walks(), Walks::new());
        for walk in theirs.walks.iter().map(|walk| &walk.uid).filter(|walk| needed.contains(walk)) {
            if self.walk(&ours, walk).is_ok() {
                continue;
            }
            // A walk that was damaged before the backup was made must not keep the rest from being restored.
            let packed = unless_damaged(backup.walk(theirs, walk).map(Some))?;
            if let Some(packed) = &packed
                && unless_damaged(packed.unpack().map(Some))?.is_none()
            {
                let id = &theirs.id;
                return Err(Error::Refused(format!("the backup's walks of \"{id}\" are damaged; use another copy")));
            }
            lost.insert(walk.clone(), packed.unwrap_or(PackedWalk(Vec::new())));
        }
        self.merge(record, &lost)
    }

    fn restore_passages(&self, backup: &Store, serials: &HashMap<Serial, Serial>) -> Result<usize> {
        let here = self.door()?;
        let mut added = 0;
        backup.each_sealed("passages", schema::PASSAGE_CONTEXT, |_, context, plain| {
            let Some(plain) = plain else { return Ok(()) };
            let passage: LoggedPassage<Serial> =
                serde_json::from_slice(&plain).map_err(|_| Error::Damaged(context.into()))?;
            let passage = passage.rename(|serial| Ok::<_, Error>(serials.get(&serial).copied()))?;
            if self.insert_passage(&passage, here.as_ref())? || self.mend_passage(&passage)? {
                added += 1;
                if here.as_deref() == Some(&passage.door) {
                    self.queue(Urgency::Passage, &passage.id)?;
                }
            }
            Ok(())
        })?;
        Ok(added)
    }

    /// Leaves queued only those of the backup's records that its door had not sent, so that the store may leave the site
    /// if there are none. To join sends everything anyway.
    fn unqueue_what_was_sent(&self, backup: &Store) -> Result<()> {
        let known = "SELECT uid FROM subjects UNION SELECT uid FROM tombstones EXCEPT SELECT name FROM unsent";
        for uid in backup.texts(known)?.into_iter().map(Uid) {
            let bars = |record: Option<Record>| match record {
                Some(Record::Enrolment(enrolment)) => Some(enrolment.bars()),
                _ => None,
            };
            if bars(self.record(&uid)?) == bars(backup.record(&uid)?) {
                self.unqueue(&uid)?;
            }
        }
        Ok(())
    }
}
