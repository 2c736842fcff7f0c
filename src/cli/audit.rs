//! `gaitd audit`: the trail of changes to the gallery.

use anyhow::Result;
use gait_core::Label;
use gait_store::AuditEntry;
use gaitd::daemon::gallery::Query;

use super::door::Door;
use super::gallery;
use super::output;
use super::table::{Table, local_time, or_dash};

/// Show the changes made to the gallery, newest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Only those to this id, which may have been erased
    #[arg(long, value_name = "ID")]
    subject: Option<Label>,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
    /// Print JSON, one object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let query = Query::Audit { subject: args.subject.clone(), limit: args.limit as usize };
    let entries: Vec<AuditEntry> = gallery::ask(&args.door.config_or_running()?, query)?;
    if args.json {
        return entries.iter().try_for_each(output::json);
    }
    let mut table = Table::new(["time", "by", "change", "subject"]);
    for AuditEntry { time, actor, action, tag, subject } in entries {
        let subject = subject.map(|id| id.to_string()).or(tag.map(|tag| format!("(erased {tag:.8})")));
        table.row([local_time(time), actor, action, or_dash(subject)]);
    }
    output::line(table)
}
