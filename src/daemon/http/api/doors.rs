//! The doors that share this one's gallery.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use gait_store::Store;

use super::{ApiError, Result, State};
use crate::daemon::site::{self, DoorStatus, SiteError};

/// List the doors of the site
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/doors", operation_id = "listDoors",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses(
        (status = 200, body = Vec<DoorStatus>,
            description = "Every door in order of name, or none if this one belongs to no site."),
    ),
))]
pub async fn list(api: State) -> Json<Vec<DoorStatus>> {
    Json(api.site.doors(&api.context.config()))
}

/// Take a door that is out of contact off the list
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/doors/{name}", operation_id = "forgetDoor",
    security(("token" = ["operator"])),
    params(("name" = String, Path, description = "The door's name.")),
    responses((status = 204, description = "It is forgotten, unless it comes back.")),
))]
pub async fn forget(api: State, Path(name): Path<String>) -> Result<StatusCode> {
    let membership = api.gallery.read(Store::membership).await?;
    site::forget(&api.context.config(), membership.as_ref(), &name).await.map_err(|error| {
        let status = match error {
            SiteError::NoSuchDoor(_) => StatusCode::NOT_FOUND,
            SiteError::InContact(_) | SiteError::NoSection | SiteError::NotJoined => StatusCode::CONFLICT,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        ApiError::new(status, error.to_string())
    })?;
    Ok(StatusCode::NO_CONTENT)
}
