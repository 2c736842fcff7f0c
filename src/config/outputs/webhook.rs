//! `[[webhook]]`: a URL to post events to.

use std::path::PathBuf;

use gait_core::Label;
use serde::Deserialize;

use super::{Address, EventName, Secret, Timeout};

/// One `[[webhook]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// What to call it.
    pub name: Option<Label>,
    /// Where to post.
    pub url: Address,
    /// The signing secret itself.
    pub secret: Option<Secret>,
    /// A file that holds the signing secret.
    pub secret_file: Option<PathBuf>,
    /// A file that holds the value of an `Authorization` header.
    pub authorization_file: Option<PathBuf>,
    /// The authorities to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// The events to post.
    #[serde(default = "super::admit_alone")]
    pub events: Vec<EventName>,
    /// How long to wait for an answer.
    #[serde(default, rename = "timeout_s")]
    pub timeout: Timeout,
    /// Whether an admit without TLS waits for a sign that the receiver is running.
    #[serde(default = "yes")]
    pub check_first: bool,
}

fn yes() -> bool {
    true
}

impl Webhook {
    /// A shell command that prints a new signing secret.
    pub const NEW_SECRET: &str = "echo whsec_$(head -c 32 /dev/urandom | base64)";

    pub(super) fn check(&self) -> Result<(), String> {
        self.url.check("http", self.ca_file.is_some())?;
        if self.secret.is_some() == self.secret_file.is_some() {
            return Err(format!("give either `secret_file` or `secret`; to make a secret, run: {}", Self::NEW_SECRET));
        }
        Ok(())
    }

    pub(super) fn files(&mut self) -> [&mut Option<PathBuf>; 3] {
        [&mut self.secret_file, &mut self.authorization_file, &mut self.ca_file]
    }
}
