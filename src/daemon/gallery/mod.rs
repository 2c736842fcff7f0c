//! The gallery of a running daemon: one API, which the control socket and HTTP both call.
//!
//! Nothing here runs on the frame path. Each call finishes even if its caller goes away.

mod live;
mod log;
mod publish;
mod remote;
mod serve;

use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio::task::spawn_blocking;

pub(super) use live::watch_walks;
pub(super) use log::keep_log;
pub use remote::{Access, Applying, GalleryRequest, LockedStore, Order, Query, receive_file, send_file};
pub(super) use serve::serve;

use self::publish::{Fitter, Writer};
use super::{DaemonError, Handle, lock};
use crate::config::Config;
use crate::gallery::{self, Actor, Key, KeySource, LiveEnrolment, LiveProgress, Plan, Report, Roster, Stock, Store};
use crate::recognition::{Params, Recogniser};

type Result<T, E = DaemonError> = std::result::Result<T, E>;

/// What the daemon holds of the gallery. Locks are taken in the order `live`, `fitter`, `writer`, `reader`.
pub(super) struct Keeper {
    live: Mutex<Option<LiveEnrolment>>,
    progress: watch::Sender<Option<LiveProgress>>,
    recogniser: watch::Sender<Arc<Recogniser>>,
    fitter: Mutex<Fitter>,
    // Dropped before the writer, which as the last connection then tidies the store's files.
    reader: Mutex<Store>,
    writer: Mutex<Writer>,
}

impl Keeper {
    /// Opens the store and applies the config's subjects to it.
    pub fn open(config: &Config) -> gallery::Result<(Self, Roster)> {
        let mut store = Store::open(config)?;
        store.apply(config, &|_, _| {})?.log_unnamed();
        let (reader, mut fitter) = (store.reader()?, Fitter::default());
        let writer = Mutex::new(Writer::new(store, config.recognition)?);
        let fit = fitter.fit(&writer)?.expect("nothing has been fitted yet");
        let (recogniser, roster) = lock(&writer).adopt(fit);
        let keeper = Self {
            live: Mutex::new(None),
            progress: watch::Sender::new(None),
            recogniser: watch::Sender::new(recogniser),
            fitter: Mutex::new(fitter),
            reader: Mutex::new(reader),
            writer,
        };
        Ok((keeper, roster))
    }

    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.recogniser.borrow().clone()
    }
}

/// A cheap reference to a daemon's gallery, from [`Handle::gallery`].
#[derive(Clone)]
pub struct Gallery(Handle);

impl Handle {
    /// The subjects, the passage log and live enrolment.
    pub fn gallery(&self) -> Gallery {
        Gallery(self.clone())
    }
}

impl Gallery {
    /// The recogniser that the door is using.
    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.keeper().recogniser()
    }

    /// Reads the store. This does not wait for a change under way, but other reads wait for it, so keep it short.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| read(&lock(&gallery.keeper().reader))).await
    }

    /// Changes the subjects, and returns once no verdict can come from the gallery as it was.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| gallery.change_now(|writer| change(&mut writer.store))).await
    }

    /// Changes the subjects, and returns once no one is named or admitted whom the change has taken out. Those whom it
    /// brings in are recognised when the fit that it starts is done, so many changes in a row share a few fits.
    pub async fn amend<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| {
            let (outcome, gallery) = (gallery.amend_now(|writer| change(&mut writer.store)), gallery.clone());
            spawn_blocking(move || gallery.refit().unwrap_or_else(|error| tracing::error!("the gallery: {error}")));
            outcome
        })
        .await
    }

    /// Writes what has no bearing on who is recognised, such as the log.
    pub async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&mut Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| {
            let outcome = write(&mut lock(&gallery.keeper().writer).store);
            gallery.0.0.link.stir.notify_one();
            outcome
        })
        .await
    }

    /// Rotates the store's key. Reads wait until it is done.
    pub async fn rotate_key(&self, actor: Actor, new: Option<Key>) -> Result<KeySource> {
        let gallery = self.clone();
        self.write(move |store| {
            let mut reader = lock(&gallery.keeper().reader);
            let outcome = store.rotate_key(actor, new);
            *reader = store.reader()?;
            outcome
        })
        .await
    }

    /// Applies a config's subjects, and fits the gallery with `params`. The caller holds the turn to reload.
    pub(super) async fn apply(
        &self,
        config: Arc<Config>,
        params: Params,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Report> {
        self.blocking(move |gallery| {
            let stock = gallery.amend_now(|writer| {
                writer.pending = Some(config.clone());
                Stock::take(&writer.store, &config)
            })?;
            let plan = gallery.0.0.background.install(|| Plan::new(&config, stock, &progress));
            gallery.change_now(|writer| {
                let report = plan.commit(&mut writer.store)?;
                (writer.pending, writer.params) = (None, params);
                report.log_unnamed();
                Ok(report)
            })
        })
        .await
    }

    /// Applies the config in force again, for the entries that waited until the door had caught up with its site.
    pub(super) async fn enrol_the_waiting(self) {
        let _turn = self.0.0.reloading.lock().await;
        let config = self.0.config();
        if let Err(error) = self.apply(config.clone(), config.recognition, |_, _| {}).await {
            tracing::error!("the config's subjects could not be applied; run `gaitd reload`: {error}");
        }
    }

    fn keeper(&self) -> &Keeper {
        &self.0.0.keeper
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        let gallery = self.clone();
        Ok(spawn_blocking(move || work(&gallery)).await??)
    }
}
