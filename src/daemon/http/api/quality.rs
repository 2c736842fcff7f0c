//! How well people are enrolled.

use std::sync::{Arc, Weak};

use axum::Json;
use gait_core::recognition::Enrolled;
use gait_core::recognition::{Accuracy, Health, Recogniser, SubjectHealth};
use gait_store::{Subject, SubjectProfile};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::Mutex;

use super::{ApiState, State};

/// Someone who is stored, and how well they are enrolled.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Subject))]
pub struct Graded {
    #[serde(flatten)]
    profile: SubjectProfile,
    quality: Quality,
}

/// How well someone is enrolled.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Quality {
    grade: Grade,
    /// What would raise the grade.
    advice: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
enum Grade {
    Weak,
    Fair,
    Good,
}

/// A recogniser's health takes a while to work out, so it is kept for as long as that recogniser is in use.
#[derive(Default)]
pub struct Checkup(Arc<Mutex<Option<CachedHealth>>>);

type CachedHealth = (Weak<Recogniser>, Arc<Health>);

impl ApiState {
    pub(super) async fn gallery_health(&self) -> Arc<Health> {
        let (mut kept, recogniser) = (self.checkup.0.clone().lock_owned().await, self.gallery.recogniser());
        if let Some((_, health)) = kept.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(&recogniser)) {
            return health.clone();
        }
        // The work holds the lock, so that it is not begun again if this caller hangs up.
        let examine = move || kept.insert((Arc::downgrade(&recogniser), recogniser.health().into())).1.clone();
        self.context.in_background(examine).await
    }

    pub(super) fn grade(&self, subject: Subject) -> Json<Graded> {
        let health = self.gallery.recogniser().health_of(&subject.id);
        Json(Graded::new(subject, health.as_ref(), self.context.time().latest))
    }
}

impl Graded {
    pub fn new(subject: Subject, health: Option<&SubjectHealth>, now: Timestamp) -> Self {
        let mut faults = Vec::new();
        if let Some(SubjectHealth { weak, look_alike, .. }) = health {
            if *weak {
                faults.push((Grade::Weak, "their walks agree too little for another day's to match; add walks".into()));
            }
            let alike = |other| format!("they walk much like \"{other}\", so either may be refused; add walks to both");
            faults.extend(look_alike.as_ref().map(|other| (Grade::Fair, alike(other))));
        }
        let (walks, wanted) = (subject.walks.len(), Enrolled::RECOMMENDED_WALKS);
        if walks < wanted {
            faults.push((Grade::Fair, format!("there are {walks} walks, and {wanted} make recognition steadier")));
        }
        let grade = faults.iter().map(|&(grade, _)| grade).min().unwrap_or(Grade::Good);
        let advice = faults.into_iter().map(|(_, advice)| advice).collect();
        Self { profile: SubjectProfile::new(subject, now), quality: Quality { grade, advice } }
    }
}

/// The error rates that the gallery's own walks support
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/accuracy", operation_id = "accuracy",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses(
        (status = 200, body = Accuracy,
            description = "The rates, as shares. Each is null where the gallery is too small to tell."),
    ),
))]
pub async fn accuracy(api: State) -> Json<Accuracy> {
    Json(api.gallery.recogniser().accuracy())
}
