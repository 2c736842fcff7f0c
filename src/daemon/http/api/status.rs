//! How the daemon is doing.

use axum::http::StatusCode;
use axum::{Extension, Json};
use gait_core::admission::BadgeRules;
use gait_core::recognition::Params;
use gait_core::scene::Lane;
use gait_core::walker::WalkKind;
use serde::Serialize;

use super::{ApiState, Role, State};
use crate::daemon::http::access::Caller;
use crate::daemon::{ProblemKind, Status};

/// How the daemon is doing, and its settings. The counts are since it started.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Status))]
pub struct Overview {
    #[serde(flatten)]
    status: Status,
    /// One line for people.
    summary: String,
    /// The daemon's version.
    version: &'static str,
    /// The caller's role.
    role: Role,
    walk: WalkKind,
    /// The configuration's `[portal.lane]`.
    lane: Lane,
    /// The configuration's `[recognition]`.
    recognition: Params,
    /// The configuration's `[badge]`.
    badge: BadgeRules,
    /// How long the log keeps a passage.
    retention_days: u32,
}

/// Whether the door is working.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Health))]
pub struct HealthCheck {
    /// All that is wrong, the gravest first.
    problems: Vec<ProblemKind>,
    status: HealthStatus,
}

/// The gravest failure, or `ok`.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
enum HealthStatus {
    Ok,
    #[serde(untagged)]
    Failed(ProblemKind),
}

impl ApiState {
    /// The status as of a moment ago.
    pub(super) async fn status(&self) -> Status {
        let mut taken = self.status.subscribe();
        taken.wait_for(Option::is_some).await.ok().and_then(|status| status.clone()).expect("`self` holds the sender")
    }
}

/// How the daemon is doing
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/status", operation_id = "status",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses((status = 200, description = "Its status.", body = Overview)),
))]
pub async fn show(api: State, Extension(caller): Extension<Caller>) -> Json<Overview> {
    let (config, status) = (api.context.config(), api.status().await);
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

/// Whether the door is working
///
/// Anyone may ask this, so it gives only the kinds of problem, which say nothing of who is at the door.
#[cfg_attr(test, utoipa::path(
    get, path = "/healthz", operation_id = "health",
    responses(
        (status = 200, description = "It is.", body = HealthCheck),
        (status = 503, description = "It is not.", body = HealthCheck),
    ),
))]
pub async fn health(api: State) -> (StatusCode, Json<HealthCheck>) {
    let status = api.status().await;
    let (code, word) = match status.failure() {
        Some(failure) => (StatusCode::SERVICE_UNAVAILABLE, HealthStatus::Failed(failure.kind)),
        None => (StatusCode::OK, HealthStatus::Ok),
    };
    (code, Json(HealthCheck { problems: status.problem_kinds(), status: word }))
}
