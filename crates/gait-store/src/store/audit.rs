//! The trail of changes. It names people by keyed hash, so it outlives their erasure without naming them.

use gait_core::Label;
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Change, Store, text};
use crate::{Result, Uid};

/// One change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AuditEntry {
    /// When it was made.
    pub time: Timestamp,
    /// `config`, `command`, `api`, `daemon` or `site`.
    #[cfg_attr(feature = "openapi", schema(value_type = super::Actor))]
    pub actor: String,
    /// What was done.
    pub action: String,
    /// The keyed hash of the id that it concerned.
    pub tag: Option<String>,
    /// That id, while someone is enrolled under it.
    pub subject: Option<Label>,
}

impl Change<'_> {
    pub(super) fn audit(&self, action: &str, id: Option<&str>) -> Result<()> {
        self.audit_tag(action, id.map(|id| self.secrets.tag(id)).as_deref())
    }

    pub(super) fn audit_tag(&self, action: &str, tag: Option<&str>) -> Result<()> {
        let now = Timestamp::now().as_millisecond();
        let entry = params![Uid::generate().0, now, self.actor.name(), action, tag];
        self.db.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", entry)?;
        Ok(())
    }
}

impl Store {
    /// The latest changes, newest first: all of them, or those to one id, even an erased one.
    pub fn audit_trail(&self, id: Option<&str>, limit: usize) -> Result<Vec<AuditEntry>> {
        let filter = if id.is_some() { "tag IN (SELECT value FROM json_each(?1))" } else { "?1 IS NULL" };
        let mut select = self.db.prepare_cached(&format!(
            "SELECT time_ms, actor, action, tag FROM audit WHERE {filter} ORDER BY time_ms DESC, rowid DESC LIMIT ?2"
        ))?;
        let entries = select.query_and_then(params![id.map(|id| self.secrets.tags(id)), limit], |row| {
            let (actor, action) = (text(row, 1), text(row, 2));
            let tag = Some(text(row, 3)).filter(|tag| !tag.is_empty());
            let subject = self.select_subjects("WHERE tag = ?", [&tag])?.pop().map(|subject| subject.id);
            let time = Timestamp::from_millisecond(row.get(0).unwrap_or_default()).unwrap_or_default();
            Ok(AuditEntry { time, actor, action, tag, subject })
        })?;
        entries.collect()
    }
}
