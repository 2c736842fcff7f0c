//! Reaching the gallery: through the daemon if one is running, and otherwise directly.

use anyhow::{Result, anyhow};
use gait_store::Store;
use gaitd::config::Config;
use gaitd::daemon::Status;
use gaitd::daemon::control::{Access, Connection, Request};
use gaitd::daemon::gallery::{GalleryRequest, Order, Query};
use serde::de::DeserializeOwned;

use super::status;

/// Asks a question, which creates and changes nothing. `None` if there is no store.
pub fn ask_if_stored<T: DeserializeOwned>(config: &Config, query: Query) -> Result<Option<T>> {
    let request = Request::Gallery(GalleryRequest::Query(query.clone()));
    if let Some(mut daemon) = Connection::request(&config.state_dir, &request)? {
        return Ok(Some(daemon.receive()?));
    }
    Store::read_only(&config.for_store())?.map(|store| Ok(serde_json::from_value(query.run(&store)?)?)).transpose()
}

pub fn ask<T: DeserializeOwned>(config: &Config, query: Query) -> Result<T> {
    ask_if_stored(config, query)?.ok_or_else(|| no_store(config))
}

/// Makes a change, and returns once it is in force.
pub fn order<T: DeserializeOwned>(config: &Config, order: Order) -> Result<T> {
    carry_out(reach_existing(config, GalleryRequest::Order(order.clone()))?, order)
}

/// Says so if a change that shuts someone out has not gone beyond this door.
pub fn warn_if_unshared(config: &Config) {
    if ask(config, Query::LacksRevocations).unwrap_or(false) {
        tracing::warn!(
            "the store cannot be written; this holds at this door, even after a restart, but nowhere else yet"
        );
    }
    warn_if_cut_off(config);
}

/// Says so if this door is one of a site's, and cannot pass a change on.
pub fn warn_if_cut_off(config: &Config) {
    let is_cut_off = match status::ask::<Status>(config, &Request::Status) {
        Ok(status) => status.site.is_some_and(|site| !site.connected),
        Err(_) => config.site.is_some(),
    };
    if is_cut_off {
        tracing::warn!("the other doors will not hear of this until this one's daemon is in contact with the site");
    }
}

/// Finishes an order that a daemon, if there is one, has been sent.
pub fn carry_out<T: DeserializeOwned>(access: Access, order: Order) -> Result<T> {
    Ok(match access {
        Access::Daemon(mut daemon) => daemon.receive()?,
        Access::Direct(mut store) => serde_json::from_value(order.run(&mut store)?)?,
    })
}

/// For a request that would be meaningless on a new store, as when the wrong config was named.
pub fn reach_existing(config: &Config, request: GalleryRequest) -> Result<Access> {
    // A daemon has a store, whatever has become of its file.
    if let Some(daemon) = Connection::request(&config.state_dir, &Request::Gallery(request.clone()))? {
        return Ok(Access::Daemon(daemon));
    }
    if Store::exists(&config.for_store())? { Ok(Access::reach(config, request)?) } else { Err(no_store(config)) }
}

fn no_store(config: &Config) -> anyhow::Error {
    anyhow!("{} has no store yet; check --config, or enrol someone first", config.state_dir.display())
}
