//! `--pictures` and `--trace`: the files that show how a verdict came about.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gait_core::Frame;
use gait_core::gait::motion::Motion;
use gait_core::gait::{Gait, legs};
use gait_core::pipeline::{Event, Identification, Pipeline, Summary};
use gait_core::recognition::Verdict;
use gait_core::word;
use gait_eval::picture::{self, Canvas, Snapshots};
use serde_json::{Value, json};

/// For each recording a folder name of its own: its path from the folder that they all lie in.
pub fn folder_names(recordings: &[PathBuf]) -> Vec<String> {
    let whole = |path: &PathBuf| path.canonicalize().or_else(|_| path::absolute(path)).unwrap_or_default();
    let paths: Vec<PathBuf> = recordings.iter().map(whole).collect();
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder) && path != folder);
    let shared = paths[0].ancestors().find(holds_all).map_or(0, |folder| folder.iter().count());
    let mut taken = HashSet::new();
    let name = |path: &PathBuf| {
        let parts: Vec<_> = path.iter().skip(shared.max(1)).map(|part| part.to_string_lossy()).collect();
        let mut name = parts.join("-");
        while !taken.insert(name.clone()) {
            name += "+";
        }
        name
    };
    paths.iter().map(name).collect()
}

/// Where the files about one recording go.
struct Folder(PathBuf);

impl Folder {
    /// Makes the folder, and clears it of the files that an earlier replay left, which are those that match `ours`.
    fn new(path: PathBuf, recording: &Path, ours: &str) -> Result<Self> {
        let failed = || format!("{}: cannot be prepared", path.display());
        fs::create_dir_all(&path).with_context(failed)?;
        let apart = path.canonicalize().ok() != recording.canonicalize().ok();
        ensure!(apart, "{}: is the recording itself; write pictures and traces somewhere else", path.display());
        let ours = glob::Pattern::new(ours)?;
        for entry in fs::read_dir(&path).with_context(failed)?.flatten() {
            if ours.matches_path(entry.file_name().as_ref()) {
                fs::remove_file(entry.path()).with_context(failed)?;
            }
        }
        Ok(Self(path))
    }

    fn create(&self, name: &str) -> Result<File> {
        File::create(self.0.join(name)).with_context(|| self.failed())
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.create(name)?.write_all(contents).with_context(|| self.failed())
    }

    fn failed(&self) -> String {
        format!("{}: cannot be written to", self.0.display())
    }
}

fn walks(events: &[Event]) -> impl Iterator<Item = &Identification> {
    events.iter().filter_map(|event| if let Event::Judged(walked) = event { Some(&**walked) } else { None })
}

pub struct Pictures {
    folder: Folder,
    snapshots: Snapshots,
}

impl Pictures {
    pub fn new(folder: PathBuf, recording: &Path) -> Result<Self> {
        Ok(Self { folder: Folder::new(folder, recording, "passage-[0-9n]*.png")?, snapshots: Snapshots::default() })
    }

    pub fn watch(&mut self, pipeline: &Pipeline, frame: Option<&Frame>, events: &[Event]) -> Result<()> {
        match (frame, pipeline.summary()) {
            (Some(frame), _) => self.snapshots.watch(pipeline, frame),
            (None, summary @ Summary { passages: 0, .. }) => {
                self.folder.write(
                    "passage-none.png",
                    &self.snapshots.overview().sheet(&format!("No passage: {summary}")).png(),
                )?;
            }
            (None, _) => {}
        }
        walks(events).try_for_each(|walked| self.passage(walked))
    }

    fn passage(&self, Identification { number, visit, start_s, decision, walk, .. }: &Identification) -> Result<()> {
        let title = match &decision.outcome {
            Ok(found) => format!("Passage {number}, {}: {}", word(&Verdict::Identified), found.id),
            Err(reason) => format!("Passage {number}, {}: {reason}", word(&reason.verdict())),
        };
        let save = |name, canvas: &Canvas| self.folder.write(&format!("passage-{number}-{name}.png"), &canvas.png());
        save("walker", &self.snapshots.walker(visit.track, *start_s).sheet(&title))?;
        save("surfaces", &picture::surfaces(walk, &title))?;
        save("cycles", &picture::cycle_signal(walk, &title))?;
        picture::gev(walk, &title).map_or(Ok(()), |canvas| save("gev", &canvas))
    }
}

pub struct Trace {
    folder: Folder,
    frames: File,
    legs: File,
}

impl Trace {
    pub fn new(folder: PathBuf, recording: &Path) -> Result<Self> {
        let folder = Folder::new(folder, recording, "mask-*-track-*.png")?;
        Ok(Self { frames: folder.create("frames.jsonl")?, legs: folder.create("legs.jsonl")?, folder })
    }

    pub fn watch(&mut self, pipeline: &Pipeline, frame: Option<&Frame>, events: &[Event]) -> Result<()> {
        if let Some(frame) = frame {
            let line = self.frame(pipeline, frame)?;
            self.frames.write_all(format!("{line}\n").as_bytes()).with_context(|| self.folder.failed())?;
        }
        let lines: String = walks(events).flat_map(leg_angles).map(|line| format!("{line}\n")).collect();
        self.legs.write_all(lines.as_bytes()).with_context(|| self.folder.failed())
    }

    fn frame(&self, pipeline: &Pipeline, frame: &Frame) -> Result<Value> {
        let (number, mut people) = (pipeline.summary().frames - 1, Vec::new());
        for person in pipeline.people() {
            let mask = format!("mask-{number:05}-track-{}.png", person.id);
            self.folder.write(&mask, &picture::mask_png(&pipeline.mask(frame, person)))?;
            let place_m = person.sighting.position_m;
            let [x_m, z_m, range_m, top_m] =
                [place_m.x, place_m.y, person.range_m(), person.sighting.top_m].map(rounded);
            people.push(json!({
                "track": person.id, "motion": person.motion(), "mask": mask,
                "x_m": x_m, "z_m": z_m, "range_m": range_m, "top_m": top_m,
            }));
        }
        Ok(json!({"frame": number, "time_s": frame.time_s, "floor": pipeline.floor(), "people": people}))
    }
}

/// The leg model is fitted to a whole walk, so its angles are known only with the passage.
fn leg_angles(walked: &Identification) -> Vec<Value> {
    let Ok(gait) = Gait::of(&walked.walk) else { return Vec::new() };
    let fitted = legs::fit(&Motion::of(&gait));
    let lines = gait.rhythm.beats.iter().map(|beat| {
        let [left, right] = fitted.map(|leg| {
            let (thigh, shin) = leg.angles_rad(beat.phase);
            json!({"thigh_deg": rounded(thigh.to_degrees()), "shin_deg": rounded(shin.to_degrees())})
        });
        json!({"time_s": gait.surface(beat).time_s, "track": walked.visit.track, "left": left, "right": right})
    });
    lines.collect()
}

fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e3).round() / 1e3
}
