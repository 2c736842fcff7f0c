//! What a door knows of the time, when its computer's date may be wrong. See "The date" in `docs/daemon.md`.
//!
//! ```text
//!          proven                                   latest
//! ────────────┼───── jumps on probation ───────────────┼────────▶
//!   retention counts back from here         expiries are judged here
//! ```
//!
//! Running time, which a monotonic clock measures, moves both. A date that jumps ahead moves only `latest`, until it
//! has held. A date that goes back moves neither, unless it undoes a jump.

mod stored;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The date and the monotonic clock are read a moment apart, so a difference under this is no jump.
const NOISE: SignedDuration = SignedDuration::from_secs(1);
/// Clocks that differ by less than this agree. It is well over what one drifts between two corrections.
const TOLERANCE: SignedDuration = SignedDuration::from_mins(10);
/// An operator gets at least this long to notice a jump that is as large, whatever the log's retention.
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A date that goes back by this share of a jump was put right. The rest is time spent switched off.
const UNDOING_SHARE: f64 = 0.75;
/// Each start is a jump, so a daemon that keeps failing must not make the list grow for ever.
const MAX_JUMPS: usize = 64;
/// The start of 2025, which is before gaitd's first release. By it even a new door knows that 1970 is wrong.
const EARLIEST_DATE_S: i64 = 1_735_689_600;

/// A door's record of time. It reads no clock: each method is given the computer's `date`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// A time that has certainly come.
    proven: Timestamp,
    /// Oldest first.
    jumps: Vec<Jump>,
    /// The time of the site's database, carried on from the last contact.
    database: Option<Timestamp>,
    /// Whether the door started with its date behind, and so cannot tell how long it was switched off.
    is_lost: bool,
    misdated: Option<Misdated>,
}

/// A step forward of the date. Time spent switched off looks the same as a false date, so both are on probation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Jump {
    size: SignedDuration,
    /// The running time since.
    held: SignedDuration,
}

/// The times that a lost door gave to its events. They may be months too early, so those age by running time alone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Misdated {
    first: Timestamp,
    last: Timestamp,
    /// The running time since `last`.
    held: SignedDuration,
}

/// The time at a door, for each use that is made of it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DoorTime {
    /// The time to give an event: the computer's date, unless that is known to be behind.
    pub now: Timestamp,
    /// The latest that the door has reason to think it is. An expiry up to this has passed.
    pub latest: Timestamp,
    /// What is wrong with the computer's date, if anything.
    pub doubt: Option<DateDoubt>,
    /// A time that has certainly come.
    pub earliest: Timestamp,
    misdated: Option<Misdated>,
}

/// Why a computer's date is not taken at its word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
pub enum DateDoubt {
    #[error("the date is before {0:.0}, which has been, so no one with a time limit is admitted")]
    Lost(Timestamp),
    #[error("the date is behind, so the door goes by its own time or its site's, which is {0:.0}")]
    Behind(Timestamp),
    #[error("the date has jumped ahead, so retention counts back from {0:.0} for now")]
    Ahead(Timestamp),
}

impl DoorTime {
    /// The time by which to admit someone. At a lost door any time limit may have passed.
    pub fn for_admission(&self) -> Timestamp {
        match self.doubt {
            // `Timestamp::MAX` itself stands for having no limit.
            Some(DateDoubt::Lost(_)) => Timestamp::MAX - NOISE,
            _ => self.latest,
        }
    }

    /// Whatever is dated before this is certainly older than `age`. Delete by nothing else.
    pub fn cutoff(&self, age: SignedDuration) -> Timestamp {
        if age.is_zero() {
            return Timestamp::MAX;
        }
        let cutoff = shifted(self.earliest, -age);
        match self.misdated {
            Some(Misdated { first, last, held }) if held < age => cutoff.min(first.max(shifted(last, held - age))),
            _ => cutoff,
        }
    }
}

impl Clock {
    /// That of a door which knows only that this time has come.
    pub fn new(proven: Timestamp) -> Self {
        let proven = proven.max(Timestamp::constant(EARLIEST_DATE_S, 0));
        Self { proven, jumps: Vec::new(), database: None, is_lost: false, misdated: None }
    }

    /// Takes in the date after a time that nothing has measured, as when the door starts.
    pub fn resume(&mut self, date: Timestamp) {
        self.observe(date);
        self.is_lost = self.is_behind(date);
        self.note_misdating(date);
    }

