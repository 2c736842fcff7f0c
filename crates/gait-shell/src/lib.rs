//! How the project's commands talk to a terminal: results, logs, progress and exit status.

pub mod output;
pub mod table;
pub mod terminal;

use std::ops::RangeInclusive;
use std::process::ExitCode;

/// A fault in the command line or the configuration, as opposed to one met while doing the work.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Usage(anyhow::Error);

/// Marks an error as bad usage or configuration, for which the exit status is 2.
pub fn usage(error: impl Into<anyhow::Error>) -> anyhow::Error {
    Usage(error.into()).into()
}

/// Logs a command's failure, if it failed, and gives its exit status.
pub fn exit(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever closed the pipe, such as `head`, has all that they wanted.
        Err(error) if error.is::<output::Closed>() => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// A parser for an option that takes a number in this range.
pub fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
    }
}
