//! What is wrong with a door. The list is made here alone, and `/healthz`, `gaitd status`, `gaitd doctor`, the metrics,
//! MQTT and the console all show it.

mod coverage;
mod monitor;
mod output;
mod problem;
mod status;
mod view;

pub use coverage::Coverage;
pub(super) use monitor::Monitor;
pub use output::{OutputState, OutputStatus};
pub use problem::{Problem, ProblemKind};
pub use status::Status;
pub(super) use view::watch_view;
