//! `gaitd replay`

mod badges;
mod evidence;
mod listing;
mod timings;

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::{Result, anyhow, ensure};
use gait_core::admission::{Concern, Conditions, Event, LonePassage, LonePassages, Passage, Policy};
use gait_core::pipeline::{Pipeline, Settings, Stopwatch, Summary};
use gait_source::Recording;
use gait_source::playback::play;
use gait_store::{Preview, Report, Severity};
use gaitd::config::Config;
use indicatif::ProgressBar;
use serde::Serialize;

use self::badges::Badges;
use self::evidence::{Pictures, Trace};
use self::listing::PassageTable;
use self::timings::Costs;
use super::{enroll, output, terminal, usage};

/// Recognise the walkers in recordings, changing nothing
#[derive(clap::Args)]
pub struct Args {
    /// Folders of depth images, fakenect dumps, ROS 2 bags, or .mcap or .npy files
    #[arg(required = true, value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// Recognise against this file's subjects and stored gallery [default: no one]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print events as JSON, one a line
    #[arg(long)]
    json: bool,
    /// How many of the best subjects each passage lists
    #[arg(long, value_name = "N", default_value_t = Settings::default().candidates)]
    candidates: usize,
    /// Let every walker present this subject's badge, at a door that requires one
    #[arg(long, value_name = "ID", requires = "config")]
    claim: Option<String>,
    /// Let walkers present the badges in this file: a JSON object from recordings, as given here, to ids
    #[arg(long, value_name = "FILE", requires = "config", conflicts_with = "claim")]
    claims: Option<PathBuf>,
    /// Learn from the recordings in turn, in memory only, taking each person's to be a day apart
    #[arg(long, requires = "config")]
    learn: bool,
    /// Report the processor time per frame of decoding and of each stage
    #[arg(long)]
    timings: bool,
    /// Save pictures of each passage: the segmented walker, the cycle signal and the GEV
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// Save each frame's people: their masks, positions and leg angles
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.config.as_deref().map(Config::load).transpose().map_err(usage)?;
    let (gallery, enrolment) = match &config {
        Some(config) => gait_store::preview(&config.for_store(), &enroll::progress())?,
        None => (Preview::default(), Report::default()),
    };
    let config = config.unwrap_or_default();
    enrolment.log();
    if enrolment.worst() == Some(Severity::Misconfiguration) {
        return enroll::verdict(&config, &enrolment);
    }
    let badges = Badges::of(args, &gallery.recogniser).map_err(usage)?;
    let stopwatch = args.timings.then_some(gait_source::cpu_time::of_thread as Stopwatch);
    let settings = Settings { candidates: args.candidates, stopwatch, ..config.portal.settings() };
    let total = args.recordings.len();
    let bar = terminal::progress("Replaying", Some(total), if total == 1 { "frames" } else { "recordings" });
    let mut results = Results { listing: (!args.json).then(PassageTable::default), costs: Costs::default(), failed: 0 };
    let folder_names = evidence::folder_names(&args.recordings);
    let replay = Replay { args, settings, policy: config.policy(), badges, folder_names, gallery, bar };
    // Off rayon's threads, a lone recording uses them all to decode ahead.
    if args.learn || total == 1 { replay.in_turn(&mut results) } else { replay.side_by_side(&mut results) }?;

    results.listing.map_or(Ok(()), output::line)?;
    if args.timings {
        results.costs.print(args.json)?;
    }
    ensure!(results.failed == 0, "{} of {total} recordings could not be replayed", results.failed);
    enroll::verdict(&config, &enrolment)
}

/// What the replay of one recording has to say.
enum News {
    Event(Event),
    Ended(Result<(Summary, Costs)>),
}

struct Replay<'a> {
    args: &'a Args,
    settings: Settings,
    policy: Policy,
    badges: Badges,
    folder_names: Vec<String>,
    gallery: Preview,
    bar: ProgressBar,
}

