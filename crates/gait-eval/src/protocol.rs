//! Which recordings enrol whom, and which are probes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use gait_core::Label;
use gait_core::recognition::Enrolled;
use gait_source::Pattern;
use gait_source::toml_file::{TomlError, TomlFile};
use gait_source::{SourceError, recordings_in};
use serde::Deserialize;
use toml::Spanned;

/// Why a set of recordings cannot be evaluated.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ProtocolError {
    #[error(transparent)]
    File(#[from] TomlError),
    #[error(transparent)]
    Folder(#[from] SourceError),
    #[error("{}: is used twice; a recording is either one person's enrolment or one probe", .0.display())]
    UsedTwice(PathBuf),
    #[error(
        "{}: has {gallery} gallery recordings and {probes} probes, and needs both; lay it out as PERSON/RECORDING, with \
         at least {} recordings to enrol a person and one more to probe", path.display(), Enrolled::MIN_WALKS
    )]
    TooFew { path: PathBuf, gallery: usize, probes: usize },
}

/// Someone in a set.
#[derive(Debug, Clone, PartialEq)]
pub struct SetPerson {
    /// What the set calls them.
    pub id: String,
    /// The recordings that enrol them. With none, they are always a stranger.
    pub gallery: Vec<PathBuf>,
}

/// A recording to recognise.
#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    /// Who it shows, as an index into the people.
    pub person: usize,
    /// What sets it apart, such as a coat.
    pub condition: String,
    /// Where it is.
    pub path: PathBuf,
}

/// People and probes. No recording is in it twice.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Protocol {
    pub people: Vec<SetPerson>,
    pub probes: Vec<Probe>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProtocolFile {
    #[serde(default)]
    subject: Vec<ProtocolEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProtocolEntry {
    id: Spanned<Label>,
    #[serde(default)]
    gallery: Vec<Spanned<Pattern>>,
    #[serde(default)]
    probes: BTreeMap<Label, Vec<Spanned<Pattern>>>,
}

impl Protocol {
    /// Reads a protocol file.
    pub fn from_file(path: &Path) -> Result<Self, ProtocolError> {
        let file = TomlFile::read(path)?;
        let find = |patterns: Vec<Spanned<Pattern>>| {
            let mut paths = Vec::new();
            for (span, mut pattern) in patterns.into_iter().map(|pattern| (pattern.span(), pattern.into_inner())) {
                pattern.start_from(path.parent().unwrap_or(path));
                match pattern.find() {
                    found if found.is_empty() => {
                        return Err(file.error_at(span, format!("{pattern} matches no recording; correct the path")));
                    }
                    found => paths.extend(found),
                }
            }
            Ok(paths)
        };
        let (mut protocol, mut ids) = (Self::default(), HashSet::new());
        for (person, ProtocolEntry { id, gallery, probes }) in
            file.parse::<ProtocolFile>()?.subject.into_iter().enumerate()
        {
            if !ids.insert(id.get_ref().clone()) {
                return Err(file.error_at(id.span(), "duplicate id; give each person one [[subject]]").into());
            }
            protocol.people.push(SetPerson { id: id.get_ref().to_string(), gallery: find(gallery)? });
            for (condition, patterns) in probes {
                let probe = |path| Probe { person, condition: condition.to_string(), path };
                protocol.probes.extend(find(patterns)?.into_iter().map(probe));
            }
        }
        protocol.checked(path)
    }

    /// Reads a folder laid out as `PERSON/RECORDING`.
    ///
    /// Each person's `first` recordings enrol them. Without that number, those named `enrol*` do or, if the set has none,
    /// the first four, leaving at least one probe.
    pub fn from_folder(folder: &Path, first: Option<usize>) -> Result<Self, ProtocolError> {
        let mut people = Vec::new();
        for person in recordings_in(folder)?.into_iter().filter(|path| path.is_dir()) {
            people.push((name(&person), recordings_in(&person)?));
        }
        people.retain(|(_, recordings)| !recordings.is_empty());
        let is_enrolment = |path: &PathBuf| name(path).to_lowercase().starts_with("enrol");
        let by_name = first.is_none() && people.iter().any(|(_, recordings)| recordings.iter().any(is_enrolment));
        let mut protocol = Self::default();
        for (person, (id, mut recordings)) in people.into_iter().enumerate() {
            let gallery = match first.unwrap_or(Enrolled::RECOMMENDED_WALKS.min(recordings.len() - 1)) {
                _ if by_name => recordings.extract_if(.., |path| is_enrolment(path)).collect(),
                count if (Enrolled::MIN_WALKS..=recordings.len()).contains(&count) => {
                    recordings.drain(..count).collect()
                }
                _ => Vec::new(),
            };
            protocol.people.push(SetPerson { id, gallery });
            protocol.probes.extend(recordings.into_iter().map(|path| Probe {
                person,
                condition: condition(&path),
                path,
            }));
        }
        protocol.checked(folder)
    }

    /// How many recordings there are to read.
    pub fn recordings(&self) -> usize {
        self.enrolments().count() + self.probes.len()
    }

    fn enrolments(&self) -> impl Iterator<Item = &PathBuf> {
        self.people.iter().flat_map(|person| &person.gallery)
    }

    fn checked(self, path: &Path) -> Result<Self, ProtocolError> {
        let mut seen = HashSet::new();
        let mut all = self.enrolments().chain(self.probes.iter().map(|probe| &probe.path));
        if let Some(again) = all.find(|&path| !seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
            return Err(ProtocolError::UsedTwice(again.clone()));
        }
        drop(all);
        match (self.enrolments().count(), self.probes.len()) {
            (1.., 1..) => Ok(self),
            (gallery, probes) => Err(ProtocolError::TooFew { path: path.into(), gallery, probes }),
        }
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// A recording's name without its ending and its closing number, so that `coat-2.mcap` is `coat`.
fn condition(path: &Path) -> String {
    let name = if path.is_dir() { name(path) } else { name(&path.with_extension("")) };
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_. ".contains(c)) {
        "" => "probe".into(),
        stem => stem.into(),
    }
}
