//! The journal of revocations: a file beside the database that lists every bar, in the order that they were made.
//!
//! Its room is written ahead of need, so it takes a revocation on a disk that is too full for the database. The database
//! counts the entries that it holds, so one that has lost its latest changes, or is an old copy, is seen to be behind.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::key::{create_private, sync_folder_of};
use crate::record::{Bar, Revocation};
use crate::{Error, Result, Uid};

pub(super) const FILE: &str = "store.revocations";
/// It divides a sector, so a power cut leaves a slot as it was or as it was to be.
const SLOT_BYTES: usize = 128;
const CHECKSUM_BYTES: usize = 4;
/// How many revocations can be made while the disk stays full.
const RESERVE_SLOTS: usize = 2048;
/// A revocation has at least a uid's 32 characters. A slot with fewer bytes than this set is unused, if damaged.
const LEAST_USED_BYTES: usize = 16;

enum Slot {
    Holds(Revocation),
    /// What it held was lost, and has been entered again from the database.
    Void,
    /// What it held is lost, and the database does not have it either.
    Unreadable,
}

/// The whole journal. The default has no file, and is that of a backup.
#[derive(Default)]
pub(super) struct Journal {
    path: Option<PathBuf>,
    slots: Vec<Slot>,
    by_uid: HashMap<Uid, Vec<usize>>,
    suspensions_by_tag: HashMap<String, Vec<usize>>,
    /// The database holds the slots before this one.
    pub applied: usize,
    /// The file holds the slots before this one.
    written: usize,
    /// Why the file cannot take a revocation now.
    pub fault: Option<String>,
}

impl Journal {
    /// Reads the file, if there is one, for a database that holds `applied` of its slots.
    pub fn read(folder: &Path, applied: usize) -> Result<Self> {
        let path = folder.join(FILE);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io(&path))?,
        };
        let mut journal = Self { path: Some(path), applied, ..Self::default() };
        let mut stored = bytes.chunks(SLOT_BYTES);
        let mut first_lost = None;
        for place in 0.. {
            let bytes = stored.next().unwrap_or_default();
            let slot = match decode(bytes) {
                Some(slot) => slot,
                None if place < applied => {
                    first_lost.get_or_insert(place);
                    Slot::Void
                }
                None if bytes.iter().filter(|&&byte| byte != 0).count() < LEAST_USED_BYTES => break,
                None => Slot::Unreadable,
            };
            journal.push(slot);
        }
        journal.written = first_lost.unwrap_or(journal.slots.len());
        Ok(journal)
    }

    /// Adds revocations. They count from now on, even if [`Self::save`] then fails.
    pub fn add(&mut self, revocations: impl IntoIterator<Item = Revocation>) {
        revocations.into_iter().for_each(|revocation| self.push(Slot::Holds(revocation)));
    }

    /// Writes what the file lacks, and makes up the reserve. Says whether every revocation is on disk.
    pub fn save(&mut self) -> bool {
        self.fault = self.write().err().map(|error| error.to_string());
        self.written == self.slots.len()
    }

    fn write(&mut self) -> Result<()> {
        let Some(path) = self.path.clone() else { return Ok(()) };
        let file = match File::options().write(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.written = 0;
                let file = create_private(&path)?;
                sync_folder_of(&path).map_err(Error::io(&path))?;
                file
            }
            opened => opened.map_err(Error::io(&path))?,
        };
        if self.written < self.slots.len() {
            let bytes: Vec<u8> = self.slots[self.written..].iter().flat_map(encode).collect();
            let offset = (self.written * SLOT_BYTES) as u64;
            file.write_all_at(&bytes, offset).and_then(|()| file.sync_data()).map_err(Error::io(&path))?;
            self.written = self.slots.len();
        }
        reserve(&file, self.slots.len()).map_err(Error::io(&path))
    }

    fn push(&mut self, slot: Slot) {
        if let Slot::Holds(Revocation { uid, tag, bar }) = &slot {
            self.by_uid.entry(uid.clone()).or_default().push(self.slots.len());
            if matches!(bar, Bar::Suspended(_)) {
                self.suspensions_by_tag.entry(tag.clone()).or_default().push(self.slots.len());
            }
        }
        self.slots.push(slot);
    }

    /// What [`Self::applied`] becomes when the database has taken in all that it can, and made `new` revocations.
    pub fn applied_after(&self, new: usize) -> usize {
        self.first_unreadable().unwrap_or(self.slots.len() + new)
    }

    /// Whether there is a revocation that neither the file nor the database can tell.
    pub fn has_lost_one(&self) -> bool {
        self.first_unreadable().is_some()
    }

    fn first_unreadable(&self) -> Option<usize> {
        (self.applied..self.slots.len()).find(|&place| matches!(self.slots[place], Slot::Unreadable))
    }

    /// Every revocation, oldest first.
    pub fn all(&self) -> impl Iterator<Item = &Revocation> {
        self.at(0..self.slots.len())
    }

    /// Those that the database lacks.
    pub fn pending(&self) -> impl Iterator<Item = &Revocation> {
        self.at(self.applied..self.slots.len())
    }

    /// Those of one enrolment.
    pub fn of(&self, uid: &Uid) -> impl Iterator<Item = &Revocation> {
        self.at(self.places_of(uid))
    }

    /// Those of one enrolment that the database has taken in.
    pub fn applied_of(&self, uid: &Uid) -> impl Iterator<Item = &Revocation> {
        self.at(self.places_of(uid).filter(|&place| place < self.applied))
    }

    /// Each time that an operator disabled an id, whichever enrolment had it.
    pub fn suspensions_of(&self, tag: &str) -> impl Iterator<Item = &Revocation> {
        self.at(self.suspensions_by_tag.get(tag).into_iter().flatten().copied())
    }

    pub fn has(&self, revocation: &Revocation) -> bool {
        self.of(&revocation.uid).any(|known| known == revocation)
    }

    fn places_of(&self, uid: &Uid) -> impl Iterator<Item = usize> {
        self.by_uid.get(uid).into_iter().flatten().copied()
    }

    fn at(&self, places: impl Iterator<Item = usize>) -> impl Iterator<Item = &Revocation> {
        places.filter_map(|place| match &self.slots[place] {
            Slot::Holds(revocation) => Some(revocation),
            Slot::Void | Slot::Unreadable => None,
        })
    }
}

