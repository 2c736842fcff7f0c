//! `[badge]`: claims of who a walker is.

use serde::{Deserialize, Serialize};

/// Any longer, and a claim could as well be the next person's.
const LONGEST_S: u32 = 30;

/// The `[badge]` section.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Badge {
    /// Whether only a verified claim admits.
    pub required: bool,
    /// How long before a walk's verdict the badge may be read.
    pub before_s: u32,
    /// How long after it.
    pub after_s: u32,
}

impl Default for Badge {
    fn default() -> Self {
        Self { required: false, before_s: 10, after_s: 10 }
    }
}

impl Badge {
    pub(super) fn check(&self) -> Result<(), String> {
        match self.before_s.max(self.after_s) {
            1..=LONGEST_S => Ok(()),
            _ => Err(format!("[badge] `before_s` and `after_s` must be at most {LONGEST_S}, and not both 0")),
        }
    }
}
