//! Taking in records from another store. A restore and a site both come this way.

use std::collections::{BTreeSet, HashMap};

use gait_core::Label;
use rusqlite::OptionalExtension;

use super::{Actor, Change, Secrets, Store, Walks, bytes, history_context, text};
use crate::{Enrolment, Error, Key, Record, Result, Subject, Tombstone, Uid};

/// What came of taking in a record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Merged {
    /// The store knew all of it.
    Known,
    /// The subject is new, changed or mended.
    Filed,
    /// It is a tombstone, or the store knows better than to keep it. This is who had to be removed for that.
    Gone(Option<Box<Subject>>),
    /// It needs walks that the store lacks. All else in it is in force, if the store has the subject.
    WantsWalks,
}

/// What is damaged counts as absent, so that a good copy replaces it.
pub(super) fn unless_damaged<T>(found: Result<Option<T>>) -> Result<Option<T>> {
    if matches!(found, Err(Error::Damaged(_))) { Ok(None) } else { found }
}

impl Store {
    /// What the store knows of an enrolment.
    pub(super) fn record(&self, uid: &Uid) -> Result<Option<Record>> {
        match self.tombstones("WHERE uid = ?", [&uid.0])?.pop() {
            Some(tombstone) => Ok(Some(Record::Tombstone(tombstone))),
            None => Ok(self.enrolment(uid)?.map(Record::from)),
        }
    }

    /// A subject's history. Format 1 kept none, so that of a subject not changed since starts now.
    pub(super) fn enrolment(&self, uid: &Uid) -> Result<Option<Enrolment>> {
        if let Some(enrolment) = self.history(uid)? {
            return Ok(Some(enrolment));
        }
        let Some(subject) = self.enrolled_as(uid)? else { return Ok(None) };
        let mut enrolment = Enrolment::new(&subject);
        // If the history was damaged, their record tells which of the journal's bars have since been undone.
        self.journal().applied_of(uid).for_each(|revocation| enrolment.impose(revocation.bar.clone()));
        enrolment.revise(&subject);
        let lifted = self.tombstones_of(&subject.id)?.into_iter().filter(|tombstone| tombstone.lifted);
        enrolment.after.extend(lifted.map(|tombstone| tombstone.uid));
        Ok(Some(enrolment))
    }

    pub(super) fn history(&self, uid: &Uid) -> Result<Option<Enrolment>> {
        let mut select = self.db.prepare_cached("SELECT sealed FROM histories WHERE uid = ?")?;
        let sealed = select.query_row([&uid.0], |row| Ok(bytes(row, 0).to_vec())).optional()?;
        sealed.map_or(Ok(None), |sealed| self.open_record(&history_context(uid), &sealed))
    }

    pub(super) fn enrolled_as(&self, uid: &Uid) -> Result<Option<Subject>> {
        Ok(self.stored_subjects("WHERE uid = ?", [&uid.0])?.pop())
    }

    pub(super) fn tombstones(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Tombstone>> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT uid, tag, time_ms, lifted FROM tombstones {filter}"))?;
        let rows = select.query_and_then(params, |row| {
            let (time_ms, lifted) = (row.get(2).unwrap_or_default(), row.get(3).unwrap_or_default());
            Ok(Tombstone { uid: Uid(text(row, 0)), tag: text(row, 1), time_ms, lifted })
        })?;
        rows.collect()
    }

    pub(super) fn tombstones_of(&self, id: &str) -> Result<Vec<Tombstone>> {
        self.tombstones("WHERE tag IN (SELECT value FROM json_each(?))", [self.secrets.tags(id)])
    }

    /// The enrolments that have been erased under this id.
    pub(super) fn erasures_of(&self, id: &str) -> Result<BTreeSet<Uid>> {
        Ok(self.tombstones_of(id)?.into_iter().map(|tombstone| tombstone.uid).collect())
    }

    /// Whether it was enrolled by a store that had not heard of an erasure of its id.
    pub(super) fn is_overtaken(&self, enrolment: &Enrolment) -> Result<bool> {
        Ok(!self.erasures_of(&enrolment.id)?.is_subset(&enrolment.after))
    }

    /// Another enrolment that has this one's id.
    pub(super) fn rival_of(&self, Enrolment { uid, id, .. }: &Enrolment) -> Result<Option<Enrolment>> {
        self.uid_tagged(id)?.filter(|rival| rival != uid).map_or(Ok(None), |rival| self.enrolment(&rival))
    }

    /// Another store's tombstones can be read only with its id keys. Knowing more keys does no harm, so this is a
    /// change of its own, which goes first.
    pub(super) fn learn_id_keys<'a>(&mut self, actor: Actor, keys: impl IntoIterator<Item = &'a Key>) -> Result<()> {
        self.change(actor, |change| {
            let mut id_keys = change.secrets.id_keys.clone();
            for key in keys {
                if !id_keys.contains(key) {
                    id_keys.push(key.clone());
                }
            }
            let is_news = id_keys.len() > change.secrets.id_keys.len();
            if is_news { Secrets { id_keys }.write(&change.db, &change.key) } else { Ok(()) }
        })
    }
}

