//! The three ways out, behind one set of calls.

use std::time::Duration;

use tokio::sync::Notify;

use super::command::Runner;
use super::health::Health;
use super::lanes::Ending;
use super::message::{Failure, Message};
use super::mqtt::Client;
use super::webhook::Poster;
use crate::config::outputs::Output;
use crate::daemon::Handle;

/// More than can pass a door before the first of their admits expires.
const ADMITS_AT_ONCE: usize = 8;
const RECHECK_EVERY: Duration = Duration::from_secs(2);

pub enum Transport {
    Mqtt(Box<Client>),
    Webhook(Poster),
    Command(Runner),
}

impl Transport {
    pub fn new(output: &Output) -> Self {
        match output.clone() {
            Output::Mqtt(settings, door) => Self::Mqtt(Box::new(Client::new(settings, &door))),
            Output::Webhook(settings) => Self::Webhook(Poster(settings)),
            Output::Command(settings) => Self::Command(Runner::new(settings)),
        }
    }

    /// One that can be used beside the daemon's own, and whose faults are for a person rather than the log.
    pub fn for_trial(output: &Output) -> Self {
        match Self::new(output) {
            Self::Mqtt(client) => Self::Mqtt(Box::new(client.into_guest())),
            Self::Command(runner) => Self::Command(runner.quoting_errors()),
            webhook @ Self::Webhook(_) => webhook,
        }
    }

    /// Makes one attempt, in bounded time. An admit is never sent once it has expired.
    pub async fn deliver(&self, message: &Message) -> Result<(), Failure> {
        match self {
            Self::Mqtt(client) => client.publish(message).await,
            Self::Webhook(poster) => poster.post(message).await,
            Self::Command(runner) => runner.run(message).await,
        }
    }

    /// Goes as far as it can without delivering anything, and says how far that was.
    pub async fn probe(&self) -> Result<&'static str, Failure> {
        match self {
            Self::Mqtt(client) => client.probe().await.map(|()| "logged in"),
            Self::Webhook(poster) => poster.probe().await.map(|()| "connected"),
            Self::Command(runner) => runner.program().map(|_| "found the program"),
        }
    }

    pub fn admits_at_once(&self) -> usize {
        if let Self::Command(runner) = self { runner.settings.max_running } else { ADMITS_AT_ONCE }
    }

    /// Keeps a broker's connection up, signalling `back` after each outage. The others check their files until those
    /// are right, so that a mistake shows before someone is at the door.
    pub async fn keep_up(&self, handle: &Handle, health: &Health, back: &Notify) {
        let mut was_wrong = false;
        loop {
            let checked = match self {
                Self::Mqtt(client) => return client.keep_up(handle, health, back).await,
                Self::Webhook(poster) => poster.check_files().await,
                Self::Command(runner) => runner.program().map(drop),
            };
            if checked.is_ok() {
                break;
            }
            was_wrong = true;
            health.connected(checked);
            tokio::time::sleep(RECHECK_EVERY).await;
        }
        if was_wrong && health.connected(Ok(())) {
            back.notify_one();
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
