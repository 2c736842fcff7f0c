//! The copy of a store that is kept when its format is raised, as a way back to the earlier release.

use std::path::PathBuf;
use std::time::Duration;

use super::{Store, schema};
use crate::key::{create_private, remove_if_present, rename_durably};
use crate::{Error, Result};

/// Long enough to find that an upgrade has gone wrong. The copy's log is not pruned, so it must not stay for good.
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

impl Store {
    /// Raises the format, if it is an older one, after copying the store as it is.
    pub(super) fn upgrade(&mut self) -> Result<()> {
        let format = schema::version(&self.db, &self.path)?;
        if format == schema::MIGRATIONS.len() {
            let is_old = |copy: &PathBuf| {
                let made = copy.metadata().and_then(|file| file.modified());
                made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > KEPT_FOR))
            };
            return self.earlier_copies().filter(is_old).try_for_each(|copy| remove_if_present(&copy));
        }
        let (draft, copy) = (self.scratch_path(), self.earlier_copy(format));
        let file = create_private(&draft)?;
        let copied = self.db.execute("VACUUM INTO CAST(? AS TEXT)", [draft.as_os_str().as_encoded_bytes()]);
        if let Err(cause) = copied {
            remove_if_present(&draft)?;
            return Err(Error::Refused(format!(
                "the store is not upgraded, as {} cannot be made: {}",
                copy.display(),
                Error::from(cause)
            )));
        }
        file.sync_all().map_err(Error::io(&draft))?;
        rename_durably(&draft, &copy)?;
        schema::migrate(&mut self.db, schema::MIGRATIONS)?;
        tracing::info!("the store now has format {}; {} is the way back", schema::MIGRATIONS.len(), copy.display());
        Ok(())
    }

    /// Deletes the copies, when they hold what the store must no longer have.
    pub(super) fn delete_earlier_copies(&self) -> Result<()> {
        self.earlier_copies().try_for_each(|copy| remove_if_present(&copy))
    }

    fn earlier_copies(&self) -> impl Iterator<Item = PathBuf> {
        (1..schema::MIGRATIONS.len()).map(|format| self.earlier_copy(format))
    }

    fn earlier_copy(&self, format: usize) -> PathBuf {
        self.path.with_added_extension(format!("format-{format}"))
    }
}
