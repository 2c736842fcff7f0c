//! Small values that one door remembers over a restart. They are never shared with a site or taken from a backup.

use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Change, Store, bytes};
use crate::Result;

fn context(name: &str) -> String {
    format!("door_state/{name}")
}

impl Store {
    /// The value that was last stored under `name`, unless there is none or it is damaged.
    pub fn door_state<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        if !self.has_table("door_state")? {
            return Ok(None);
        }
        let mut select = self.db.prepare_cached("SELECT sealed FROM door_state WHERE name = ?")?;
        let sealed = select.query_row([name], |row| Ok(bytes(row, 0).to_vec())).optional()?;
        sealed.map_or(Ok(None), |sealed| self.open_record(&context(name), &sealed))
    }
}

impl Change<'_> {
    /// Stores `value` under `name`. An erasure does not reach it, so it must hold no one's id or name.
    pub fn set_door_state(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let row = params![name, self.key.seal_json(&context(name), value)];
        self.db.prepare_cached("REPLACE INTO door_state VALUES (?, ?)")?.execute(row)?;
        Ok(())
    }
}