/// Fills the file with zeros to well past its `used` slots. On a full disk, one free slot has to do.
fn reserve(file: &File, used: usize) -> io::Result<()> {
    let length = file.metadata()?.len() as usize;
    if length >= (used + RESERVE_SLOTS / 2) * SLOT_BYTES {
        return Ok(());
    }
    let zeros = vec![0; (used + RESERVE_SLOTS) * SLOT_BYTES - length];
    match file.write_all_at(&zeros, length as u64).and_then(|()| file.sync_data()) {
        Err(_) if file.metadata()?.len() as usize >= (used + 1) * SLOT_BYTES => Ok(()),
        grown => grown,
    }
}

fn encode(slot: &Slot) -> [u8; SLOT_BYTES] {
    let revocation = match slot {
        Slot::Holds(revocation) => Some(revocation),
        Slot::Void => None,
        Slot::Unreadable => return [0xff; SLOT_BYTES],
    };
    let mut bytes = [0; SLOT_BYTES];
    let (content, checksum) = bytes.split_at_mut(SLOT_BYTES - CHECKSUM_BYTES);
    if postcard::to_slice(&revocation, content).is_err() {
        // Only a uid or a tag that gaitd did not make is too long. The database still has the revocation.
        content.fill(0);
    }
    checksum.copy_from_slice(&crc32fast::hash(content).to_le_bytes());
    bytes
}

fn decode(bytes: &[u8]) -> Option<Slot> {
    let (content, checksum) = bytes.split_at_checked(SLOT_BYTES - CHECKSUM_BYTES)?;
    if checksum != crc32fast::hash(content).to_le_bytes() {
        return None;
    }
    let revocation: Option<Revocation> = postcard::from_bytes(content).ok()?;
    Some(revocation.map_or(Slot::Void, Slot::Holds))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::Key;

    #[test]
    fn one_damaged_byte_loses_a_revocation_only_if_the_database_lacks_it_too() {
        let folder = tempfile::tempdir().unwrap();
        let bars = [Bar::Expires { edits: u64::MAX, time: Timestamp::MAX }, Bar::Suspended(Uid::generate())];
        let made = bars.map(|bar| Revocation { uid: Uid::generate(), tag: Key::generate().tag("ada"), bar });
        let mut journal = Journal::read(folder.path(), 0).unwrap();
        journal.add(made.clone());
        assert!(journal.save());
        assert!(Journal::read(folder.path(), 0).unwrap().pending().eq(&made));

        let whole = fs::read(folder.path().join(FILE)).unwrap();
        for place in 0..4 * SLOT_BYTES {
            let mut damaged = whole[..4 * SLOT_BYTES].to_vec();
            damaged[place] ^= 0x10;
            fs::write(folder.path().join(FILE), damaged).unwrap();
            let is_lost = Journal::read(folder.path(), 1).unwrap().has_lost_one();
            assert_eq!(is_lost, place / SLOT_BYTES == 1, "byte {place}");
        }
    }
}
