//! How long a door has been without its site.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// How long ago a door last caught up. It is added up as time passes, so setting a clock back never shortens it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Age {
    /// When that was, by the clock as it then stood.
    pub caught_up: Timestamp,
    counted: SignedDuration,
    as_of: Timestamp,
}

impl Age {
    /// That of a door which has caught up now.
    pub fn new(now: Timestamp) -> Self {
        Self { caught_up: now, counted: SignedDuration::ZERO, as_of: now }
    }

    /// The age now, after `elapsed` by a clock that cannot be set. The date also counts, since it runs on in sleep.
    pub fn advanced(self, now: Timestamp, elapsed: Duration) -> Self {
        let elapsed = SignedDuration::try_from(elapsed).unwrap_or(SignedDuration::MAX);
        Self { counted: self.counted.saturating_add(elapsed.max(now.duration_since(self.as_of))), as_of: now, ..self }
    }

    /// The age after a time that only the date can measure. If the date has gone back, it could be any.
    pub fn resumed(self, now: Timestamp) -> Self {
        if now < self.as_of { self.expired() } else { self.advanced(now, Duration::ZERO) }
    }

    /// An age past any limit.
    pub fn expired(self) -> Self {
        Self { counted: SignedDuration::MAX, ..self }
    }

    /// When it will reach `limit`, unless it has.
    pub fn reaches(&self, limit: SignedDuration) -> Option<Timestamp> {
        (self.counted < limit).then(|| self.as_of.checked_add(limit - self.counted).unwrap_or(Timestamp::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_the_clock_back_never_makes_a_door_younger() {
        let at = |hour: i64| Timestamp::from_second(hour * 3600).unwrap();
        let (day, hours) = (SignedDuration::from_hours(24), Duration::from_hours);
        let age = Age::new(at(100));
        assert_eq!(age.resumed(at(110)).reaches(day), Some(at(124)));
        assert_eq!(age.resumed(at(124)).reaches(day), None);
        assert_eq!(age.resumed(at(99)).reaches(day), None);

        let set_back = age.advanced(at(50), hours(20));
        assert_eq!(set_back.reaches(day), Some(at(54)));
        assert_eq!(set_back.resumed(at(54)).reaches(day), None);
        assert_eq!(age.advanced(at(130), hours(1)).advanced(at(101), hours(0)).reaches(day), None);
    }
}
