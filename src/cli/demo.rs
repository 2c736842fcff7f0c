//! `gaitd demo`: the daemon, at a door of simulated recordings in a temporary folder.

use std::fs;
use std::io::{IsTerminal, stdout};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use console::style;
use gait_core::admission::Passage;
use gait_core::word;
use gait_sim::{Company, Load, Person, Room, Route, Scene, Walker};
use gait_source::{FrameWriter, McapWriter};
use gaitd::config::Config;
use gaitd::daemon::{Daemon, DoorEvent, EventKind};
use rayon::prelude::*;
use tokio::signal::unix::{SignalKind, signal};

use super::run::serve;
use super::signals::stop_requested;
use super::{output, terminal};

/// The seeds of the people who are enrolled.
const ENROLLED: [u64; 4] = [1, 2, 3, 4];
const STRANGER: u64 = 5;
const ENROLMENT_WALKS: u64 = 4;
/// The day of enrolment.
const DAY: u64 = 1;
/// Down the lane, and then off to the side before its end.
const PAST_THE_DOOR: [[f32; 2]; 3] = [[0.0, 6.0], [0.0, 2.6], [2.4, 2.6]];

/// Enrol a few simulated people and watch them at the door; needs no files, hardware or network
///
/// On a terminal they keep walking, in real time, until Ctrl-C. Otherwise each comes once, at full speed.
#[derive(clap::Args)]
pub struct Args {
    /// Let each come once, at full speed, even on a terminal
    #[arg(long)]
    once: bool,
    /// Keep them walking even when the output is not a terminal
    #[arg(long, conflicts_with = "once")]
    repeat: bool,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

fn id(person: u64) -> String {
    format!("sim-{person}")
}

/// Who comes to the door, on walks that enrolment never saw.
fn visits() -> Vec<(String, Vec<Walker>)> {
    let walker = |person| Walker::new(&Person::new(person), DAY, ENROLMENT_WALKS + 1);
    let [first, second, third, fourth] = ENROLLED;
    vec![
        (id(first), vec![walker(first)]),
        (format!("{}, in a hurry", id(second)), vec![walker(second).pace(1.2)]),
        (format!("{}, with a bag", id(third)), vec![walker(third).load(Load::Bag)]),
        ("a stranger".into(), vec![walker(STRANGER)]),
        (
            format!("{} and a tailgater", id(fourth)),
            walker(fourth).with(Company::Tailgating, &Person::new(STRANGER)).into(),
        ),
        (
            format!("{} and {} together", id(first), id(third)),
            walker(first).with(Company::Abreast, &Person::new(third)).into(),
        ),
        (format!("{}, passing by", id(second)), vec![walker(second).route(Route::through(PAST_THE_DOOR))]),
    ]
}

pub fn run(args: &Args) -> Result<()> {
    let repeat = args.repeat || (stdout().is_terminal() && !args.once);
    let stop = stop_requested()?;
    let folder = tempfile::Builder::new().prefix("gaitd-demo-").tempdir().context("cannot make a temporary folder")?;
    tracing::info!("Everyone here is simulated, and so is the Kinect. The rest is the real daemon.");
    record_walks(folder.path(), &stop)?;
    let config = write_config(folder.path(), repeat)?;

    let prepare = |daemon: &mut Daemon| {
        let (handle, names) = (daemon.handle(), ENROLLED.map(id).join(", "));
        tracing::info!("Enrolled {names} from {ENROLMENT_WALKS} walks each. Now they come to the door.");
        if stop.load(Ordering::Relaxed) {
            handle.stop();
        }
        match handle.lasting_console_link().filter(|_| repeat) {
            Some(link) => tracing::info!("They keep coming until you press Ctrl-C. Watch them at\n\n    {link}\n"),
            None => tracing::info!("They come once. With --repeat they keep coming, and you can watch in a browser."),
        }
        // A daemon takes a hang-up for a reload, but a demo should end with its terminal.
        if let Ok(mut hang_up) = signal(SignalKind::hangup()) {
            tokio::spawn(async move { hang_up.recv().await.map(|()| handle.stop()) });
        }
    };
    if args.json {
        return serve(config, prepare, output::json);
    }
    let mut heading = Some(columns(["who comes", "verdict", "door", "height m", "speed m/s", "cycle s"]));
    serve(config, prepare, move |event: &DoorEvent| {
        let EventKind::Passage(passage) = &event.kind else { return Ok(()) };
        heading.take().map_or(Ok(()), |heading| output::line(format!("\n{}", style(heading).bold())))?;
        output::line(row(event.recording.as_deref(), passage))
    })
}

/// Everyone walks in the same room, before the same sensor. A visit's file is named after who comes.
fn record_walks(folder: &Path, stop: &AtomicBool) -> Result<()> {
    let enrolments = ENROLLED.iter().flat_map(|&person| {
        (1..=ENROLMENT_WALKS).map(move |walk| {
            let walker = Walker::new(&Person::new(person), DAY, walk);
            (format!("{}-{walk}", id(person)), 10 * person + walk, vec![walker])
        })
    });
    let visits =
        visits().into_iter().zip(0..).map(|((who, walkers), seed)| (format!("door-{seed} {who}"), seed, walkers));
    let walks: Vec<_> = enrolments.chain(visits).collect();
    let bar = terminal::progress("Simulating", Some(walks.len()), "walks");
    walks.into_par_iter().try_for_each(|(name, seed, walkers)| {
        ensure!(!stop.load(Ordering::Relaxed), "interrupted");
        let scene = Scene { seed, room: Some(Room::foyer()), ..Scene::new(0, walkers) };
        let mut writer = McapWriter::create(&folder.join(name + ".mcap"), scene.sensor.intrinsics())?;
        let mut frames = scene.frames();
        while let Some(frame) = frames.advance() {
            writer.write(frame)?;
        }
        bar.inc(1);
        Ok(writer.finish()?)
    })
}

fn write_config(folder: &Path, repeat: bool) -> Result<Config> {
    let source = format!("kind = 'replay'\nrecordings = ['door-*']\nrepeat = {repeat}\npaced = {repeat}");
    let subjects = ENROLLED.map(id).map(|id| format!("[[subject]]\nid = '{id}'\nrecordings = ['{id}-*']\n")).concat();
    let path = folder.join("gaitd.toml");
    // Any free port, so that a real daemon on this computer keeps its own.
    fs::write(&path, format!("door = 'Demo'\nhttp.listen = '127.0.0.1:0'\n[source]\n{source}\n{subjects}"))?;
    Ok(Config::load(&path)?)
}

fn row(recording: Option<&str>, passage: &Passage) -> String {
    let name = recording.and_then(|path| Path::new(path).file_stem()?.to_str()?.split_once(' '));
    let verdict = word(&passage.verdict);
    let verdict = passage.subject.as_ref().map_or(verdict.clone(), |subject| format!("{verdict}: {subject}"));
    let why = passage.withheld.map(|why| format!(" ({})", word(&why))).unwrap_or_default();
    let door = if passage.admit { "opens".into() } else { format!("shut{why}") };
    let [height, speed, cycle] = [passage.measures.height_m, passage.measures.speed_m_s, passage.measures.cycle_s]
        .map(|value| value.map_or("-".into(), |value| format!("{value:.2}")));
    columns([name.map_or("", |(_, who)| who), &verdict, &door, &height, &speed, &cycle])
}

/// Rows are printed as they happen, so the widths are fixed.
fn columns([who, verdict, door, height, speed, cycle]: [&str; 6]) -> String {
    format!("{who:25} {verdict:18} {door:18} {height:>8} {speed:>10} {cycle:>8}")
}
