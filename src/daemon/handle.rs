//! The way in to a running daemon, for whoever runs it and for the control socket.

use std::sync::Arc;

use tokio::sync::broadcast;

use super::DoorEvent;
use super::context::DaemonContext;
use super::engine::Engine;
use super::gallery::Gallery;
use super::health::Monitor;
use super::http::{ApiAccess, HttpError, HttpRequest};
use super::reload::Reloader;
use super::site::SiteLink;

/// A cheap, cloneable reference to a daemon. It holds the services, and none of them holds it.
#[derive(Clone)]
pub struct Handle {
    pub(super) context: DaemonContext,
    pub(super) engine: Engine,
    pub(super) gallery: Gallery,
    pub(super) reloader: Arc<Reloader>,
    pub(super) site: Arc<SiteLink>,
    pub(super) monitor: Arc<Monitor>,
    /// `None` if the API is switched off.
    pub(super) api: Option<Arc<ApiAccess>>,
}

impl Handle {
    /// Every event from now on, until the daemon has stopped. A reader that falls behind holds nothing up, and is told
    /// how much it missed.
    pub fn events(&self) -> broadcast::Receiver<Arc<DoorEvent>> {
        self.engine.events()
    }

    /// Asks the daemon to stop.
    pub fn stop(&self) {
        self.context.stop();
    }

    /// Waits until the daemon is stopping. A task that must see the last events reads until they close instead.
    pub async fn stopped(&self) {
        self.context.stopped().await;
    }

    /// Answers a request of someone who is trusted already.
    pub fn http(&self, request: &HttpRequest) -> Result<String, HttpError> {
        self.api.as_ref().ok_or(HttpError::Off)?.answer(request)
    }

    /// A link that signs in to the console any number of times. It holds the operator's token, so it suits only a
    /// daemon whose state is thrown away.
    pub fn lasting_console_link(&self) -> Option<String> {
        self.api.as_ref().map(|access| access.lasting_link())
    }
}
