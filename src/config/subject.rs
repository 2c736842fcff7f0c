//! `[[subject]]`: a person to enrol.

use std::collections::HashSet;

use gait_source::toml_file::{TomlError, TomlFile};
use gait_store::Entry;
use serde::Deserialize;

/// Refuses an id that is used twice, on the line of its second use.
pub(super) fn check_ids(subjects: &[Entry], file: &TomlFile) -> Result<(), TomlError> {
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
