//! Who is enrolled: the sealed store, and the ways into and out of it. See `docs/gallery.md` and `docs/store.md`.

mod error;
mod key;
mod packed;
mod passage;
mod passphrase;
mod profile;
mod store;
mod subject;

pub use error::Error;
pub use key::{Key, KeySource};
pub use packed::PackedWalk;
pub use passage::{LoggedCandidate, LoggedMeasures, LoggedPassage, PassageCsv};
pub use passphrase::Passphrase;
pub use profile::{Edit, Profile, ProfileWalk};
pub use store::{Actor, AuditEntry, Change, Erasure, PassageQuery, Restoration, Store};
pub use subject::{Footage, Origin, Refusal, Standing, StoredWalk, Subject, Uid};

type Result<T, E = Error> = std::result::Result<T, E>;
