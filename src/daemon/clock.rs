//! The running daemon's [`Clock`], from which all its parts take the time.

use std::mem::replace;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use gait_store::clock::{Clock, DoorTime, shifted};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

use super::lock;
use crate::config::Config;

/// A clock, and when it was last brought up to date.
#[derive(Clone)]
pub(super) struct RunningClock {
    state: Arc<Mutex<(Clock, Instant)>>,
    config: watch::Receiver<Arc<Config>>,
}

impl RunningClock {
    pub fn new(clock: Clock, config: watch::Receiver<Arc<Config>>) -> Self {
        Self { state: Arc::new(Mutex::new((clock, Instant::now()))), config }
    }

    pub fn time(&self) -> DoorTime {
        self.with(|clock, date| clock.time(date))
    }

    /// The clock as it stands, to be stored.
    pub fn snapshot(&self) -> Clock {
        self.with(|clock, _| clock.clone())
    }

    /// Takes an operator's word that the computer's date is right.
    pub fn confirm(&self) {
        self.with(Clock::confirm);
    }

    /// Takes in the time of the site's database, or that there is no site.
    pub fn hear(&self, database: Option<Timestamp>) {
        self.with(|clock, _| clock.hear(database));
    }

    /// The moment of the door's time at which the computer's own date will be `date`.
    pub fn in_door_time(&self, date: Timestamp) -> Timestamp {
        shifted(date, self.with(|clock, today| clock.time(today).now.duration_since(today)))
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
