//! The configuration file: one file here per section. `docs/configuration.md` is the reference.

mod badge;
mod http;
mod learning;
pub mod outputs;
mod portal;
mod site;
mod source;
mod store;
mod subject;

use std::path::{Path, PathBuf};

use gait_core::Label;
use gait_core::admission::{BadgeRules, Policy};
use gait_core::recognition::Params;
use gait_source::kinect::KinectSettings;
use gait_source::toml_file::{TomlError, TomlFile};
use gait_store::{Entry, StoreConfig};
pub use http::Http;
pub use learning::Learning;
pub use portal::Portal;
use serde::Deserialize;
pub use site::{DatabaseAddress, DatabaseUrl, SiteSection};
pub use source::{Source, SourceKind};
pub use store::{Log, StoreSection};

/// Why a configuration cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is unreadable, or one of its lines is wrong.
    #[error(transparent)]
    File(#[from] TomlError),
    /// Values that are out of range or do not go together.
    #[error("{}: {problem}", path.display())]
    Invalid {
        /// The configuration file.
        path: PathBuf,
        /// The key, what is wrong with it, and what to do.
        problem: String,
    },
}

/// A checked configuration, with its paths made absolute.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The file that this came from, which is the origin of its subjects. Empty for the defaults.
    #[serde(skip)]
    pub path: PathBuf,
    /// Whether that file has nothing in it but comments.
    #[serde(skip)]
    pub is_blank: bool,
    /// The folder of the store, its key and the daemon's socket.
    pub state_dir: PathBuf,
    /// This door's name in events. Without one it is the computer's.
    pub door: Option<Label>,
    /// Where the daemon's frames come from.
    pub source: Source,
    /// Which Kinect is used, and how.
    pub kinect: KinectSettings,
    /// How and where people walk.
    pub portal: Portal,
    /// The method, and how strict it is.
    pub recognition: Params,
    /// Whether the door learns with use.
    pub learning: Learning,
    /// Where the store's key is.
    pub store: StoreSection,
    /// What the passage log keeps.
    pub log: Log,
    /// The database through which this door shares its gallery with others.
    pub site: Option<SiteSection>,
    /// The API and console.
    pub http: Http,
    /// The broker that events are published to.
    pub mqtt: Option<outputs::Mqtt>,
    /// The URLs that events are posted to.
    #[serde(rename = "webhook")]
    pub webhooks: Vec<outputs::Webhook>,
    /// The programs that are run on events.
    #[serde(rename = "command")]
    pub commands: Vec<outputs::Command>,
    /// Claims of who a walker is.
    pub badge: BadgeRules,
    /// The people to enrol.
    #[serde(rename = "subject")]
    pub subjects: Vec<Entry>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            is_blank: false,
            state_dir: "state".into(),
            door: None,
            source: Source::default(),
            kinect: KinectSettings::default(),
            portal: Portal::default(),
            recognition: Params::default(),
            learning: Learning::default(),
            store: StoreSection::default(),
            log: Log::default(),
            site: None,
            http: Http::default(),
            mqtt: None,
            webhooks: Vec::new(),
            commands: Vec::new(),
            badge: BadgeRules::default(),
            subjects: Vec::new(),
        }
    }
}

impl Config {
    /// Reads and checks a file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let invalid = |problem| Error::Invalid { path: path.to_owned(), problem };
        let file = TomlFile::read(path)?;
        let mut config: Self = file.parse()?;
        subject::check_ids(&config.subjects, &file)?;
        config.path = locate(path).map_err(|error| invalid(error.to_string()))?;
        config.is_blank = file.is_blank();
        config.check().map_err(invalid)?;
        config.resolve_paths();
        Ok(config)
    }

    /// The folder that relative paths start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// This door's name in events.
    pub fn door_name(&self) -> String {
        let computer = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        self.door.as_ref().map_or_else(computer, ToString::to_string)
    }

    /// What the store needs to know. This copies every entry, so make it once for each piece of work.
    pub fn for_store(&self) -> StoreConfig {
        StoreConfig {
            path: self.path.clone(),
            state_dir: self.state_dir.clone(),
            key_file: self.store.key_file.clone(),
            door: self.door.clone(),
            is_at_site: self.site.is_some(),
            retention_days: self.log.retention_days,
            pipeline: self.portal.settings(),
            recognition: self.recognition,
            subjects: self.subjects.clone(),
        }
    }

    /// What decides, beside who someone is, whether this door opens for them.
    pub fn policy(&self) -> Policy {
        Policy { company: self.portal.company, badge: self.badge }
    }

    /// What no single value can tell. A section with rules of its own adds a line here.
    fn check(&self) -> Result<(), String> {
        if self.state_dir.as_os_str().is_empty() {
            return Err("`state_dir` is empty; name a folder, or leave the key out".into());
        }
        self.source.check()?;
        self.kinect.check().map_err(|problem| format!("[kinect]: {problem}"))?;
        self.portal.check()?;
        self.http.check()?;
        badge::check(self.badge)?;
        if self.badge.required && !self.http.enabled {
            return Err("[badge] is required, but claims come through the API; remove `enabled` under [http]".into());
        }
        self.recognition.check().map_err(|error| format!("[recognition] {error}"))?;
        self.check_outputs()?;
        self.site.iter().try_for_each(|site| site.check(self.door.is_some()))?;
        self.log.check()
    }

    /// A section with paths adds a line here.
    fn resolve_paths(&mut self) {
        let folder = self.folder().to_owned();
        for path in [&mut self.state_dir].into_iter().chain(&mut self.store.key_file).chain(&mut self.kinect.library) {
            *path = folder.join(&path);
        }
        self.resolve_output_paths(&folder);
        let site_files = self.site.iter_mut().flat_map(|site| site.password_file.iter_mut().chain(&mut site.ca_file));
        for path in self.http.tls_certificate.iter_mut().chain(&mut self.http.tls_key).chain(site_files) {
            *path = folder.join(&path);
        }
        let enrolments = self.subjects.iter_mut().flat_map(|subject| &mut subject.recordings);
        for pattern in enrolments.chain(&mut self.source.recordings) {
            pattern.start_from(&folder);
        }
    }
}

/// One spelling for a file however it was reached. A link to the file itself is kept: it is the link that people edit
/// beside, and that stays put when its target is replaced.
fn locate(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}

#[cfg(test)]
mod tests;
