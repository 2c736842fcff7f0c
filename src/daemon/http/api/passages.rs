//! The passage log, by the page or as one file.

use std::io;

use axum::Json;
use axum::body::Body;
use axum::extract::Query;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use gait_store::{LoggedPassage, PassageCsv, PassageQuery};
use serde::{Deserialize, Serialize};

use super::{ApiError, ApiState, Result, State, produce};

/// Other reads wait while a page is read, so a long job takes small ones.
pub const BATCH: usize = 250;

/// One person's approach, as the log has it. The log also has a row for each claim that met no walk.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Passage))]
pub struct Explained {
    #[serde(flatten)]
    passage: LoggedPassage,
    /// Why the door stayed shut, and the alerts, in words.
    explanation: Option<String>,
}

impl From<LoggedPassage> for Explained {
    fn from(passage: LoggedPassage) -> Self {
        Self { explanation: passage.explain(), passage }
    }
}

impl ApiState {
    pub(super) async fn page(&self, query: PassageQuery) -> Result<Vec<LoggedPassage>> {
        let page = self.gallery.read(move |store| store.passages(&query)).await;
        page.map_err(|error| match ApiError::from(error) {
            // The log refuses nothing but a query that is wrong in itself.
            ApiError(StatusCode::CONFLICT, detail) => ApiError(StatusCode::BAD_REQUEST, detail),
            other => other,
        })
    }
}

/// Read the passage log
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/passages", operation_id = "listPassages",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    params(PassageQuery),
    responses((status = 200, description = "A page, newest first.", body = Vec<Explained>)),
))]
pub async fn list(api: State, Query(query): Query<PassageQuery>) -> Result<Json<Vec<Explained>>> {
    Ok(Json(api.page(query).await?.into_iter().map(Explained::from).collect()))
}

/// An export has no limit unless it is given one.
#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct Rows {
    /// The most to give. Without it, all.
    limit: Option<usize>,
}

/// Export the passage log
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/passages.csv", operation_id = "exportPassages",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    params(PassageQuery, Rows),
    responses((status = 200, description = "Every passage that matches.", content_type = "text/csv")),
))]
pub async fn export(
    api: State,
    Query(mut query): Query<PassageQuery>,
    Query(Rows { limit }): Query<Rows>,
) -> Result<impl IntoResponse> {
    let mut left = limit.unwrap_or(usize::MAX);
    query.limit = left.min(BATCH);
    let (mut page, reader) = (api.page(query.clone()).await?, api.0.clone());
    let pieces = produce(&api, |out| async move {
        out.send(PassageCsv::new(Vec::new()).and_then(PassageCsv::finish)).await.ok()?;
        loop {
            let cursor = if query.after.is_some() { &mut query.after } else { &mut query.before };
            *cursor = Some(page.last()?.id.clone());
            left -= page.len();
            query.limit = left.min(BATCH);
            out.send(rows(&page)).await.ok()?;
            page = match reader.page(query.clone()).await {
                Ok(page) => page,
                // This breaks the connection, so that no one takes a part for the whole.
                Err(problem) => return out.send(Err(io::Error::other(problem))).await.ok(),
            };
        }
    })?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"passages.csv\""),
    ];
    Ok((headers, Body::from_stream(pieces)))
}

fn rows(page: &[LoggedPassage]) -> io::Result<Vec<u8>> {
    let mut csv = PassageCsv::continuing(Vec::new());
    page.iter().try_for_each(|passage| csv.write(passage))?;
    csv.finish()
}
