//! The doors that share this one's gallery.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use gait_store::Store;

use super::{ApiError, Result, State};
use crate::daemon::site::{self, DoorStatus, SiteError};

pub async fn list(site: State) -> Json<Vec<DoorStatus>> {
    Json(site.handle.doors())
}

pub async fn forget(site: State, Path(name): Path<String>) -> Result<StatusCode> {
    let membership = site.handle.gallery().read(Store::membership).await?;
    site::forget(&site.handle.config(), membership.as_ref(), &name).await.map_err(|error| {
        let status = match error {
            SiteError::NoSuchDoor(_) => StatusCode::NOT_FOUND,
            SiteError::InContact(_) | SiteError::NoSection | SiteError::NotJoined => StatusCode::CONFLICT,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        ApiError::new(status, error.to_string())
    })?;
    Ok(StatusCode::NO_CONTENT)
}
