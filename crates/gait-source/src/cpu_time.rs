//! Processor time, which unlike wall time does not depend on what else the machine is doing.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The processor time that the calling thread has used so far.
pub fn of_thread() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

/// Runs `work`, and adds the processor time that it takes on this thread to `total`.
pub fn charge<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = of_thread();
    let result = work();
    *total += of_thread().saturating_sub(start);
    result
}
