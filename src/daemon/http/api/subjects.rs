//! The people who are enrolled, and the trail of changes to them.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use gait_core::Label;
use gait_eval::picture;
use gait_store::{Actor, AuditEntry, Edit, Erasure, PassageQuery, Store, Subject, Uid};
use serde::Deserialize;

use super::quality::Graded;
use super::{ApiError, Result, State};
use crate::daemon::DaemonError;

pub async fn list(site: State) -> Result<Json<Vec<Graded>>> {
    let subjects = site.handle.gallery().read(Store::subjects).await?;
    let health = site.gallery_health().await;
    let now = site.handle.time().latest;
    let grade = |subject: Subject| {
        let health = health.of(&subject.id);
        Graded::new(subject, health, now)
    };
    Ok(Json(subjects.into_iter().map(grade).collect()))
}

pub async fn show(site: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    Ok(site.grade(site.handle.gallery().read(move |store| store.subject(&id)).await?))
}

pub async fn edit(site: State, Path(id): Path<Label>, Json(edit): Json<Edit>) -> Result<Json<Graded>> {
    Ok(site.grade(site.handle.gallery().change(move |store| store.edit(Actor::Api, &id, edit)).await?))
}

pub async fn set_enabled<const ENABLED: bool>(site: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    Ok(site.grade(site.handle.gallery().change(move |store| store.set_enabled(Actor::Api, &id, ENABLED)).await?))
}

pub async fn erase(site: State, Path(id): Path<Label>) -> Result<Json<Erasure>> {
    Ok(Json(site.handle.gallery().change(move |store| store.erase(Actor::Api, &id)).await?))
}

/// A walk's Gait Energy Volume, from the front and from the side.
pub async fn picture(site: State, Path((id, uid)): Path<(Label, Uid)>) -> Result<impl IntoResponse> {
    let absent = || ApiError::new(StatusCode::NOT_FOUND, "this subject has no such walk with a whole gait cycle");
    let find = move |store: &Store| {
        let subject = store.subject(&id)?;
        subject.walks.iter().any(|walk| walk.uid == uid).then(|| store.walk(&subject, &uid)).transpose()
    };
    let packed = site.handle.gallery().read(find).await?.ok_or_else(absent)?;
    let draw = move || packed.unpack().map(|walk| picture::gev_thumbnail(&walk).map(|canvas| canvas.png()));
    let png = site.handle.in_background(draw).await.map_err(DaemonError::from)?.ok_or_else(absent)?;
    Ok(([(header::CONTENT_TYPE, "image/png")], png))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    subject: Option<Label>,
    limit: Option<usize>,
}

pub async fn audit(site: State, Query(query): Query<AuditQuery>) -> Result<Json<Vec<AuditEntry>>> {
    let (limit, most) = (query.limit.unwrap_or(PassageQuery::default().limit), PassageQuery::MAX_LIMIT);
    if limit > most {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("`limit` is at most {most}")));
    }
    Ok(Json(site.handle.gallery().read(move |store| store.audit_trail(query.subject.as_deref(), limit)).await?))
}
