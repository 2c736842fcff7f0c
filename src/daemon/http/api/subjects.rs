//! The people who are enrolled, and the trail of changes to them.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use gait_core::Label;
use gait_eval::picture;
use gait_store::{Actor, AuditEntry, Edit, Erasure, PassageQuery, Store, Subject, Uid, WalkChoice};
use serde::Deserialize;

use super::quality::Graded;
use super::{ApiError, Result, State};
use crate::daemon::DaemonError;

/// List everyone stored
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/subjects", operation_id = "listSubjects",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses((status = 200, description = "The subjects, in order of id.", body = Vec<Graded>)),
))]
pub async fn list(api: State) -> Result<Json<Vec<Graded>>> {
    let subjects = api.gallery.read(Store::subjects).await?;
    let health = api.gallery_health().await;
    let now = api.context.time().latest;
    let grade = |subject: Subject| {
        let health = health.of(&subject.id);
        Graded::new(subject, health, now)
    };
    Ok(Json(subjects.into_iter().map(grade).collect()))
}

/// Show a subject
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/subjects/{id}", operation_id = "getSubject",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn show(api: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    Ok(api.grade(api.gallery.read(move |store| store.subject(&id)).await?))
}

/// Change the details of someone enrolled live
#[cfg_attr(test, utoipa::path(
    patch, path = "/api/v1/subjects/{id}", operation_id = "editSubject",
    security(("token" = ["operator"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    request_body = Edit,
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn edit(api: State, Path(id): Path<Label>, Json(edit): Json<Edit>) -> Result<Json<Graded>> {
    Ok(api.grade(api.gallery.change(move |store| store.edit(Actor::Api, &id, edit)).await?))
}

/// Admit a subject again
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/subjects/{id}/enable", operation_id = "enableSubject",
    security(("token" = ["operator"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn enable(api: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    set_enabled(api, id, true).await
}

/// Stop admitting a subject
#[cfg_attr(test, utoipa::path(
    post, path = "/api/v1/subjects/{id}/disable", operation_id = "disableSubject",
    security(("token" = ["operator"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn disable(api: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    set_enabled(api, id, false).await
}

async fn set_enabled(api: State, id: Label, enabled: bool) -> Result<Json<Graded>> {
    Ok(api.grade(api.gallery.change(move |store| store.set_enabled(Actor::Api, &id, enabled)).await?))
}

/// Erase a subject for good
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/subjects/{id}", operation_id = "eraseSubject",
    security(("token" = ["operator"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    responses((status = 200, description = "What was erased.", body = Erasure)),
))]
pub async fn erase(api: State, Path(id): Path<Label>) -> Result<Json<Erasure>> {
    Ok(Json(api.gallery.change(move |store| store.erase(Actor::Api, &id)).await?))
}

/// Drop a walk for good
///
/// With a walk that was taken live go those that were learnt since. It answers 409 for a walk from a config's recording,
/// or if fewer than two enrolled walks would be left.
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/subjects/{id}/walks/{uid}", operation_id = "dropWalk",
    security(("token" = ["operator"])),
    params(
        ("id" = Label, Path, description = "The subject's id, percent-encoded."),
        ("uid" = Uid, Path, description = "The walk's uid."),
    ),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn drop_walk(api: State, Path((id, uid)): Path<(Label, Uid)>) -> Result<Json<Graded>> {
    drop_walks(api, id, WalkChoice::Walk(uid.to_string())).await
}

/// Drop the walks that were added together
///
/// It is as if each were dropped, but all or none.
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/subjects/{id}/sittings/{uid}", operation_id = "dropSitting",
    security(("token" = ["operator"])),
    params(
        ("id" = Label, Path, description = "The subject's id, percent-encoded."),
        ("uid" = Uid, Path, description = "The `sitting` of those walks."),
    ),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn drop_sitting(api: State, Path((id, uid)): Path<(Label, Uid)>) -> Result<Json<Graded>> {
    drop_walks(api, id, WalkChoice::Sitting(uid.to_string())).await
}

/// Drop all of a subject's learnt walks
#[cfg_attr(test, utoipa::path(
    delete, path = "/api/v1/subjects/{id}/learnt-walks", operation_id = "dropLearntWalks",
    security(("token" = ["operator"])),
    params(("id" = Label, Path, description = "The subject's id, percent-encoded.")),
    responses((status = 200, description = "The subject.", body = Graded)),
))]
pub async fn drop_learnt(api: State, Path(id): Path<Label>) -> Result<Json<Graded>> {
    drop_walks(api, id, WalkChoice::Learnt).await
}

async fn drop_walks(api: State, id: Label, choice: WalkChoice) -> Result<Json<Graded>> {
    Ok(api.grade(api.gallery.change(move |store| store.drop_walks(Actor::Api, &id, &choice)).await?))
}

/// Draw a walk's Gait Energy Volume
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/subjects/{id}/walks/{uid}/gev.png", operation_id = "drawWalk",
    security(("token" = ["operator"])),
    params(
        ("id" = Label, Path, description = "The subject's id, percent-encoded."),
        ("uid" = Uid, Path, description = "The walk's uid."),
    ),
    responses((status = 200, description = "From the front and the side.", content_type = "image/png")),
))]
pub async fn picture(api: State, Path((id, uid)): Path<(Label, Uid)>) -> Result<impl IntoResponse> {
    let absent = || ApiError::new(StatusCode::NOT_FOUND, "this subject has no such walk with a whole gait cycle");
    let find = move |store: &Store| {
        let subject = store.subject(&id)?;
        subject.walks.iter().any(|walk| walk.uid == uid).then(|| store.walk(&subject, &uid)).transpose()
    };
    let packed = api.gallery.read(find).await?.ok_or_else(absent)?;
    let draw = move || packed.unpack().map(|walk| picture::gev_thumbnail(&walk).map(|canvas| canvas.png()));
    let png = api.context.in_background(draw).await.map_err(DaemonError::from)?.ok_or_else(absent)?;
    Ok(([(header::CONTENT_TYPE, "image/png")], png))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct AuditQuery {
    /// Only this subject's.
    subject: Option<Label>,
    /// The most to give.
    #[cfg_attr(test, param(maximum = 1000, default = 100))]
    limit: Option<usize>,
}

/// Read the trail of changes
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/audit", operation_id = "audit",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    params(AuditQuery),
    responses((status = 200, description = "The latest changes, newest first.", body = Vec<AuditEntry>)),
))]
pub async fn audit(api: State, Query(query): Query<AuditQuery>) -> Result<Json<Vec<AuditEntry>>> {
    let (limit, most) = (query.limit.unwrap_or(PassageQuery::default().limit), PassageQuery::MAX_LIMIT);
    if limit > most {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("`limit` is at most {most}")));
    }
    Ok(Json(api.gallery.read(move |store| store.audit_trail(query.subject.as_deref(), limit)).await?))
}
