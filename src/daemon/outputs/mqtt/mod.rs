//! Publishes events and the door's state to a broker.

mod limits;
mod link;
mod topics;

use std::time::Duration;

use link::BrokerLink;
use serde_json::Value;
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, timeout_at};
use topics::Topics;

use super::backoff::Backoff;
use super::ending::Ending;
use super::health::OutputHealth;
use super::message::{Failure, Message};
use crate::config::outputs::{EventName, Mqtt, Output};
use crate::daemon::health::Monitor;
use crate::daemon::net;

const TIMEOUT: Duration = Duration::from_secs(10);
const CHECK_EVERY: Duration = Duration::from_secs(2);
const LONGEST_RECONNECT: Duration = Duration::from_secs(15);
/// How often a broker that retains nothing is told everything again, for subscribers that have come since.
const REPEAT_EVERY: Duration = Duration::from_secs(60);
/// Room for a passage with its candidates, and for any other event, with names of ordinary length.
const PASSAGE_BYTES: usize = 1024;
const OTHER_EVENT_BYTES: usize = 400;

pub(super) struct MqttClient {
    settings: Mqtt,
    topics: Topics,
    client_id: String,
    /// A guest has no last will, and leaves what is retained alone.
    is_guest: bool,
    /// Turns are taken in order, and records one at a time, so an admit waits for one round trip and not for a backlog.
    /// Whoever has the turn takes the session out, so that an exchange which is abandoned resets the connection.
    session: Mutex<Option<BrokerSession>>,
}

struct BrokerSession {
    link: BrokerLink,
    /// The state last published on this connection.
    announced: Option<String>,
    /// When all that is retained was last published.
    described_at: Instant,
}

impl MqttClient {
    pub fn new(settings: Mqtt, door: &str) -> Self {
        let topics = Topics::new(&settings, door);
        let client_id = settings.client_id.as_deref().unwrap_or(&topics.id).to_owned();
        Self { settings, topics, client_id, is_guest: false, session: Mutex::new(None) }
    }

    pub fn into_guest(self) -> Self {
        Self { client_id: format!("{}test", self.client_id), is_guest: true, ..self }
    }

    pub async fn publish(&self, message: &Message) -> Result<(), Failure> {
        let (topic, payload) = (self.topics.of(message.field("event")), message.event.to_string());
        self.exchange(message.give_up_at(TIMEOUT), async |BrokerSession { link, .. }| {
            let Some(expires) = message.deadline() else { return link.publish(&topic, payload, false).await };
            // A broker that has hung would find the admit waiting in its socket when it woke.
            link.ping().await.map_err(Failure::unsent)?;
            message.hand_over(link.publish_fleeting(&topic, payload, expires)).await?
        })
        .await
    }

    /// Publishes a test event, and says what the broker's limits cost the door. Some brokers do not state their limit
    /// on size, so the event is padded with spaces to the size of the door's largest message.
    pub async fn test(&self, event: &Value) -> Result<String, Failure> {
        let topic = self.topics.of("test");
        let sends_passages = self.settings.events.contains(&EventName::Passage);
        let event_bytes = if sends_passages { PASSAGE_BYTES } else { OTHER_EVENT_BYTES };
        let descriptions = self.topics.discovery.iter().map(|(topic, description)| topic.len() + description.len());
        let mut payload = event.to_string();
        let padding = descriptions.fold(event_bytes, usize::max).saturating_sub(payload.len());
        payload += &" ".repeat(padding);
        self.exchange(Instant::now() + TIMEOUT, async |BrokerSession { link, .. }| {
            link.publish(&topic, payload, false).await?;
            Ok(link.limits.consequences())
        })
        .await
    }

    /// Stays connected, and keeps what is retained up to date.
    pub async fn keep_up(&self, monitor: &Monitor, health: &OutputHealth, back: &Notify) {
        let mut backoff = Backoff::up_to(LONGEST_RECONNECT);
        while let Ok(status) = monitor.status().await {
            let state = topics::state_of(&status);
            let outcome =
                self.exchange(Instant::now() + TIMEOUT, async |session| self.announce(session, state).await).await;
            let wait = if outcome.is_ok() {
                backoff.reset();
                CHECK_EVERY
            } else {
                backoff.next()
            };
            if health.connected(outcome) {
                back.notify_one();
            }
            sleep(wait).await;
        }
    }

    /// Signs off, and takes down whatever is retained that the door will not use again.
    pub async fn close(&self, ending: &Ending) {
        let mut stale = self.topics.retained();
        match ending {
            Ending::Stop => stale.clear(),
            Ending::Reload(successor) => {
                if let Some(Output::Mqtt(settings, door)) = successor.as_deref()
                    && settings.url.host == self.settings.url.host
                {
                    let kept = Topics::new(settings, door).retained();
                    stale.retain(|topic| !kept.contains(topic));
                }
            }
        }
        let session = match self.session.lock().await.take() {
            None if !stale.is_empty() => self.connect().await.ok(),
            session => session,
        };
        let Some(BrokerSession { mut link, .. }) = session else { return };
        if !self.is_guest {
            // If these fail the connection has gone, and the last will says as much.
            drop(link.publish(&self.topics.availability(), "offline".into(), true).await);
            for topic in &stale {
                drop(link.publish(topic, String::new(), true).await);
            }
        }
        link.close().await;
    }

    async fn announce(&self, session: &mut BrokerSession, state: String) -> Result<(), Failure> {
        let BrokerSession { link, announced, described_at } = session;
        if !link.limits.retains && described_at.elapsed() >= REPEAT_EVERY {
            *announced = None;
        }
        if announced.as_ref() == Some(&state) {
            return link.ping().await;
        }
        link.publish(&self.topics.state(), state.clone(), true).await?;
        if announced.is_none() {
            link.publish(&self.topics.availability(), "online".into(), true).await?;
            for (topic, description) in &self.topics.discovery {
                link.publish(topic, description.clone(), true).await?;
            }
            *described_at = Instant::now();
        }
        *announced = Some(state);
        Ok(())
    }

    /// Takes a turn on the connection, making one if need be. Only a connection that is in step is kept.
    async fn exchange<T>(
        &self,
        deadline: Instant,
        talk: impl AsyncFnOnce(&mut BrokerSession) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let silence = || net::silence(&self.settings.url);
        let mut turn = timeout_at(deadline, self.session.lock()).await.map_err(|_| Failure::Unsent(silence()))?;
        let mut session = match turn.take() {
            Some(session) => session,
            None => timeout_at(deadline, self.connect()).await.map_err(|_| Failure::Unsent(silence()))??,
        };
        let outcome = timeout_at(deadline, talk(&mut session)).await.map_err(|_| Failure::Unconfirmed(silence()))?;
        *turn = matches!(outcome, Ok(_) | Err(Failure::Refused(_))).then_some(session);
        outcome
    }

    async fn connect(&self) -> Result<BrokerSession, Failure> {
        let will_topic = (!self.is_guest).then(|| self.topics.availability());
        let link = BrokerLink::open(&self.settings, &self.client_id, will_topic.as_deref()).await?;
        Ok(BrokerSession { link, announced: None, described_at: Instant::now() })
    }
}
