//! Barring people so that it holds, whatever becomes of the database.
//!
//! A change enters the bars that it made in the [journal](super::journal) before it returns. If the change fails, the
//! bar goes into the journal alone. Readers lay what is only in the journal over what they read, and every change starts
//! by taking it in.

use super::merge::Merged;
use super::site::Urgency;
use super::{Actor, Change, Erasure, Store, Walks};
use crate::record::{Bar, Revocation};
use crate::{Edit, Enrolment, Error, Parcel, Record, Result, Subject, Tombstone, Uid};

impl Store {
    /// Stops admitting a subject, or starts again. Reloading a config does not undo it.
    pub fn set_enabled(&mut self, actor: Actor, id: &str, enabled: bool) -> Result<Subject> {
        if enabled { self.enable(actor, id) } else { self.disable(actor, id) }
    }

    fn enable(&mut self, actor: Actor, id: &str) -> Result<Subject> {
        self.change(actor, |change| {
            let mut subject = change.subject(id)?;
            if let Some((standing, config)) = subject.barred_by_config() {
                return Err(Error::Refused(format!("\"{id}\" is {standing} by {config}; change that there")));
            }
            if subject.suspended {
                subject.suspended = false;
                change.put(&subject, &Walks::new(), "enabled")?;
            }
            Ok(subject)
        })
    }

    fn disable(&mut self, actor: Actor, id: &str) -> Result<Subject> {
        let uid = self.uid_under(id)?.ok_or_else(|| Error::NoSuchSubject(id.to_owned()))?;
        // A new bar even for someone who is disabled, since another door may be enabling them at this moment.
        let revocation = Revocation { uid, tag: self.secrets.tag(id), bar: Bar::Suspended(Uid::generate()) };
        let stored = self.change(actor, |change| change.impose(&revocation));
        match stored.map_err(|cause| self.keep_in_journal(vec![revocation], cause)) {
            Ok(()) | Err(Error::OnlyInJournal(_)) => self.subject(id),
            Err(error) => Err(error),
        }
    }

    /// Changes the details of someone who was enrolled live.
    pub fn edit(&mut self, actor: Actor, id: &str, edit: Edit) -> Result<Subject> {
        let before = self.subject(id)?;
        let mut after = before.clone();
        edit.clone().apply(&mut after)?;
        let stored = self.change(actor, |change| {
            let mut subject = change.subject(id)?;
            edit.apply(&mut subject)?;
            change.put(&subject, &Walks::new(), "updated").map(|()| subject)
        });
        let is_sooner = after.expires.is_some_and(|new| before.expires.is_none_or(|old| new < old));
        stored.or_else(|cause| match self.enrolment(&after.uid)?.filter(|_| is_sooner) {
            Some(mut enrolment) => {
                enrolment.revise(&after);
                let mut expiry = self.revocations_in(&enrolment);
                expiry.retain(|revocation| matches!(revocation.bar, Bar::Expires { .. }));
                Err(self.keep_in_journal(expiry, cause))
            }
            None => Err(cause),
        })
    }

    /// Removes a subject's record, walks and name in the log, from the disk as well as from view, and leaves a
    /// tombstone. Erasing them again finishes an erasure that was cut short.
    pub fn erase(&mut self, actor: Actor, id: &str) -> Result<Erasure> {
        let erasure = match self.uid_under(id)? {
            Some(uid) => {
                let tombstone = Tombstone::new(uid, self.secrets.tag(id));
                let stored = self.change(actor, |change| change.erase(&tombstone));
                stored.map_err(|cause| self.keep_in_journal(vec![Revocation::from(&tombstone)], cause))?
            }
            None if self.is_erased(id)? => Erasure::default(),
            None => return Err(Error::NoSuchSubject(id.to_owned())),
        };
        self.owes_scrub = true;
        self.scrub()?;
        self.owes_scrub = false;
        Ok(erasure)
    }

    /// Keeps out whomever the site's records bar, for when the database cannot take the records in.
    pub fn keep_bars_of(&mut self, parcels: &[Parcel]) -> Result<()> {
        let mut revocations = Vec::new();
        let mut subjects = None;
        for Parcel { record, id_keys } in parcels {
            match record {
                Record::Enrolment(theirs) => {
                    revocations.extend(self.revocations_in(theirs));
                    if let Some(rival) = self.rival_of(theirs)? {
                        let tag = self.secrets.tag(&rival.id);
                        revocations.push(Revocation { uid: rival.uid, tag, bar: Bar::Suspended(theirs.uid.clone()) });
                    }
                }
                Record::Tombstone(tombstone) if self.is_buried(&tombstone.uid)? => {}
                Record::Tombstone(tombstone) => {
                    if subjects.is_none() {
                        subjects = Some(self.subjects()?);
                    }
                    // It also ends an enrolment of the same id that was made without knowing of it.
                    let has_the_id =
                        |subject: &&Subject| id_keys.iter().any(|key| key.tag(&subject.id) == tombstone.tag);
                    for subject in subjects.iter().flatten().filter(has_the_id) {
                        let knew =
                            self.enrolment(&subject.uid)?.is_some_and(|ours| ours.after.contains(&tombstone.uid));
                        if !knew && subject.uid != tombstone.uid {
                            revocations.push(Revocation::from(&Tombstone::new(subject.uid.clone(), String::new())));
                        }
                    }
                    revocations.push(tombstone.into());
                }
            }
        }
        self.add_to_journal(revocations);
        Ok(())
    }

