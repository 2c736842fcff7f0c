//! What applying a config did, subject by subject.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::config::Label;
use crate::gallery::Subject;

/// What became of one subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// New to the gallery.
    Enrolled,
    /// Their walks or settings changed.
    Updated,
    /// Nothing changed.
    Unchanged,
    /// No longer in the config, so not recognised.
    Retired,
    /// Left out, because their id was erased.
    Erased,
    /// Not enrolled, or not this config's to change.
    Refused,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Enrolled => "enrolled",
            Self::Updated => "updated",
            Self::Unchanged => "unchanged",
            Self::Retired => "retired",
            Self::Erased => "erased",
            Self::Refused => "refused",
        })
    }
}

/// How much a [`Note`] matters, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The gallery is as it should be, but someone should know this.
    Warning,
    /// Something that the config asks for could not be done.
    Failure,
    /// The config asks for something that cannot be.
    Misconfiguration,
}

/// Something to tell the operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// How much it matters.
    pub severity: Severity,
    /// The cause and the remedy.
    pub text: String,
}

/// One subject's part of a [`Report`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubjectReport {
    /// Who.
    pub id: Label,
    /// What became of them.
    pub outcome: Outcome,
    /// The walks that they now have.
    pub walks: usize,
    /// The recordings that were new or changed, and so were processed.
    pub processed: usize,
    /// Why anything was left out.
    pub notes: Vec<Note>,
}

impl SubjectReport {
    pub(super) fn new(id: &Label, outcome: Outcome, stored: Option<&Subject>) -> Self {
        let walks = stored.map_or(0, |subject| subject.walks.len());
        Self { id: id.clone(), outcome, walks, processed: 0, notes: Vec::new() }
    }

    pub(super) fn note(&mut self, severity: Severity, text: impl fmt::Display) {
        self.notes.push(Note { severity, text: text.to_string() });
    }
}

/// What applying a config did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The config's subjects in its order, then those it has retired.
    pub subjects: Vec<SubjectReport>,
}

impl Report {
    /// The gravest of the notes.
    pub fn worst(&self) -> Option<Severity> {
        self.subjects.iter().flat_map(|subject| &subject.notes).map(|note| note.severity).max()
    }

    /// Logs each note.
    pub fn log(&self) {
        for SubjectReport { id, notes, .. } in &self.subjects {
            for Note { severity, text } in notes {
                match severity {
                    Severity::Warning => tracing::warn!("subject \"{id}\": {text}"),
                    _ => tracing::error!("subject \"{id}\": {text}"),
                }
            }
        }
    }
}
