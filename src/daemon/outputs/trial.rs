//! Trying the wiring with no one at the door.

use gait_store::Actor;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::JoinSet;
use uuid::Uuid;

use super::ending::Ending;
use super::message::{Failure, Message};
use super::transport::Transport;
use crate::config::Config;
use crate::config::outputs::{EventName, Output};
use crate::daemon::gallery::Gallery;
use crate::daemon::permit::Permit;
use crate::daemon::{DaemonError, DoorEvent, EventKind};

const ADMIT_FOR: SignedDuration = SignedDuration::from_secs(3);

/// What to try.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputTest {
    /// Tries the output of this name, or all of them, in ways that cannot open a door.
    Harmless(Option<String>),
    /// Sends an admit to the output of this name.
    Admit(String),
}

/// Why a trial cannot be made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum TrialError {
    #[error("there are no outputs; add [mqtt], [[webhook]] or [[command]], and reload any running daemon")]
    NoOutputs,
    #[error("no output is called {name:?}; those in force are: {known}")]
    NoSuchOutput { name: String, known: String },
    #[error("output {0:?} does not have \"admit\" among its `events`")]
    TakesNoAdmits(String),
    #[error(transparent)]
    Daemon(#[from] DaemonError),
}

/// How one output fared.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrialResult {
    /// The output's name.
    pub output: String,
    /// Whether all went well.
    pub ok: bool,
    /// What was done, or what went wrong.
    pub detail: String,
}

impl OutputTest {
    /// The outputs that it concerns.
    pub fn outputs(&self, config: &Config) -> Result<Vec<Output>, TrialError> {
        let all = config.outputs();
        let name = match self {
            _ if all.is_empty() => return Err(TrialError::NoOutputs),
            Self::Harmless(None) => return Ok(all),
            Self::Harmless(Some(name)) | Self::Admit(name) => name.clone(),
        };
        let known = all.iter().map(Output::name).collect::<Vec<_>>().join(", ");
        match all.into_iter().find(|output| output.name() == name) {
            None => Err(TrialError::NoSuchOutput { name, known }),
            Some(output) if matches!(self, Self::Admit(_)) && !takes_admits(&output) => {
                Err(TrialError::TakesNoAdmits(name))
            }
            Some(output) => Ok(vec![output]),
        }
    }

    /// Makes the trial from this process. Nothing is stored or retried.
    pub async fn run(&self, config: &Config) -> Result<Vec<TrialResult>, TrialError> {
        let mut trials = JoinSet::new();
        for (place, output) in self.outputs(config)?.into_iter().enumerate() {
            let (trial, door) = (self.clone(), config.door_name());
            trials.spawn(async move {
                let transport = Transport::for_trial(&output);
                let outcome = trial.try_one(&output, &transport, door).await;
                transport.close(&Ending::Stop).await;
                let (ok, detail) = (outcome.is_ok(), outcome.unwrap_or_else(|failure| failure.to_string()));
                (place, TrialResult { output: output.name().into(), ok, detail })
            });
        }
        let mut results = trials.join_all().await;
        results.sort_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Makes the trial as the daemon, with its user, its sandbox and the configuration in force.
    pub(in crate::daemon) async fn run_in(
        &self,
        config: &Config,
        gallery: &Gallery,
    ) -> Result<Vec<TrialResult>, TrialError> {
        if let Self::Admit(name) = self {
            self.outputs(config)?;
            gallery.write(|store| store.audit_test_admit(Actor::Command)).await?;
            tracing::warn!("sending a test admit to output \"{name}\"");
        }
        self.run(config).await
    }

    async fn try_one(&self, output: &Output, transport: &Transport, door: String) -> Result<String, Failure> {
        let (id, time) = (Uuid::now_v7(), Timestamp::now());
        match self {
            Self::Admit(_) => {
                let expires = time + ADMIT_FOR;
                let permit = Permit::new(time, expires);
                let kind = EventKind::Admit { subject: "test".into(), expires, passage: Uuid::nil(), permit };
                let mut message = Message::of(&DoorEvent { id, time, door, live: true, recording: None, kind });
                message.event["test"] = true.into();
                transport.deliver(&message).await.map(|()| "sent an admit".into())
            }
            Self::Harmless(_) => {
                let event = json!({ "event": "test", "id": id, "time": time, "door": door, "live": false });
                transport.test(event, takes_admits(output)).await
            }
        }
    }
}

fn takes_admits(output: &Output) -> bool {
    output.events().contains(&EventName::Admit)
}
