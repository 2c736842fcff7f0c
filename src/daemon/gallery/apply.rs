//! Applying a config's subjects at a running door.

use std::fs::File;
use std::sync::Arc;

use gait_core::recognition::Params;
use gait_store::{Actor, Error, Passphrase, Plan, Report, Restoration, Samples, Stock, StoreConfig};

use super::publish::{PendingConfig, Writer};
use super::{Gallery, Result, lock};
use crate::config::Config;

/// What becomes of a config that would retire most of its people or cut the log's retention.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::daemon) enum IfDestructive {
    /// An operator has confirmed it.
    Apply,
    /// Nothing changes, and whoever asked is told.
    Refuse,
    /// No one has asked, so there is no one to tell. Nothing is stored, but those whom it bars are kept out here.
    Hold,
}

impl Writer {
    /// Applies the config with which the daemon starts. Whatever the store refuses is a fault and no reason not to start.
    pub fn apply_at_start(&mut self, config: &Config, mut for_store: StoreConfig) -> gait_store::Result<Arc<Config>> {
        let mut in_force = config.clone();
        if let Some(days) = self.store.retention_cut_by(&for_store)? {
            let cut = format!("would cut `retention_days` from {days} to {}", config.log.retention_days);
            self.held_retention = Some(Error::Unconfirmed(config.path.clone(), cut).to_string());
            in_force.log.retention_days = days;
            for_store.retention_days = days;
        }
        let in_force = PendingConfig { config: Arc::new(in_force), for_store: Arc::new(for_store) };
        // The store notes a failure among its faults.
        drop(self.store.adopt_retention(&in_force.for_store).and_then(|()| self.store.catch_up()));
        let applied = self.take_stock(&in_force, IfDestructive::Hold).and_then(|stock| {
            let plan = Plan::new(&in_force.for_store, stock, Samples::default(), || &self.store, &|_, _| {});
            self.commit(plan, &in_force, IfDestructive::Hold)
        });
        match applied {
            Ok(_) | Err(Error::Database(_) | Error::Unconfirmed(..)) => Ok(in_force.config),
            Err(error) => Err(error),
        }
    }

    /// From now on, those whom the config bars are out, whether or not it is then stored.
    fn take_stock(&mut self, config: &PendingConfig, if_destructive: IfDestructive) -> gait_store::Result<Stock> {
        if if_destructive == IfDestructive::Refuse {
            self.store.refuse_if_destructive(&config.for_store)?;
        }
        self.pending.retain(|other| !other.is(config));
        self.pending.push(config.clone());
        if if_destructive == IfDestructive::Hold {
            self.store.refuse_if_destructive(&config.for_store).inspect_err(|error| self.note_unstored(error))?;
        }
        Stock::take(&self.store, &config.for_store)
    }

    fn commit(
        &mut self,
        plan: gait_store::Result<Plan>,
        config: &PendingConfig,
        if_destructive: IfDestructive,
    ) -> gait_store::Result<Report> {
        let report = plan.and_then(|plan| plan.commit(&mut self.store, &config.for_store));
        let report = report.inspect_err(|error| self.note_unstored(error))?;
        // To apply the config in force again does not withdraw a later one that could not be stored.
        let is_newest = if_destructive != IfDestructive::Hold;
        self.pending.retain(|other| !(other.is(config) || (is_newest && other.config.path == config.config.path)));
        if self.pending.is_empty() {
            self.unstored = None;
        }
        report.log_unnamed();
        Ok(report)
    }

    fn note_unstored(&mut self, error: &Error) {
        let cause = match error {
            Error::Unconfirmed(..) => error.to_string(),
            Error::Database(_) => format!("{error}; then run `gaitd reload`"),
            // Any other may name someone.
            _ => "`gaitd enroll` says why".into(),
        };
        self.unstored =
            Some(format!("a config is not stored, though those whom it bars or leaves out are kept out: {cause}"));
    }
}

impl Gallery {
    /// Applies a config's subjects, and fits the gallery with `params`. The caller holds the [turn](Self::turn_to_apply).
    pub async fn apply(
        &self,
        config: Arc<Config>,
        params: Params,
        if_destructive: IfDestructive,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Report> {
        self.blocking(move |gallery| {
            let pending = PendingConfig::new(config.clone());
            let stock = gallery.amend_now(|writer| writer.take_stock(&pending, if_destructive))?;
            let samples = lock(&gallery.store.fitter).samples();
            let store = || lock(&gallery.store.writer);
            let background = &gallery.context.background;
            let plan = background.install(|| Plan::new(&pending.for_store, stock, samples, store, &progress));
            gallery.change_now(|writer| {
                let report = writer.commit(plan, &pending, if_destructive)?;
                writer.params = params;
                if if_destructive != IfDestructive::Hold && config.path == gallery.context.config().path {
                    writer.held_retention = None;
                }
                Ok(report)
            })
        })
        .await
    }

    /// Applies the config in force again, for the entries that waited for the site or for room on the disk.
    pub async fn enrol_the_waiting(self) {
        let _turn = self.turn_to_apply().await;
        self.apply_again().await;
    }

    /// Restores a backup.
    pub async fn restore(&self, words: Passphrase, file: File) -> Result<Restoration> {
        let _turn = self.turn_to_apply().await;
        // The backup may hold people who have since been taken out of the config, and they must not get in meanwhile.
        let config = self.context.config();
        let restoration = self.blocking(move |gallery| {
            gallery.change_now(|writer| {
                writer.pending.push(PendingConfig::new(config));
                writer.store.restore(Actor::Command, &words, file)
            })
        });
        let restoration = restoration.await;
        self.apply_again().await;
        restoration
    }

    /// The caller holds the turn. A failure shows among the faults.
    async fn apply_again(&self) {
        let config = self.context.config();
        drop(self.apply(config.clone(), config.recognition, IfDestructive::Hold, |_, _| {}).await);
    }
}
