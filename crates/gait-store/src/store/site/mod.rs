//! The store's side of a site: its key, the door's place in it, and what the door sends and takes in. See
//! `docs/site.md`.
//!
//! Records that come in are [merged](super::merge) as those of a backup are.

mod age;
mod exchange;
mod key;
mod membership;
mod urgency;

pub use self::age::Age;
pub use self::exchange::{Parcel, Received, Turn, Unsent};
pub use self::key::{Place, SiteKey};
pub use self::membership::{Membership, Position};
pub(super) use self::urgency::Urgency;

#[cfg(test)]
mod tests;
