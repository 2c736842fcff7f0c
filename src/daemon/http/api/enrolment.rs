//! Live enrolment, of which a door has one at a time.

use axum::Json;
use axum::http::StatusCode;
use gait_store::{Actor, LiveEnrolment, LiveProgress, LiveRequest};
use tokio::time::timeout;

use super::quality::Graded;
use super::{ApiError, Result, State};

pub async fn show(site: State) -> Json<Option<LiveProgress>> {
    Json(site.handle.gallery().enrolment().borrow().clone())
}

pub async fn start(site: State, Json(request): Json<LiveRequest>) -> Result<(StatusCode, Json<LiveProgress>)> {
    Ok((StatusCode::CREATED, Json(site.handle.gallery().start_enrolment(request).await?)))
}

pub async fn cancel(site: State) -> Result<StatusCode> {
    site.handle.gallery().cancel_enrolment().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Saves only the walks that the caller has seen, and only once no follower can take the last one back.
pub async fn save(site: State) -> Result<Json<Graded>> {
    let gallery = site.handle.gallery();
    if timeout(LiveEnrolment::SETTLING, gallery.enrolment().changed()).await.is_ok() {
        return Err(ApiError::new(StatusCode::CONFLICT, "the walks have just changed; check them, and save again"));
    }
    Ok(site.grade(gallery.save_enrolment(Actor::Api).await?))
}
