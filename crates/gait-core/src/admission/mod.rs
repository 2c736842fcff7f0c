//! Whether the door opens. Who someone is, and where they are, is for the [`pipeline`](crate::pipeline) to say.
//!
//! [`decide`] is the one place that admits anyone: a pure function from a [`Case`] to a [`Ruling`]. A [`Controller`]
//! puts each walker's case to it, frame after frame, until it rules, and writes the outcome into a [`Passage`].

mod claims;
mod conditions;
mod controller;
mod lone_passages;
mod passage;
mod rehearsal;
mod retries;
mod rules;
mod walker;

pub use claims::{Answer, BadgeRules, Denial, check_claim};
pub use conditions::Conditions;
pub use controller::{Alert, Controller, Event, NumberedPassage, Policy};
pub use lone_passages::{LonePassage, LonePassages};
pub use passage::{Concern, Measures, Passage};
pub use rehearsal::Rehearsal;
pub use rules::{
    Awaiting, Case, Claim, CompanyRule, Entrant, GalleryState, Identity, Ruling, Standing, Withheld, decide,
};
