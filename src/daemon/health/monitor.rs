//! Putting the status together from what each part of the daemon says of itself.

use std::sync::Arc;
use std::time::Duration;

use gait_core::admission::Concern;
use gait_store::StoreFault;
use tokio::sync::watch;
use tokio::time::timeout;

use super::output::OutputStatus;
use super::problem::{Problem, ProblemKind};
use super::status::Status;
use crate::config::Config;
use crate::config::outputs::EventName;
use crate::daemon::DaemonError;
use crate::daemon::context::DaemonContext;
use crate::daemon::core::{CoreStatus, SensorState};
use crate::daemon::engine::Engine;
use crate::daemon::gallery::Gallery;
use crate::daemon::reload::Reloader;
use crate::daemon::site::{SiteLink, SiteStatus};

/// A core that has not answered for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(10);
/// Dropping more than this share of the frames begins to cost walks.
const MOST_DROPPED_SHARE: f64 = 0.01;

/// Says how the daemon is doing. It only reads.
pub(in crate::daemon) struct Monitor {
    pub context: DaemonContext,
    pub engine: Engine,
    pub gallery: Gallery,
    pub reloader: Arc<Reloader>,
    pub site: Arc<SiteLink>,
    /// A function, since the outputs in their turn depend on this: a broker is told the status.
    pub outputs: Box<dyn Fn() -> Vec<OutputStatus> + Send + Sync>,
    pub view_problem: watch::Receiver<Option<Problem>>,
}

impl Monitor {
    /// If the core is stuck this says so, after a wait.
    pub async fn status(&self) -> Result<Status, DaemonError> {
        let (core, problem) = self.ask_core().await?;
        let config = self.context.config();
        let mut status = Status {
            door: core.door,
            live: self.context.is_live(),
            started: core.started,
            state: core.state,
            fault: core.fault,
            sensor: core.sensor,
            frames_per_s: core.frames_per_s,
            floor: core.floor,
            subjects: core.subjects,
            blocked: core.blocked,
            frames: core.frames,
            dropped_frames: self.engine.dropped_frames(),
            passages: core.passages,
            sensor_losses: core.sensor_losses,
            reload_error: self.reloader.error(),
            outputs: (self.outputs)(),
            site: self.site.status(&config),
            problems: Vec::from_iter(problem),
        };
        status.problems.extend(self.diagnose(&status, &config));
        status.problems.sort_by_key(|problem| problem.kind);
        Ok(status)
    }

    async fn ask_core(&self) -> Result<(CoreStatus, Option<Problem>), DaemonError> {
        let now = self.context.time().for_admission();
        let asking = self.engine.with_core(move |core| (core.status(), core.admits_anyone(now)));
        let Ok(answer) = timeout(STUCK_AFTER, asking).await else {
            let problem = Problem::new(ProblemKind::Stuck, "recognition has stopped answering");
            let status = CoreStatus { door: self.context.config().door_name(), ..CoreStatus::default() };
            return Ok((status, Some(problem)));
        };
        let (status, admits_anyone) = answer?;
        Ok((status, (!admits_anyone).then(|| Problem::new(ProblemKind::NoOneAdmitted, "no one may enter"))))
    }

    /// Every problem but the core's own.
    fn diagnose(&self, status: &Status, config: &Config) -> Vec<Problem> {
        let mut problems = of_sensor(status);
        if status.state == SensorState::Streaming {
            problems.extend(self.view_problem.borrow().clone());
        }
        problems.extend(status.site.iter().flat_map(of_site));
        problems.extend(of_outputs(status, config));
        problems.extend(self.gallery.faults().iter().map(of_store));
        problems.extend(self.context.time().doubt.map(Problem::of_date));
        if let Some(error) = &status.reload_error {
            problems.push(Problem::new(ProblemKind::ReloadFailed, format!("the last reload failed: {error}")));
        }
        problems
    }
}

fn of_outputs(status: &Status, config: &Config) -> Vec<Problem> {
    let outputs = config.outputs();
    let carries_admits =
        |name: &str| outputs.iter().any(|it| it.name() == name && it.events().contains(&EventName::Admit));
    let mut problems = Vec::new();
    for output in &status.outputs {
        let Some(fault) = &output.fault else { continue };
        let kind =
            if carries_admits(&output.name) { ProblemKind::AdmitOutputFailing } else { ProblemKind::OutputFailing };
        problems.push(Problem::new(kind, format!("the output {} is failing: {fault}", output.name)));
    }
    problems
}

fn of_sensor(status: &Status) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(fault) = &status.fault {
        problems.push(Problem::new(ProblemKind::SensorLost, fault));
    }
    if status.blocked {
        problems.push(Problem::new(ProblemKind::LongWait, Concern::LongWait));
    }
    if status.dropped_frames as f64 > MOST_DROPPED_SHARE * status.frames as f64 {
        let detail = format!("{} frames were dropped and {} used", status.dropped_frames, status.frames);
        problems.push(Problem::new(ProblemKind::FramesDropped, detail));
    }
    if let Some(fault) = status.sensor.as_ref().and_then(|sensor| sensor.motor_fault.as_ref()) {
        problems.push(Problem::new(ProblemKind::MotorFault, format!("the tilt and LED do not work: {fault}")));
    }
    problems
}

fn of_site(site: &SiteStatus) -> Vec<Problem> {
    let mut problems = Vec::new();
    if site.stale_at.is_none() {
        problems.push(Problem::new(ProblemKind::Stale, format!("this door is {site}")));
    } else if site.fault.is_some() {
        problems.push(Problem::new(ProblemKind::SiteUnreachable, format!("this door is {site}")));
    }
    if site.bad_rows > 0 {
        let detail = format!("the site's database has had forged or damaged rows ({})", site.bad_rows);
        problems.push(Problem::new(ProblemKind::SiteBadRows, detail));
    }
    problems
}

fn of_store(fault: &StoreFault) -> Problem {
    let kind = match fault {
        StoreFault::Failing(_) => ProblemKind::StoreFault,
        StoreFault::DamagedRows(_) => ProblemKind::StoreDamaged,
    };
    Problem::new(kind, fault)
}
