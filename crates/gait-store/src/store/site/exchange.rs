//! What a door has yet to send to its site, and taking in what other doors have sent.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::urgency::Urgency;
use crate::store::columns::Serial;
use crate::store::log::remembered;
use crate::store::merge::{Merged, unless_damaged};
use crate::store::{Actor, Change, Secrets, Store, Walks};
use crate::{Error, Key, LoggedPassage, PackedWalk, Record, Result, Uid};

/// A record on its way to other doors.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parcel {
    /// The record.
    pub record: Record,
    /// With a tombstone, the keys that may have hashed its id.
    pub(crate) id_keys: Vec<Key>,
}

/// A place in the queue. Whatever changes again takes a new one, so sending its old state does not clear it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turn(i64);

/// The front of the queue: records, or if none is waiting, passages.
#[derive(Debug, Default)]
pub struct Unsent {
    /// Records, the most urgent first.
    pub records: Vec<(Turn, Parcel)>,
    /// Passages, which name people by enrolment.
    pub passages: Vec<(Turn, LoggedPassage<Uid>)>,
    /// The turns of what has since been pruned, or cannot be read.
    pub void: Vec<Turn>,
}

/// What came of taking in records.
#[derive(Debug, Default)]
pub struct Received {
    /// The uids of those that need walks which were not given.
    pub wanting_walks: Vec<Uid>,
    /// Whether an enrolment has ended or a walk was dropped, so that the store should be [scrubbed](Store::scrub).
    pub has_erased: bool,
}

impl Store {
    /// How many records and passages wait to be sent.
    pub fn count_unsent(&self) -> Result<usize> {
        Ok(self.db.prepare_cached("SELECT count(*) FROM unsent")?.query_row([], |row| row.get(0))?)
    }

    /// At most so many of them.
    pub fn unsent(&self, max_records: usize, max_passages: usize) -> Result<Unsent> {
        let (mut unsent, mut uids) = (Unsent::default(), HashMap::new());
        for (turn, uid) in self.front("<", max_records)? {
            match self.parcel(&Uid(uid))? {
                Some(parcel) => unsent.records.push((turn, parcel)),
                None => unsent.void.push(turn),
            }
        }
        let room = if unsent.records.is_empty() && unsent.void.is_empty() { max_passages } else { 0 };
        for (turn, id) in self.front("=", room)? {
            let mut uid_of = |serial| remembered(&mut uids, serial, |&serial| self.uid_of(serial));
            match self.passage(&id)? {
                Some(passage) => unsent.passages.push((turn, passage.rename(&mut uid_of)?)),
                None => unsent.void.push(turn),
            }
        }
        Ok(unsent)
    }

