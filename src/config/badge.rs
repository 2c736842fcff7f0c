//! `[badge]`: claims of who a walker is.

use gait_core::admission::BadgeRules;

/// Any longer, and a claim could as well be the next person's.
const LONGEST_S: u32 = 30;

pub(super) fn check(badge: BadgeRules) -> Result<(), String> {
    match badge.before_s.max(badge.after_s) {
        1..=LONGEST_S => Ok(()),
        _ => Err(format!("[badge] `before_s` and `after_s` must be at most {LONGEST_S}, and not both 0")),
    }
}
