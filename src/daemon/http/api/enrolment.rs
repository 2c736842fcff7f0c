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
pub async fn show(api: State) -> Json<Option<LiveProgress>> {
    Json(api.gallery.enrolment().borrow().clone())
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
pub async fn start(api: State, Json(request): Json<LiveRequest>) -> Result<(StatusCode, Json<LiveProgress>)> {
    Ok((StatusCode::CREATED, Json(api.gallery.start_enrolment(request).await?)))
}

/// Cancel the live enrolment, and forget its walks
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/enrolment", operation_id = "cancelEnrolment",
    security(("token" = ["operator"])),
    responses((status = 204, description = "No enrolment is under way.")),
))]
pub async fn cancel(api: State) -> Result<StatusCode> {
    api.gallery.cancel_enrolment().await?;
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
pub async fn save(api: State) -> Result<Json<Graded>> {
    let gallery = &api.gallery;
    if timeout(LiveEnrolment::SETTLING, gallery.enrolment().changed()).await.is_ok() {
        return Err(ApiError::new(StatusCode::CONFLICT, "the walks have just changed; check them, and save again"));
    }
    Ok(api.grade(gallery.save_enrolment(Actor::Api).await?))
}
