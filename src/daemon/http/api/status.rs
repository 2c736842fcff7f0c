//! How the daemon is doing.

use axum::http::StatusCode;
use axum::{Extension, Json};
use gait_core::admission::BadgeRules;
use gait_core::recognition::Params;
use gait_core::scene::Lane;
use gait_core::walker::WalkKind;
use serde::Serialize;
use serde_json::{Value, json};

use super::{ApiState, Role, State};
use crate::daemon::Status;
use crate::daemon::http::access::Caller;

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
    badge: BadgeRules,
    retention_days: u32,
}

impl ApiState {
    /// The status as of a moment ago.
    pub(super) async fn status(&self) -> Status {
        let mut taken = self.status.subscribe();
        taken.wait_for(Option::is_some).await.ok().and_then(|status| status.clone()).expect("`self` holds the sender")
    }
}

pub async fn show(site: State, Extension(caller): Extension<Caller>) -> Json<Overview> {
    let (config, status) = (site.handle.config(), site.status().await);
    Json(Overview {
        summary: status.summary(),
        status,
        version: env!("CARGO_PKG_VERSION"),
        role: caller.role,
        walk: config.portal.walk,
        lane: config.portal.lane,
        recognition: config.recognition,
        badge: config.badge,
        retention_days: config.log.retention_days,
    })
}

/// Anyone may ask this, so it gives only the kinds of problem, which say nothing of who is at the door.
pub async fn health(site: State) -> (StatusCode, Json<Value>) {
    let status = site.status().await;
    let (code, word) = match status.failure() {
        Some(failure) => (StatusCode::SERVICE_UNAVAILABLE, json!(failure.kind)),
        None => (StatusCode::OK, json!("ok")),
    };
    (code, Json(json!({ "status": word, "problems": status.problem_kinds() })))
}
