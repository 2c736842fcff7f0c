//! Metrics for Prometheus. No label names a person, since no one could be erased from its database.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use clap::ValueEnum;
use gait_core::recognition::Verdict;
use gait_core::word;
use jiff::Timestamp;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::{MAX_STREAMS, State};
use crate::daemon::health::OutputStatus;
use crate::daemon::site::SiteStatus;
use crate::daemon::{EventKind, ProblemKind, SensorState, Status};

/// A counter for each value of one label.
type LabelledCounter = Family<Labels, Counter>;
type Labels = [(&'static str, String); 1];

/// What is counted here, beyond the counts of [`Status`].
#[derive(Default)]
pub struct Counters {
    passages: LabelledCounter,
    refusals: LabelledCounter,
    withheld: LabelledCounter,
    alerts: LabelledCounter,
    admits: Counter,
    claims: LabelledCounter,
    responses: LabelledCounter,
}

fn count(tally: &LabelledCounter, label: &'static str, value: String) {
    tally.get_or_create(&[(label, value)]).inc();
}

impl Counters {
    pub fn saw(&self, event: &EventKind) {
        match event {
            EventKind::Passage(passage) => {
                count(&self.passages, "verdict", word(&passage.verdict));
                passage.reason.iter().for_each(|reason| count(&self.refusals, "reason", word(reason)));
                passage.withheld.iter().for_each(|reason| count(&self.withheld, "reason", word(reason)));
                passage.alerts.iter().for_each(|reason| count(&self.alerts, "reason", word(reason)));
            }
            EventKind::Alert { reason, .. } => count(&self.alerts, "reason", word(reason)),
            EventKind::Admit { .. } => _ = self.admits.inc(),
            EventKind::Claim(claim) => {
                count(&self.claims, "outcome", claim.reason.map_or_else(|| "verified".into(), |denial| word(&denial)));
            }
            EventKind::Sensor(_) => {}
        }
    }

    pub fn responded(&self, status: StatusCode) {
        count(&self.responses, "code", status.as_str().into());
    }

    fn register(&self, registry: &mut Registry) {
        // A series that starts at zero lets `increase()` see its first event.
        for verdict in Verdict::WORDS {
            drop(self.passages.get_or_create(&[("verdict", verdict.into())]));
        }
        registry.register("admits", "Signals to open the door", self.admits.clone());
        for (name, help, tally) in [
            ("passages", "Passages, by verdict", &self.passages),
            ("unidentified", "Passages that named no one, by reason", &self.refusals),
            ("withheld", "Passages that named someone and did not admit them, by reason", &self.withheld),
            ("alerts", "Alerts, before a verdict or after it", &self.alerts),
            ("claims", "Badge claims, by outcome", &self.claims),
            ("http_responses", "HTTP responses, by status", &self.responses),
        ] {
            registry.register(name, help, tally.clone());
        }
    }
}

fn register_status(status: &Status, open_streams: usize, registry: &mut Registry) {
    for (name, help, count) in [
        ("frames", "Frames processed", status.frames),
        ("frames_dropped", "Frames that came while the queue was full", status.dropped_frames),
        ("sensor_losses", "Times that the sensor was lost", status.sensor_losses),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    for (name, help, value) in [
        ("sensor_up", "Whether frames are coming", f64::from(status.state == SensorState::Streaming)),
        ("floor_found", "Whether the floor is in view", status.floor.is_some().into()),
        ("frames_per_second", "The rate of the last second's frames", status.frames_per_s),
        ("subjects", "People who can be recognised", status.subjects as f64),
        ("reload_failed", "Whether the last reload failed", status.reload_error.is_some().into()),
        ("http_streams", "Open event streams and exports", open_streams as f64),
        ("start_time_seconds", "When the daemon started, in Unix time", status.started.as_second() as f64),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
}

fn register_problems(status: &Status, registry: &mut Registry) {
    let (present, problems) = (status.problem_kinds(), Family::<Labels, Gauge>::default());
    for kind in ProblemKind::value_variants() {
        problems.get_or_create(&[("kind", word(kind))]).set(present.contains(kind).into());
    }
    registry.register("problem", "Whether the door has a problem of this kind", problems);
    let healthy = ConstGauge::new(i64::from(status.failure().is_none()));
    registry.register("healthy", "Whether no problem keeps the door from its job", healthy);
}

fn register_site(api: &SiteStatus, registry: &mut Registry) {
    for (name, help, value) in [
        ("site_connected", "Whether the last exchange with the database went through", i64::from(api.connected)),
        ("site_stale", "Whether the door admits no one for want of news", api.stale_at.is_none().into()),
        (
            "site_caught_up_time_seconds",
            "When it last caught up, in Unix time",
            api.caught_up.map_or(0, Timestamp::as_second),
        ),
        ("site_unsent", "Records and passages waiting to be sent", api.unsent as i64),
        ("site_unfetched", "Subjects whose walks are yet to be fetched", api.unfetched as i64),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
    registry.register("site_bad_rows", "Forged or damaged rows met", ConstCounter::new(api.bad_rows));
}

fn register_outputs(outputs: &[OutputStatus], registry: &mut Registry) {
    let [delivered, lost, missed_admits] = <[LabelledCounter; 3]>::default();
    let [pending, failing] = <[Family<Labels, Gauge>; 2]>::default();
    for output in outputs {
        let labels = [("output", output.name.clone())];
        delivered.get_or_create(&labels).inc_by(output.delivered);
        lost.get_or_create(&labels).inc_by(output.lost);
        missed_admits.get_or_create(&labels).inc_by(output.missed_admits);
        pending.get_or_create(&labels).set(output.pending.cast_signed());
        failing.get_or_create(&labels).set(output.fault.is_some().into());
    }
    registry.register("output_delivered", "Admits and records that got through", delivered);
    registry.register("output_lost", "Records that were given up", lost);
    registry.register("output_missed_admits", "Admits that failed or expired", missed_admits);
    registry.register("output_pending", "Records in the outbox", pending);
    registry.register("output_failing", "Whether the last attempt failed", failing);
}

/// Metrics for Prometheus
#[cfg_attr(test, utoipa::path(
    get, path = "/metrics", operation_id = "metrics",
    security(("token" = ["operator"]), ("token" = ["read-only"])),
    responses((status = 200, description = "The metrics.", content_type = "application/openmetrics-text")),
))]
pub async fn export(api: State) -> impl IntoResponse {
    let status = api.status().await;
    let (mut registry, mut text) = (Registry::with_prefix("gaitd"), String::new());
    registry.register("build", "The version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    register_status(&status, MAX_STREAMS - api.streams.available_permits(), &mut registry);
    register_problems(&status, &mut registry);
    register_outputs(&status.outputs, &mut registry);
    status.site.iter().for_each(|site| register_site(site, &mut registry));
    api.counters.register(&mut registry);
    encode(&mut text, &registry).expect("a string takes any write");
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
