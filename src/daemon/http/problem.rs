//! Errors as clients get them: the problem details of RFC 9457.

use axum::Json;
use axum::body::to_bytes;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::daemon::DaemonError;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

/// A status, and a sentence that says what is wrong and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct ApiError(pub StatusCode, pub String);

/// An error, as in RFC 9457.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Problem))]
pub struct ProblemDetails {
    /// What is wrong, and what to do.
    detail: String,
    /// The HTTP status code.
    status: u16,
    /// That code's name.
    title: &'static str,
}

impl ApiError {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self(status, detail.into())
    }

    pub fn unauthorised() -> Self {
        let detail = "send `Authorization: Bearer TOKEN` with a token from `gaitd token`, or run `gaitd console`";
        Self::new(StatusCode::UNAUTHORIZED, detail)
    }

    /// Gives the same form to the errors that axum words itself, such as those for malformed JSON.
    pub async fn restate(response: Response) -> Response {
        let (status, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
        if !status.is_client_error() || kind.is_some_and(|kind| kind.as_bytes().ends_with(b"json")) {
            return response;
        }
        let (mut parts, body) = response.into_parts();
        let words = to_bytes(body, usize::MAX).await.unwrap_or_default();
        let words = if words.is_empty() { b"/api/v1/openapi.json lists what there is".as_slice() } else { &words };
        let mut restated = Self::new(status, String::from_utf8_lossy(words)).into_response();
        restated.headers_mut().extend(parts.headers.remove(header::ALLOW).map(|allow| (header::ALLOW, allow)));
        restated
    }
}

impl From<DaemonError> for ApiError {
    fn from(error: DaemonError) -> Self {
        let status = match &error {
            DaemonError::Gallery(gait_store::Error::NoSuchSubject(_) | gait_store::Error::NoSuchWalk { .. }) => {
                StatusCode::NOT_FOUND
            }
            DaemonError::Gallery(gait_store::Error::Refused(_)) => StatusCode::CONFLICT,
            DaemonError::Stopped | DaemonError::Gallery(gait_store::Error::NotScrubbed) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self(status, detail) = self;
        let title = status.canonical_reason().unwrap_or_default();
        let body = Json(ProblemDetails { detail, status: status.as_u16(), title });
        let mut response = (status, [(header::CONTENT_TYPE, "application/problem+json")], body).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, HeaderValue::from(1))),
            _ => None,
        });
        response
    }
}
