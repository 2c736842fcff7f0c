//! `[[subject]]`: a person to enrol.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::{Label, Pattern};
use crate::toml_file::{TomlError, TomlFile};

/// One `[[subject]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// What events call the person.
    pub id: Label,
    /// What people call them.
    pub name: Option<Label>,
    /// Recordings of them walking alone.
    #[serde(default)]
    pub recordings: Vec<Pattern>,
    /// When false they are still recognised, but not admitted.
    #[serde(default = "enabled_by_default")]
    pub enabled: bool,
    /// From this moment they are not admitted.
    #[serde(default, deserialize_with = "super::time::deserialize")]
    pub expires: Option<Timestamp>,
    /// Where the record of their consent is kept.
    pub consent: Option<Label>,
}

impl Subject {
    /// Whether it keeps the person out, now or later.
    pub fn restricts(&self) -> bool {
        !self.enabled || self.expires.is_some()
    }

    /// Whether that is all it does, so that it makes sense for someone who was enrolled in another way.
    pub fn only_restricts(&self) -> bool {
        self.restricts() && self.recordings.is_empty() && self.name.is_none() && self.consent.is_none()
    }
}

fn enabled_by_default() -> bool {
    true
}

/// Refuses an id that is used twice, on the line of its second use.
pub(super) fn check_ids(subjects: &[Subject], file: &TomlFile) -> Result<(), TomlError> {
    #[derive(Deserialize)]
    struct Places {
        subject: Vec<Place>,
    }
    #[derive(Deserialize)]
    struct Place {
        id: toml::Spanned<String>,
    }

    let mut seen = HashSet::new();
    let Some(second) = subjects.iter().position(|subject| !seen.insert(&subject.id)) else { return Ok(()) };
    let id = &file.parse::<Places>()?.subject[second].id;
    let problem = format!("duplicate id \"{id}\"; give each person one [[subject]], with an id of their own");
    Err(file.error_at(id.span(), problem))
}
