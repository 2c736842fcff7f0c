//! What applying a config did, subject by subject.

use std::fmt;

use gait_core::Label;
use serde::{Deserialize, Serialize};

use crate::Subject;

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
    /// Another's subject, whom this config disables or gives an expiry at this door.
    Restricted,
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
            Self::Restricted => "restricted",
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

/// The kinds of [`Note`]. Each message names no one, so it may go to a system log, from which no one can be erased.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
pub enum Cause {
    #[error("has a recording that gives no walk")]
    NoWalk,
    #[error("has a recording with a walk that seems to be someone else's, which is left out")]
    OtherWalker,
    #[error("walks like another subject, so the door may confuse the two")]
    LookAlike,
    #[error("walks just like someone under another id, and is not enrolled from these recordings")]
    Double,
    #[error("has footage that is missing or unreadable, and keeps their stored walks")]
    FootageAstray,
    #[error("is no longer in the config, and is due for erasure")]
    Retired,
    #[error("was erased, so the entry is ignored")]
    Erased,
    #[error("waits until this door has caught up with its site")]
    AwaitingSite,
    #[error("has a recording that cannot be read")]
    Unreadable,
    #[error("has too few usable walks")]
    TooFewWalks,
    #[error("was changed while the config was being applied; apply it again")]
    ChangedMeanwhile,
    #[error("has no stored walks, and `recordings` that are absent or match no recording")]
    NoFootage,
    #[error("was not enrolled by this config, so the entry can only keep them out")]
    Foreign,
    #[error("was not enrolled by this config, which only keeps them out at this door")]
    Restricted,
    #[error("has a stored record that is damaged")]
    Damaged,
}

impl Cause {
    /// How much it matters.
    pub fn severity(self) -> Severity {
        match self {
            Self::NoWalk
            | Self::OtherWalker
            | Self::LookAlike
            | Self::FootageAstray
            | Self::Retired
            | Self::Erased
            | Self::AwaitingSite
            | Self::Restricted => Severity::Warning,
            Self::Unreadable | Self::TooFewWalks | Self::ChangedMeanwhile | Self::Damaged | Self::Double => {
                Severity::Failure
            }
            Self::NoFootage | Self::Foreign => Severity::Misconfiguration,
        }
    }
}

/// Something to tell the operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// Its kind.
    pub cause: Cause,
    /// The particulars and the remedy.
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

    pub(super) fn note(&mut self, cause: Cause, text: impl fmt::Display) {
        self.notes.push(Note { cause, text: text.to_string() });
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
        self.subjects.iter().flat_map(|subject| &subject.notes).map(|note| note.cause.severity()).max()
    }

    /// Logs each note in full, for whoever ran the command.
    pub fn log(&self) {
        for SubjectReport { id, notes, .. } in &self.subjects {
            notes.iter().for_each(|Note { cause, text }| log(*cause, &format!("subject \"{id}\": {text}")));
        }
    }

    /// Logs each note without saying whom it concerns, for a log that is kept.
    pub fn log_unnamed(&self) {
        for (number, SubjectReport { outcome, notes, .. }) in (1..).zip(&self.subjects) {
            let who =
                if *outcome == Outcome::Retired { "a subject".into() } else { format!("[[subject]] number {number}") };
            notes
                .iter()
                .for_each(|Note { cause, .. }| log(*cause, &format!("{who} {cause}; `gaitd enroll` says more")));
        }
    }

    /// What to say, naming no one, if the config could not be carried out in full.
    pub fn shortfall(&self) -> Option<&'static str> {
        (self.worst() > Some(Severity::Warning)).then_some("not every subject could be enrolled as listed")
    }
}

fn log(cause: Cause, line: &str) {
    match cause.severity() {
        Severity::Warning => tracing::warn!("{line}"),
        Severity::Failure | Severity::Misconfiguration => tracing::error!("{line}"),
    }
}
