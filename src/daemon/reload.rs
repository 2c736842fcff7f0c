//! Taking up a changed configuration while the frames keep coming.

use std::sync::{Arc, Mutex};

use gait_store::Report;

use super::context::DaemonContext;
use super::engine::{Engine, door_settings};
use super::gallery::{Gallery, IfDestructive};
use super::{DaemonError, lock};
use crate::config::Config;

pub(super) struct Reloader {
    context: DaemonContext,
    engine: Engine,
    gallery: Gallery,
    error: Mutex<Option<String>>,
}

impl Reloader {
    pub fn new(context: DaemonContext, engine: Engine, gallery: Gallery) -> Self {
        Self { context, engine, gallery, error: Mutex::new(None) }
    }

    /// Why the last reload failed, if it did.
    pub fn error(&self) -> Option<String> {
        lock(&self.error).clone()
    }

    /// Reads the configuration file again, and enrols its new subjects. If that fails, the old one stays in force.
    pub async fn reload(&self) -> Result<Report, DaemonError> {
        self.reload_with(IfDestructive::Refuse, |_, _| {}).await
    }

    /// The same, telling `progress` how many recordings have been processed, and of how many.
    pub async fn reload_with(
        &self,
        if_destructive: IfDestructive,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Report, DaemonError> {
        let _turn = self.gallery.turn_to_apply().await;
        let outcome = self.try_reload(if_destructive, progress).await;
        match &outcome {
            Ok(_) => tracing::info!("reloaded {}", self.context.config().path.display()),
            Err(error) => tracing::error!("the reload failed, so the old configuration stays in force: {error}"),
        }
        *lock(&self.error) =
            outcome.as_ref().map_or_else(|error| Some(error.to_string()), |report| report.shortfall().map(Into::into));
        outcome
    }

    async fn try_reload(
        &self,
        if_destructive: IfDestructive,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Report, DaemonError> {
        let old = self.context.config();
        let load = move || Config::load(&old.path).map(|new| Arc::new(keep_fixed(new, &old)));
        let config = tokio::task::spawn_blocking(load).await??;
        // With no keys at all it would also drop the outputs, and the need for a badge.
        if config.is_blank && !self.context.config().is_blank && if_destructive == IfDestructive::Refuse {
            return Err(gait_store::Error::Unconfirmed(config.path.clone(), "is empty".into()).into());
        }
        let report = self.gallery.apply(config.clone(), config.recognition, if_destructive, progress).await?;
        let settings = door_settings(&config);
        self.engine.with_core(|core| core.configure(settings)).await?;
        self.context.set_config(config);
        Ok(report)
    }
}

/// Puts back what only a restart can change. The rest still applies, so that a removed subject is never left in.
fn keep_fixed(mut config: Config, old: &Config) -> Config {
    fn keep<T: PartialEq + Clone>(name: &str, new: &mut T, old: &T) {
        if new != old {
            tracing::warn!("the change to {name} takes effect at the next start");
            new.clone_from(old);
        }
    }
    keep("`state_dir`", &mut config.state_dir, &old.state_dir);
    keep("[store]", &mut config.store, &old.store);
    keep("[source]", &mut config.source, &old.source);
    keep("[http]", &mut config.http, &old.http);
    keep("[kinect]", &mut config.kinect, &old.kinect);
    config
}
