//! Staying in contact with the site's database, through one connection after another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gait_store::{Actor, Change, Store};

use super::exchange::Exchange;
use super::lease::keep_lease;
use super::link::{SiteLink, credentials};
use super::run::Run;
use super::{Result, SiteError};
use crate::config::Config;
use crate::daemon::Throttle;
use crate::daemon::context::DaemonContext;
use crate::daemon::engine::Engine;
use crate::daemon::gallery::Gallery;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// How often a door that is out of contact stores its age, so that a restart with the clock set back gains nothing.
const STORE_AGE_EVERY: Duration = Duration::from_secs(10);

/// Runs until the daemon stops.
pub(in crate::daemon) async fn serve(context: DaemonContext, engine: Engine, gallery: Gallery, link: Arc<SiteLink>) {
    let mut agent = Agent {
        context: &context,
        gallery: &gallery,
        link: &link,
        run: Run::new(),
        outage: None,
        faults: Throttle::default(),
    };
    tokio::select! {
        () = agent.keep_in_step() => {}
        _ = keep_lease(&context, &engine, &link) => {}
        () = context.stopped() => {}
    }
}

/// Makes one connection after another.
struct Agent<'a> {
    context: &'a DaemonContext,
    gallery: &'a Gallery,
    link: &'a SiteLink,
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
        let mut configs = self.context.watch_config();
        loop {
            let config = configs.borrow_and_update().clone();
            let is_changed = |new: &Arc<Config>| new.site != config.site || new.door != config.door;
            let outcome = tokio::select! {
                outcome = self.attempt(&config) => outcome,
                _ = configs.wait_for(is_changed) => Ok(()),
            };
            self.link.view().is_connected = false;
            if let Err(fault) = outcome {
                self.endure(&fault).await;
            }
        }
    }

    /// Ends well only when the door may have joined or left.
    async fn attempt(&mut self, config: &Config) -> Result<()> {
        let membership = self.gallery.read(Store::membership).await?;
        if config.site.is_none() && membership.is_none() {
            self.link.follow(None);
            self.context.clock.hear(None);
            while self.gallery.read(Store::membership).await?.is_none() {
                self.gallery.written().await;
            }
            return Ok(());
        }
        self.link.follow(membership.clone());
        let (site, membership, key) = credentials(config, membership.as_ref())?;
        let mut exchange =
            Exchange::open(self.context, self.gallery, self.link, &mut self.run, site, membership, key).await?;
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
        let (link, words, now) = (self.link, fault.to_string(), Instant::now());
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
            drop(store_age(self.gallery, link).await);
        }
        if let Ok(unsent) = self.gallery.read(Store::count_unsent).await {
            link.view().unsent = unsent;
        }
        tokio::time::sleep(outage.pause).await;
        outage.pause = LONGEST_PAUSE.min(outage.pause * 2);
    }
}

async fn store_age(gallery: &Gallery, link: &SiteLink) -> Result<()> {
    let member = link.view().member();
    let (Some(member), age @ Some(_)) = (member, link.view().age()) else { return Ok(()) };
    let note = move |change: &Change| change.advance(&member, |membership| membership.age = age);
    Ok(gallery.write(|store| store.change(Actor::Site, note)).await?)
}
