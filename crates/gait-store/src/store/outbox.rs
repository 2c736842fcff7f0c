//! Records that wait for their outputs. Like the log, they name people by serial number.

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use serde_json::Value;

use super::{Actor, Change, Store, bytes, text, unseal};
use crate::{Error, Result};

/// What a passage says of the walker's body, which goes with their name.
const MEASURES: [&str; 4] = ["cycles", "cycle_s", "speed_m_s", "height_m"];

/// An event on its way to one output.
#[derive(Debug, Clone)]
pub struct Outgoing {
    /// The output's name.
    pub output: String,
    /// When it happened.
    pub time: Timestamp,
    /// The event.
    pub event: Value,
}

/// A number of records for each output's name.
pub type OutboxCounts = HashMap<String, u64>;

fn context(output: &str, time_ms: i64) -> String {
    format!("outbox/{time_ms}/{output}")
}

/// Swaps each name in an event for what `other` gives. One for which it gives nothing has been erased.
fn rename(event: &mut Value, other: impl Fn(&Value) -> Result<Option<Value>>) -> Result<()> {
    if let Some(subject) = event.get_mut("subject").filter(|subject| !subject.is_null()) {
        *subject = other(subject)?.unwrap_or_default();
        if subject.is_null() {
            MEASURES.iter().for_each(|measure| event[measure] = Value::Null);
            event["candidates"] = Value::Array(Vec::new());
        }
    }
    if let Some(claimed) = event.get_mut("claimed").filter(|claimed| !claimed.is_null()) {
        *claimed = other(claimed)?.unwrap_or_default();
    }
    if let Some(candidates) = event.get_mut("candidates").and_then(Value::as_array_mut) {
        for candidate in &mut *candidates {
            candidate["subject"] = other(&candidate["subject"])?.unwrap_or_default();
        }
        candidates.retain(|candidate| !candidate["subject"].is_null());
    }
    Ok(())
}

impl Store {
    /// Adds records, and drops each output's oldest beyond `limit`. Gives the numbers dropped.
    pub fn enqueue(&mut self, records: &[Outgoing], limit: usize) -> Result<OutboxCounts> {
        self.change(Actor::Daemon, |change| {
            let mut dropped = OutboxCounts::new();
            for Outgoing { output, time, event } in records {
                let (mut event, time_ms) = (event.clone(), time.as_millisecond());
                rename(&mut event, |id| Ok(change.serial(id.as_str().unwrap_or_default())?.map(Value::from)))?;
                let sealed = change.key.seal_json(&context(output, time_ms), &event);
                let insert = "INSERT INTO outbox (output, time_ms, subject, sealed) VALUES (?, ?, ?, ?)";
                let row = params![output, time_ms, event["subject"].as_i64(), sealed];
                change.db.prepare_cached(insert)?.execute(row)?;
                dropped.insert(output.clone(), 0);
            }
            let oldest = "DELETE FROM outbox WHERE output = ?1 AND place <=
                          (SELECT place FROM outbox WHERE output = ?1 ORDER BY place DESC LIMIT 1 OFFSET ?2)";
            for (output, count) in &mut dropped {
                *count = change.db.prepare_cached(oldest)?.execute(params![output, limit])? as u64;
            }
            Ok(dropped)
        })
    }

    /// An output's oldest record beyond the place `after`, with its own place. A damaged one has no event.
    pub fn next_outgoing(&self, output: &str, after: i64) -> Result<Option<(i64, Option<Value>)>> {
        let next = "SELECT place, time_ms, sealed FROM outbox WHERE output = ? AND place > ? ORDER BY place LIMIT 1";
        let row = self.db.prepare_cached(next)?.query_row(params![output, after], |row| row.try_into()).optional()?;
        let Some((place, time_ms, sealed)): Option<(i64, i64, Vec<u8>)> = row else { return Ok(None) };
        let id_of = |serial: &Value| Ok(self.id_of(serial.as_i64().unwrap_or_default())?.map(Value::from));
        let event = unseal(&self.key, &context(output, time_ms), &sealed);
        match event.and_then(|mut event| rename(&mut event, id_of).map(|()| event)) {
            Err(Error::Damaged(_)) => Ok(Some((place, None))),
            event => Ok(Some((place, Some(event?)))),
        }
    }

    /// Removes the record at this place.
    pub fn dequeue(&self, place: i64) -> Result<()> {
        self.db.prepare_cached("DELETE FROM outbox WHERE place = ?")?.execute([place])?;
        Ok(())
    }

