//! Writing the passage log, and taking people and old passages out of it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gait_core::Label;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::columns::Serial;
use super::site::Urgency;
use super::{Actor, Change, Store, bytes, text};
use crate::{Addendum, LoggedPassage, Result};

/// Rows deleted in one transaction, so that pruning a large log does not hold up other changes.
const PRUNE_BATCH: usize = 5000;

/// What [`Store::select_passages`] reads, and the columns that order the log.
pub(super) const SELECT: &str = "SELECT id, sealed, time_ms, rowid FROM passages";

fn context(id: &str) -> String {
    format!("passage/{id}")
}

impl Store {
    /// Logs passages. One that is there already is left as it is, and someone erased meanwhile goes unnamed.
    pub fn log(&mut self, passages: impl IntoIterator<Item = LoggedPassage>) -> Result<()> {
        self.change(Actor::Daemon, |change| {
            let mut serials = HashMap::new();
            passages.into_iter().try_for_each(|passage| {
                let passage = passage.rename(|id| remembered(&mut serials, id, |id| change.serial(id)))?;
                change.insert_passage(&passage, None)?;
                change.queue(Urgency::Passage, &passage.id)
            })
        })
    }

    /// Adds to the logged passage with this id what came after it.
    pub fn amend_log(&mut self, id: &str, addendum: Addendum) -> Result<()> {
        self.change(Actor::Daemon, |change| {
            let Addendum { alerts, claimed, taken_by, missed_by } = addendum;
            let claimed = claimed.map(|claimed| change.serial(&claimed)).transpose()?.flatten();
            if change.amend_passage(id, Addendum { alerts, claimed, taken_by, missed_by })? {
                change.queue(Urgency::Passage, id)?;
            }
            Ok(())
        })
    }

    /// Deletes some of the passages from before `cutoff`, and says whether more are left.
    pub fn prune(&mut self, cutoff: Timestamp) -> Result<bool> {
        let oldest = "DELETE FROM passages WHERE rowid IN (SELECT rowid FROM passages WHERE time_ms < ? LIMIT ?)";
        let deleted = self.db.execute(oldest, params![cutoff.as_millisecond(), PRUNE_BATCH])?;
        if (1..PRUNE_BATCH).contains(&deleted) {
            self.scrub()?;
        }
        Ok(deleted == PRUNE_BATCH)
    }

    pub(crate) fn has_passages(&self) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM passages")?.exists([])?)
    }

    pub(crate) fn count_passages_before(&self, time: Timestamp) -> Result<usize> {
        let count = "SELECT count(*) FROM passages WHERE time_ms < ?";
        Ok(self.db.query_row(count, [time.as_millisecond()], |row| row.get(0))?)
    }

    pub(super) fn door_tag(&self, door: &str) -> String {
        self.secrets.tag(&format!("door\n{door}"))
    }

    pub(super) fn passage(&self, id: &str) -> Result<Option<LoggedPassage<Serial>>> {
        Ok(self.select_passages("WHERE id = ?", [id], 1)?.pop())
    }

    pub(super) fn serial(&self, id: &str) -> Result<Option<Serial>> {
        let mut select = self.db.prepare_cached("SELECT serial FROM subjects WHERE tag = ?")?;
        Ok(select.query_row([self.secrets.tag(id)], |row| row.get(0)).optional()?)
    }

    pub(super) fn id_of(&self, serial: Serial) -> Result<Option<String>> {
        Ok(self.select_subjects("WHERE serial = ?", [serial])?.pop().map(|subject| subject.id.to_string()))
    }

    /// The first `limit` of those that are not damaged.
    pub(super) fn select_passages(
        &self,
        filter: &str,
        params: impl rusqlite::Params,
        limit: usize,
    ) -> Result<Vec<LoggedPassage<Serial>>> {
        let mut select = self.db.prepare_cached(&format!("{SELECT} {filter}"))?;
        let rows = select.query_and_then(params, |row| self.open_record(&context(&text(row, 0)), bytes(row, 1)))?;
        rows.filter_map(Result::transpose).take(limit).collect()
    }
}