    /// Takes in the date after `elapsed` of running time.
    ///
    /// A jump is believed once it has held for as long as it was large, or else for the log's `retention`. By then all
    /// that was logged before it is due anyway. One from a date that is itself on probation waits for that date.
    pub fn advance(&mut self, date: Timestamp, elapsed: SignedDuration, retention: SignedDuration) {
        let longest_probation = retention.max(WEEK);
        self.proven = shifted(self.proven, elapsed);
        self.database = self.database.map(|time| shifted(time, elapsed));
        for jump in &mut self.jumps {
            jump.held += elapsed;
        }
        if let Some(misdated) = &mut self.misdated {
            misdated.held += elapsed;
        }
        self.misdated.take_if(|misdated| misdated.held >= longest_probation);
        self.observe(date);
        let believed = self.jumps.iter().take_while(|jump| jump.held >= jump.size.min(longest_probation)).count();
        for jump in self.jumps.drain(..believed) {
            self.proven = shifted(self.proven, jump.size);
        }
        self.is_lost &= self.is_behind(date);
        self.note_misdating(date);
    }

    /// Takes in the time of the site's database, or that there is no site.
    ///
    /// It can make the door more careful and never less, since the server may share the door's false date.
    pub fn hear(&mut self, database: Option<Timestamp>) {
        self.database = database;
        self.is_lost &= database.is_none_or(|time| time < shifted(self.own_latest(), -TOLERANCE));
    }

    /// Takes an operator's word that the date is right.
    pub fn confirm(&mut self, date: Timestamp) {
        *self = Self { misdated: self.misdated, ..Self::new(date) };
    }

    /// The time, given the date that was last taken in.
    pub fn time(&self, date: Timestamp) -> DoorTime {
        let latest = self.latest().max(date);
        let earliest = self.database.map_or(self.proven, |time| time.min(self.proven));
        let now = if self.is_behind(date) { latest } else { date };
        let doubt = if self.is_lost {
            Some(DateDoubt::Lost(latest))
        } else if self.is_behind(date) {
            Some(DateDoubt::Behind(latest))
        } else {
            (date.duration_since(earliest) > WEEK).then_some(DateDoubt::Ahead(earliest))
        };
        DoorTime { now, latest, doubt, earliest, misdated: self.misdated }
    }

    fn own_latest(&self) -> Timestamp {
        self.jumps.iter().fold(self.proven, |time, jump| shifted(time, jump.size))
    }

    fn latest(&self) -> Timestamp {
        self.own_latest().max(self.database.unwrap_or(Timestamp::MIN))
    }

    fn is_behind(&self, date: Timestamp) -> bool {
        self.latest().duration_since(date) > TOLERANCE
    }

    fn observe(&mut self, date: Timestamp) {
        let step = date.duration_since(self.own_latest());
        if step > NOISE {
            self.jumps.push(Jump { size: step, held: SignedDuration::ZERO });
        } else if step < -NOISE {
            self.undo_jumps(-step);
        }
        if self.jumps.len() > MAX_JUMPS {
            let oldest = self.jumps.remove(0);
            self.jumps[0].size += oldest.size;
        }
    }

    /// Takes back the latest jumps, if they account for a date that has gone back this far.
    fn undo_jumps(&mut self, mut setback: SignedDuration) {
        let mut kept = self.jumps.len();
        while kept > 0 && self.jumps[kept - 1].size <= setback {
            kept -= 1;
            setback -= self.jumps[kept].size;
        }
        match self.jumps[..kept].last_mut() {
            Some(jump) if setback >= jump.size.mul_f64(UNDOING_SHARE) => jump.size -= setback,
            _ if setback > TOLERANCE => return,
            _ => {}
        }
        self.jumps.truncate(kept);
    }

    fn note_misdating(&mut self, date: Timestamp) {
        if self.is_lost {
            let last = self.time(date).now;
            let first = self.misdated.map_or(last, |earlier| earlier.first.min(last));
            self.misdated = Some(Misdated { first, last, held: SignedDuration::ZERO });
        }
    }
}

/// Stops at either end of the calendar.
pub fn shifted(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(if by.is_negative() { Timestamp::MIN } else { Timestamp::MAX })
}
