//! What is stored about a person. These types are the store's format: see `docs/store.md` before changing them.

use std::fmt;
use std::path::PathBuf;

use gait_core::Label;
use gait_core::admission::Standing;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The walks of one sitting are stored in one go, and so are dated within this of each other.
const SAME_SITTING: SignedDuration = SignedDuration::from_millis(50);

/// A random name for a stored thing, the same in every copy of it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Uid(pub(crate) String);

impl Uid {
    pub(crate) fn generate() -> Self {
        Self(format!("{:032x}", rand::random::<u128>()))
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What enrolled a subject, and so what may change them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Origin {
    /// A `[[subject]]` entry.
    Config {
        /// The file that holds it.
        path: String,
    },
    /// Walks taken live, at any door of the site.
    Live,
    /// A `[[subject]]` entry at another door of the site.
    Door {
        /// That door's name.
        name: String,
    },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config { path } => f.write_str(path),
            Self::Live => f.write_str("live enrolment"),
            Self::Door { name } => write!(f, "the config of the door {name}"),
        }
    }
}

/// A recording as it was when it was processed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordingStamp {
    /// From the config's folder if it is inside it, so that a site can be moved whole.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Changes when the recording does, or the settings that it was processed with.
    pub fingerprint: String,
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// One walk of an enrolment. Its surfaces are stored apart, under its uid.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredWalk {
    /// Names the surfaces.
    pub uid: Uid,
    /// When it was enrolled.
    pub enrolled: Timestamp,
    /// The recording that it came from. `None` for a walk taken live, or learnt.
    pub footage: Option<RecordingStamp>,
    /// Whether a door kept it from a passage, and no operator enrolled it.
    #[serde(default, rename = "learnt", skip_serializing_if = "std::ops::Not::not")]
    pub is_learnt: bool,
}

impl StoredWalk {
    /// A walk enrolled now.
    pub fn new(footage: Option<RecordingStamp>) -> Self {
        Self { uid: Uid::generate(), enrolled: Timestamp::now(), footage, is_learnt: false }
    }
}

/// A recording that gave no walk, or one that was left out, remembered so that it is not processed again.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Refusal {
    /// The recording.
    pub footage: RecordingStamp,
    /// Why. It names no one, since they may be erased.
    pub reason: String,
    /// Whether it has a walk, which seems to be another person's.
    #[serde(default, rename = "doubted", skip_serializing_if = "std::ops::Not::not")]
    pub is_doubted: bool,
}

/// What a config at this door says against someone whom it did not enrol.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restriction {
    /// The config's file.
    pub config: String,
    /// False if it keeps them out.
    pub enabled: bool,
    /// From this moment it keeps them out.
    pub expires: Option<Timestamp>,
}

/// An enrolled person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// Names this enrolment. Someone enrolled under the id of an erased subject has another.
    pub uid: Uid,
    /// What events call them.
    pub id: Label,
    /// What people call them.
    pub name: Option<Label>,
    /// Where the record of their consent is kept.
    pub consent: Option<Label>,
    /// What enrolled them.
    pub origin: Origin,
    /// When that was.
    pub enrolled: Timestamp,
    /// What their origin says.
    pub enabled: bool,
    /// Disabled by an operator, which no reload of a config undoes.
    pub suspended: bool,
    /// From this moment they are not admitted.
    pub expires: Option<Timestamp>,
    /// When they were taken out of their config.
    pub retired: Option<Timestamp>,
    /// Their walks, oldest first.
    pub walks: Vec<StoredWalk>,
    /// Their recordings that gave no walk.
    pub refusals: Vec<Refusal>,
    /// These hold at this door only, so they are stored apart from the record.
    #[serde(skip)]
    pub restrictions: Vec<Restriction>,
}

impl Subject {
    /// Someone enrolled now, as yet with no walks.
    pub fn new(id: Label, origin: Origin) -> Self {
        Self {
            uid: Uid::generate(),
            id,
            name: None,
            consent: None,
            origin,
            enrolled: Timestamp::now(),
            enabled: true,
            suspended: false,
            expires: None,
            retired: None,
            walks: Vec::new(),
            refusals: Vec::new(),
            restrictions: Vec::new(),
        }
    }

    /// The walks that an operator enrolled, by config or live.
    pub fn enrolled_walks(&self) -> impl Iterator<Item = &StoredWalk> {
        self.walks.iter().filter(|walk| !walk.is_learnt)
    }

    /// The walks that doors have learnt.
    pub fn learnt_walks(&self) -> impl Iterator<Item = &StoredWalk> {
        self.walks.iter().filter(|walk| walk.is_learnt)
    }

    /// Their walks, in runs that were added together. Each learnt walk is a run of its own.
    pub fn sittings(&self) -> impl Iterator<Item = &[StoredWalk]> {
        self.walks.chunk_by(|one, next| {
            let is_same_way = !one.is_learnt && !next.is_learnt && one.footage.is_some() == next.footage.is_some();
            is_same_way && next.enrolled.duration_since(one.enrolled).abs() < SAME_SITTING
        })
    }

    /// From this moment they are not admitted at this door.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.restrictions.iter().filter_map(|restriction| restriction.expires).chain(self.expires).min()
    }

    /// How a config keeps them out, and which, if one does.
    pub(crate) fn barred_by_config(&self) -> Option<(Standing, String)> {
        if self.retired.is_some() {
            return Some((Standing::Retired, self.origin.to_string()));
        }
        let other = || Some(self.restrictions.iter().find(|restriction| !restriction.enabled)?.config.clone());
        let config = if self.enabled { other() } else { Some(self.origin.to_string()) };
        config.map(|config| (Standing::Disabled, config))
    }

    /// Whether they are recognised and admitted at the time `now`.
    pub fn standing(&self, now: Timestamp) -> Standing {
        if self.retired.is_some() {
            Standing::Retired
        } else if self.suspended || self.barred_by_config().is_some() {
            Standing::Disabled
        } else if self.expiry().is_some_and(|expires| expires <= now) {
            Standing::Expired
        } else {
            Standing::Active
        }
    }
}
