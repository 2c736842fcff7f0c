//! How the daemon is doing.

use std::time::Duration;

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Problem, Result, Role, Site, State};
use crate::config::Badge;
use crate::daemon::http::access::Caller;
use crate::daemon::{SensorState, Status};
use crate::recognition::Params;
use crate::scene::Lane;
use crate::walker::WalkKind;

/// A core that has not answered for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Overview {
    #[serde(flatten)]
    status: Status,
    summary: String,
    version: &'static str,
    role: Role,
    walk: WalkKind,
    lane: Lane,
    recognition: Params,
    badge: Badge,
    retention_days: u32,
}

impl Site {
    /// The status as of a moment ago.
    pub(super) async fn status(&self) -> Result<Status> {
        let mut taken = self.status.subscribe();
        let taken = timeout(STUCK_AFTER, taken.wait_for(Option::is_some)).await;
        let fresh = taken.ok().and_then(|taken| taken.ok()?.clone()).filter(|(at, _)| at.elapsed() < STUCK_AFTER);
        let stuck = || Problem::new(StatusCode::SERVICE_UNAVAILABLE, "recognition has stopped answering");
        fresh.map(|(_, status)| status).ok_or_else(stuck)
    }
}

pub async fn show(site: State, Extension(caller): Extension<Caller>) -> Result<Json<Overview>> {
    let (config, status) = (site.handle.config(), site.status().await?);
    Ok(Json(Overview {
        summary: status.summary(),
        status,
        version: env!("CARGO_PKG_VERSION"),
        role: caller.role,
        walk: config.portal.walk,
        lane: config.portal.lane,
        recognition: config.recognition,
        badge: config.badge,
        retention_days: config.log.retention_days,
    }))
}

/// Anyone may ask this, so it says nothing of who or what is at the door.
pub async fn health(site: State) -> (StatusCode, Json<Value>) {
    let (code, word) = match site.status().await {
        Ok(status) if status.state == SensorState::Lost => (StatusCode::SERVICE_UNAVAILABLE, "sensor_lost"),
        Ok(status) if status.is_stale() => (StatusCode::SERVICE_UNAVAILABLE, "stale"),
        Ok(_) => (StatusCode::OK, "ok"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "stuck"),
    };
    (code, Json(json!({ "status": word })))
}
