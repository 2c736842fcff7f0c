//! `gaitd evaluate`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gait_core::recognition::Enrolled;
use gait_core::recognition::Method;
use gait_eval::rates::Estimate;
use gait_eval::{DoorSetup, Evaluation, Figures, Limit, Metric, Protocol};
use gaitd::config::Config;

use super::table::Table;
use super::{output, terminal, usage};

const METHODS: [Method; 3] = [Method::Fused, Method::Gev, Method::Gei];

/// Measure error rates on labelled recordings
#[derive(clap::Args)]
pub struct Args {
    /// A folder laid out as PERSON/RECORDING, or a protocol file
    set: PathBuf,
    /// Take [portal] and [recognition] from this file; its subjects and store are not used
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The methods to compare; limits and worst cases are for the first [default: the configured one, then the others]
    #[arg(long, value_delimiter = ',', value_parser = method_parser())]
    method: Vec<Method>,
    /// Enrol each person's first N recordings [default: those named enrol*, or else up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(Enrolled::MIN_WALKS as i64..))]
    enrol: Option<u16>,
    /// Judge as a door that requires a badge: each probe presents its own, and one other subject's
    #[arg(long)]
    badge: bool,
    /// Write report.html, results.json and score files for pyeer in this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if a figure is lower, as in rank1=98% or coat:identified=60%
    #[arg(long, value_name = "FIGURE=PERCENT", value_parser = |text: &str| Limit::parse(text, false))]
    fail_below: Vec<Limit>,
    /// Exit with status 1 if an error rate is higher, as in stranger_in=1%
    #[arg(long, value_name = "FIGURE=PERCENT", value_parser = |text: &str| Limit::parse(text, true))]
    #[expect(clippy::doc_markdown, reason = "it is help text")]
    fail_above: Vec<Limit>,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(["fused", "gev", "gei"]).try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.config.as_deref().map(Config::load).transpose().map_err(usage)?.unwrap_or_default();
    let mut door =
        DoorSetup { pipeline: config.portal.settings(), recognition: config.recognition, policy: config.policy() };
    door.policy.badge.required = args.badge;
    let limits = || args.fail_below.iter().chain(&args.fail_above);
    let protocol = protocol(args).map_err(usage)?;
    for condition in limits().filter_map(|limit| limit.condition.as_ref()) {
        if protocol.probes.iter().all(|probe| probe.condition != *condition) {
            return Err(usage(anyhow!("a limit names the condition \"{condition}\", which no probe has")));
        }
    }
    if let Some(folder) = &args.out {
        fs::create_dir_all(folder.join("scores")).with_context(|| format!("{}: cannot be made", folder.display()))?;
    }

    let methods = methods(&args.method, config.recognition.method);
    let bar = terminal::progress("Evaluating", Some(protocol.recordings() + methods.len()), "steps");
    let evaluation = Evaluation::run(protocol, &door, &methods, &|| bar.inc(1));
    drop(bar);
    let unreadable = log_failures(&evaluation);
    if let Some(folder) = &args.out {
        save(&evaluation, &args.set, &door, folder)?;
    }
    let printed = if args.json { output::json(&evaluation) } else { show(&evaluation) };

    // A limit still decides the status when no one reads the output.
    let breaches: Vec<String> = limits().filter_map(|limit| limit.breach(&evaluation.methods[0])).collect();
    ensure!(breaches.is_empty(), "{}", breaches.join("; "));
    ensure!(unreadable == 0, "{unreadable} of the recordings could not be read, and count as not acquired");
    printed
}

fn protocol(args: &Args) -> Result<Protocol> {
    if args.set.is_file() {
        ensure!(args.enrol.is_none(), "--enrol is for a folder; a protocol file lists each gallery itself");
        return Ok(Protocol::from_file(&args.set)?);
    }
    Ok(Protocol::from_folder(&args.set, args.enrol.map(usize::from))?)
}

fn methods(asked: &[Method], configured: Method) -> Vec<Method> {
    let mut methods = Vec::new();
    for method in if asked.is_empty() { [&[configured], &METHODS[..]].concat() } else { asked.to_vec() } {
        if !methods.contains(&method) {
            methods.push(method);
        }
    }
    methods
}

/// Gives the number of recordings that could not be read.
fn log_failures(evaluation: &Evaluation) -> usize {
    for failure in &evaluation.failures_to_acquire {
        if failure.unreadable {
            tracing::error!("{}", failure.reason);
        } else {
            tracing::warn!("{}: not acquired: {}", failure.recording, failure.reason);
        }
    }
    for id in &evaluation.failures_to_enrol {
        tracing::warn!(
            "\"{id}\" has fewer than {} usable walks to enrol, so their probes count as misses",
            Enrolled::MIN_WALKS
        );
    }
    evaluation.failures_to_acquire.iter().filter(|failure| failure.unreadable).count()
}

fn save(evaluation: &Evaluation, set: &Path, door: &DoorSetup, folder: &Path) -> Result<()> {
    let write = |path: PathBuf, text: &str| {
        fs::write(&path, text).with_context(|| format!("{}: cannot be written", path.display()))
    };
    write(folder.join("results.json"), &(serde_json::to_string_pretty(evaluation)? + "\n"))?;
    evaluation.score_files().iter().try_for_each(|(name, text)| write(folder.join("scores").join(name), text))?;
    write(folder.join("report.html"), &evaluation.report(&set.to_string_lossy(), door))?;
    tracing::info!("Wrote {}", folder.join("report.html").display());
    Ok(())
}

fn show(evaluation: &Evaluation) -> Result<()> {
    output::line(format!("{}\nFigures are in percent.", evaluation.design()))?;
    for results in &evaluation.methods {
        let mut conditions = table(
            &results.name(),
            &Metric::ALL,
            results.conditions.iter().map(|(name, figures)| (name.clone(), figures)),
        );
        conditions.row(cells("all", &Metric::ALL, &results.all, |estimate| estimate.value));
        conditions.row(cells("  95%: from", &Metric::ALL, &results.all, |estimate| estimate.low));
        conditions.row(cells("  95%: to", &Metric::ALL, &results.all, |estimate| estimate.high));
        output::line(format!("\n{conditions}"))?;
    }
    match &evaluation.methods[0] {
        first if first.gallery_sizes.is_empty() => Ok(()),
        first => {
            let sizes = first.gallery_sizes.iter().map(|one| (format!("{} enrolled", one.size), &one.figures));
            output::line(format!("\n{}", table(&first.name(), &Metric::OPEN_SET, sizes)))
        }
    }
}

fn table<'a>(title: &str, columns: &[Metric], rows: impl Iterator<Item = (String, &'a Figures)>) -> Table {
    let mut table = Table::new([title].into_iter().chain(columns.iter().map(|figure| figure.name())));
    for (name, figures) in rows {
        table.row(cells(&name, columns, figures, |estimate| estimate.value));
    }
    table
}

fn cells(name: &str, columns: &[Metric], figures: &Figures, part: fn(&Estimate) -> f64) -> Vec<String> {
    let cell = |figure| figures.get(figure).map_or("-".into(), |estimate| format!("{:.1}", 100.0 * part(estimate)));
    [name.into()].into_iter().chain(columns.iter().map(cell)).collect()
}
