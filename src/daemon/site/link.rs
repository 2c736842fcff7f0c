//! What the daemon knows of its site, and so for how long the door may admit.

use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use gait_store::{Age, Membership, SiteKey, Uid};
use jiff::Timestamp;
use tokio::sync::Notify;

use super::doors::{Condition, DoorState, DoorStatus, SiteStatus};
use super::{Result, SiteError};
use crate::config::{Config, SiteSection};
use crate::daemon::{SensorState, lock};

/// Shared by the exchange, the lease and whoever asks for the status.
#[derive(Default)]
pub(in crate::daemon) struct SiteLink {
    /// Signalled when the other doors should hear of this one's [`Condition`].
    pub(super) condition_changed: Notify,
    /// Signalled when the lease may have changed.
    pub(super) renew: Notify,
    view: Mutex<LinkState>,
}

#[derive(Default)]
pub(super) struct LinkState {
    membership: Option<Membership>,
    /// The door's age, and when that was taken.
    age: Option<(Age, Instant)>,
    /// What the core was last told.
    pub admits_until: Option<Timestamp>,
    pub sensor: SensorState,
    pub is_connected: bool,
    pub is_behind: bool,
    pub fault: Option<String>,
    pub unsent: usize,
    pub unfetched: usize,
    pub bad_rows: u64,
    /// As of the last contact.
    pub doors: Vec<DoorStatus>,
}

/// What a door needs in order to reach its site, or else why it cannot.
pub(super) fn credentials<'a>(
    config: &'a Config,
    membership: Option<&'a Membership>,
) -> Result<(&'a SiteSection, &'a Membership, &'a SiteKey)> {
    let site = config.site.as_ref().ok_or(SiteError::NoSection)?;
    let membership = membership.ok_or(SiteError::NotJoined)?;
    let key = membership.key.as_ref().ok_or(SiteError::NotJoined)?;
    if config.door.as_ref() != Some(&membership.door) {
        return Err(SiteError::Renamed(membership.door.to_string()));
    }
    Ok((site, membership, key))
}

impl LinkState {
    /// The door's age now.
    pub fn age(&mut self) -> Option<Age> {
        let (age, taken) = self.age.as_mut()?;
        let elapsed = std::mem::replace(taken, Instant::now()).elapsed();
        *age = age.advanced(Timestamp::now(), elapsed);
        Some(*age)
    }

    pub fn member(&self) -> Option<Uid> {
        self.membership.as_ref().map(|membership| membership.member.clone())
    }

    pub fn condition(&self) -> Condition {
        Condition { is_stale: self.stale_at().is_none(), is_behind: self.is_behind, sensor: self.sensor }
    }

    pub fn is_alone(&self, config: &Config) -> bool {
        config.site.is_none() && self.membership.is_none()
    }

    /// Until when the door may admit. Either a `[site]` section or a membership is enough to put it under the rule.
    pub fn lease(&mut self, config: &Config) -> Option<Timestamp> {
        if self.is_alone(config) {
            return Some(Timestamp::MAX);
        }
        let limit = credentials(config, self.membership.as_ref()).ok()?.0.stale_after();
        self.age()?.reaches(limit)
    }

    fn stale_at(&self) -> Option<Timestamp> {
        self.admits_until.filter(|&until| Timestamp::now() < until)
    }

    fn state(&self) -> DoorState {
        DoorState::new(self.stale_at().is_none(), self.is_connected, self.is_behind)
    }

    fn caught_up(&self) -> Option<Timestamp> {
        self.age.map(|(age, _)| age.caught_up)
    }
}

impl SiteLink {
    pub(super) fn view(&self) -> MutexGuard<'_, LinkState> {
        lock(&self.view)
    }

    /// Takes up the store's membership as the daemon starts, and gives the first lease.
    pub fn start(&self, config: &Config, membership: Option<Membership>) -> Option<Timestamp> {
        self.follow(membership);
        let mut view = self.view();
        view.admits_until = view.lease(config);
        view.admits_until
    }

    /// Starts afresh if the door has joined or left.
    pub(super) fn follow(&self, membership: Option<Membership>) {
        let mut view = self.view();
        if view.member().as_ref() != membership.as_ref().map(|membership| &membership.member) {
            let age = membership.as_ref().and_then(|membership| membership.age);
            let age = age.map(|age| (age.resumed(Timestamp::now()), Instant::now()));
            *view = LinkState {
                membership,
                age,
                admits_until: view.admits_until,
                sensor: view.sensor,
                ..LinkState::default()
            };
        }
        self.renew.notify_one();
    }

    /// Makes the door stale until it has caught up.
    pub(super) fn expire(&self) {
        self.view().age.iter_mut().for_each(|(age, _)| *age = age.expired());
        self.renew.notify_one();
    }

    /// Notes that at the moment `taken` the door was of this age.
    pub(super) fn set_age(&self, age: Age, taken: Instant) {
        self.view().age = Some((age, taken));
        self.renew.notify_one();
    }

    /// How this door stands with its site, if it has one.
    pub fn status(&self, config: &Config) -> Option<SiteStatus> {
        let view = self.view();
        (!view.is_alone(config)).then(|| SiteStatus {
            state: view.state(),
            connected: view.is_connected,
            fault: view.fault.clone(),
            caught_up: view.caught_up(),
            stale_at: view.stale_at(),
            unsent: view.unsent,
            unfetched: view.unfetched,
            bad_rows: view.bad_rows,
        })
    }

    /// Every door of the site in order of name, or none if there is no site.
    pub fn doors(&self, config: &Config) -> Vec<DoorStatus> {
        let view = self.view();
        if view.is_alone(config) {
            return Vec::new();
        }
        let (name, mut doors) = (config.door_name(), view.doors.clone());
        let last_contact = doors.iter().find(|door| door.name == name).and_then(|door| door.last_contact);
        doors.retain(|door| door.name != name);
        for door in doors.iter_mut().filter(|_| !view.is_connected) {
            (door.state, door.sensor) = (DoorState::Unknown, None);
        }
        let (state, sensor, version) = (view.state(), Some(view.sensor), env!("CARGO_PKG_VERSION").into());
        let last_contact = last_contact.max(view.caught_up());
        doors.push(DoorStatus { name, here: true, state, sensor, version, last_contact });
        doors.sort_by(|a, b| a.name.cmp(&b.name));
        doors
    }
}
