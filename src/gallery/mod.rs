//! Who is enrolled: the sealed store, and the ways into and out of it. See `docs/gallery.md` and `docs/store.md`.

mod enrol;
mod error;
mod fit;
mod key;
mod live;
mod packed;
mod passage;
mod passphrase;
mod profile;
mod record;
mod roster;
mod site;
mod store;
mod subject;

pub use enrol::{Cause, Impact, Note, Outcome, Plan, Progress, Report, Severity, Stock, SubjectReport, anticipate};
pub(crate) use enrol::{Unusable, walks_in};
pub use error::Error;
pub use fit::{Preview, Samples, preview};
pub use key::{Key, KeySource};
pub use live::{Attempt, LiveEnrolment, LiveProgress, LiveRequest, LiveStage};
pub use packed::PackedWalk;
pub use passage::{Addendum, LoggedPassage, PassageCsv};
pub use passphrase::{Envelope, Passphrase};
pub use profile::{Edit, Profile, ProfileWalk};
pub use record::{Enrolment, Record, Tombstone};
pub use roster::Roster;
pub use site::{Age, Membership, Parcel, Place, Position, SiteKey};
#[cfg(test)]
pub(crate) use store::tests as testing;
pub use store::{
    Actor, AuditEntry, Change, Erasure, OutboxCounts, Outgoing, PassageQuery, Received, Restoration, Store, StoreFault,
    Turn, Unsent, Walks,
};
pub use subject::{Footage, Origin, Refusal, Restriction, StoredWalk, Subject, Uid};

pub use crate::admission::Standing;

/// The outcome of a gallery operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;
