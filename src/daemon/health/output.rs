//! How an output is doing.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Whether an output is getting through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum OutputState {
    /// The source is a replay, which fires no output.
    Off,
    /// It has had nothing to do yet.
    #[default]
    Untried,
    /// Its last attempt worked.
    Working,
    /// Its last attempt failed.
    Failing,
}

/// A snapshot of one output. The counts are since the daemon started.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct OutputStatus {
    /// Its name.
    pub name: String,
    /// `mqtt`, `webhook` or `command`.
    pub kind: String,
    /// Whether it is getting through.
    pub state: OutputState,
    /// Why it is failing, if it is.
    pub fault: Option<String>,
    /// Admits and records that got through.
    pub delivered: u64,
    /// Records now in the outbox.
    pub pending: u64,
    /// Records that were given up.
    pub lost: u64,
    /// Admits that failed, expired or were withdrawn.
    pub missed_admits: u64,
}

impl Display for OutputStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.state {
            OutputState::Off => return f.write_str("off, since the source is a replay"),
            OutputState::Untried => "not used yet",
            OutputState::Working => "working",
            OutputState::Failing => "failing",
        };
        write!(f, "{state}; delivered {}", self.delivered)?;
        let counts = [("pending", self.pending), ("lost", self.lost), ("admits missed", self.missed_admits)];
        for (what, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
            write!(f, ", {what} {count}")?;
        }
        self.fault.iter().try_for_each(|fault| write!(f, "; {fault}"))
    }
}
