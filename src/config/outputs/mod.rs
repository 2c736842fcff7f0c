//! `[mqtt]`, `[[webhook]]` and `[[command]]`: where events are sent.

mod address;
mod command;
mod mqtt;
mod secret;
mod webhook;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

pub use address::Address;
pub use command::Command;
pub use mqtt::Mqtt;
pub use secret::Secret;
use serde::{Deserialize, Serialize};
pub use webhook::Webhook;

use super::Config;

const MAX_OUTPUTS: usize = 32;
const MAX_TIMEOUT_S: f64 = 300.0;

/// The value of an event's `event` field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum EventName {
    Admit,
    Passage,
    Alert,
    Sensor,
}

/// A receiver that opens a door whenever it is called must not hear of strangers unless that is asked for.
fn admit_alone() -> Vec<EventName> {
    vec![EventName::Admit]
}

/// How long one delivery may take, written in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Timeout(pub Duration);

impl Default for Timeout {
    fn default() -> Self {
        Self(Duration::from_secs(10))
    }
}

impl TryFrom<f64> for Timeout {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        let is_sane = (0.1..=MAX_TIMEOUT_S).contains(&seconds);
        let timeout = is_sane.then(|| Self(Duration::from_secs_f64(seconds)));
        timeout.ok_or_else(|| format!("`timeout_s` must be from 0.1 to {MAX_TIMEOUT_S}"))
    }
}

/// One output of any kind, with all that its behaviour depends on.
#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// A broker, and the name of the door that speaks to it.
    Mqtt(Mqtt, String),
    /// A web server.
    Webhook(Webhook),
    /// A program.
    Command(Command),
}

impl Output {
    /// The name of its section.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Mqtt(..) => "mqtt",
            Self::Webhook(_) => "webhook",
            Self::Command(_) => "command",
        }
    }

    /// What the status, the log and the outbox call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Mqtt(..) => None,
            Self::Webhook(webhook) => webhook.name.as_deref(),
            Self::Command(command) => command.name.as_deref(),
        }
        .unwrap_or(self.kind())
    }

    /// The events that it is sent.
    pub fn events(&self) -> &[EventName] {
        match self {
            Self::Mqtt(mqtt, _) => &mqtt.events,
            Self::Webhook(webhook) => &webhook.events,
            Self::Command(command) => &command.events,
        }
    }
}

impl Config {
    /// Every output.
    pub fn outputs(&self) -> Vec<Output> {
        let mqtt = self.mqtt.iter().map(|mqtt| Output::Mqtt(mqtt.clone(), self.door_name()));
        let webhooks = self.webhooks.iter().cloned().map(Output::Webhook);
        mqtt.chain(webhooks).chain(self.commands.iter().cloned().map(Output::Command)).collect()
    }

    pub(super) fn check_outputs(&self) -> Result<(), String> {
        let (outputs, mut names) = (self.outputs(), HashSet::new());
        if outputs.len() > MAX_OUTPUTS {
            return Err(format!("there are {} outputs, and the most is {MAX_OUTPUTS}", outputs.len()));
        }
        for output in &outputs {
            let name = output.name();
            if !names.insert(name) {
                return Err(format!("two outputs are called \"{name}\"; give each a `name` of its own"));
            }
            let checked = match output {
                _ if output.events().is_empty() => Err("`events` is empty; list some, or remove the output".into()),
                Output::Mqtt(mqtt, _) => mqtt.check(),
                Output::Webhook(webhook) => webhook.check(),
                Output::Command(command) => command.check(),
            };
            checked.map_err(|problem| format!("output \"{name}\": {problem}"))?;
        }
        Ok(())
    }

    pub(super) fn resolve_output_paths(&mut self, folder: &Path) {
        let files = self.mqtt.iter_mut().flat_map(Mqtt::files).chain(self.webhooks.iter_mut().flat_map(Webhook::files));
        for file in files.flatten() {
            *file = folder.join(&file);
        }
        for command in &mut self.commands {
            folder.clone_into(&mut command.folder);
        }
    }
}
