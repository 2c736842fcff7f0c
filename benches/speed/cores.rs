//! How much sooner two cores finish than one.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::data::PEOPLE;
use crate::table::{Report, figure};
use crate::usage::measure;
use crate::{Bench, commands, replay};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let [first, second] = allowed_cores()?;
    let both = format!("{first},{second}");
    let mut rows = Vec::new();
    let mut compare = |work: &str, rounds, command: &dyn Fn(&Path) -> Result<Command>| {
        let best_s = |cores| {
            let round = |_| wall_s(cores, &command(bench.data.folder()?.keep().as_path())?);
            (0..rounds).map(round).try_fold(f64::INFINITY, |best, wall_s| anyhow::Ok(best.min(wall_s?)))
        };
        let (one_s, two_s) = (best_s(&first)?, best_s(&both)?);
        rows.push(vec![work.into(), figure(one_s), figure(two_s), format!("{:.2}×", one_s / two_s)]);
        anyhow::Ok(one_s)
    };
    let probes = bench.data.as_png(&bench.data.probes()?)?;
    let many = || replay::command(bench, "--json", &probes);
    let alone_s = compare(&format!("replay {} PNG walks", probes.len()), 3, &|_| many())?;
    for (name, format) in replay::FORMATS {
        let folder = bench.data.folder()?;
        let long = [bench.data.repeated(10, format, folder.path())?.0];
        compare(&format!("replay one {name} recording of 10 walks"), 3, &|_| replay::command(bench, "--json", &long))?;
    }
    let people = 10 * PEOPLE;
    compare(&format!("enrol {people} people"), 1, &|folder| commands::enrolling(bench, people, folder))?;
    compare(&format!("evaluate {people} people"), 1, &|folder| commands::evaluating(bench, people, folder))?;

    // Two cores may share caches, memory or a physical core, which no program can help.
    let many = many()?;
    let (a, b) = rayon::join(|| wall_s(&first, &many), || wall_s(&second, &many));
    let together_s = a?.max(b?);
    let figures = [figure(2.0 * alone_s), figure(together_s), format!("{:.2}×", 2.0 * alone_s / together_s)];
    rows.push([&["the machine's limit: two separate replays".into()], &figures[..]].concat());
    report.table(&["work", "one core, s", "two cores, s", "speed-up"], &rows);
    Ok(())
}

fn wall_s(cores: &str, command: &Command) -> Result<f64> {
    let mut pinned = Command::new("taskset");
    pinned.args(["--cpu-list", cores]).arg(command.get_program()).args(command.get_args());
    Ok(measure(&pinned)?.0.wall_s)
}

/// The first and the last that this process may use.
fn allowed_cores() -> Result<[String; 2]> {
    let status = fs::read_to_string("/proc/self/status")?;
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap_or_default();
    let mut cores = list.trim().split([',', '-']).map(String::from);
    cores.next().zip(cores.next_back()).map(Into::into).context("this needs two cores")
}
