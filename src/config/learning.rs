//! `[learning]`: whether the door learns from the people whom it lets in.

use serde::Deserialize;

/// The `[learning]` section.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Learning {
    /// Whether some of the walks of lone passages that are beyond doubt are added to their subjects.
    pub enabled: bool,
}
