//! Keeps a door in step with its site, through a PostgreSQL database that holds only sealed rows. See `docs/site.md`.
//!
//! ```text
//! store's queue ──▶ Delivery ──▶ database ──NOTIFY, or a poll──▶ Exchange ──▶ Gallery::amend
//!                                                                   └─ caught up ──▶ SiteLink ──lease──▶ core
//! ```
//!
//! The rules of merging are the gallery's. This module only carries records, and knows how old its news is.

mod admin;
mod agent;
mod connection;
mod database;
mod delivery;
mod doors;
mod error;
mod exchange;
mod lease;
mod link;
mod pace;
mod run;

pub use admin::{Office, forget};
pub(super) use agent::serve;
pub use doors::{DoorState, DoorStatus, SiteStatus};
pub use error::SiteError;
pub(super) use link::SiteLink;

type Result<T, E = SiteError> = std::result::Result<T, E>;
