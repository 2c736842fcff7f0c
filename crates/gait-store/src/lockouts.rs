//! Stopping a badge that walk after walk has failed, since each such walk is a guess.

use jiff::{SignedDuration, Timestamp};

/// This many failures within [`LOCKOUT`] lock a badge out.
const MOST_FAILURES: usize = 5;
const LOCKOUT: SignedDuration = SignedDuration::from_mins(10);

/// The recent failures of subjects' badges.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lockouts {
    /// Whose badge, and when.
    pub failures: Vec<(String, Timestamp)>,
}

impl Lockouts {
    /// Counts a walk that was not this subject's, though it came with their badge.
    pub fn fail(&mut self, subject: &str, now: Timestamp) {
        self.forget(now);
        self.failures.push((subject.to_owned(), now));
    }

    /// Whether this subject's badge is not to be tried.
    pub fn is_locked_out(&mut self, subject: &str, now: Timestamp) -> bool {
        self.forget(now);
        self.failures.iter().filter(|(id, _)| id == subject).count() >= MOST_FAILURES
    }

    /// Setting the clock back neither ends a lockout nor makes it last longer than a new one would.
    fn forget(&mut self, now: Timestamp) {
        self.failures.iter_mut().for_each(|(_, failed)| *failed = now.min(*failed));
        self.failures.retain(|&(_, failed)| now.duration_since(failed) < LOCKOUT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_failures_stop_one_badge_for_ten_minutes_whatever_the_clock_does() {
        let at = |minute: i64| Timestamp::from_second(60 * minute).unwrap();
        for start in [1000, 0] {
            let mut lockouts = Lockouts::default();
            (0..4).for_each(|_| lockouts.fail("ada", at(1000)));
            assert!(!lockouts.is_locked_out("ada", at(1000)));
            lockouts.fail("ada", at(1000));
            assert!(!lockouts.is_locked_out("bob", at(start)));
            assert_eq!([9, 10].map(|later| lockouts.is_locked_out("ada", at(start + later))), [true, false]);
        }
    }
}
