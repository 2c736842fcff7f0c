//! `gaitd passages`: reading and exporting the passage log.

use std::io;

use anyhow::Result;
use gait_core::Label;
use gait_core::admission::Passage;
use gait_core::recognition::Verdict;
use gait_core::word;
use gait_store::parse_time;
use gait_store::{LoggedPassage, PassageCsv, PassageQuery};
use gaitd::config::Config;
use gaitd::daemon::gallery::Query;
use jiff::Timestamp;

use super::door::Door;
use super::gallery;
use super::output;
use super::table::{Table, local_time, or_dash};

const TABLE_ROWS: usize = 50;
const HEADINGS: [&str; 8] = ["time", "door", "verdict", "subject", "badge", "score", "admitted", "why"];

/// Show or export the log of passages, newest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Only this person's, and those at which their badge was presented
    #[arg(long, value_name = "ID")]
    subject: Option<Label>,
    /// Only those at this door of the site
    #[arg(long = "door", value_name = "NAME")]
    at: Option<Label>,
    /// Only those with this verdict
    #[arg(long, value_parser = Verdict::WORDS)]
    verdict: Option<String>,
    /// Only those from this date or time on
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Only those before this date or time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// At most this many [default: 50 in a table, all in an export]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Export JSON, one object a line
    #[arg(long)]
    json: bool,
    /// Export CSV for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config_or_running()?;
    if args.json {
        return each_passage(&config, args, usize::MAX, |passage| output::json(&passage));
    }
    if args.csv {
        let mut csv = PassageCsv::new(io::stdout())?;
        each_passage(&config, args, usize::MAX, |passage| output::written(csv.write(&passage)))?;
        return output::written(csv.finish().map(drop));
    }
    let (mut table, mut rows) = (Table::new(HEADINGS), 0);
    each_passage(&config, args, TABLE_ROWS, |passage| {
        table.row(row(passage));
        rows += 1;
        Ok(())
    })?;
    if rows == TABLE_ROWS && args.limit.is_none() {
        tracing::info!("these are the latest {TABLE_ROWS}; --limit shows more");
    }
    if rows == 0 { output::line("No passages.") } else { output::line(table) }
}

fn row(LoggedPassage { time, door, live, passage, missed_by, .. }: LoggedPassage) -> [String; 8] {
    let score = or_dash(passage.score().map(|score| format!("{score:.2}")));
    let is_erased = passage.subject.is_none() && passage.verdict == Verdict::Identified;
    let missed = missed_by.iter().map(|output| format!("missed by {output}"));
    let why = notes(&passage).into_iter().chain(missed).collect::<Vec<_>>().join(", ");
    let subject = if is_erased { "(erased)".into() } else { or_dash(passage.subject) };
    let door = if live { door } else { format!("{door} (replay)") };
    let admitted = if passage.admit { "yes" } else { "no" }.into();
    [local_time(time), door, word(&passage.verdict), subject, or_dash(passage.claimed), score, admitted, why]
}

/// Why a passage named or admitted no one, and its alerts, each in a word.
pub fn notes(passage: &Passage) -> Vec<String> {
    let mut notes: Vec<_> = passage.reason.iter().map(word).chain(passage.withheld.iter().map(word)).collect();
    notes.extend(passage.alerts.iter().map(word));
    notes.extend(passage.tightened.then(|| "tightened".into()));
    notes.dedup();
    notes
}

/// Reads a page at a time, so that a long export holds neither the memory nor the store.
fn each_passage(
    config: &Config,
    args: &Args,
    default_limit: usize,
    mut take: impl FnMut(LoggedPassage) -> Result<()>,
) -> Result<()> {
    let (subject, door, verdict) = (args.subject.clone(), args.at.clone(), args.verdict.clone());
    let mut query = PassageQuery { subject, door, verdict, since: args.since, until: args.until, ..Default::default() };
    let mut left = args.limit.unwrap_or(default_limit);
    while left > 0 {
        query.limit = left.min(PassageQuery::MAX_LIMIT);
        let page: Vec<LoggedPassage> = gallery::ask(config, Query::Passages(query.clone()))?;
        left = if page.len() < query.limit { 0 } else { left - page.len() };
        query.before = page.last().map(|passage| passage.id.clone());
        page.into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}
