//! Verifying who a walker says they are.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use gait_core::Label;
use gait_core::admission::Denial;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::timeout;
use uuid::Uuid;

use super::{Result, State};
use crate::daemon::{ClaimEvent, DaemonError, Event, EventKind};

/// The core ends a claim's wait itself, for the walker and then for their company. This is for when no frames come.
const OVERDUE: Duration = Duration::from_secs(8);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClaimRequest {
    subject: Label,
}

#[derive(Serialize)]
pub struct Verification {
    subject: Label,
    verified: bool,
    admit: bool,
    live: bool,
    reason: Option<Denial>,
    explanation: Option<String>,
    passage: Option<Uuid>,
}

/// Answers once a walk has been judged against the claim, or none can be.
pub async fn make(site: State, Json(ClaimRequest { subject }): Json<ClaimRequest>) -> Result<Json<Verification>> {
    let (claimed, made) = (subject.clone(), site.handle.time().now);
    let events = site.handle.events();
    let ticket = site.handle.with_core(move |core| core.claim(&claimed, made)).await?;
    let patience = Duration::from_secs(site.handle.config().badge.before_s.into()) + OVERDUE;
    let answer = timeout(patience, answer_to(ticket, events)).await.ok().transpose()?;
    let reason = answer.as_ref().map_or(Some(Denial::NoWalk), |answer| answer.reason);
    Ok(Json(Verification {
        subject,
        verified: reason.is_none(),
        admit: answer.as_ref().is_some_and(|answer| answer.admit),
        live: site.handle.is_live(),
        reason,
        explanation: reason.map(|reason| reason.to_string()),
        passage: answer.and_then(|answer| answer.passage),
    }))
}

async fn answer_to(ticket: u64, mut events: Receiver<Arc<Event>>) -> Result<ClaimEvent, DaemonError> {
    loop {
        match events.recv().await.as_deref() {
            Ok(Event { kind: EventKind::Claim(claim), .. }) if claim.ticket == ticket => return Ok(claim.clone()),
            Ok(_) | Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return Err(DaemonError::Stopped),
        }
    }
}
