//! `gait-lab simulate`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{ValueEnum, value_parser};
use gait_lab::Video;
use gait_lab::simulated::{self, Class};
use gait_lab::sivapalan::{RIG_FILE, RigFile, Viewpoint};
use gait_shell::{output, terminal, usage};
use rayon::prelude::*;

use super::write;

const SIDE_PASSES: u64 = 4;

/// Write videos of simulated people, laid out for `identify`
#[derive(clap::Args)]
pub struct Args {
    /// Which cameras
    set_up: SetUp,
    /// The folder to make; it must not exist
    folder: PathBuf,
    /// How many people
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u64).range(1..=1000))]
    people: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum SetUp {
    /// Four passes each across one camera's view, in striped trousers
    Side,
    /// A slow, a fast and a ball-carrying walk each, among six calibrated cameras
    Treadmill,
}

pub fn run(args: &Args) -> Result<()> {
    if args.folder.symlink_metadata().is_ok() {
        return Err(usage(anyhow!(
            "{}: already exists, and is never overwritten; choose another name",
            args.folder.display()
        )));
    }
    let bar = terminal::progress("Simulating", Some(args.people as usize), "people");
    let render = |person: u64| {
        let folder = args.folder.join(format!("person-{person:03}"));
        match args.set_up {
            SetUp::Side => (1..=SIDE_PASSES).try_for_each(|pass| {
                let video = simulated::side_view(&simulated::crossing(person, pass), person * SIDE_PASSES + pass);
                save(&video, &folder.join(format!("pass-{pass}")))
            }),
            SetUp::Treadmill => {
                Class::ALL.into_iter().try_for_each(|class| save_rig(person, class, &folder.join(class.name())))
            }
        }
    };
    (1..=args.people).into_par_iter().map(render).inspect(|_| bar.inc(1)).collect::<Result<()>>()?;
    output::line(format!("Wrote the simulated walks to {}", args.folder.display()))
}

fn save_rig(person: u64, class: Class, folder: &Path) -> Result<()> {
    let mut rig = RigFile { camera: Vec::new() };
    for view in simulated::treadmill(person, class) {
        let (frames, background) = (PathBuf::from(view.name), PathBuf::from(format!("{}-empty", view.name)));
        save(&view.video, &folder.join(&frames))?;
        save(&view.empty, &folder.join(&background))?;
        rig.camera.push(Viewpoint { frames, background: Some(background), calibration: view.calibration });
    }
    write(&folder.join(RIG_FILE), toml::to_string(&rig)?)
}

fn save(video: &Video, folder: &Path) -> Result<()> {
    let cannot_write = || format!("{}: cannot write", folder.display());
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let mut frames = video.frames.iter().enumerate();
    frames
        .try_for_each(|(number, frame)| frame.save(folder.join(format!("{number:04}.png"))))
        .with_context(cannot_write)
}
