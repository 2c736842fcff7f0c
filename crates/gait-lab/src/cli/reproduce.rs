//! `gait-lab reproduce`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ValueEnum, value_parser};
use gait_lab::reproduce::{Experiment, Reproduction};
use gait_shell::output;
use gait_shell::table::Table;

use super::write;

/// Rerun the papers' experiments on synthetic and simulated data, and write their tables and plots
#[derive(clap::Args)]
pub struct Args {
    /// Which experiments [default: all]
    experiments: Vec<Experiment>,
    /// The folder for the tables, in Markdown, and the plots, in SVG
    #[arg(long, value_name = "DIR", default_value = "reproduced")]
    out: PathBuf,
    /// How many people, in place of the paper's number
    #[arg(long, value_parser = value_parser!(u8).range(2..=100))]
    people: Option<u8>,
}

pub fn run(args: &Args) -> Result<()> {
    for experiment in if args.experiments.is_empty() { Experiment::value_variants() } else { &args.experiments } {
        let name = format!("{experiment:?}").to_lowercase();
        let findings = experiment.run(args.people.map(usize::from))?;
        let mut table = Table::new(&findings.table[0]);
        for row in &findings.table[1..] {
            table.row(row);
        }
        output::line(format!("{name}: {}\n\n{table}\n", findings.caption))?;
        write(&args.out.join(format!("{name}.md")), markdown(&findings))?;
        for (name, chart) in &findings.charts {
            write(&args.out.join(format!("{name}.svg")), chart.svg(640.0, 380.0))?;
        }
    }
    output::line(format!("Wrote the tables and plots to {}", args.out.display()))
}

fn markdown(Reproduction { caption, table, charts }: &Reproduction) -> String {
    let mut rows: Vec<_> = table.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    rows.insert(1, "| --- ".repeat(table[0].len()) + "|\n");
    let plots: String = charts.iter().map(|(name, _)| format!("\n![{name}]({name}.svg)\n")).collect();
    format!("{caption}\n\n{}{plots}", rows.concat())
}
