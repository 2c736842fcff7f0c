//! What a transport is told as it is closed.

use crate::config::outputs::Output;

/// Why an output ends.
#[derive(Debug, Clone)]
pub enum Ending {
    Stop,
    /// It was changed into this, or removed.
    Reload(Option<Box<Output>>),
}
