//! Keeps a door in step with its site, through a PostgreSQL database that holds only sealed rows. See `docs/site.md`.
//!
//! ```text
//! store's queue ──▶ Delivery ──▶ database ──NOTIFY, or a poll──▶ Exchange ──▶ Gallery::amend
//!                                                                   └─ caught up ──▶ Link ──lease──▶ core
//! ```
//!
//! The rules of merging are the gallery's. This module only carries records, and knows how old its news is.

mod admin;
mod connection;
mod database;
mod delivery;
mod doors;
mod error;
mod exchange;
mod link;
mod pace;
mod run;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use admin::{Office, forget};
pub use doors::{DoorState, DoorStatus, SiteStatus};
pub use error::SiteError;
use gait_store::{Actor, Change, Store};
pub(super) use link::SiteLink;

use self::exchange::Exchange;
use self::run::Run;
use super::{Handle, Throttle};
use crate::config::Config;

type Result<T, E = SiteError> = std::result::Result<T, E>;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// How often a door that is out of contact stores its age, so that a restart with the clock set back gains nothing.
const STORE_AGE_EVERY: Duration = Duration::from_secs(10);

/// Runs until the daemon stops.
pub(super) async fn serve(handle: Handle) {
    let mut agent = Agent { handle: &handle, run: Run::new(), outage: None, faults: Throttle::default() };
    tokio::select! {
        () = agent.keep_in_step() => {}
        _ = link::keep_lease(&handle) => {}
        () = handle.stopped() => {}
    }
}

/// Makes one connection after another.
struct Agent<'a> {
    handle: &'a Handle,
    run: Run,
    outage: Option<Outage>,
    faults: Throttle,
}

struct Outage {
    pause: Duration,
    /// When the door's age is next to be stored.
    age_due: Instant,
    /// Whether its start was logged, so that its end should be.
    is_logged: bool,
}

impl Agent<'_> {
    async fn keep_in_step(&mut self) {
        let mut configs = self.handle.watch_config();
        loop {
            let config = configs.borrow_and_update().clone();
            let is_changed = |new: &Arc<Config>| new.site != config.site || new.door != config.door;
            let outcome = tokio::select! {
                outcome = self.attempt(&config) => outcome,
                _ = configs.wait_for(is_changed) => Ok(()),
            };
            self.handle.state.link.view().is_connected = false;
            if let Err(fault) = outcome {
                self.endure(&fault).await;
            }
        }
    }

    /// Ends well only when the door may have joined or left.
    async fn attempt(&mut self, config: &Config) -> Result<()> {
        let (link, membership) = (&self.handle.state.link, self.handle.gallery().read(Store::membership).await?);
        if config.site.is_none() && membership.is_none() {
            link.follow(None);
            self.handle.hear_time(None);
            while self.handle.gallery().read(Store::membership).await?.is_none() {
                link.wake.notified().await;
            }
            return Ok(());
        }
        link.follow(membership.clone());
        let (site, membership, key) = link::credentials(config, membership.as_ref())?;
        let mut exchange = Exchange::open(self.handle, &mut self.run, site, membership, key).await?;
        loop {
            let has_more = exchange.round().await?;
            // A fault that comes with each backlog is still the same outage, whose pauses must grow.
            if self.outage.take_if(|_| !has_more).is_some_and(|outage| outage.is_logged) {
                tracing::info!("in contact with the site's database");
            }
            if !has_more && !exchange.rest().await? {
                return Ok(());
            }
        }
    }

    /// Notes a fault, and pauses before the next attempt.
    async fn endure(&mut self, fault: &SiteError) {
        let (link, words, now) = (&self.handle.state.link, fault.to_string(), Instant::now());
        let outage = self.outage.get_or_insert(Outage { pause: FIRST_PAUSE, age_due: now, is_logged: false });
        let is_new = link.view().fault.replace(words.clone()).is_none_or(|earlier| earlier != words);
        if is_new && let Some(remark) = self.faults.allow(now) {
            tracing::warn!("{words}{remark}");
            outage.is_logged = true;
        }
        if matches!(fault, SiteError::Copied | SiteError::NameTaken(_)) {
            // Such a door cannot say how old its gallery is.
            link.expire();
        }
        if is_new || outage.age_due <= now {
            outage.age_due = now + STORE_AGE_EVERY;
            // If the store has failed too, the next attempt says so.
            drop(store_age(self.handle).await);
        }
        if let Ok(unsent) = self.handle.gallery().read(Store::count_unsent).await {
            link.view().unsent = unsent;
        }
        tokio::time::sleep(outage.pause).await;
        outage.pause = LONGEST_PAUSE.min(outage.pause * 2);
    }
}

async fn store_age(handle: &Handle) -> Result<()> {
    let link = &handle.state.link;
    let member = link.view().member();
    let (Some(member), age @ Some(_)) = (member, link.view().age()) else { return Ok(()) };
    let note = move |change: &Change| change.advance(&member, |membership| membership.age = age);
    Ok(handle.gallery().write(|store| store.change(Actor::Site, note)).await?)
}