    /// The first in the queue of those whose urgency has this `relation` to that of passages.
    fn front(&self, relation: &str, limit: usize) -> Result<Vec<(Turn, String)>> {
        let sql = format!("SELECT turn, name FROM unsent WHERE urgency {relation} ? ORDER BY urgency, turn LIMIT ?");
        let mut select = self.db.prepare_cached(&sql)?;
        let rows =
            select.query_map(params![Urgency::Passage as u8, limit], |row| Ok((Turn(row.get(0)?), row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// One of an enrolment's walks, unless it is gone or damaged.
    pub fn walk_to_send(&self, subject: &Uid, walk: &Uid) -> Result<Option<PackedWalk>> {
        unless_damaged(self.enrolled_as(subject)?.map(|subject| self.walk(&subject, walk)).transpose())
    }

    /// Compares the site's records with this store's, and changes no subject. Gives those that must be [received], and
    /// the uids of the enrolments that are new, which need their walks first.
    ///
    /// [received]: Self::receive
    pub fn sift(&mut self, parcels: Vec<Parcel>) -> Result<(Vec<Parcel>, Vec<Uid>)> {
        self.change(Actor::Site, |change| {
            let (mut differing, mut new) = (Vec::new(), Vec::new());
            for parcel in parcels {
                match (change.record(parcel.record.uid())?, &parcel.record) {
                    (Some(ours), theirs) if ours == *theirs => change.unqueue(theirs.uid())?,
                    (None, Record::Enrolment(theirs)) => new.push(theirs.uid.clone()),
                    _ => differing.push(parcel),
                }
            }
            Ok((differing, new))
        })
    }

    /// Takes in the site's records as one change, and queues whatever this store then knows better.
    pub fn receive(&mut self, parcels: Vec<(Parcel, Walks)>) -> Result<Received> {
        self.learn_id_keys(Actor::Site, parcels.iter().flat_map(|(parcel, _)| &parcel.id_keys))?;
        self.change(Actor::Site, |change| {
            change.door()?.ok_or_else(Error::no_site)?;
            let (mut wanting_walks, mut may_overtake, buried) = (Vec::new(), false, change.count_tombstones()?);
            let mut has_dropped = false;
            for (Parcel { record: theirs, .. }, walks) in parcels {
                has_dropped |= change.lacks_drops_of(&theirs)?;
                let (uid, merged) = (theirs.uid(), change.merge(theirs.clone(), &walks)?);
                let erases_an_id = matches!(&theirs, Record::Tombstone(tombstone) if !tombstone.tag.is_empty());
                may_overtake |= erases_an_id && merged == Merged::Gone(None);
                match change.record(uid)? {
                    _ if merged == Merged::WantsWalks => wanting_walks.push(uid.clone()),
                    Some(ours) if ours != theirs => change.queue_record(&ours)?,
                    _ => change.unqueue(uid)?,
                }
            }
            if may_overtake {
                change.overtaken()?.iter().try_for_each(|subject| change.discard(&subject.uid).map(drop))?;
            }
            Ok(Received { wanting_walks, has_erased: has_dropped || change.count_tombstones()? > buried })
        })
    }

    /// Adds the site's passages to the log. One that is there already gains whatever has been added to it.
    pub fn receive_passages(&mut self, passages: Vec<LoggedPassage<Uid>>) -> Result<()> {
        self.change(Actor::Site, |change| {
            let (here, mut serials) = (change.door()?.ok_or_else(Error::no_site)?, HashMap::new());
            for theirs in passages {
                let theirs = theirs.rename(|uid| remembered(&mut serials, uid, |uid| change.serial_of(uid)))?;
                if !change.insert_passage(&theirs, Some(&here))? && !change.mend_passage(&theirs)? {
                    change.amend_passage(&theirs.id.clone(), theirs.into())?;
                }
            }
            Ok(())
        })
    }

    fn lacks_drops_of(&self, theirs: &Record) -> Result<bool> {
        match theirs {
            Record::Enrolment(theirs) if theirs.has_dropped() => {
                Ok(self.enrolment(&theirs.uid)?.is_some_and(|ours| theirs.has_dropped_more_than(&ours)))
            }
            _ => Ok(false),
        }
    }

    fn count_tombstones(&self) -> Result<usize> {
        Ok(self.db.query_row("SELECT count(*) FROM tombstones", [], |row| row.get(0))?)
    }

    fn parcel(&self, uid: &Uid) -> Result<Option<Parcel>> {
        let Some(record) = self.record(uid)? else { return Ok(None) };
        let id_keys = match record {
            Record::Tombstone(_) => Secrets::read(&self.db, &self.key)?.id_keys,
            Record::Enrolment(_) => Vec::new(),
        };
        Ok(Some(Parcel { record, id_keys }))
    }

    fn uid_of(&self, serial: Serial) -> Result<Option<Uid>> {
        let mut select = self.db.prepare_cached("SELECT uid FROM subjects WHERE serial = ?")?;
        Ok(select.query_row([serial], |row| row.get(0)).optional()?.map(Uid))
    }

    pub(in crate::store) fn serial_of(&self, uid: &Uid) -> Result<Option<Serial>> {
        let mut select = self.db.prepare_cached("SELECT serial FROM subjects WHERE uid = ?")?;
        Ok(select.query_row([&uid.0], |row| row.get(0)).optional()?)
    }
}

impl Change<'_> {
    /// Takes what has been sent off the queue.
    pub fn dequeue_sent(&self, turns: &[Turn]) -> Result<()> {
        let mut delete = self.db.prepare_cached("DELETE FROM unsent WHERE turn = ?")?;
        turns.iter().try_for_each(|turn| Ok(delete.execute([turn.0]).map(drop)?))
    }

    /// Queues every record, and if asked this door's passages, for a database that may lack any of them.
    pub fn queue_everything(&self, with_passages: bool) -> Result<()> {
        let mut sources = vec![(Urgency::Erasure, "uid FROM tombstones"), (Urgency::Enrolment, "uid FROM subjects")];
        sources.extend(with_passages.then_some((Urgency::Passage, "id FROM passages WHERE door IS NULL")));
        for (urgency, source) in sources {
            self.db.execute(
                &format!("INSERT OR IGNORE INTO unsent (urgency, name) SELECT ?, {source}"),
                [urgency as u8],
            )?;
        }
        Ok(())
    }

    /// Does nothing at a door that is in no site.
    pub(in crate::store) fn queue(&self, urgency: Urgency, name: &str) -> Result<()> {
        let queue = "REPLACE INTO unsent (urgency, name) SELECT ?, ? FROM membership";
        self.db.prepare_cached(queue)?.execute(params![urgency as u8, name])?;
        Ok(())
    }

    pub(in crate::store) fn queue_record(&self, record: &Record) -> Result<()> {
        let urgency = match record {
            Record::Tombstone(_) => Urgency::Erasure,
            Record::Enrolment(enrolment) if enrolment.is_barred() => Urgency::Bar,
            Record::Enrolment(_) => Urgency::Enrolment,
        };
        self.queue(urgency, &record.uid().0)
    }

    pub(in crate::store) fn unqueue(&self, uid: &Uid) -> Result<()> {
        self.db.prepare_cached("DELETE FROM unsent WHERE name = ?")?.execute([&uid.0])?;
        Ok(())
    }
}
