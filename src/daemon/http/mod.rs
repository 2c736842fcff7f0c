//! The HTTP API and the console. See `docs/api.md`.
//!
//! A request passes the [`listener`] (connections and TLS), then the [`guard`] (host, origin, token, rate and size),
//! and then a route of the [`api`] or the [`console`]. None of them can hold up the frame path.

mod access;
mod api;
mod console;
mod guard;
mod journal;
mod listener;
mod problem;
mod rate;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use access::ApiAccess;
pub use access::Role;
use axum::middleware;
use journal::EventHistory;
use listener::Listener;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, watch};

use super::context::DaemonContext;
use super::engine::Engine;
use super::gallery::Gallery;
use super::health::{Monitor, Status};
use super::site::SiteLink;
use super::{DaemonError, lock};

/// Event streams and exports that may be open at once.
const MAX_STREAMS: usize = 128;
/// The core is asked for its status this often, however many ask for it here.
const STATUS_EVERY: Duration = Duration::from_millis(250);

/// Why the API cannot be served.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum HttpError {
    #[error("cannot listen on {0}: {1}; free that address, or change `listen` under [http]")]
    Listen(SocketAddr, io::Error),
    #[error("{}: {cause}; [http] needs a certificate chain and its key in PEM, readable by this user", path.display())]
    Tls { path: PathBuf, cause: String },
    #[error("{}: {cause}", path.display())]
    Token { path: PathBuf, cause: io::Error },
    #[error("the API and console are switched off; remove `enabled = false` under [http], and restart")]
    Off,
}

/// What a command asks about the API. Each is answered with one line of text.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpRequest {
    /// A link that signs in to the console once.
    Link(Role),
    /// A role's token.
    Token(Role),
    /// A new token, in place of the old one.
    Rotate(Role),
}

impl ApiAccess {
    /// Answers a request of someone who is trusted already.
    pub fn answer(&self, request: &HttpRequest) -> Result<String, HttpError> {
        match *request {
            HttpRequest::Link(role) => Ok(self.link(&self.invite(role))),
            HttpRequest::Token(role) => Ok(self.token(role)),
            HttpRequest::Rotate(role) => self.rotate(role),
        }
    }

    /// A link that holds the operator's token, and so signs in any number of times.
    pub fn lasting_link(&self) -> String {
        self.link(&self.token(Role::Operator))
    }
}

/// What every route may use.
struct ApiState {
    context: DaemonContext,
    engine: Engine,
    gallery: Gallery,
    site: Arc<SiteLink>,
    monitor: Arc<Monitor>,
    access: Arc<ApiAccess>,
    journal: EventHistory,
    status: watch::Sender<Option<Status>>,
    rates: Mutex<rate::Rates>,
    streams: Arc<Semaphore>,
    counters: api::Counters,
    checkup: api::Checkup,
    viewfinder: api::Viewfinder,
}

impl ApiState {
    async fn follow_status(&self) {
        while let Ok(status) = self.monitor.status().await {
            self.status.send_replace(Some(status));
            tokio::time::sleep(STATUS_EVERY).await;
        }
    }
}

/// Binds the address and makes any missing tokens. The future then serves until the daemon has stopped.
pub(super) fn start(
    context: DaemonContext,
    engine: Engine,
    gallery: Gallery,
    site: Arc<SiteLink>,
    monitor: Arc<Monitor>,
) -> Result<(Arc<ApiAccess>, impl Future<Output = ()>), DaemonError> {
    let config = context.config();
    let listener = Listener::bind(&config.http)?;
    let url = listener.url(&config.http)?;
    let access = Arc::new(ApiAccess::open(&config.state_dir, url.clone())?);
    tracing::info!("the console and API are at {url}");

    let events = engine.events();
    let api = Arc::new(ApiState {
        context,
        engine,
        gallery,
        site,
        monitor,
        access: access.clone(),
        journal: EventHistory::new(),
        status: watch::Sender::new(None),
        rates: Mutex::default(),
        streams: Arc::new(Semaphore::new(MAX_STREAMS)),
        counters: api::Counters::default(),
        checkup: api::Checkup::default(),
        viewfinder: api::Viewfinder::default(),
    });
    let routes = api::routes().merge(console::routes()).with_state(api.clone());
    let routes = routes.layer(middleware::from_fn_with_state(api.clone(), guard::guard));
    let serving = async move {
        tokio::join!(listener.serve(routes, &api.context), api.follow_events(events), api.follow_status());
    };
    Ok((access, serving))
}
