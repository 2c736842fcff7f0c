//! Keeping a door's [`Clock`] in its store.

use jiff::Timestamp;

use super::{Clock, DoorTime};
use crate::{Actor, Error, PassageQuery, Result, Store};

const NAME: &str = "clock";

impl Store {
    /// The door's time, for work that has no running daemon's clock to ask. It writes nothing.
    pub fn time(&self) -> Result<DoorTime> {
        let date = Timestamp::now();
        Ok(self.clock(date)?.time(date))
    }

    /// Stores the time, before a command or a daemon writes anything that is dated.
    pub fn note_time(&mut self) -> Result<()> {
        let clock = self.clock(Timestamp::now())?;
        self.keep_clock(&clock)
    }

    /// Takes an operator's word that the computer's date is right.
    pub fn confirm_date(&mut self) -> Result<()> {
        let date = Timestamp::now();
        let mut clock = self.clock(date)?;
        clock.confirm(date);
        self.keep_clock(&clock)
    }

    /// The stored clock, resumed at `date`.
    pub fn clock(&self, date: Timestamp) -> Result<Clock> {
        let mut clock = match unless_damaged(self.door_state(NAME))? {
            Some(clock) => clock,
            None => Clock::new(self.latest_entry()?.unwrap_or(date)),
        };
        clock.resume(date);
        Ok(clock)
    }

    /// Stores a clock in place of the last.
    pub fn keep_clock(&mut self, clock: &Clock) -> Result<()> {
        self.change(Actor::Daemon, |change| change.set_door_state(NAME, clock))
    }

    /// What a store from before the clock was kept, or one whose clock is damaged, knows of the time.
    fn latest_entry(&self) -> Result<Option<Timestamp>> {
        let newest = PassageQuery { here: true, limit: 1, ..PassageQuery::default() };
        let passage = unless_damaged(self.passages(&newest))?.pop().map(|passage| passage.time);
        let change = unless_damaged(self.audit_trail(None, 1))?.pop().map(|entry| entry.time);
        Ok(passage.max(change))
    }
}

fn unless_damaged<T: Default>(read: Result<T>) -> Result<T> {
    match read {
        Err(Error::Damaged(_)) => Ok(T::default()),
        other => other,
    }
}
