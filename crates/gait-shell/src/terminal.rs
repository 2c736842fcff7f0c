//! Logs and progress bars, which share standard error.

use std::fmt;
use std::io::{self, Write};
use std::sync::LazyLock;

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The forms that logs take.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogForm {
    /// Plain lines on standard error
    Terminal,
    /// One JSON object a line on standard error, with the time
    Json,
    /// Records in the systemd journal, with their priorities
    Journal,
}

/// Starts logging. `RUST_LOG` overrides the level.
pub fn init(verbose: u8, quiet: bool, form: LogForm) {
    if quiet {
        BARS.set_draw_target(ProgressDrawTarget::hidden());
    }
    let level = match verbose {
        _ if quiet => LevelFilter::ERROR,
        0 => LevelFilter::INFO,
        1 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    let asked = std::env::var("RUST_LOG").ok().filter(|targets| !targets.is_empty());
    let filter = asked.and_then(|targets| targets.parse().ok()).unwrap_or_else(|| Targets::new().with_default(level));
    let logs = tracing_subscriber::registry().with(filter);
    let stderr = tracing_subscriber::fmt::layer().with_ansi(false).log_internal_errors(false).with_writer(|| Stderr);
    match form {
        LogForm::Terminal => logs.with(stderr.event_format(Plain)).init(),
        LogForm::Json => logs.with(stderr.json().flatten_event(true)).init(),
        LogForm::Journal => match tracing_journald::layer() {
            Ok(journal) => logs.with(journal).init(),
            Err(error) => {
                logs.with(stderr.event_format(Plain)).init();
                tracing::warn!("cannot reach the journal, so the log is here: {error}");
            }
        },
    }
}

/// A bar over `total` things, or a counter if the total is unknown. It shows only on a terminal, and clears when dropped.
pub fn progress(doing: &str, total: Option<usize>, things: &str) -> ProgressBar {
    let bar = ProgressBar::hidden().with_prefix(printable(doing)).with_message(things.to_owned());
    set_total(&bar, total);
    BARS.add(bar.with_finish(ProgressFinish::AndClear))
}

/// Changes what a bar counts up to.
pub fn set_total(bar: &ProgressBar, total: Option<usize>) {
    let template = match total {
        Some(_) => "{prefix:.bold} {bar:32.cyan/dim} {pos}/{len} {msg}, {eta} left",
        None => "{prefix:.bold} {pos} {msg}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("━╸─"));
    bar.set_length(total.unwrap_or(0) as u64);
}

/// Lifts the progress bars while `print` writes to the terminal.
pub fn above_progress<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

/// Replaces the control characters with which a name or a file could drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        above_progress(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `warning: ...`, as other commands write it.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Plain {
    fn format_event(&self, context: &FmtContext<S, N>, mut out: Writer, event: &Event) -> fmt::Result {
        let label = match *event.metadata().level() {
            Level::ERROR => style("error: ").red().bold(),
            Level::WARN => style("warning: ").yellow().bold(),
            Level::INFO => style(""),
            _ => style("debug: ").dim(),
        };
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        writeln!(out, "{}{}", label.for_stderr(), printable(&message))
    }
}
