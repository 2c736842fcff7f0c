//! The event stream, as server-sent events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, Sse};
use gait_core::recognition::Reason;
use gait_store::PassageQuery;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use tokio::time::timeout;
use uuid::Uuid;

use super::passages::BATCH;
use super::{ApiError, ApiState, Result, State, produce};
use crate::daemon::http::access::Caller;
use crate::daemon::http::journal::Subscription;
use crate::daemon::{DaemonError, DoorEvent, EventKind};

/// A quiet stream sends a comment this often, by which either end notices that the other has gone.
const HEARTBEAT: Duration = Duration::from_secs(10);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
/// An event's time is read just before its id is made, and never this long before.
const STAMPING: SignedDuration = SignedDuration::from_secs(10);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct StreamOptions {
    /// Resume after this event, for a client that cannot set `Last-Event-ID`.
    #[cfg_attr(test, param(value_type = Option<Uuid>))]
    after: Option<String>,
    /// Add an explanation to each passage.
    #[serde(default)]
    #[cfg_attr(test, param(default = false))]
    explain: bool,
}

/// Follow the events
///
/// Resuming gives the passages, alerts and sensor events that were missed, and never an admit.
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/events", operation_id = "events",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    params(
        ("Last-Event-ID" = Option<Uuid>, Header, nullable = false, description = "Resume after this event."),
        StreamOptions,
    ),
    responses(
        (status = 200, description = "Server-sent events, each with an Event as its data.", content_type = "text/event-stream"),
    ),
))]
pub async fn stream(
    api: State,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    Query(StreamOptions { after, explain }): Query<StreamOptions>,
) -> Result<impl IntoResponse> {
    let last_seen = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let cursor = last_seen.or(after).filter(|id| !id.is_empty()).map(|id| parse_cursor(&id)).transpose()?;
    let journal = api.journal.subscribe().ok_or(DaemonError::Stopped)?;
    let events = produce(&api, |out| Subscriber { api: api.0.clone(), caller, explain, out }.serve(cursor, journal))?;
    // The header asks nginx to pass each event on at once.
    Ok(([("x-accel-buffering", "no")], Sse::new(events)))
}

/// An event's id, and a time before which no later event can be.
fn parse_cursor(id: &str) -> Result<(Uuid, Timestamp)> {
    let cursor = id.parse::<Uuid>().ok().and_then(|id| {
        let made = Timestamp::from_second(id.get_timestamp()?.to_unix().0.try_into().ok()?).ok()?;
        Some((id, made - STAMPING))
    });
    cursor.ok_or_else(|| ApiError::new(StatusCode::BAD_REQUEST, "resume with the id of an event, or with none"))
}

/// Going by way of text keeps a measure of 1.8 from widening to 1.7999999523.
fn as_json(event: &impl Serialize) -> Option<Value> {
    serde_json::to_string(event).ok()?.parse().ok()
}

/// Each method gives `None` when the stream should end.
struct Subscriber {
    api: Arc<ApiState>,
    caller: Caller,
    explain: bool,
    out: Sender<Result<sse::Event, Infallible>>,
}

impl Subscriber {
    async fn serve(self, cursor: Option<(Uuid, Timestamp)>, journal: Subscription) -> Option<()> {
        let Subscription { recent, latest, mut live } = journal;
        if let Some(cursor) = cursor {
            self.catch_up(cursor, recent, latest).await?;
        }
        // This gives a place to resume from even to a client that has seen no event yet.
        self.send(sse::Event::default().id(latest.to_string()).retry(RECONNECT_AFTER)).await?;
        loop {
            match timeout(HEARTBEAT, live.recv()).await {
                // A client that has fallen too far behind is let go, and resumes.
                Ok(event) => self.send_live(&*event.ok()?).await?,
                Err(_) => self.send(sse::Event::default().comment("")).await?,
            }
        }
    }

    /// Sends, in order, the events after `seen` up to `latest`: the log's passages, and the journal's other events.
    async fn catch_up(
        &self,
        (seen, since): (Uuid, Timestamp),
        mut recent: VecDeque<Arc<DoorEvent>>,
        latest: Uuid,
    ) -> Option<()> {
        recent.retain(|event| event.id > seen);
        let mut after = Some(seen.to_string());
        while after.is_some() {
            let query = PassageQuery { after, here: true, since: Some(since), limit: BATCH, ..PassageQuery::default() };
            let page = self.api.page(query).await.ok()?;
            after = page.last().map(|passage| passage.id.clone());
            // A claim that met no walk is in the log, but was no passage event.
            for passage in page.into_iter().filter(|logged| logged.passage.reason != Some(Reason::NoWalk)) {
                let Some(id) = passage.id.parse().ok().filter(|&id: &Uuid| seen < id && id <= latest) else { continue };
                while let Some(event) = recent.pop_front_if(|event| event.id <= id) {
                    if event.id != id {
                        self.send_live(&event).await?;
                    }
                }
                let mut event = as_json(&passage)?;
                event["event"] = "passage".into();
                self.send_json(id, "passage", self.explained(event, passage.explain())).await?;
            }
        }
        for event in recent {
            self.send_live(&event).await?;
        }
        Some(())
    }

    async fn send_live(&self, event: &DoorEvent) -> Option<()> {
        // Wait for the client first, so that an admit cannot expire between the check and the sending.
        drop(self.out.reserve().await.ok()?);
        if event.kind.is_void() {
            return Some(());
        }
        let json = match &event.kind {
            EventKind::Passage(passage) => self.explained(as_json(event)?, passage.explain()),
            _ => as_json(event)?,
        };
        self.send_json(event.id, event.kind.name(), json).await
    }

    fn explained(&self, mut passage: Value, explanation: Option<String>) -> Value {
        if self.explain {
            passage["explanation"] = explanation.into();
        }
        passage
    }

    async fn send_json(&self, id: Uuid, name: &str, event: Value) -> Option<()> {
        self.send(sse::Event::default().id(id.to_string()).event(name).data(event.to_string())).await
    }

    async fn send(&self, message: sse::Event) -> Option<()> {
        let place = self.out.reserve().await.ok()?;
        self.api.access.still_admits(&self.caller).then(|| place.send(Ok(message)))
    }
}
