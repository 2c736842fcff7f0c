//! Signing a browser in and out. There is no cookie: a browser would send that to every other port of the same host.

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::{ApiError, Result, State};
use crate::daemon::http::access::Caller;

pub async fn start(site: State, Extension(caller): Extension<Caller>) -> Result<(StatusCode, Json<Value>)> {
    let secret = site.access.sign_in(&caller).ok_or_else(ApiError::unauthorised)?;
    Ok((StatusCode::CREATED, Json(json!({ "secret": secret, "role": caller.role }))))
}

pub async fn end(site: State, Extension(caller): Extension<Caller>) -> StatusCode {
    site.access.sign_out(&caller);
    StatusCode::NO_CONTENT
}
