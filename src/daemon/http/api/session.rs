//! Signing a browser in and out. There is no cookie: a browser would send that to every other port of the same host.

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Serialize;

use super::{ApiError, Result, Role, State};
use crate::daemon::http::access::Caller;

/// A session of the console.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct Session {
    role: Role,
    /// Send it in place of the token.
    secret: String,
}

/// Trade a token or a console link for a session
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/session", operation_id = "signIn",
    security(("token" = ["operator"]), ("token" = ["read-only"]), ("token" = ["badge"])),
    responses(
        (status = 201, description = "A secret that works as the token does, for twelve hours.", body = Session),
    ),
))]
pub async fn start(api: State, Extension(caller): Extension<Caller>) -> Result<(StatusCode, Json<Session>)> {
    let secret = api.access.sign_in(&caller).ok_or_else(ApiError::unauthorised)?;
    Ok((StatusCode::CREATED, Json(Session { role: caller.role, secret })))
}

/// End the session that makes this call
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/session", operation_id = "signOut",
    security(("token" = ["operator"]), ("token" = ["read-only"]), ("token" = ["badge"])),
    responses((status = 204, description = "It has ended.")),
))]
pub async fn end(api: State, Extension(caller): Extension<Caller>) -> StatusCode {
    api.access.sign_out(&caller);
    StatusCode::NO_CONTENT
}
