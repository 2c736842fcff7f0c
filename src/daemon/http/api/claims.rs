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
use crate::daemon::{ClaimEvent, DaemonError, DoorEvent, EventKind};

/// The core ends a claim's wait itself, for the walker and then for their company. This is for when no frames come.
const OVERDUE: Duration = Duration::from_secs(8);

/// Who a walker says they are.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct ClaimRequest {
    /// The id of the subject whose badge was read.
    subject: Label,
}

/// The outcome of a claim.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct Verification {
    /// Who was claimed.
    subject: Label,
    /// A lone walker matched the subject, who may enter.
    verified: bool,
    /// This claim signalled the door.
    admit: bool,
    /// False from a replay source.
    live: bool,
    /// Why the claim is not verified, if it is not.
    reason: Option<Denial>,
    /// The reason in words.
    explanation: Option<String>,
    /// The walk that it was judged against.
    passage: Option<Uuid>,
}

/// Verify who a walker says they are
///
/// Send this as a badge is read, just before or after the walk. The answer comes once a walk is judged, or none can be.
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/claims", operation_id = "claim",
    security(("token" = ["operator"]), ("token" = ["badge"])),
    request_body = ClaimRequest,
    responses((status = 200, description = "The outcome, whether or not it is verified.", body = Verification)),
))]
pub async fn make(api: State, Json(ClaimRequest { subject }): Json<ClaimRequest>) -> Result<Json<Verification>> {
    let (claimed, made) = (subject.clone(), api.context.time().now);
    let events = api.engine.events();
    let ticket = api.engine.with_core(move |core| core.claim(&claimed, made)).await?;
    let patience = Duration::from_secs(api.context.config().badge.before_s.into()) + OVERDUE;
    let answer = timeout(patience, answer_to(ticket, events)).await.ok().transpose()?;
    let reason = answer.as_ref().map_or(Some(Denial::NoWalk), |answer| answer.reason);
    Ok(Json(Verification {
        subject,
        verified: reason.is_none(),
        admit: answer.as_ref().is_some_and(|answer| answer.admit),
        live: api.context.is_live(),
        reason,
        explanation: reason.map(|reason| reason.to_string()),
        passage: answer.and_then(|answer| answer.passage),
    }))
}

async fn answer_to(ticket: u64, mut events: Receiver<Arc<DoorEvent>>) -> Result<ClaimEvent, DaemonError> {
    loop {
        match events.recv().await.as_deref() {
            Ok(DoorEvent { kind: EventKind::Claim(claim), .. }) if claim.ticket == ticket => return Ok(claim.clone()),
            Ok(_) | Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return Err(DaemonError::Stopped),
        }
    }
}