impl Change<'_> {
    /// Whether the passage was new. One from elsewhere is filed as another door's unless it names the door `here`.
    pub(super) fn insert_passage(&self, logged: &LoggedPassage<Serial>, here: Option<&Label>) -> Result<bool> {
        let LoggedPassage { id, time, door, passage, .. } = logged;
        let door = here.filter(|&here| **here != *door).map(|_| self.door_tag(door));
        let (time_ms, sealed) = (time.as_millisecond(), self.key.seal_json(&context(id), logged));
        let row = params![id, time_ms, passage.verdict.word(), passage.subject, sealed, door, other_claimed(logged)];
        Ok(self.db.prepare_cached("INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)? == 1)
    }

    /// Gives a passage, if it is logged, what it lacks of `addendum`. Says whether there was any.
    pub(super) fn amend_passage(&self, id: &str, addendum: Addendum<Serial>) -> Result<bool> {
        let Some(mut logged) = self.passage(id)? else { return Ok(false) };
        let revision = logged.revision();
        logged.add(addendum);
        let is_changed = logged.revision() > revision;
        if is_changed {
            self.update_passage(&logged)?;
        }
        Ok(is_changed)
    }

    /// Puts a backup's copy of a passage in place of one that is damaged, or that lacks the name which it has. Says
    /// whether it did.
    pub(super) fn mend_passage(&self, theirs: &LoggedPassage<Serial>) -> Result<bool> {
        let ours = self.passage(&theirs.id)?;
        if ours.as_ref().is_some_and(|ours| ours.passage.subject.is_some() || theirs.passage.subject.is_none()) {
            return Ok(false);
        }
        let mut mended = theirs.clone();
        mended.add(ours.map(Addendum::from).unwrap_or_default());
        self.update_passage(&mended).map(|()| true)
    }

    fn update_passage(&self, logged: &LoggedPassage<Serial>) -> Result<()> {
        let sealed = self.key.seal_json(&context(&logged.id), logged);
        let row = params![logged.passage.subject, other_claimed(logged), sealed, logged.id];
        self.db
            .prepare_cached("UPDATE passages SET subject = ?, claimed = ?, sealed = ? WHERE id = ?")?
            .execute(row)?;
        Ok(())
    }

    /// Takes a subject's name and measures off their passages, and off those where their badge was presented. Counts them.
    pub(super) fn unname_passages(&self, serial: Serial) -> Result<usize> {
        let mut select = self.db.prepare("SELECT rowid, id FROM passages WHERE subject = ?1 OR claimed = ?1")?;
        let theirs: Vec<(i64, String)> =
            select.query_map([serial], |row| Ok((row.get(0)?, text(row, 1))))?.collect::<Result<_, _>>()?;
        for (rowid, id) in &theirs {
            match self.passage(id)? {
                Some(logged) => self.update_passage(&logged.without(|&named| named == serial))?,
                // Damage must not stand in the way of an erasure.
                None => drop(self.db.execute("DELETE FROM passages WHERE rowid = ?", [rowid])?),
            }
        }
        Ok(theirs.len())
    }
}

/// The value of the `claimed` column: whose badge was presented, unless the passage is theirs anyway.
fn other_claimed(LoggedPassage { passage, .. }: &LoggedPassage<Serial>) -> Option<Serial> {
    passage.claimed.filter(|&claimed| Some(claimed) != passage.subject)
}

pub(super) fn remembered<K: Eq + std::hash::Hash, V: Clone>(
    known: &mut HashMap<K, V>,
    key: K,
    find: impl FnOnce(&K) -> Result<V>,
) -> Result<V> {
    match known.entry(key) {
        Entry::Occupied(entry) => Ok(entry.get().clone()),
        Entry::Vacant(entry) => find(entry.key()).map(|value| entry.insert(value).clone()),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use gait_core::admission::{Concern, Measures, Passage};
    use gait_core::recognition::{Candidate, Reason};

    use super::*;
    use crate::store::tests::{enrol, site};
    use crate::{PassageCsv, PassageQuery};

    /// The `n`th passage of a log with three to the second.
    pub fn passage(n: i64, subject: Option<&str>) -> LoggedPassage {
        let passage = Passage {
            admit: subject.is_some(),
            candidates: ["ada", "bob"].map(|id| Candidate { subject: id.into(), score: -1.5 }).into(),
            measures: Measures { height_m: Some(1.75), ..Default::default() },
            ..Passage::new(subject.map(String::from).ok_or(Reason::NoMatch))
        };
        LoggedPassage::new(n.to_string(), Timestamp::from_second(n / 3).unwrap(), "front".into(), true, passage)
    }

    #[test]
    fn erasure_unnames_a_person_throughout_the_log_for_good() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let _ = ["bob", "ada"].map(|id| enrol(&mut store, id).unwrap());
        store.log([passage(0, Some("ada")), passage(1, Some("bob"))]).unwrap();
        store.amend_log("1", Addendum { claimed: Some("ada".into()), ..Addendum::default() }).unwrap();
        assert_eq!(store.erase(Actor::Command, "ada").unwrap().passages, 2);
        store.log([passage(2, Some("ada"))]).unwrap();
        store.change(Actor::Command, |change| change.readmit("ada")).unwrap();
        enrol(&mut store, "ada").unwrap();
        let log = store.passages(&PassageQuery::default()).unwrap();
        assert!(!serde_json::to_string(&log).unwrap().contains("ada"));
        assert_eq!(log.iter().map(|p| p.passage.measures.height_m).collect::<Vec<_>>(), [None, Some(1.75), None]);
    }

    #[test]
    fn pruning_takes_only_the_old_and_a_late_alert_joins_its_passage() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        store.log((0..6003).map(|n| passage(n, None))).unwrap();
        while store.prune(Timestamp::from_second(2000).unwrap()).unwrap() {}
        store.amend_log("6002", Addendum { alerts: vec![Concern::MultiplePeople], ..Addendum::default() }).unwrap();
        let log = store.passages(&PassageQuery::default()).unwrap();
        assert_eq!(
            log.iter().map(|p| (&*p.id, p.passage.alerts.len())).collect::<Vec<_>>(),
            [("6002", 1), ("6001", 0), ("6000", 0)]
        );
    }

    #[test]
    fn csv_keeps_text_as_text_and_numbers_as_numbers() {
        let mut csv = PassageCsv::new(Vec::new()).unwrap();
        csv.write(&LoggedPassage { door: "a;=1".into(), ..passage(0, Some("=1+\"2\",x")) }).unwrap();
        let text = String::from_utf8(csv.finish().unwrap()).unwrap();
        let row = r#""1970-01-01T00:00:00.000Z","a;=1","true","identified","","'=1+""2"",x","true","",-1.5,"","","",1.75,0,"","","false","","""#;
        assert_eq!(text.lines().nth(1), Some(row));
    }
}
