//! The running daemon's [`Clock`], from which all its parts take the time.

use std::mem::{discriminant, replace};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gait_store::clock::{Clock, DoorTime};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

use super::{DaemonError, Handle, Problem, lock};
use crate::config::Config;

/// How soon a change of the date is logged and stored.
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// The most running time that a crash can make the door forget.
const STORE_EVERY: Duration = Duration::from_secs(60);

/// A clock, and when it was last brought up to date.
#[derive(Clone)]
pub(super) struct RunningClock {
    state: Arc<Mutex<(Clock, Instant)>>,
    config: watch::Receiver<Arc<Config>>,
}

impl RunningClock {
    /// It knows nothing until it is [resumed](Handle::resume_clock).
    pub fn new(config: watch::Receiver<Arc<Config>>) -> Self {
        Self { state: Arc::new(Mutex::new((Clock::new(Timestamp::now()), Instant::now()))), config }
    }

    pub fn time(&self) -> DoorTime {
        self.with(|clock, date| clock.time(date))
    }

    /// Acts on the clock, brought up to the computer's date.
    fn with<T>(&self, act: impl FnOnce(&mut Clock, Timestamp) -> T) -> T {
        let retention = self.config.borrow().log.retention();
        let (clock, updated) = &mut *lock(&self.state);
        let (date, instant) = (Timestamp::now(), Instant::now());
        let elapsed = SignedDuration::try_from(instant - replace(updated, instant)).unwrap_or_default();
        clock.advance(date, elapsed, retention);
        act(clock, date)
    }
}

impl Handle {
    /// The door's time. Whatever acts on the date takes it from here, and not from the system.
    pub fn time(&self) -> DoorTime {
        self.state.clock.time()
    }

    /// Takes an operator's word that the computer's date is right.
    pub async fn confirm_date(&self) -> Result<(), DaemonError> {
        self.state.clock.with(Clock::confirm);
        tracing::info!("an operator has confirmed the date");
        self.store_clock().await
    }

    /// Carries on from the stored clock, as the daemon starts.
    pub(super) async fn resume_clock(&self) -> Result<(), DaemonError> {
        let stored = self.gallery().read(|store| Ok((store.clock(Timestamp::now())?, Instant::now()))).await?;
        *lock(&self.state.clock.state) = stored;
        Ok(())
    }

    /// Takes in the time of the site's database, or that there is no site.
    pub(super) fn hear_time(&self, database: Option<Timestamp>) {
        self.state.clock.with(|clock, _| clock.hear(database));
    }

    /// The moment of the door's time at which the computer's own date will be `date`.
    pub(super) fn in_door_time(&self, date: Timestamp) -> Timestamp {
        gait_store::clock::shifted(
            date,
            self.state.clock.with(|clock, today| clock.time(today).now.duration_since(today)),
        )
    }

    async fn store_clock(&self) -> Result<(), DaemonError> {
        let running = self.state.clock.clone();
        // Read with the store in hand, so that an older reading never overwrites a newer.
        self.gallery().write(move |store| store.keep_clock(&running.with(|clock, _| clock.clone()))).await
    }
}

/// Stores the clock from time to time, when the date falls into doubt or out of it, and as the daemon stops.
pub(super) async fn keep_stored(handle: Handle) {
    let mut last_kind = None;
    let mut due = Instant::now();
    loop {
        let is_last = handle.is_stopping();
        let doubt = handle.time().doubt;
        let kind = doubt.as_ref().map(discriminant);
        let has_changed = replace(&mut last_kind, kind) != kind;
        match doubt {
            Some(doubt) if has_changed => Problem::of_date(doubt).log(),
            None if has_changed => tracing::info!("the date is no longer in doubt"),
            _ => {}
        }
        if has_changed || due <= Instant::now() || is_last {
            due = Instant::now() + STORE_EVERY;
            // A store that cannot be written says so itself.
            drop(handle.store_clock().await);
        }
        if is_last {
            return;
        }
        drop(tokio::time::timeout(CHECK_EVERY, handle.stopped()).await);
    }
}
