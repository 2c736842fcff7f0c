//! What is handed to an output, and how that can fail.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use crate::config::outputs::Output;
use crate::daemon::net::Unreachable;
use crate::daemon::permit::Permit;
use crate::daemon::{DoorEvent, EventKind};

/// An event as JSON.
#[derive(Debug, Clone)]
pub struct Message {
    pub event: Value,
    /// A record's never expires and is never withdrawn.
    permit: Permit,
}

impl Message {
    pub fn of(event: &DoorEvent) -> Self {
        // By way of text, which keeps a single-precision 1.7 from becoming 1.7000000476837158.
        let json = serde_json::to_string(event).and_then(|text| serde_json::from_str(&text));
        let mut message = Self::record(json.expect("an event is JSON"));
        if let EventKind::Admit { permit, .. } = &event.kind {
            message.permit = permit.clone();
        }
        message
    }

    pub fn record(event: Value) -> Self {
        Self { event, permit: Permit::default() }
    }

    /// When an admit expires. Records do not.
    pub fn deadline(&self) -> Option<Instant> {
        self.permit.deadline()
    }

    /// A field that holds text, or nothing if the event lacks it.
    pub fn field(&self, name: &str) -> &str {
        self.event[name].as_str().unwrap_or_default()
    }

    pub fn is_for(&self, output: &Output) -> bool {
        serde_json::from_value(self.event["event"].clone()).is_ok_and(|name| output.events().contains(&name))
    }

    /// Fails for an admit that has expired or been withdrawn.
    pub fn check_valid(&self) -> Result<(), Failure> {
        if self.permit.is_withdrawn() { Err(Failure::Withdrawn) } else { self.check_fresh() }
    }

    /// Every transport takes the step that cannot be undone through this. It starts only while the message is valid,
    /// and is abandoned if the message is withdrawn.
    pub async fn hand_over<T>(&self, step: impl Future<Output = T>) -> Result<T, Failure> {
        let checked = async {
            self.check_fresh()?;
            Ok(step.await)
        };
        self.permit.guard(checked).await.unwrap_or(Err(Failure::Withdrawn))
    }

    fn check_fresh(&self) -> Result<(), Failure> {
        if self.permit.has_expired() { Err(Failure::late()) } else { Ok(()) }
    }

    /// The moment at which to abandon a delivery that starts now.
    pub fn give_up_at(&self, timeout: Duration) -> Instant {
        let timeout = Instant::now() + timeout;
        self.deadline().map_or(timeout, |deadline| deadline.min(timeout))
    }
}

/// Why a delivery failed. The text names no one and holds no secret, so it may be logged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// Nothing left this process, so even an admit may be tried again.
    #[error("{0}")]
    Unsent(String),
    /// The receiver may or may not have acted.
    #[error("{0}")]
    Unconfirmed(String),
    /// The receiver is there and said no, perhaps to this message alone.
    #[error("{0}")]
    Refused(String),
    /// The receiver has said that it wants nothing more.
    #[error("{0}")]
    Gone(String),
    /// The door took the admit back, which says nothing about the receiver.
    #[error("it was withdrawn, since its subject may no longer enter")]
    Withdrawn,
}

impl From<Unreachable> for Failure {
    fn from(Unreachable(why): Unreachable) -> Self {
        Self::Unsent(why)
    }
}

impl Failure {
    pub fn late() -> Self {
        Self::Unsent("it expired before it could be sent".into())
    }

    /// The same fault, met before the message itself was sent.
    pub fn unsent(self) -> Self {
        Self::Unsent(self.to_string())
    }
}
