//! Backups, which are copies of the store under a passphrase.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use rusqlite::OpenFlags;

use super::files::connect;
use super::{Actor, Restoration, Shared, Store, schema};
use crate::key::{create_private, remove_if_present};
use crate::passphrase::Envelope;
use crate::{Error, Key, Membership, Passphrase, Result};

/// A working copy of a store, removed when dropped.
struct Scratch {
    path: PathBuf,
    file: File,
    _lock: File,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // One that stays is removed when the store is next opened or scrubbed.
        let _ = remove_if_present(&self.path);
    }
}

impl Store {
    /// Makes a backup, as an open file that has no name.
    pub fn backup(&mut self, actor: Actor, passphrase: &Passphrase) -> Result<File> {
        let envelope = Envelope::new(passphrase);
        self.catch_up()?;
        let scratch = self.scratch()?;
        self.db.execute("VACUUM INTO CAST(? AS TEXT)", [scratch.path.as_os_str().as_encoded_bytes()])?;
        // The backup then needs no other key, and tells nothing about the store's.
        let mut copy = self.open_scratch(&scratch, self.key.clone())?;
        copy.change(actor, |copy| {
            // It is no way into a site, and what is restored from it must not pass for the door that made it.
            copy.door()?.into_iter().try_for_each(|door| copy.set_membership(&Membership::new(door, None)))?;
            copy.reseal(&envelope.key)
        })?;
        drop(copy);

        let write = || {
            let mut backup = tempfile::tempfile_in(self.folder())?;
            envelope.seal(File::open(&scratch.path)?, &mut backup)?;
            backup.rewind().map(|()| backup)
        };
        let backup = write().map_err(Error::io(self.folder()))?;
        self.change(actor, |change| change.audit("backed up", None))?;
        Ok(backup)
    }

    /// Adds from a backup whatever this store lacks, as one change. It undoes nothing done since, erasures least of all.
    pub fn restore(&mut self, actor: Actor, passphrase: &Passphrase, mut input: impl Read) -> Result<Restoration> {
        let envelope = Envelope::read(passphrase, &mut input)?;
        let mut scratch = self.scratch()?;
        envelope.open(input, |chunk| scratch.file.write_all(chunk).map_err(Error::io(&scratch.path)))?;
        let mut backup = self.open_scratch(&scratch, envelope.key)?;
        backup.change(actor, |backup| backup.mend_subjects().map(drop))?;
        backup.forget_damage();

        self.learn_id_keys(actor, &backup.secrets.id_keys)?;
        let restoration = self.change(actor, |change| change.restore_from(&backup))?;
        drop((backup, scratch));
        self.forget_damage();
        self.scrub().map(|()| restoration)
    }

    pub(super) fn scratch_path(&self) -> PathBuf {
        self.path.with_added_extension("scratch")
    }

    fn scratch(&self) -> Result<Scratch> {
        let (_lock, path) = (self.lock_folder()?, self.scratch_path());
        Ok(Scratch { file: create_private(&path)?, path, _lock })
    }

    fn open_scratch(&self, scratch: &Scratch, key: Key) -> Result<Self> {
        let mut db = connect(&scratch.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if !schema::is_as_migrated(&db, schema::version(&db, "the backup".as_ref())?)? {
            return Err(Error::Refused("the backup's tables are not gaitd's; use another copy".into()));
        }
        db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")?;
        schema::migrate(&mut db, schema::MIGRATIONS)?;
        let shared = Shared { door: self.shared.door.clone(), ..Shared::default() }.into();
        Ok(Self { shared, ..Self::with_key(db, scratch.path.clone(), self.source.clone(), key)? })
    }
}

#[cfg(test)]
mod tests {
    use gait_core::Label;

    use super::*;
    use crate::PassageQuery;
    use crate::store::log::tests::passage;
    use crate::store::tests::{enrol, files, site};

    fn words() -> Passphrase {
        String::from("seven wet stairs").try_into().unwrap()
    }

