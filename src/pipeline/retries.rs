//! Noticing someone who keeps trying. Each try is another chance for a stranger to be taken for a subject.

use std::collections::VecDeque;

/// This many rejections within [`WINDOW_S`] make the pipeline wary.
const REJECTIONS: usize = 3;
const WINDOW_S: f64 = 60.0;
/// How long it stays wary after the last rejection.
const WARY_S: f64 = 120.0;

#[derive(Debug, Default)]
pub struct Retries {
    rejected_s: VecDeque<f64>,
    wary_until_s: Option<f64>,
}

impl Retries {
    pub fn is_wary(&self, now_s: f64) -> bool {
        self.wary_until_s.is_some_and(|until_s| now_s < until_s)
    }

    /// Counts a rejection. True if it is the one that makes the pipeline wary.
    pub fn reject(&mut self, now_s: f64) -> bool {
        let was_wary = self.is_wary(now_s);
        self.rejected_s.retain(|&time_s| now_s - time_s < WINDOW_S);
        self.rejected_s.push_back(now_s);
        if was_wary || self.rejected_s.len() >= REJECTIONS {
            self.wary_until_s = Some(now_s + WARY_S);
        }
        !was_wary && self.is_wary(now_s)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_rejections_in_a_minute_alert_once_and_wariness_lasts_while_they_go_on() {
        let mut retries = Retries::default();
        let alerts = [0.0, 50.0, 100.0, 105.0, 110.0, 220.0].map(|time_s| retries.reject(time_s));
        assert_eq!(alerts, [false, false, false, true, false, false]);
        assert!(retries.is_wary(339.0) && !retries.is_wary(341.0));
    }
}