impl Replay<'_> {
    /// Replays one after another, each against what has been learnt from those before.
    fn in_turn(mut self, results: &mut Results) -> Result<()> {
        let paths = &self.args.recordings;
        for (index, path) in paths.iter().enumerate() {
            let mut lone = Vec::new();
            let ended = self.one(index, &mut lone, |event| results.take(path, News::Event(event)));
            results.take(path, News::Ended(ended))?;
            self.gallery.learn(lone);
            self.bar.inc(u64::from(paths.len() > 1));
        }
        Ok(())
    }

    /// Replays several at once, but reports in the order given.
    fn side_by_side(self, results: &mut Results) -> Result<()> {
        let paths = &self.args.recordings;
        let (this, stopped) = (&self, &AtomicBool::new(false));
        rayon::in_place_scope_fifo(|scope| {
            let mut receivers = Vec::new();
            for index in 0..paths.len() {
                let (sender, receiver) = mpsc::channel();
                receivers.push(receiver);
                scope.spawn_fifo(move |_| {
                    let send = |news| sender.send(news).map_err(|_| anyhow!(output::Closed));
                    if !stopped.load(Ordering::Relaxed) {
                        drop(send(News::Ended(this.one(index, &mut Vec::new(), |event| send(News::Event(event))))));
                        this.bar.inc(1);
                    }
                });
            }
            let mut news = paths.iter().zip(receivers).flat_map(|(path, news)| iter::repeat(path).zip(news));
            news.try_for_each(|(path, news)| results.take(path, news))
                .inspect_err(|_| stopped.store(true, Ordering::Relaxed))
        })
    }

    /// With `--learn`, it adds to `lone` the passages that may be learnt from.
    fn one(
        &self,
        index: usize,
        lone: &mut Vec<LonePassage>,
        mut report: impl FnMut(Event) -> Result<()>,
    ) -> Result<(Summary, Costs)> {
        let (path, name) = (&self.args.recordings[index], &self.folder_names[index]);
        let mut recording = Recording::open(path)?;
        let mut pictures =
            self.args.pictures.as_ref().map(|folder| Pictures::new(folder.join(name), path)).transpose()?;
        let mut trace = self.args.trace.as_ref().map(|folder| Trace::new(folder.join(name), path)).transpose()?;
        let frame_bar = (self.args.recordings.len() == 1).then_some(&self.bar);
        if let Some(bar) = frame_bar {
            terminal::set_total(bar, recording.expected_frames());
        }
        let mut pipeline = Pipeline::new(self.settings.clone(), Arc::clone(&self.gallery.recogniser));
        let mut door = self.badges.door_for(path, self.policy);
        let mut lone_passages = self.args.learn.then(LonePassages::default);
        let standing = &|id: &str| self.gallery.roster.standing(id, self.gallery.now);
        let conditions = Conditions { standing, ..Conditions::IDEAL };
        play(&mut recording, &mut pipeline, |pipeline, frame, events| {
            pictures.as_mut().map_or(Ok(()), |pictures| pictures.watch(pipeline, frame, &events))?;
            trace.as_mut().map_or(Ok(()), |trace| trace.watch(pipeline, frame, &events))?;
            frame_bar.inspect(|bar| bar.inc(1));
            let decided = door.update(pipeline, &events, &conditions);
            if let Some(passages) = &mut lone_passages {
                lone.extend(passages.update(pipeline, &events, &decided));
            }
            decided.into_iter().try_for_each(&mut report)
        })?;
        Ok((pipeline.summary(), Costs::of(&recording, pipeline.timings())))
    }
}

/// An event as `--json` prints it.
#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    event: Replayed<'a>,
    recording: &'a str,
    live: bool,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Replayed<'a> {
    Passage {
        number: u64,
        track: u64,
        #[serde(flatten)]
        passage: &'a Passage,
    },
    Alert {
        passage: Option<u64>,
        reason: Concern,
        time_s: f64,
    },
}

fn print_json(event: &Event, recording: &str) -> Result<()> {
    let event = match event {
        Event::Passage(report) => {
            Replayed::Passage { number: report.number, track: report.track, passage: &report.passage }
        }
        Event::Alert(alert) => Replayed::Alert { passage: alert.passage, reason: alert.reason, time_s: alert.time_s },
        // The passage says what came of it.
        Event::Claim(_) => return Ok(()),
    };
    output::json(&JsonLine { event, recording, live: false })
}

struct Results {
    /// Without one, events are printed as JSON when they come.
    listing: Option<PassageTable>,
    costs: Costs,
    failed: usize,
}

impl Results {
    fn take(&mut self, path: &Path, news: News) -> Result<()> {
        let recording = &*path.to_string_lossy();
        match (news, &mut self.listing) {
            (News::Event(event), Some(listing)) => listing.event(recording, &event),
            (News::Event(event), None) => print_json(&event, recording)?,
            (News::Ended(Ok((summary, costs))), listing) => {
                self.costs += costs;
                match listing {
                    _ if summary.passages > 0 => {}
                    Some(listing) => listing.no_passage(recording, &summary),
                    None => tracing::info!("{recording}: no passage: {summary}"),
                }
            }
            (News::Ended(Err(error)), _) if error.is::<output::Closed>() => return Err(error),
            (News::Ended(Err(error)), _) => {
                tracing::error!("{error:#}");
                self.failed += 1;
            }
        }
        Ok(())
    }
}
