//! The console's live picture, for one viewer and for ten.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::Bench;
use crate::daemon::Daemon;
use crate::data::at_both_sizes;
use crate::table::Report;
use crate::usage::Usage;

/// About one walk.
const WATCH_FOR: Duration = Duration::from_secs(5);

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let folder = bench.data.folder()?;
    let source = json!({ "kind": "replay", "recordings": [bench.data.walk()?], "repeat": true });
    let config = folder.path().join("gaitd.toml");
    fs::write(&config, toml::to_string(&json!({ "source": source, "http": { "listen": "127.0.0.1:0" } }))?)?;
    let daemon = Daemon::start(bench, &config)?;
    let unwatched = daemon.during(|| watch(&daemon, 0).map(drop))?;
    let usages = at_both_sizes(|viewers| {
        let mut pictures = 0;
        let usage = daemon.during(|| watch(&daemon, viewers).map(|count| pictures = count))?;
        let processor_s = usage.processor_s - unwatched.processor_s * usage.wall_s / unwatched.wall_s;
        Ok(Usage { processor_s, wall_s: usage.wall_s * viewers as f64, ..usage }.per(pictures))
    })?;
    report.row("the console's live view, for 1 viewer", "picture", usages);
    Ok(())
}

/// Each viewer asks for the next picture as soon as it has one, as the console does. Gives how many they got.
fn watch(daemon: &Daemon, viewers: usize) -> Result<usize> {
    let until = Instant::now() + WATCH_FOR;
    let view = || {
        let mut pictures = 0;
        while Instant::now() < until {
            daemon.call("GET /api/v1/view")?;
            pictures += 1;
        }
        anyhow::Ok(pictures)
    };
    std::thread::scope(|scope| {
        let viewers: Vec<_> = (0..viewers).map(|_| scope.spawn(view)).collect();
        std::thread::sleep(WATCH_FOR);
        viewers.into_iter().map(|viewer| viewer.join().expect("a viewer does not panic")).sum()
    })
}
