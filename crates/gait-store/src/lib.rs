//! A door's sealed store: the gallery, the passage log, the outbox, the audit trail and backups.
//!
//! See `docs/gallery.md` and `docs/store.md`.

pub mod clock;
mod config;
mod enrol;
mod error;
mod fit;
mod key;
mod live;
mod lockouts;
mod packed;
mod passage;
mod passphrase;
mod profile;
mod record;
mod roster;
mod site;
mod store;
mod subject;
mod time;

pub use config::{Entry, StoreConfig, retention};
pub use enrol::{Cause, Impact, Note, OnProgress, Outcome, Plan, Report, Severity, Stock, SubjectReport, anticipate};
pub use error::Error;
pub use fit::{Preview, Samples, preview, recognised};
pub use gait_core::admission::Standing;
pub use key::{Key, KeySource};
pub use live::{Attempt, LiveEnrolment, LiveProgress, LiveRequest, LiveStage};
pub use lockouts::Lockouts;
pub use packed::PackedWalk;
pub use passage::{Addendum, LoggedPassage, PassageCsv};
pub use passphrase::{Envelope, Passphrase};
pub use profile::{Edit, ProfileWalk, SubjectProfile};
pub use record::{Enrolment, Record, Tombstone};
pub use roster::Roster;
pub use site::{Age, Membership, Parcel, Place, Position, SiteKey};
pub use store::{
    Actor, AuditEntry, Change, Erasure, OutboxCounts, Outgoing, PassageQuery, Received, Restoration, Store, StoreFault,
    Turn, Unsent, Walks, lock,
};
pub use subject::{Origin, RecordingStamp, Refusal, Restriction, StoredWalk, Subject, Uid};
pub use time::{TimeError, parse_time};

/// The outcome of an operation on the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;
