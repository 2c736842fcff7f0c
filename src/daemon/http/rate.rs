//! Limits on how often each client may ask, by the generic cell rate algorithm.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use super::Role;

/// What each request costs: 500 reads a second, or 20 changes.
pub const READ: Duration = Duration::from_millis(2);
pub const CHANGE: Duration = Duration::from_millis(50);
/// How far ahead a client may spend.
const CREDIT: Duration = Duration::from_secs(4);
const SWEEP_EVERY: Duration = Duration::from_secs(10);

/// An address and the role that it has shown, so that neither callers without a token nor a busy integration use up
/// a badge reader's share.
pub type RateKey = (IpAddr, Option<Role>);

#[derive(Default)]
pub struct Rates {
    paid_until: HashMap<RateKey, Instant>,
    swept: Option<Instant>,
}

impl Rates {
    /// Whether the client can afford a request, which is then charged.
    pub fn allow(&mut self, client: RateKey, cost: Duration, now: Instant) -> bool {
        if self.swept.is_none_or(|swept| now >= swept + SWEEP_EVERY) {
            self.paid_until.retain(|_, until| *until > now);
            self.swept = Some(now);
        }
        let paid_until = self.paid_until.entry(client).or_insert(now);
        let charged = now.max(*paid_until) + cost;
        let allowed = charged <= now + CREDIT;
        if allowed {
            *paid_until = charged;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_cut_off_at_the_stated_rate_for_that_client_alone() {
        let (mut rates, start, address) = (Rates::default(), Instant::now(), [127, 0, 0, 1].into());
        let mut served = |role, cost, after_s| {
            (0..5000).filter(|_| rates.allow((address, role), cost, start + Duration::from_secs(after_s))).count()
        };
        assert_eq!([served(None, READ, 0), served(None, READ, 1)], [2000, 500]);
        assert_eq!([served(Some(Role::Badge), CHANGE, 1), served(Some(Role::Badge), CHANGE, 2)], [80, 20]);
        assert_eq!((served(None, READ, 60), rates.paid_until.len()), (2000, 1));
    }
}
