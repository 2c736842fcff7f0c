//! Sizing batches to the line.
//!
//! The gallery and the lease wait while a batch is under way, and so do other doors if it is a write. So a batch is as
//! large as the line carries in about a second, however long the backlog.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// A batch is halved once it takes longer than this, and doubled while it takes under half.
const LONGEST_BATCH: Duration = Duration::from_secs(1);

/// The size of one connection's batches of one kind. It starts small, so a batch that timed out is not tried again.
pub struct Pace {
    size: AtomicUsize,
    least: usize,
    most: usize,
}

impl Pace {
    pub fn new(least: usize, most: usize) -> Self {
        Self { size: AtomicUsize::new(least), least, most }
    }

    pub fn size(&self) -> usize {
        self.size.load(Ordering::Relaxed)
    }

    /// Notes how long a batch of `count` took. Only a full one shows that there is room for more.
    pub fn note(&self, count: usize, took: Duration) {
        let size = self.size();
        if took > LONGEST_BATCH {
            self.size.store(self.least.max(count.min(size) / 2), Ordering::Relaxed);
        } else if took < LONGEST_BATCH / 2 && count >= size {
            self.size.store(self.most.min(size * 2), Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_settle_at_what_the_line_carries_and_follow_it_down() {
        let pace = Pace::new(8, 1000);
        let settle = |rows_per_s: f64| {
            for _ in 0..10 {
                pace.note(pace.size(), Duration::from_secs_f64(pace.size() as f64 / rows_per_s));
            }
            pace.size()
        };
        assert_eq!([100.0, 1e6, 100.0, 1.0].map(settle), [64, 1000, 62, 8]);
    }
}
