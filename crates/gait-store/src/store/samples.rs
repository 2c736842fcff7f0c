//! The samples of stored walks, kept so that a start need not measure every walk again.

use gait_core::recognition::{Method, Sample};
use rusqlite::{MAIN_DB, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{Secrets, Store};
use crate::{Result, Uid};

fn context(walk: &Uid, recipe: &str) -> String {
    format!("sample/{walk}/{recipe}")
}

impl Store {
    /// The kept sample of each of these walks, where there is one that this very code made for `method`.
    pub(crate) fn samples<'a>(
        &self,
        walks: impl Iterator<Item = &'a Uid>,
        method: Method,
    ) -> Result<Vec<(Uid, Sample)>> {
        if !self.has_table("samples")? {
            return Ok(Vec::new());
        }
        let mut select = self.db.prepare_cached("SELECT sealed FROM samples WHERE walk = ? AND recipe = ?")?;
        let (recipe, mut samples) = (Sample::recipe(method), Vec::new());
        for walk in walks {
            let sealed: Option<Vec<u8>> = select.query_row([&walk.0, &recipe], |row| row.get(0)).optional()?;
            let plain = sealed.and_then(|sealed| self.key.open(&context(walk, &recipe), &sealed));
            samples.extend(plain.and_then(|plain| Some((walk.clone(), postcard::from_bytes(&plain).ok()?))));
        }
        Ok(samples)
    }

    /// Keeps the samples of those walks that are still stored. A store opened only for reading keeps none.
    pub(crate) fn keep_samples(&self, samples: &[(Uid, Sample)], method: Method) {
        if let Err(error) = self.write_samples(samples, method) {
            tracing::warn!("some walks will be measured again at the next start: {error}");
        }
    }

    fn write_samples(&self, samples: &[(Uid, Sample)], method: Method) -> Result<()> {
        if samples.is_empty() || self.db.is_readonly(MAIN_DB)? {
            return Ok(());
        }
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        // Proves that the key is still the store's.
        Secrets::read(&self.db, &self.key)?;
        let mut keep = self.db.prepare_cached("REPLACE INTO samples SELECT uid, ?2, ?3 FROM walks WHERE uid = ?1")?;
        let recipe = Sample::recipe(method);
        for (walk, sample) in samples {
            let plain = postcard::to_stdvec(sample).expect("every length is known");
            keep.execute(params![walk.0, recipe, self.key.seal(&context(walk, &recipe), &plain)])?;
        }
        Ok(transaction.commit()?)
    }
}
