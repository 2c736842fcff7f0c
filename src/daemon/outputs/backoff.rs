//! How long to wait before trying a receiver again.

use std::time::Duration;

const FIRST_RETRY: Duration = Duration::from_secs(1);

/// Waits that double, with a little chance in them so that doors do not all retry in step.
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self { next: FIRST_RETRY, longest }
    }

    pub fn next(&mut self) -> Duration {
        let wait = self.next.mul_f64(rand::random_range(0.75..1.0));
        self.next = (self.next * 2).min(self.longest);
        wait
    }

    pub fn reset(&mut self) {
        self.next = FIRST_RETRY;
    }
}
