//! The one place where the outcome of an admit is known.

use tokio::sync::broadcast;
use uuid::Uuid;

use super::message::Message;

/// How far a reader may fall behind: two minutes of an admit a second to each of 32 outputs.
pub(super) const BACKLOG: usize = 4096;

/// What became of one admit at one output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AdmitDelivery {
    /// The id of the passage that the admit follows.
    pub passage: Uuid,
    /// The output's name.
    pub output: String,
    /// Whether the output confirmed it: a 2xx answer, a broker's next reply, or a program's exit status 0.
    pub taken: bool,
}

/// An admit on its way to one output. It reports when it is dropped, so no way of losing it goes unreported.
pub(super) struct PendingAdmit {
    pub message: Message,
    delivery: AdmitDelivery,
    deliveries: broadcast::Sender<AdmitDelivery>,
}

impl PendingAdmit {
    pub fn new(message: Message, passage: Uuid, output: &str, deliveries: broadcast::Sender<AdmitDelivery>) -> Self {
        Self { message, delivery: AdmitDelivery { passage, output: output.into(), taken: false }, deliveries }
    }

    pub fn finish(mut self, taken: bool) {
        self.delivery.taken = taken;
    }
}

impl Drop for PendingAdmit {
    fn drop(&mut self) {
        // This fails only when no one is listening.
        drop(self.deliveries.send(self.delivery.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_admit_is_reported_once_whether_it_is_finished_or_lost() {
        let (sender, mut deliveries) = broadcast::channel(BACKLOG);
        let pending = |output| PendingAdmit::new(Message::record(().into()), Uuid::nil(), output, sender.clone());
        pending("taken").finish(true);
        pending("refused").finish(false);
        drop(pending("lost"));
        let reports = std::iter::from_fn(|| deliveries.try_recv().ok());
        let reports: Vec<_> = reports.map(|report| format!("{} {}", report.output, report.taken)).collect();
        assert_eq!(reports, ["taken true", "refused false", "lost false"]);
    }
}
