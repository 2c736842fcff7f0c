//! Taking up a changed configuration while the frames keep coming.

use std::sync::{Arc, PoisonError};

use super::{DaemonError, Handle};
use crate::config::Config;
use crate::gallery::Store;
use crate::recognition::Recogniser;

impl Handle {
    /// Reads the configuration file again, and enrols its new subjects. If that fails, the old one stays in force.
    pub async fn reload(&self) -> Result<(), DaemonError> {
        let _turn = self.0.reloading.lock().await;
        let outcome = self.try_reload().await;
        match &outcome {
            Ok(()) => tracing::info!("reloaded {}", self.config().path.display()),
            Err(error) => tracing::error!("the reload failed, so the old configuration stays in force: {error}"),
        }
        *self.0.reload_error.lock().unwrap_or_else(PoisonError::into_inner) =
            outcome.as_ref().err().map(ToString::to_string);
        outcome
    }

    async fn try_reload(&self) -> Result<(), DaemonError> {
        let old = self.config();
        let (config, recogniser) = self
            .in_background(move || {
                let config = keep_fixed(Config::load(&old.path)?, &old);
                enrol(&config).map(|recogniser| (Arc::new(config), recogniser))
            })
            .await?;
        let new = config.clone();
        self.with_core(move |core| {
            core.configure(&new);
            core.set_recogniser(recogniser);
        })
        .await?;
        self.0.config.send_replace(config);
        Ok(())
    }
}

/// Applies a configuration's subjects to the store, and fits the gallery that results.
pub(super) fn enrol(config: &Config) -> Result<Arc<Recogniser>, DaemonError> {
    let mut store = Store::open(config)?;
    store.apply(config, &|_, _| {})?.log();
    Ok(Arc::new(store.recogniser(config.recognition)?))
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
    keep("[source]", &mut config.source, &old.source);
    keep("[kinect]", &mut config.kinect, &old.kinect);
    config
}
