//! Verifying who a walker says they are.

use std::time::Duration;

use axum::Json;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use uuid::Uuid;

use super::{Result, State};
use crate::config::Label;
use crate::daemon::{Answer, DaemonError, Denial};

/// The core ends a claim's wait itself, with the next frame. This is for when no frames come.
const OVERDUE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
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
pub async fn make(site: State, Json(Claim { subject }): Json<Claim>) -> Result<Json<Verification>> {
    let (claimed, made) = (subject.clone(), site.handle.time().now);
    let answer = site.handle.with_core(move |core| core.claim(claimed, made)).await?;
    let patience = Duration::from_secs(site.handle.config().badge.before_s.into()) + OVERDUE;
    let answer = timeout(patience, answer).await.unwrap_or(Ok(Denial::NoWalk.into()));
    let Answer { outcome, admit, passage } = answer.map_err(|_| DaemonError::Stopped)?;
    let reason = outcome.err();
    site.counters.claimed(reason);
    Ok(Json(Verification {
        subject,
        verified: outcome.is_ok(),
        admit,
        live: site.handle.is_live(),
        reason,
        explanation: reason.map(|reason| reason.to_string()),
        passage,
    }))
}