    /// Drops the records from before `cutoff`, and gives their numbers.
    pub fn prune_outbox(&self, cutoff: Timestamp) -> Result<OutboxCounts> {
        let mut delete = self.db.prepare("DELETE FROM outbox WHERE time_ms < ? RETURNING output")?;
        let mut dropped = OutboxCounts::new();
        for output in delete.query_map([cutoff.as_millisecond()], |row| row.get(0))? {
            *dropped.entry(output?).or_default() += 1;
        }
        Ok(dropped)
    }

    /// How many records wait for an output.
    pub fn count_outgoing(&self, output: &str) -> Result<u64> {
        let mut count = self.db.prepare_cached("SELECT count(*) FROM outbox WHERE output = ?")?;
        Ok(count.query_row([output], |row| row.get(0))?)
    }

    /// Notes in the audit trail that an output was told to open the door for no one.
    pub fn audit_test_admit(&mut self, actor: Actor) -> Result<()> {
        self.change(actor, |change| change.audit("sent a test admit", None))
    }
}

impl Change<'_> {
    /// Takes a subject's name and measures off their waiting records.
    pub(super) fn unname_outgoing(&self, serial: i64) -> Result<()> {
        let mut select = self.db.prepare("SELECT place, output, time_ms, sealed FROM outbox WHERE subject = ?")?;
        let rows =
            select.query_map([serial], |row| Ok((row.get(0)?, text(row, 1), row.get(2)?, bytes(row, 3).to_vec())))?;
        for (place, output, time_ms, sealed) in rows.collect::<Result<Vec<(i64, String, i64, Vec<u8>)>, _>>()? {
            let context = context(&output, time_ms);
            // Damage must not stand in the way of an erasure.
            let Ok(mut event) = unseal(&self.key, &context, &sealed) else {
                self.dequeue(place)?;
                continue;
            };
            rename(&mut event, |_| Ok(None))?;
            let update = "UPDATE outbox SET subject = NULL, sealed = ? WHERE place = ?";
            self.db.execute(update, params![self.key.seal_json(&context, &event), place])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::store::tests::{enrol, site};

    fn record(output: &str, second: i64, subject: Option<&str>) -> Outgoing {
        let candidates = json!([{ "subject": "ada", "score": 1 }, { "subject": "bob", "score": 0 }]);
        let event = json!({ "id": second, "subject": subject, "candidates": candidates, "height_m": 1.75 });
        Outgoing { output: output.into(), time: Timestamp::from_second(second).unwrap(), event }
    }

    fn waiting(store: &Store, output: &str) -> Vec<Value> {
        let next = |after| store.next_outgoing(output, after).unwrap();
        std::iter::successors(next(0), |&(place, _)| next(place)).map(|(_, event)| event.unwrap_or_default()).collect()
    }

    #[test]
    fn each_output_keeps_its_newest_records_in_order() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let records: Vec<_> = (0..8).map(|n| record(if n == 1 { "quiet" } else { "busy" }, n, None)).collect();
        assert_eq!(store.enqueue(&records, 4).unwrap(), [("busy".into(), 3), ("quiet".into(), 0)].into());
        assert_eq!(store.count_outgoing("quiet").unwrap(), 1);
        let pruned = store.prune_outbox(Timestamp::from_second(5).unwrap()).unwrap();
        assert_eq!(pruned, [("busy".into(), 1), ("quiet".into(), 1)].into());
        store.rotate_key(Actor::Command, None).unwrap();
        store.db.execute("UPDATE outbox SET sealed = x'00' WHERE time_ms = 6000", []).unwrap();
        let ids: Vec<_> = waiting(&store, "busy").iter().map(|event| event["id"].as_i64()).collect();
        assert_eq!(ids, [Some(5), None, Some(7)]);
    }

    #[test]
    fn erasure_unnames_waiting_records_for_good() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let _ = ["bob", "ada"].map(|id| enrol(&mut store, id).unwrap());
        let records = [record("hook", 0, Some("ada")), record("hook", 1, Some("bob"))];
        store.enqueue(&records, 9).unwrap();
        assert_eq!(waiting(&store, "hook"), records.map(|record| record.event));

        store.erase(Actor::Command, "ada").unwrap();
        store.enqueue(&[record("hook", 2, Some("ada"))], 9).unwrap();
        store.change(Actor::Command, |change| change.readmit("ada")).unwrap();
        enrol(&mut store, "ada").unwrap();
        let left = waiting(&store, "hook");
        assert!(!json!(left).to_string().contains("ada"));
        assert_eq!(left.iter().map(|event| event["height_m"].as_f64()).collect::<Vec<_>>(), [None, Some(1.75), None]);
        assert_eq!(left[1]["candidates"], json!([{ "subject": "bob", "score": 0 }]));
    }
}
