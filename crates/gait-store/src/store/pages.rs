//! Reading the passage log, a page at a time.

use std::collections::HashMap;

use gait_core::Label;
use gait_core::recognition::Verdict;
use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{OptionalExtension, params_from_iter};
use serde::{Deserialize, Serialize};

use super::Store;
use super::log::{SELECT, remembered};
use crate::{Error, LoggedPassage, Result};

const VERDICTS: [&str; 4] = Verdict::WORDS;

/// Which passages to read. They come newest first, or oldest first when `after` is given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct PassageQuery {
    /// Only this subject's, and those at which their badge was presented.
    pub subject: Option<Label>,
    /// Only those at this door of the site.
    pub door: Option<Label>,
    /// Only those at the door that is asked.
    #[cfg_attr(feature = "openapi", param(default = false))]
    pub here: bool,
    /// Only those with this verdict.
    #[cfg_attr(feature = "openapi", param(value_type = Option<gait_core::recognition::Verdict>))]
    pub verdict: Option<String>,
    /// Only those at or after this time.
    pub since: Option<Timestamp>,
    /// Only those before this time.
    pub until: Option<Timestamp>,
    /// Only those older than the passage with this id: the next page.
    pub before: Option<String>,
    /// Only those newer than the passage with this id.
    #[cfg_attr(feature = "openapi", doc = "They then come oldest first.")]
    pub after: Option<String>,
    /// At most this many.
    #[cfg_attr(feature = "openapi", param(maximum = 1000, default = 100))]
    pub limit: usize,
}

impl PassageQuery {
    /// The largest page.
    pub const MAX_LIMIT: usize = 1000;

    fn check(&self) -> Result<()> {
        if self.limit > Self::MAX_LIMIT {
            let problem = format!("a page holds at most {} passages; use `before` for the next", Self::MAX_LIMIT);
            return Err(Error::Refused(problem));
        }
        match self.verdict.as_deref().filter(|verdict| !VERDICTS.contains(verdict)) {
            Some(other) => Err(Error::Refused(format!("{other:?} is not one of the verdicts {}", VERDICTS.join(", ")))),
            None => Ok(()),
        }
    }
}

impl Default for PassageQuery {
    fn default() -> Self {
        Self {
            subject: None,
            door: None,
            here: false,
            verdict: None,
            since: None,
            until: None,
            before: None,
            after: None,
            limit: 100,
        }
    }
}

impl Store {
    /// One page of the log. Its cost depends on the page, not on the log.
    pub fn passages(&self, query: &PassageQuery) -> Result<Vec<LoggedPassage>> {
        query.check()?;
        let (filter, values) = self.filter(query)?;
        let mut ids = HashMap::new();
        let mut id_of = |serial| remembered(&mut ids, serial, |&serial| self.id_of(serial));
        let page = self.select_passages(&filter, params_from_iter(values), query.limit)?;
        page.into_iter().map(|passage| passage.rename(&mut id_of)).collect()
    }

    /// SQL for the page, which is one range of one index or, for a subject, of two.
    fn filter(&self, query: &PassageQuery) -> Result<(String, Vec<Value>)> {
        let (mut terms, mut values) = (String::new(), Vec::<Value>::new());
        // A subject's own passages are far fewer than a door's or a verdict's, and the sign keeps SQLite to their index.
        let sign = if query.subject.is_some() { "+" } else { "" };
        if let Some(verdict) = &query.verdict {
            terms += &format!("{sign}verdict = ? AND ");
            values.push(verdict.clone().into());
        }
        if let Some(door) = self.door_wanted(query)? {
            terms += &format!("{sign}door IS ? AND ");
            values.push(door.into());
        }
        let mut from = (query.since.map_or(i64::MIN, Timestamp::as_millisecond), 0);
        let mut to = (query.until.map_or(i64::MAX, Timestamp::as_millisecond), 0);
        if let Some(id) = &query.after {
            from = from.max(self.place(id)?);
        }
        if let Some(id) = &query.before {
            to = to.min(self.place(id)?);
        }
        values.extend([from.0, from.1, to.0, to.1].map(Value::from));
        terms += "(time_ms, rowid) > (?, ?) AND (time_ms, rowid) < (?, ?)";
        let direction = if query.after.is_some() { "ASC" } else { "DESC" };
        let order = format!("ORDER BY time_ms {direction}, rowid {direction}");
        let Some(id) = &query.subject else { return Ok((format!("WHERE {terms} {order}"), values)) };

        values.insert(0, self.serial(id)?.ok_or_else(|| Error::NoSuchSubject(id.to_string()))?.into());
        // A store that is only being read has not been migrated.
        if !self.db.column_exists(None, "passages", "claimed")? {
            return Ok((format!("WHERE subject = ? AND {terms} {order}"), values));
        }
        let both = format!("WHERE subject = ? AND {terms} UNION ALL {SELECT} WHERE claimed = ? AND {terms} {order}");
        Ok((both, [values.clone(), values].concat()))
    }

