//! The routes, and who may call each.
//!
//! `openapi.json` is generated from the handlers and the types that they take and give, so the doc comments of those
//! are written for users of the API. `openapi.rs` says how to generate it.

mod claims;
mod doors;
mod enrolment;
mod events;
mod metrics;
#[cfg(test)]
mod openapi;
mod passages;
mod quality;
mod session;
mod status;
mod subjects;
mod view;

use std::pin::Pin;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{delete, get, patch, post};
use futures_util::{Stream, stream};
pub use metrics::Counters;
pub use quality::Checkup;
use tokio::sync::mpsc;
pub use view::Viewfinder;

use super::problem::{ApiError, Result};
use super::{ApiState, MAX_STREAMS, Role, guard};

pub const HEALTH: &str = "/healthz";

type Pieces<T> = Pin<Box<dyn Stream<Item = T> + Send>>;
type State = axum::extract::State<Arc<ApiState>>;

pub fn routes() -> Router<Arc<ApiState>> {
    let reading = Router::new()
        .route("/metrics", get(metrics::export))
        .route("/api/v1/openapi.json", get(describe))
        .route("/api/v1/status", get(status::show))
        .route("/api/v1/doors", get(doors::list))
        .route("/api/v1/events", get(events::stream))
        .route("/api/v1/passages", get(passages::list))
        .route("/api/v1/passages.csv", get(passages::export))
        .route("/api/v1/subjects", get(subjects::list))
        .route("/api/v1/subjects/{id}", get(subjects::show))
        .route("/api/v1/accuracy", get(quality::accuracy))
        .route("/api/v1/audit", get(subjects::audit));
    let claiming = Router::new().route("/api/v1/claims", post(claims::make));
    let operating = Router::new()
        .route("/api/v1/view", get(view::show))
        .route("/api/v1/doors/{name}", delete(doors::forget))
        .route("/api/v1/subjects/{id}", patch(subjects::edit).delete(subjects::erase))
        .route("/api/v1/subjects/{id}/enable", post(subjects::enable))
        .route("/api/v1/subjects/{id}/disable", post(subjects::disable))
        .route("/api/v1/subjects/{id}/walks/{uid}", delete(subjects::drop_walk))
        .route("/api/v1/subjects/{id}/sittings/{uid}", delete(subjects::drop_sitting))
        .route("/api/v1/subjects/{id}/learnt-walks", delete(subjects::drop_learnt))
        .route("/api/v1/subjects/{id}/walks/{uid}/gev.png", get(subjects::picture))
        .route("/api/v1/enrolment", get(enrolment::show).post(enrolment::start).delete(enrolment::cancel))
        .route("/api/v1/enrolment/save", post(enrolment::save));
    Router::new()
        .route(HEALTH, get(status::health))
        .route("/api/v1/session", post(session::start).delete(session::end))
        .merge(reading.route_layer(from_fn_with_state(Some(Role::ReadOnly), guard::allow)))
        .merge(claiming.route_layer(from_fn_with_state(Some(Role::Badge), guard::allow)))
        .merge(operating.route_layer(from_fn_with_state(None, guard::allow)))
}

/// This document
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/openapi.json", operation_id = "describe",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses((status = 200, description = "The document.", body = Object)),
))]
async fn describe() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"))
}

/// A response's pieces, from a task that runs only as fast as the client reads and ends when the client goes.
fn produce<T, F>(api: &ApiState, task: impl FnOnce(mpsc::Sender<T>) -> F) -> Result<Pieces<T>>
where
    T: Send + 'static,
    F: Future<Output = Option<()>> + Send + 'static,
{
    let crowded =
        |_| ApiError::new(StatusCode::TOO_MANY_REQUESTS, format!("{MAX_STREAMS} streams are open; close one"));
    let seat = api.streams.clone().try_acquire_owned().map_err(crowded)?;
    let (sender, mut pieces) = mpsc::channel(1);
    let (client, task) = (sender.clone(), task(sender));
    tokio::spawn(async move {
        tokio::select! {
            _ = task => {}
            () = client.closed() => {}
        }
        drop(seat);
    });
    Ok(Box::pin(stream::poll_fn(move |context| pieces.poll_recv(context))))
}
