//! What applying a config would do, and whether that is too much to do unasked.

use std::collections::HashMap;

use gait_core::Label;
use serde::{Deserialize, Serialize};

use super::{Stock, answers_for};
use crate::StoreConfig;
use crate::{Actor, Change, Error, Restriction, Result, Standing, Store};

/// The name under which a door remembers its [`Retention`].
const RETENTION: &str = "retention_days";
/// So few people can leave at once in the ordinary way, however small the gallery.
const FEW: usize = 2;

/// The retention in force, and the config that the daemon took it from.
#[derive(PartialEq, Serialize, Deserialize)]
struct Retention {
    config: String,
    days: u32,
}

/// What applying a config would do, short of processing its recordings.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Impact {
    /// Those whom it lists for the first time.
    pub enrols: Vec<Label>,
    /// Those whom it no longer lists.
    pub retires: Vec<Label>,
    /// Those who are admitted now, and would be disabled or expired.
    pub bars: Vec<Label>,
    /// Those who are not admitted now, and would be.
    pub admits: Vec<Label>,
    /// Those for whom it has settings that are ignored, because it did not enrol them.
    pub foreign: Vec<Label>,
    /// The retention in force, in days, if it would be shortened while the log has passages.
    pub shortens_retention_from: Option<u32>,
    /// The passages that would then be deleted at once.
    pub deletes_passages: usize,
    /// Why it needs to be confirmed, if it does. This names no one.
    pub objection: Option<String>,
}

impl Impact {
    /// Compares a config with the store.
    pub fn of(store: &Store, config: &StoreConfig) -> Result<Self> {
        let mut stock = Stock::take(store, config)?;
        let own = stock.subjects.values().filter(|s| s.retired.is_none() && s.origin.is_of(config)).count();
        let mut entries: HashMap<_, _> = config.subjects.iter().map(|entry| (&entry.id, entry)).collect();
        let time = store.time()?;
        let (mut impact, now) = (Self::default(), time.latest);
        let is_new = |id: &&Label| !stock.subjects.contains_key(*id) && !stock.erased.contains(id);
        impact.enrols = entries.keys().copied().filter(is_new).cloned().collect();

        for (id, mut subject) in stock.subjects.drain() {
            let (entry, before) = (entries.remove(&id), subject.standing(now));
            subject.restrictions.retain(|restriction| !restriction.is_of(config));
            if subject.origin.is_of(config) {
                subject.follow(entry);
            } else if let Some(entry) = entry {
                subject.restrictions.extend(Restriction::of(config, entry));
                impact.foreign.extend((!entry.only_restricts()).then(|| id.clone()));
            }
            match (before, subject.standing(now)) {
                (before, after) if before == after => {}
                (_, Standing::Retired) => impact.retires.push(id),
                (_, Standing::Active) => impact.admits.push(id),
                (Standing::Active, _) => impact.bars.push(id),
                _ => {}
            }
        }
        for ids in [&mut impact.enrols, &mut impact.retires, &mut impact.bars, &mut impact.admits, &mut impact.foreign]
        {
            ids.sort();
        }
        if let Some(retention) = store.retention()?.filter(|retention| answers_for(config, &retention.config))
            && store.is_cut(&retention, config)?
        {
            impact.shortens_retention_from = Some(retention.days);
            impact.deletes_passages =
                store.count_passages_before(time.cutoff(crate::retention(config.retention_days)))?;
        }
        impact.objection = impact.object(config, own);
        Ok(impact)
    }

    /// A file that was cut short, or a generated list that came out empty, is still a valid config. `own` is how many
    /// people it has in the gallery.
    fn object(&self, config: &StoreConfig, own: usize) -> Option<String> {
        let (retired, lists_no_one) = (self.retires.len(), config.subjects.is_empty());
        let mut harms = Vec::new();
        if (lists_no_one && retired > 0) || (retired > FEW && 2 * retired > own) {
            harms.push(format!("would retire {retired} of its {own} subjects"));
        }
        if lists_no_one && !self.admits.is_empty() {
            harms.push(format!("would stop barring people ({})", self.admits.len()));
        }
        if let Some(days) = self.shortens_retention_from {
            let (new, deleted) = (config.retention_days, self.deletes_passages);
            harms.push(format!("would cut `retention_days` from {days} to {new}, deleting {deleted} passages at once"));
        }
        (!harms.is_empty()).then(|| harms.join(", and "))
    }
}

impl Store {
    /// Fails if a config would do so much that it must be confirmed.
    pub fn refuse_if_destructive(&self, config: &StoreConfig) -> Result<()> {
        let objection = Impact::of(self, config)?.objection;
        objection.map_or(Ok(()), |objection| Err(Error::Unconfirmed(config.path.clone(), objection)))
    }

    /// The retention that must stay in force when a daemon starts with this config, if the config would cut it.
    pub fn retention_cut_by(&self, config: &StoreConfig) -> Result<Option<u32>> {
        let Some(retention) = self.retention()? else { return Ok(None) };
        Ok(self.is_cut(&retention, config)?.then_some(retention.days))
    }

    /// Notes that the log is kept as this config says, which is the daemon's.
    pub fn adopt_retention(&mut self, config: &StoreConfig) -> Result<()> {
        self.change(Actor::Config, |change| change.set_retention(config))
    }

    fn retention(&self) -> Result<Option<Retention>> {
        self.door_state(RETENTION)
    }

    fn is_cut(&self, retention: &Retention, config: &StoreConfig) -> Result<bool> {
        Ok(config.retention_days < retention.days && self.has_passages()?)
    }
}

impl Change<'_> {
    /// A config other than the daemon's has no say in how long the log is kept.
    pub(super) fn follow_retention(&self, config: &StoreConfig) -> Result<()> {
        let is_daemons = self.retention()?.is_some_and(|retention| answers_for(config, &retention.config));
        if is_daemons { self.set_retention(config) } else { Ok(()) }
    }

    fn set_retention(&self, config: &StoreConfig) -> Result<()> {
        let new = Retention { config: config.path.to_string_lossy().into_owned(), days: config.retention_days };
        if self.retention()?.as_ref() == Some(&new) { Ok(()) } else { self.set_door_state(RETENTION, &new) }
    }
}
