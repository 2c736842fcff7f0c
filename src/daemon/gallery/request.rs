//! What commands ask of the gallery.

use std::path::PathBuf;

use gait_core::Label;
use gait_core::recognition::Params;
use gait_store::{
    Actor, Edit, Impact, Key, LiveRequest, Membership, PassageQuery, Passphrase, Report, Store, SubjectProfile,
    WalkChoice,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::config::Config;

/// A request about the gallery.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GalleryRequest {
    /// Answered with what [`Query::run`] gives.
    Query(Query),
    /// Answered with what [`Order::run`] gives, once it is in force.
    Order(Order),
    /// Applies the subjects of this config file. Answered with [`Applying`]s.
    Apply {
        /// The file.
        path: PathBuf,
        /// Whether to apply it however much it retires or deletes.
        is_confirmed: bool,
    },
    /// A reload, however much it retires or deletes. Answered with a [`Report`].
    ConfirmedReload,
    /// Answered with a [`LiveProgress`](gallery::LiveProgress) every so often, until it is saved or stopped.
    Live(LiveRequest),
    /// Answered with a file.
    Backup(Passphrase),
    /// Followed by a file, and answered with a [`Restoration`](gallery::Restoration).
    Restore(Passphrase),
}

/// How applying a config is going.
#[derive(Debug, Serialize, Deserialize)]
pub enum Applying {
    /// Recordings processed, and of how many.
    Progress(usize, usize),
    /// It is in force.
    Done(Report),
}

/// A question that changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each stands for the store's method of that name")]
pub enum Query {
    Subjects,
    Subject(Label),
    Passages(PassageQuery),
    Audit {
        subject: Option<Label>,
        limit: usize,
    },
    IsErased(Label),
    IsBlank,
    Membership,
    Check,
    /// The [`Impact`] of this config file.
    Impact(PathBuf),
    LacksRevocations,
    CountUnsentRevocations,
    /// The [`Health`](gait_core::recognition::Health) of the gallery under these parameters.
    Health(Params),
}

impl Query {
    /// Answers it.
    pub fn run(self, store: &Store) -> gait_store::Result<Value> {
        Ok(match self {
            Self::Subjects => {
                let now = store.time()?.latest;
                store.subjects()?.into_iter().map(|subject| json!(SubjectProfile::new(subject, now))).collect()
            }
            Self::Subject(id) => json!(SubjectProfile::new(store.subject(&id)?, store.time()?.latest)),
            Self::Passages(query) => json!(store.passages(&query)?),
            Self::Audit { subject, limit } => json!(store.audit_trail(subject.as_deref(), limit)?),
            Self::IsErased(id) => json!(store.is_erased(&id)?),
            Self::IsBlank => json!(store.is_blank()?),
            Self::Membership => json!(store.membership()?),
            Self::Check => json!(store.check()?),
            Self::Impact(path) => {
                let config = Config::load(&path).map_err(|error| gait_store::Error::Refused(error.to_string()))?;
                json!(Impact::of(store, &config.for_store())?)
            }
            Self::LacksRevocations => json!(store.lacks_revocations()),
            Self::CountUnsentRevocations => json!(store.count_unsent_revocations()?),
            Self::Health(params) => json!(store.recogniser(params)?.health()),
        })
    }
}

/// A change that needs nothing more said.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each stands for the store's method of that name")]
pub enum Order {
    Enable(Label),
    Disable(Label),
    Edit(Label, Edit),
    DropWalks(Label, WalkChoice),
    Erase(Label),
    Readmit(Label),
    RotateKey(Option<Key>),
    Join(Box<Membership>),
    Leave { keep_people: bool, drop_unsent: bool },
    Repair,
}

impl Order {
    /// Carries it out.
    pub fn run(self, store: &mut Store) -> gait_store::Result<Value> {
        let by = Actor::Command;
        Ok(match self {
            Self::Enable(id) => json!(SubjectProfile::new(store.set_enabled(by, &id, true)?, store.time()?.latest)),
            Self::Disable(id) => json!(SubjectProfile::new(store.set_enabled(by, &id, false)?, store.time()?.latest)),
            Self::Edit(id, edit) => json!(SubjectProfile::new(store.edit(by, &id, edit)?, store.time()?.latest)),
            Self::DropWalks(id, choice) => {
                json!(SubjectProfile::new(store.drop_walks(by, &id, &choice)?, store.time()?.latest))
            }
            Self::Erase(id) => json!(store.erase(by, &id)?),
            Self::Readmit(id) => json!(store.change(by, |change| change.readmit(&id))?),
            Self::RotateKey(new) => json!(store.rotate_key(by, new)?),
            Self::Join(membership) => json!(store.join(by, &membership)?),
            Self::Leave { keep_people, drop_unsent } => json!(store.leave(by, keep_people, drop_unsent)?),
            Self::Repair => json!(store.repair(by)?),
        })
    }
}
