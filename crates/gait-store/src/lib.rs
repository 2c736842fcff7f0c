//! A door's sealed store: the gallery, the passage log, the outbox, the audit trail and backups.
//!
//! See `docs/gallery.md` and `docs/store.md`.

pub mod clock;
mod config;
mod enrol;
mod error;
mod fit;
mod key;
mod learn;
mod live;
mod lockouts;
mod packed;
mod passage;
mod passphrase;
mod preview;
mod profile;
mod record;
mod roster;
mod store;
mod subject;
mod time;

pub use config::{Entry, StoreConfig, retention};
pub use enrol::{Cause, Impact, Note, OnProgress, Outcome, Plan, Report, Severity, Stock, SubjectReport, anticipate};
pub use error::Error;
pub use fit::{Samples, recognised};
pub use gait_core::admission::Standing;
pub use key::{Key, KeySource};
pub use learn::LearntWalk;
pub use live::{Attempt, LiveEnrolment, LiveProgress, LiveRequest, LiveStage};
pub use lockouts::Lockouts;
pub use packed::PackedWalk;
pub use passage::{Addendum, LoggedPassage, PassageCsv};
pub use passphrase::{Envelope, Passphrase};
pub use preview::{Preview, preview};
pub use profile::{Edit, ProfileWalk, SubjectProfile};
pub use record::{Enrolment, Record, Tombstone};
pub use roster::Roster;
pub use store::{
    Actor, Age, AuditEntry, Change, Erasure, Membership, OutboxCounts, Outgoing, Parcel, PassageQuery, Place, Position,
    Received, Restoration, SiteKey, Store, StoreFault, Turn, Unsent, WalkChoice, Walks, lock,
};
pub use subject::{Origin, RecordingStamp, Refusal, Restriction, StoredWalk, Subject, Uid};
pub use time::{TimeError, parse_time};

/// The outcome of an operation on the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;