    /// The value of the `door` column to look for, if any.
    fn door_wanted(&self, query: &PassageQuery) -> Result<Option<Option<String>>> {
        Ok(match (self.door()?, &query.door) {
            (_, Some(_)) if query.here => return Err(Error::Refused("give `door` or `here`, and not both".into())),
            (None, Some(_)) => return Err(Error::no_site()),
            (Some(here), Some(door)) => Some((here != *door).then(|| self.door_tag(door))),
            (here, None) => (here.is_some() && query.here).then_some(None),
        })
    }

    /// Where a passage stands in the log's order. One that has been pruned stands before them all.
    fn place(&self, id: &str) -> Result<(i64, i64)> {
        let mut select = self.db.prepare_cached("SELECT time_ms, rowid FROM passages WHERE id = ?")?;
        Ok(select.query_row([id], |row| row.try_into()).optional()?.unwrap_or((i64::MIN, 0)))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::store::log::tests::passage;
    use crate::store::tests::{enrol, site};

    /// How SQLite goes about a query.
    pub fn plan(store: &Store, query: &PassageQuery) -> String {
        let (filter, values) = store.filter(query).unwrap();
        let mut explain = store.db.prepare(&format!("EXPLAIN QUERY PLAN {SELECT} {filter}")).unwrap();
        let steps = explain.query_map(params_from_iter(values), |row| row.get::<_, String>(3)).unwrap();
        steps.map(Result::unwrap).collect::<Vec<_>>().join("; ")
    }

    fn queries() -> impl Iterator<Item = PassageQuery> {
        (0..96).map(|n| PassageQuery {
            subject: (n & 1 > 0).then(|| "ada".parse().unwrap()),
            since: (n & 2 > 0).then(|| Timestamp::from_second(3).unwrap()),
            until: (n & 4 > 0).then(|| Timestamp::from_second(15).unwrap()),
            after: (n & 8 > 0).then(|| "13".into()),
            before: (n & 16 > 0).then(|| "40".into()),
            verdict: VERDICTS[..2].get(n / 32).map(|&verdict| verdict.into()),
            limit: 20,
            ..PassageQuery::default()
        })
    }

    #[test]
    fn every_query_agrees_with_a_plain_filter_and_reads_one_index() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let _ = ["ada", "bob"].map(|id| enrol(&mut store, id).unwrap());
        let mut all: Vec<_> = (0..60).map(|n| passage(n, ["ada", "bob", "ada"].get(n as usize % 4).copied())).collect();
        all.iter_mut().step_by(3).for_each(|logged| logged.passage.claimed = Some("ada".into()));
        store.log(all.iter().chain(&all[..5]).cloned()).unwrap();
        for query in queries() {
            let wanted = |&(n, p): &(usize, &LoggedPassage)| {
                (query.subject.is_none() || [&p.passage.subject, &p.passage.claimed].contains(&&Some("ada".into())))
                    && query.verdict.as_ref().is_none_or(|verdict| verdict == p.passage.verdict.word())
                    && query.since.is_none_or(|since| p.time >= since)
                    && query.until.is_none_or(|until| p.time < until)
                    && (query.after.is_none() || n > 13)
                    && (query.before.is_none() || n < 40)
            };
            let mut expected: Vec<_> = all.iter().enumerate().filter(wanted).map(|(_, p)| p.clone()).collect();
            if query.after.is_none() {
                expected.reverse();
            }
            expected.truncate(query.limit);
            assert_eq!(store.passages(&query).unwrap(), expected, "{query:?}");

            let plan = plan(&store, &query);
            assert!(plan.contains("USING INDEX") && plan.contains("time_ms>? AND time_ms<?"), "{plan}");
            assert!(!plan.contains("SCAN") && !plan.contains("TEMP"), "{plan}");
        }
    }
}
