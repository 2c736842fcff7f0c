//! Live enrolment, of which a door has one at a time.

use axum::Json;
use axum::http::StatusCode;
use gait_store::{Actor, LiveEnrolment, LiveProgress, LiveRequest};
use tokio::time::timeout;

use super::quality::Graded;
use super::{ApiError, Result, State};

/// Show the present or latest live enrolment
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/enrolment", operation_id = "getEnrolment",
    security(("token" = ["operator"])),
    responses((status = 200, description = "It, or null.", body = Option<LiveProgress>)),
))]
pub async fn show(site: State) -> Json<Option<LiveProgress>> {
    Json(site.handle.gallery().enrolment().borrow().clone())
}

/// Start to take someone's walks
///
/// With an id that is enrolled already, this adds walks. Nothing is stored until it is saved.
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/enrolment", operation_id = "startEnrolment",
    security(("token" = ["operator"])),
    request_body = LiveRequest,
    responses((status = 201, description = "It has started.", body = LiveProgress)),
))]
pub async fn start(site: State, Json(request): Json<LiveRequest>) -> Result<(StatusCode, Json<LiveProgress>)> {
    Ok((StatusCode::CREATED, Json(site.handle.gallery().start_enrolment(request).await?)))
}

/// Cancel the live enrolment, and forget its walks
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/enrolment", operation_id = "cancelEnrolment",
    security(("token" = ["operator"])),
    responses((status = 204, description = "No enrolment is under way.")),
))]
pub async fn cancel(site: State) -> Result<StatusCode> {
    site.handle.gallery().cancel_enrolment().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Store the walks accepted so far
///
/// This first waits two seconds, in which a follower may still come to light. If the walks change meanwhile, it stores
/// nothing and answers 409.
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/enrolment/save", operation_id = "saveEnrolment",
    security(("token" = ["operator"])),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn save(site: State) -> Result<Json<Graded>> {
    let gallery = site.handle.gallery();
    if timeout(LiveEnrolment::SETTLING, gallery.enrolment().changed()).await.is_ok() {
        return Err(ApiError::new(StatusCode::CONFLICT, "the walks have just changed; check them, and save again"));
    }
    Ok(site.grade(gallery.save_enrolment(Actor::Api).await?))
}
