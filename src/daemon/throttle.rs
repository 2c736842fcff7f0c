//! Keeps a repeating fault from flooding the log.

use std::time::{Duration, Instant};

const BURST: u32 = 5;
const WINDOW: Duration = Duration::from_secs(600);

/// Lets a kind of message through five times in ten minutes, and counts the rest.
#[derive(Debug, Default)]
pub struct Throttle {
    window_start: Option<Instant>,
    count: u32,
}

impl Throttle {
    /// Gives `None` if the message should be left out, and otherwise a remark to append to it, which is often empty.
    pub fn allow(&mut self, now: Instant) -> Option<String> {
        let mut left_out = 0;
        if self.window_start.is_none_or(|start| now >= start + WINDOW) {
            left_out = self.count.saturating_sub(BURST);
            (self.window_start, self.count) = (Some(now), 0);
        }
        self.count = self.count.saturating_add(1);
        match self.count {
            _ if left_out > 0 => Some(format!(" ({left_out} like this were not logged)")),
            ..BURST => Some(String::new()),
            BURST => Some(" (more like this will not be logged for a while)".into()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_cut_short_and_then_counted() {
        let (mut throttle, start) = (Throttle::default(), Instant::now());
        assert_eq!((0..100).filter_map(|_| throttle.allow(start)).count(), 5);
        assert_eq!(throttle.allow(start + WINDOW).unwrap(), " (95 like this were not logged)");
        assert_eq!(throttle.allow(start + WINDOW).unwrap(), "");
    }
}
