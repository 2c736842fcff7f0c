//! What this door's configs say against people whom they did not enrol. It is never shared with a site.

use std::collections::BTreeMap;

use super::{Change, Store};
use crate::StoreConfig;
use crate::{Restriction, Result, Subject};

const NAME: &str = "restrictions";

/// By tag, so that they also hold for someone who comes later, and name no one who is erased.
type Restrictions = BTreeMap<String, Vec<Restriction>>;

impl Store {
    fn restrictions(&self) -> Result<Restrictions> {
        Ok(self.door_state(NAME)?.unwrap_or_default())
    }

    pub(super) fn add_restrictions(&self, subjects: &mut [Subject]) -> Result<()> {
        let mut restrictions = if subjects.is_empty() { Restrictions::new() } else { self.restrictions()? };
        if !restrictions.is_empty() {
            for subject in subjects {
                subject.restrictions = restrictions.remove(&self.secrets.tag(&subject.id)).unwrap_or_default();
            }
        }
        Ok(())
    }
}

impl Change<'_> {
    /// Makes these, each with its id, the restrictions of this config.
    pub(crate) fn set_restrictions(&self, config: &StoreConfig, new: Vec<(&str, Restriction)>) -> Result<()> {
        let before = self.restrictions()?;
        let mut after = before.clone();
        for theirs in after.values_mut() {
            theirs.retain(|restriction| !restriction.is_of(config));
        }
        for (id, restriction) in new {
            after.entry(self.secrets.tag(id)).or_default().push(restriction);
        }
        after.retain(|_, theirs| !theirs.is_empty());
        after.values_mut().for_each(|theirs| theirs.sort_by(|a, b| a.config.cmp(&b.config)));
        if after == before {
            return Ok(());
        }
        for tag in after.keys().chain(before.keys().filter(|tag| !after.contains_key(*tag))) {
            if after.get(tag) != before.get(tag) {
                let action = if after.contains_key(tag) { "restricted at this door" } else { "no longer restricted" };
                self.audit_tag(action, Some(tag))?;
            }
        }
        self.set_door_state(NAME, &after)
    }
}