    fn backup_of(store: &mut Store) -> Vec<u8> {
        let mut bytes = Vec::new();
        store.backup(Actor::Command, &words()).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn ids(ids: &[Label]) -> String {
        ids.join(" ")
    }

    #[test]
    fn a_backup_restores_whole_under_another_key() {
        let ((_old, old), (_new, new)) = (site(), site());
        let mut old = Store::open(&old).unwrap();
        let _ = ["eve", "ada", "bob"].map(|id| enrol(&mut old, id).unwrap());
        old.log([passage(0, Some("bob")), passage(1, None)]).unwrap();
        old.erase(Actor::Command, "eve").unwrap();
        let backup = backup_of(&mut old);

        let mut store = Store::open(&new).unwrap();
        let wrong = String::from("seven dry stairs").try_into().unwrap();
        assert!(store.restore(Actor::Command, &wrong, &backup[..]).unwrap_err().to_string().contains("passphrase"));
        assert_eq!(ids(&store.restore(Actor::Command, &words(), &backup[..]).unwrap().restored), "ada bob");
        assert_eq!(store.subjects().unwrap(), old.subjects().unwrap());
        assert_eq!(store.passages(&PassageQuery::default()).unwrap(), old.passages(&PassageQuery::default()).unwrap());
        assert!(store.is_erased("eve").unwrap());
        assert_eq!(store.audit_trail(Some("eve"), 9).unwrap().len(), 2);
        assert_eq!(store.check().unwrap(), [""; 0]);
        assert!(!files(&new).contains_key(&store.scratch_path()));
    }

    #[test]
    fn a_restore_mends_damage_and_undoes_nothing() {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        let [_, _, cy, _] = ["ada", "bob", "cy", "dee"].map(|id| enrol(&mut store, id).unwrap());
        store.log([passage(0, Some("dee"))]).unwrap();
        let backup = backup_of(&mut store);
        store.erase(Actor::Command, "ada").unwrap();
        store.set_enabled(Actor::Command, "bob", false).unwrap();
        store.db.execute("UPDATE walks SET sealed = x'00' WHERE uid = ?", [&cy.walks[0].uid.0]).unwrap();
        store.erase(Actor::Command, "dee").unwrap();
        store.change(Actor::Command, |change| change.readmit("dee")).unwrap();
        enrol(&mut store, "dee").unwrap();
        store.prune(jiff::Timestamp::MAX).unwrap();
        let before = store.subjects().unwrap();
        assert!(!store.check().unwrap().is_empty());

        let Restoration { restored, kept, erased, passages, .. } =
            store.restore(Actor::Command, &words(), &backup[..]).unwrap();
        assert_eq!([ids(&restored), ids(&kept), ids(&erased)], ["cy", "bob", "ada dee"]);
        assert_eq!(store.subjects().unwrap(), before);
        assert_eq!((passages, &store.passages(&PassageQuery::default()).unwrap()[0].passage.subject), (1, &None));
        assert_eq!(store.check().unwrap(), [""; 0]);
    }

    #[test]
    fn an_erasure_in_a_newer_backup_wins() {
        let ((_one, one), (_two, two)) = (site(), site());
        let (mut one, mut two) = (Store::open(&one).unwrap(), Store::open(&two).unwrap());
        enrol(&mut one, "ada").unwrap();
        two.restore(Actor::Command, &words(), &backup_of(&mut one)[..]).unwrap();
        for store in [&mut one, &mut two] {
            enrol(store, "bob").unwrap();
        }
        let _ = ["ada", "bob"].map(|id| one.erase(Actor::Command, id).unwrap());
        let restoration = two.restore(Actor::Command, &words(), &backup_of(&mut one)[..]).unwrap();
        assert_eq!([ids(&restoration.erased), ids(&restoration.disabled)], ["ada", "bob"]);
        let left: Vec<_> = two.subjects().unwrap().into_iter().map(|s| (s.id.to_string(), s.suspended)).collect();
        assert_eq!(left, [("bob".into(), true)]);
    }
}
