//! `[source]`: where the daemon's frames come from.

use gait_source::Pattern;
use serde::Deserialize;

/// The kinds of source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// A sensor on this computer.
    #[default]
    Kinect,
    /// Recordings, played at their own pace.
    Replay,
}

/// The `[source]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// A sensor or recordings.
    pub kind: SourceKind,
    /// What a replay plays, in order.
    pub recordings: Vec<Pattern>,
    /// Whether a replay starts again when it ends.
    pub repeat: bool,
    /// Whether a replay keeps to the recorded times, rather than running at full speed.
    pub paced: bool,
}

impl Default for Source {
    fn default() -> Self {
        Self { kind: SourceKind::default(), recordings: Vec::new(), repeat: false, paced: true }
    }
}

impl Source {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.kind == SourceKind::Replay && self.recordings.is_empty() {
            return Err("[source] has kind = \"replay\" but nothing to play; list `recordings`".into());
        }
        Ok(())
    }
}