    /// How many erasures, and records of people who are barred or will be, the site has yet to get.
    pub fn count_unsent_revocations(&self) -> Result<usize> {
        let mut count = self.journal().pending().count();
        for uid in self.texts(&format!("SELECT name FROM unsent WHERE urgency < {}", Urgency::Passage as u8))? {
            count += usize::from(match self.record(&Uid(uid))? {
                Some(Record::Enrolment(enrolment)) => !enrolment.bars().is_empty(),
                Some(Record::Tombstone(_)) => true,
                None => false,
            });
        }
        Ok(count)
    }

    /// Keeps revocations that the database could not, and gives the error that says how far they hold.
    fn keep_in_journal(&mut self, revocations: Vec<Revocation>, cause: Error) -> Error {
        if self.add_to_journal(revocations) { Error::OnlyInJournal(cause.into()) } else { Error::NotKept(cause.into()) }
    }

    /// Says whether they are on disk.
    fn add_to_journal(&mut self, mut revocations: Vec<Revocation>) -> bool {
        let mut journal = self.journal();
        revocations.retain(|revocation| !journal.has(revocation));
        journal.add(revocations);
        journal.save()
    }

    pub(super) fn revocations_in(&self, enrolment: &Enrolment) -> Vec<Revocation> {
        let revocation = |bar| Revocation { uid: enrolment.uid.clone(), tag: self.secrets.tag(&enrolment.id), bar };
        enrolment.bars().into_iter().map(revocation).collect()
    }

    /// The enrolment that has this id, even if its record is damaged or its row has lost its tag.
    fn uid_under(&self, id: &str) -> Result<Option<Uid>> {
        match self.uid_tagged(id)? {
            Some(uid) => Ok(Some(uid)),
            None => Ok(self.subjects()?.into_iter().find(|subject| *subject.id == *id).map(|subject| subject.uid)),
        }
    }
}

impl Change<'_> {
    /// Notes a revocation for the journal, which gets it once the change is committed.
    pub(super) fn note(&self, revocation: Revocation) {
        if !self.journal().has(&revocation) {
            self.revocations.borrow_mut().push(revocation);
        }
    }

    /// Takes in what is only in the journal, and says whether that erased anyone.
    pub(super) fn take_in_journal(&self) -> Result<bool> {
        let pending: Vec<_> = self.journal().pending().cloned().collect();
        let mut has_erased = false;
        let mut may_overtake = false;
        for tombstone in pending.iter().filter_map(Revocation::tombstone) {
            let merged = self.merge(Record::Tombstone(tombstone), &Walks::new())?;
            has_erased |= matches!(merged, Merged::Gone(Some(_)));
            may_overtake |= merged == Merged::Gone(None);
        }
        if may_overtake {
            self.disable_overtaken()?;
        }
        pending.iter().try_for_each(|revocation| self.impose(revocation))?;
        Ok(has_erased)
    }

    /// A bar on someone whom the store lacks waits in the journal until they come.
    fn impose(&self, revocation: &Revocation) -> Result<()> {
        let Some(before) = self.enrolment(&revocation.uid)? else {
            self.note(revocation.clone());
            return Ok(());
        };
        let mut after = before.clone();
        after.impose(revocation.bar.clone());
        if after == before {
            return Ok(());
        }
        let action = match revocation.bar {
            Bar::Retired(_) => "retired",
            Bar::Expires { .. } => "updated",
            _ => "disabled",
        };
        self.audit(action, Some(&after.id))?;
        self.file(after, &Walks::new())
    }

    /// Gives an enrolment that is about to be written every bar that the journal has on it.
    pub(super) fn impose_journal(&self, enrolment: &mut Enrolment) -> Result<()> {
        let mut bars: Vec<_> = self.journal().of(&enrolment.uid).map(|revocation| revocation.bar.clone()).collect();
        if self.serial_of(&enrolment.uid)?.is_none() {
            // Someone who was disabled and whom the database then lost is not let in by being enrolled afresh.
            for key in &self.secrets.id_keys {
                let earlier: Vec<_> = self.journal().suspensions_of(&key.tag(&enrolment.id)).cloned().collect();
                for revocation in earlier {
                    if !self.is_buried(&revocation.uid)? {
                        bars.push(revocation.bar);
                    }
                }
            }
        }
        bars.into_iter().for_each(|bar| enrolment.impose(bar));
        Ok(())
    }
}
