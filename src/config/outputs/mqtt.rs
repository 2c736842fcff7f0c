//! `[mqtt]`: a broker to publish to.

use std::path::PathBuf;

use gait_core::Label;
use serde::Deserialize;

use super::{Address, EventName, Secret};

/// The `[mqtt]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mqtt {
    /// The broker.
    pub url: Address,
    /// Who to log in as.
    pub username: Option<Label>,
    /// The password itself.
    pub password: Option<Secret>,
    /// A file that holds the password.
    pub password_file: Option<PathBuf>,
    /// The authorities to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// A certificate to show the broker.
    pub cert_file: Option<PathBuf>,
    /// That certificate's key.
    pub key_file: Option<PathBuf>,
    /// What every topic starts with. Without one it is `gaitd/` and the door's name.
    pub topic: Option<Label>,
    /// The client's id. Without one it is made from the topic.
    pub client_id: Option<Label>,
    /// The events to publish.
    #[serde(default = "every_event")]
    pub events: Vec<EventName>,
    /// Whether to describe the door to Home Assistant.
    #[serde(default)]
    pub home_assistant: bool,
    /// Where Home Assistant looks for such descriptions, if not in its usual place.
    pub discovery_prefix: Option<Label>,
}

/// Each has a topic of its own, so none can be taken for another.
fn every_event() -> Vec<EventName> {
    vec![EventName::Admit, EventName::Passage, EventName::Alert, EventName::Sensor]
}

impl Mqtt {
    pub(super) fn check(&self) -> Result<(), String> {
        self.url.check("mqtt", self.ca_file.is_some() || self.cert_file.is_some())?;
        let passwords = usize::from(self.password.is_some()) + usize::from(self.password_file.is_some());
        let is_bad = |topic: &str| topic.contains(['+', '#']) || topic.starts_with('$') || topic.ends_with('/');
        let mistakes = [
            (self.url.target.expose() != "/", "`url` has a path; give only the host and port, and use `topic`"),
            (passwords > 1, "both `password` and `password_file` are given; keep one"),
            (passwords > 0 && self.username.is_none(), "a password needs a `username`"),
            (self.cert_file.is_some() != self.key_file.is_some(), "`cert_file` and `key_file` go together"),
            (
                self.topic.iter().chain(&self.discovery_prefix).any(|topic| is_bad(topic)),
                "`topic` and `discovery_prefix` must not hold + or #, start with $ or end with /",
            ),
        ];
        mistakes.into_iter().find(|(made, _)| *made).map_or(Ok(()), |(_, problem)| Err(problem.into()))
    }

    pub(super) fn files(&mut self) -> [&mut Option<PathBuf>; 4] {
        [&mut self.password_file, &mut self.ca_file, &mut self.cert_file, &mut self.key_file]
    }
}
