//! How a command reaches the gallery, whether or not a daemon holds it.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use gait_store::Store;

use super::{Connection, Request};
use crate::config::Config;
use crate::daemon::gallery::GalleryRequest;
use crate::daemon::{DaemonError, StateLock};

/// How long to wait for a daemon that is starting, or for another command.
const PATIENCE: Duration = Duration::from_secs(30);

/// A command's way to the gallery.
pub enum Access {
    /// A daemon holds it, and has been sent the request.
    Daemon(Connection),
    /// None does, so the command does the work itself.
    Direct(Box<LockedStore>),
}

/// A store on which no daemon can start.
pub struct LockedStore {
    store: Store,
    _lock: StateLock,
}

impl Access {
    /// Sends the request to the config's daemon, or else opens its store, making one if there is none.
    pub fn reach(config: &Config, request: GalleryRequest) -> Result<Self, DaemonError> {
        let (request, started) = (Request::Gallery(request), Instant::now());
        loop {
            if let Some(connection) = Connection::request(&config.state_dir, &request)? {
                return Ok(Self::Daemon(connection));
            }
            match StateLock::take(&config.state_dir) {
                Ok(_lock) => {
                    return Ok(Self::Direct(Box::new(LockedStore { store: Store::open(&config.for_store())?, _lock })));
                }
                Err(DaemonError::AlreadyRunning(_)) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(50));
                }
                Err(DaemonError::AlreadyRunning(folder)) => return Err(DaemonError::Busy(folder)),
                Err(other) => return Err(other),
            }
        }
    }
}

impl Deref for LockedStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl DerefMut for LockedStore {
    fn deref_mut(&mut self) -> &mut Store {
        &mut self.store
    }
}
