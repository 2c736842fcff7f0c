//! Whether an admit may still go out: it expires, and the door can take it back.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;

/// The permission to send one admit, shared by every copy of it. Once withdrawn it stays withdrawn.
#[derive(Debug, Clone, Default)]
pub struct Permit {
    withdrawn: watch::Sender<bool>,
    /// When it expires, on a clock that no change of the date affects.
    deadline: Option<Instant>,
}

impl Permit {
    /// A permit for an admit that is given at `now`.
    pub(super) fn new(now: Timestamp, expires: Timestamp) -> Self {
        let left = Duration::try_from(expires.duration_since(now)).unwrap_or_default();
        Self { withdrawn: watch::Sender::new(false), deadline: Some(Instant::now() + left) }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether the admit's time is up.
    pub fn has_expired(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Whether the admit has been taken back.
    pub fn is_withdrawn(&self) -> bool {
        *self.withdrawn.borrow()
    }

    /// When this returns, nothing that is [guarded](Self::guard) is running or will run again.
    fn withdraw(&self) {
        self.withdrawn.send_replace(true);
    }

    /// Runs `send`, or abandons it and gives `None` once the permit is withdrawn. `send` must not ask whether it is.
    pub(super) async fn guard<T>(&self, send: impl Future<Output = T>) -> Option<T> {
        let mut send = pin!(send);
        let guarded = poll_fn(|context| {
            // The borrow is a read lock, so a withdrawal cannot fall between this check and a write.
            let withdrawn = self.withdrawn.borrow();
            if *withdrawn { Poll::Ready(None) } else { send.as_mut().poll(context).map(Some) }
        });
        let mut changes = self.withdrawn.subscribe();
        tokio::select! {
            outcome = guarded => outcome,
            _ = changes.changed() => None,
        }
    }
}

impl PartialEq for Permit {
    fn eq(&self, other: &Self) -> bool {
        self.is_withdrawn() == other.is_withdrawn()
    }
}

/// The permits of the admits that may still be on their way.
#[derive(Default)]
pub(super) struct Permits(Vec<Issued>);

struct Issued {
    subject: String,
    time: Timestamp,
    permit: Permit,
}

impl Permits {
    pub fn issue(&mut self, subject: &str, now: Timestamp, expires: Timestamp) -> Permit {
        // An admit of which no copy is left cannot go out. Going by that needs no trust in the date.
        self.0.retain(|issued| issued.permit.withdrawn.sender_count() > 1);
        let permit = Permit::new(now, expires);
        self.0.push(Issued { subject: subject.into(), time: now, permit: permit.clone() });
        permit
    }

    /// Withdraws each admit for which `may_enter`, given its subject and the time of its issue, no longer holds.
    pub fn withdraw_unless(&self, may_enter: impl Fn(&str, Timestamp) -> bool) {
        for issued in self.0.iter().filter(|issued| !may_enter(&issued.subject, issued.time)) {
            issued.permit.withdraw();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    #[tokio::test]
    async fn a_withdrawal_ends_a_send_that_waits_and_is_final_for_that_person_alone() {
        let mut permits = Permits::default();
        let ada = permits.issue("ada", Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
        let bob = permits.issue("bob", Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
        let bar_ada = async { permits.withdraw_unless(|subject, _| subject != "ada") };
        assert_eq!(tokio::join!(biased; ada.guard(pending::<()>()), bar_ada).0, None);

        permits.withdraw_unless(|_, _| true);
        assert_eq!(ada.guard(async { "sent" }).await, None);
        assert_eq!(bob.guard(async { "sent" }).await, Some("sent"));

        drop(ada);
        permits.issue("cy", Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
        assert_eq!(permits.0.len(), 2);
    }
}
