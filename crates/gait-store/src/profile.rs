//! A subject as commands and the API show and change them, apart from how they are stored.

use gait_core::Label;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Error, Origin, Result, Standing, Subject, Uid};

/// What there is to say about a subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SubjectProfile {
    /// What events call them.
    pub id: Label,
    /// What people call them.
    pub name: Option<Label>,
    /// Whether they are recognised and admitted now.
    pub standing: Standing,
    /// What enrolled them.
    pub origin: Origin,
    /// When they were enrolled.
    pub enrolled: Timestamp,
    /// From this moment they are not admitted.
    pub expires: Option<Timestamp>,
    /// Where the record of their consent is kept.
    pub consent: Option<Label>,
    /// Their walks, oldest first.
    pub walks: Vec<ProfileWalk>,
}

/// One walk of a [`SubjectProfile`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(description = "One walk of a subject."))]
pub struct ProfileWalk {
    /// Names it in the path of its picture.
    pub uid: Uid,
    /// When it was enrolled.
    pub enrolled: Timestamp,
    /// The recording that it came from, or null if it was taken live or learnt.
    pub recording: Option<String>,
    /// The same for walks that were added together: the uid of the first of them.
    pub sitting: Uid,
    /// Whether a door kept it from a passage, and no operator enrolled it.
    pub learnt: bool,
}

impl SubjectProfile {
    /// The subject as they stand at the door's time `now`.
    pub fn new(subject: Subject, now: Timestamp) -> Self {
        let standing = subject.standing(now);
        let expires = subject.expiry();
        let mut walks = Vec::new();
        for sitting in subject.sittings() {
            walks.extend(sitting.iter().map(|walk| ProfileWalk {
                uid: walk.uid.clone(),
                enrolled: walk.enrolled,
                recording: walk.footage.as_ref().map(|footage| footage.path.display().to_string()),
                sitting: sitting[0].uid.clone(),
                learnt: walk.is_learnt,
            }));
        }
        let Subject { id, name, origin, enrolled, consent, .. } = subject;
        Self { id, name, standing, origin, enrolled, expires, consent, walks }
    }
}

/// Details to change. As in a JSON merge patch, one that is absent stays and one that is null is cleared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Details))]
pub struct Edit {
    /// What people call them.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Label>))]
    pub name: Option<Option<Label>>,
    /// Where the record of their consent is kept.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Label>))]
    pub consent: Option<Option<Label>>,
    /// From this moment they are not admitted.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Timestamp>))]
    pub expires: Option<Option<Timestamp>>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Edit {
    /// Refuses to change details that the next reload would change back.
    pub(crate) fn apply(self, subject: &mut Subject) -> Result<()> {
        if subject.origin != Origin::Live && self != Self::default() {
            let Subject { id, origin, .. } = subject;
            return Err(Error::Refused(format!("the details of \"{id}\" come from {origin}; change them there")));
        }
        subject.name = self.name.unwrap_or(subject.name.take());
        subject.consent = self.consent.unwrap_or(subject.consent.take());
        subject.expires = self.expires.unwrap_or(subject.expires);
        Ok(())
    }
}
