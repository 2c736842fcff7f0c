//! Sealing everything again with a new key.

use rusqlite::params;

use super::{Actor, Secrets, Store, bytes, schema, text};
use crate::key::{remove_if_present, rename_durably};
use crate::{Error, Key, KeySource, Result};

impl Store {
    /// Replaces the key with `new`, or with a random one, so that the old key opens nothing on disk. The key's file
    /// is replaced too, unless it is a systemd credential. Says which it is.
    pub fn rotate_key(&mut self, actor: Actor, new: Option<Key>) -> Result<KeySource> {
        let _lock = self.lock_folder()?;
        self.settle_rotation()?;
        let new = match (&self.source, new) {
            (KeySource::Credential(_), new) => new.ok_or(Error::CredentialKey)?,
            (KeySource::File(_), new) => {
                let new = new.unwrap_or_else(Key::generate);
                new.write(&self.source.next_path())?;
                new
            }
        };
        self.change(actor, |change| change.audit("key rotated", None).and_then(|()| change.reseal(&new)))?;
        self.key = new;
        self.settle_rotation()?;
        self.delete_earlier_copies()?;
        self.scrub().map(|()| self.source.clone())
    }

    /// Finishes a rotation that got as far as its commit, and forgets one that did not. Needs the folder's lock.
    pub(super) fn settle_rotation(&self) -> Result<()> {
        let next = self.source.next_path();
        if !next.exists() {
            return Ok(());
        }
        // Only the key that opens the store now can say that the other is not needed.
        Secrets::read(&self.db, &self.key)?;
        if Key::read(&next)? == self.key { rename_durably(&next, self.source.path()) } else { remove_if_present(&next) }
    }

    /// Needs a transaction. A damaged value is emptied, since the old key would still tell most of it.
    pub(super) fn reseal(&self, new: &Key) -> Result<()> {
        for (table, context) in schema::SEALED {
            let mut update = self.db.prepare(&format!("UPDATE {table} SET sealed = ? WHERE rowid = ?"))?;
            self.each_sealed(table, context, |rowid, context, plain| {
                let sealed = plain.map(|plain| new.seal(context, &plain)).unwrap_or_default();
                update.execute(params![sealed, rowid])?;
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Visits a table's sealed values with their row, their context and, if they open, their content.
    pub(super) fn each_sealed(
        &self,
        table: &str,
        context: &str,
        mut visit: impl FnMut(i64, &str, Option<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        // One row a query, since SQLite leaves open what a query sees of changes made while it runs.
        let next = format!("SELECT rowid, {context}, sealed FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1");
        let mut next = self.db.prepare(&next)?;
        let mut last = i64::MIN;
        loop {
            let row = next.query_map([last], |row| Ok((row.get(0)?, text(row, 1), bytes(row, 2).to_vec())))?.next();
            let Some((rowid, context, sealed)) = row.transpose()? else { return Ok(()) };
            // A sample is made again from its walk, so one that is damaged is no fault.
            let plain = if table == "samples" {
                self.key.open(&context, &sealed)
            } else {
                self.open_sealed(&context, &sealed)?
            };
            visit(rowid, &context, plain)?;
            last = rowid;
        }
    }
}
