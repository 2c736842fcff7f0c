//! The API from a client's side, and the changes to the store that grow with the passage log.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use gait_core::{Frame, Intrinsics};
use gait_source::{FrameWriter, PngFolderWriter};
use gait_store::Store;
use gaitd::config::Config;
use rand::{RngExt, SeedableRng};

use crate::Bench;
use crate::daemon::Daemon;
use crate::data::at_both_sizes;
use crate::log::{Log, event_id};
use crate::table::Report;
use crate::usage::{Usage, on_one_thread};

/// The source is two tiny frames a day apart, so that all the daemon's time goes on requests.
const CONFIG: &str = "source = { kind = 'replay', recordings = ['still'] }\nhttp.listen = '127.0.0.1:0'";
const READS: usize = 500;
/// Keeps within the API's rate limit.
const READ_EVERY: Duration = Duration::from_millis(2);

/// The path of a read around the log's `n`th passage.
type Read = fn(&Log, i64) -> String;

const KINDS: [(&str, Read); 9] = [
    ("the latest 100 passages", |_, _| "api/v1/passages".into()),
    ("100 before a cursor", |_, n| format!("api/v1/passages?before={}", event_id(n))),
    ("100 of one subject", |log, n| format!("api/v1/passages?subject={}", log.id(n))),
    ("100 of a verdict, until a time", |log, n| format!("api/v1/passages?verdict=unknown&until={}", log.time(n))),
    ("one subject", |log, n| format!("api/v1/subjects/{}", log.id(n))),
    ("all subjects", |_, _| "api/v1/subjects".into()),
    ("the audit trail", |_, _| "api/v1/audit".into()),
    ("the status", |_, _| "api/v1/status".into()),
    ("the metrics", |_, _| "metrics".into()),
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let [usual, tenfold] = at_both_sizes(|scale| measure(bench, &Log::new(scale)))?;
    for ((work, unit, usual), (_, _, tenfold)) in usual.into_iter().zip(tenfold) {
        report.row(&work, unit, [usual, tenfold]);
    }
    Ok(())
}

fn measure(bench: &Bench, log: &Log) -> Result<Vec<(String, &'static str, Usage)>> {
    let (folder, camera) = (bench.data.folder()?, Intrinsics::kinect(4, 3));
    let mut still = PngFolderWriter::create(&folder.path().join("still"), camera)?;
    [0.0, 86_400.0].into_iter().try_for_each(|time_s| still.write(&Frame { time_s, ..Frame::blank(camera) }))?;
    still.finish()?;
    let config = folder.path().join("gaitd.toml");
    fs::write(&config, CONFIG)?;
    log.fill(&mut Store::open(&Config::load(&config)?.for_store())?)?;

    let (daemon, mut rows) = (Daemon::start(bench, &config)?, Vec::new());
    for (kind, path) in KINDS {
        rows.push((format!("API: {kind}"), "request", reads(&daemon, log, path)?));
    }
    let thousands = log.passages as usize / 1000;
    let export = daemon.during(|| daemon.call("GET /api/v1/passages.csv").map(drop))?;
    rows.push(("API: the log as CSV".into(), "1,000 passages", export.per(thousands)));
    drop(daemon);

    let command = |words: &str| anyhow::Ok(on_one_thread(&mut bench.gaitd(words, [&config]))?.0);
    rows.push(("erase a subject".into(), "erasure", command(&format!("subject erase {} --yes --config", log.id(1)))?));
    rows.push(("rotate the key".into(), "1,000 passages", command("key rotate --config")?.per(thousands)));
    Ok(rows)
}

/// The cost of a read around a passage chosen at random. Its wall time is the median.
fn reads(daemon: &Daemon, log: &Log, path: Read) -> Result<Usage> {
    let (mut random, mut times) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), Vec::new());
    let mut read = || {
        let (request, started) = (format!("GET /{}", path(log, random.random_range(0..log.passages))), Instant::now());
        daemon.call(&request)?;
        times.push(started.elapsed());
        std::thread::sleep(READ_EVERY.saturating_sub(started.elapsed()));
        Ok(())
    };
    let usage = daemon.during(|| (0..READS).try_for_each(|_| read()))?;
    times.sort();
    Ok(Usage { wall_s: times[READS / 2].as_secs_f64(), ..usage.per(READS) })
}