impl Change<'_> {
    /// Merges another store's record into this one's, and stores those of `walks` that the result lists.
    ///
    /// A tombstone that removes no one may yet concern someone enrolled here under its id: see [`Self::overtaken`].
    pub(super) fn merge(&self, theirs: Record, walks: &Walks) -> Result<Merged> {
        let ours = self.record(theirs.uid())?;
        let merged = ours.clone().into_iter().fold(theirs, Record::merge);
        let is_known = ours.as_ref() == Some(&merged);
        match merged {
            Record::Tombstone(_) if is_known => Ok(Merged::Gone(None)),
            Record::Tombstone(tombstone) => self.take_tombstone(&tombstone),
            Record::Enrolment(enrolment) => {
                let is_sound = walks.is_empty() && self.enrolled_as(&enrolment.uid)?.is_some();
                if is_known && is_sound { Ok(Merged::Known) } else { self.take_enrolment(*enrolment, walks) }
            }
        }
    }

    /// The subjects whose id has turned out to have been erased elsewhere, unknown to whoever enrolled them. The caller
    /// must discard or disable each. This reads the whole gallery.
    pub(super) fn overtaken(&self) -> Result<Vec<Subject>> {
        let mut overtaken = Vec::new();
        for subject in self.subjects()? {
            if self.erasures_of(&subject.id)?.is_empty() {
                continue;
            }
            match self.enrolment(&subject.uid)? {
                Some(enrolment) if self.is_overtaken(&enrolment)? => overtaken.push(subject),
                _ => self.readmit(&subject.id)?,
            }
        }
        Ok(overtaken)
    }

    /// Disables the [overtaken](Self::overtaken), and says who they are. Either a leftover config entry has brought
    /// someone back, or this is a namesake, and only a person can say which.
    pub(super) fn disable_overtaken(&self) -> Result<Vec<Label>> {
        let mut disabled = Vec::new();
        for mut subject in self.overtaken()? {
            self.readmit(&subject.id)?;
            subject.suspended = true;
            self.put(&subject, &Walks::new(), "disabled")?;
            disabled.push(subject.id);
        }
        Ok(disabled)
    }

    /// Ends one enrolment everywhere, and says nothing about its id.
    pub(super) fn discard(&self, uid: &Uid) -> Result<Merged> {
        self.take_tombstone(&Tombstone::new(uid.clone(), String::new()))
    }

    fn take_tombstone(&self, tombstone: &Tombstone) -> Result<Merged> {
        let subject = self.enrolled_as(&tombstone.uid)?;
        self.erase(tombstone)?;
        Ok(Merged::Gone(subject.map(Box::new)))
    }

    fn take_enrolment(&self, mut enrolment: Enrolment, walks: &Walks) -> Result<Merged> {
        if self.is_overtaken(&enrolment)? {
            return self.discard(&enrolment.uid);
        }
        if self.lacks_walks(&enrolment, walks)? {
            if let Some(ours) = self.enrolment(&enrolment.uid)? {
                let partial = enrolment.with_walks_of(&ours);
                if partial != ours {
                    self.file_news(partial, walks)?;
                }
            }
            return Ok(Merged::WantsWalks);
        }
        // Two doors have given out one id, perhaps to two people. Only an operator can say whose it is.
        if let Some(mut rival) = self.rival_of(&enrolment)? {
            self.audit("disabled, as the id was enrolled twice", Some(&enrolment.id))?;
            if rival.outranks(&enrolment) {
                rival.suspend(enrolment.uid.clone());
                self.file(rival, &HashMap::new())?;
                return self.discard(&enrolment.uid);
            }
            self.discard(&rival.uid)?;
            enrolment.suspend(rival.uid);
        }
        self.readmit(&enrolment.id)?;
        self.file_news(enrolment, walks).map(|()| Merged::Filed)
    }

    pub(super) fn file_news(&self, enrolment: Enrolment, walks: &Walks) -> Result<()> {
        let ours = self.enrolment(&enrolment.uid)?;
        if ours.as_ref().is_some_and(|ours| ours.is_only_relearnt_in(&enrolment)) {
            return self.file(enrolment, walks);
        }
        let has_dropped = ours.as_ref().is_some_and(|ours| enrolment.has_dropped_more_than(ours));
        if has_dropped {
            self.delete_earlier_copies()?;
        }
        let action = match (ours.map(|ours| ours.is_barred()), enrolment.is_barred()) {
            (Some(false), true) => "disabled",
            (Some(true), false) => "enabled",
            _ if has_dropped => "walks dropped",
            _ if self.actor != Actor::Site => "restored",
            (Some(_), _) => "updated",
            (None, _) => "enrolled",
        };
        self.audit(action, Some(&enrolment.id))?;
        self.file(enrolment, walks)
    }

    fn lacks_walks(&self, enrolment: &Enrolment, given: &Walks) -> Result<bool> {
        let mut stored = self.db.prepare_cached("SELECT 1 FROM walks WHERE uid = ?")?;
        for walk in enrolment.walks().filter(|walk| !given.contains_key(&walk.uid)) {
            if !stored.exists([&walk.uid.0])? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
