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

#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    passage: LoggedPassage,
    explanation: Option<String>,
}

impl From<LoggedPassage> for Explained {
    fn from(passage: LoggedPassage) -> Self {
        Self { explanation: passage.explain(), passage }
    }
}

impl ApiState {
    pub(super) async fn page(&self, query: PassageQuery) -> Result<Vec<LoggedPassage>> {
        let page = self.handle.gallery().read(move |store| store.passages(&query)).await;
        page.map_err(|error| match ApiError::from(error) {
            // The log refuses nothing but a query that is wrong in itself.
            ApiError(StatusCode::CONFLICT, detail) => ApiError(StatusCode::BAD_REQUEST, detail),
            other => other,
        })
    }
}

pub async fn list(site: State, Query(query): Query<PassageQuery>) -> Result<Json<Vec<Explained>>> {
    Ok(Json(site.page(query).await?.into_iter().map(Explained::from).collect()))
}

/// An export has no limit unless it is given one.
#[derive(Deserialize)]
pub struct Rows {
    limit: Option<usize>,
}

pub async fn export(
    site: State,
    Query(mut query): Query<PassageQuery>,
    Query(Rows { limit }): Query<Rows>,
) -> Result<impl IntoResponse> {
    let mut left = limit.unwrap_or(usize::MAX);
    query.limit = left.min(BATCH);
    let (mut page, reader) = (site.page(query.clone()).await?, site.0.clone());
    let pieces = produce(&site, |out| async move {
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
