//! The three ways out, behind one set of calls.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::command::Runner;
use super::ending::Ending;
use super::health::OutputHealth;
use super::message::{Failure, Message};
use super::mqtt::MqttClient;
use super::webhook::Poster;
use crate::config::outputs::Output;
use crate::daemon::health::Monitor;

/// More than can pass a door before the first of their admits expires.
const ADMITS_AT_ONCE: usize = 8;
const RECHECK_EVERY: Duration = Duration::from_secs(2);

pub(super) enum Transport {
    Mqtt(Box<MqttClient>),
    Webhook(Box<Poster>),
    Command(Box<Runner>),
}

impl Transport {
    pub fn new(output: &Output) -> Self {
        match output.clone() {
            Output::Mqtt(settings, door) => Self::Mqtt(Box::new(MqttClient::new(settings, &door))),
            Output::Webhook(settings) => Self::Webhook(Box::new(Poster::new(settings))),
            Output::Command(settings) => Self::Command(Box::new(Runner::new(settings))),
        }
    }

    /// One that can be used beside the daemon's own, and whose faults are for a person rather than the log.
    pub fn for_trial(output: &Output) -> Self {
        match Self::new(output) {
            Self::Mqtt(client) => Self::Mqtt(Box::new(client.into_guest())),
            Self::Command(runner) => Self::Command(Box::new(runner.quoting_errors())),
            webhook @ Self::Webhook(_) => webhook,
        }
    }

    /// Makes one attempt, in bounded time. An admit is never sent once it has expired or been withdrawn.
    pub async fn deliver(&self, message: &Message) -> Result<(), Failure> {
        match self {
            Self::Mqtt(client) => client.publish(message).await,
            Self::Webhook(poster) => poster.post(message).await,
            Self::Command(runner) => runner.run(message).await,
        }
    }

    /// Delivers a test event, or goes as far as it can without delivering anything, and says what it did.
    ///
    /// A relay may act on any request, whatever it says. On a broker a test has a topic of its own.
    pub async fn test(&self, event: Value, takes_admits: bool) -> Result<String, Failure> {
        const DELIVERED: &str = "delivered a test event";
        const UNSENT: &str = "sent nothing, since that could open the door";
        match self {
            Self::Mqtt(client) => client.test(&event).await.map(|limits| format!("{DELIVERED}{limits}")),
            _ if !takes_admits => self.deliver(&Message::record(event)).await.map(|()| DELIVERED.into()),
            Self::Webhook(poster) => poster.probe().await.map(|()| format!("connected; {UNSENT}")),
            Self::Command(runner) => runner.find_programs().map(|()| format!("found the program; {UNSENT}")),
        }
    }

    /// The moment before which the receiver wants no record. An admit cannot wait, so it is sent regardless.
    pub fn paused_until(&self) -> Option<Instant> {
        if let Self::Webhook(poster) = self { poster.paused_until() } else { None }
    }

    pub fn admits_at_once(&self) -> usize {
        if let Self::Command(runner) = self { runner.settings.max_running } else { ADMITS_AT_ONCE }
    }

    /// Keeps a broker's connection up, signalling `back` after each outage. The others check their files until those
    /// are right, so that a mistake shows before someone is at the door. A command's `after` is repeated until it works.
    pub async fn keep_up(&self, monitor: &Monitor, health: &OutputHealth, back: &Notify) {
        let mut was_wrong = false;
        loop {
            let checked = match self {
                Self::Mqtt(client) => return client.keep_up(monitor, health, back).await,
                Self::Webhook(poster) => poster.check_files().await,
                Self::Command(runner) => runner.make_ready().await,
            };
            if checked.is_err() {
                was_wrong = true;
                health.connected(checked);
                tokio::time::sleep(RECHECK_EVERY).await;
                continue;
            }
            if std::mem::take(&mut was_wrong) && health.connected(Ok(())) {
                back.notify_one();
            }
            let Self::Command(runner) = self else { return };
            runner.after_failed.notified().await;
        }
    }

    /// Asks running commands to stop.
    pub fn interrupt(&self) {
        if let Self::Command(runner) = self {
            runner.interrupt();
        }
    }

    pub async fn close(&self, ending: &Ending) {
        if let Self::Mqtt(client) = self {
            client.close(ending).await;
        }
    }
}
