//! `gaitd simulate`

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{ValueEnum, value_parser};
use gait_shell::within;
use gait_sim::{Company, Headwear, Load, Mount, Person, Room, Route, Scene, SceneChange, Sensor, Top, Walker};
use gait_source::{FrameWriter, PngFolderWriter};
use ndarray::Array2;
use rayon::prelude::*;

use super::{output, terminal, usage};

/// Companions are drawn from far beyond the people that anyone asks for.
const COMPANIONS: u64 = 1 << 40;

/// Render recordings of simulated people, with ground truth
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The folder to write in, as PERSON/WALK; recordings already there are never overwritten
    folder: PathBuf,
    /// How many people
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=10_000))]
    people: u32,
    /// The first person's number; a number is the same person in every run
    #[arg(long, value_name = "N", default_value_t = 1)]
    first_person: u32,
    /// How many walks each
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    walks: u32,
    /// The first walk's number; use other numbers for probes than for enrolment
    #[arg(long, value_name = "N", default_value_t = 1)]
    first_walk: u32,
    /// The day, which picks everyone's clothes, shoes and hair and shifts their gait
    #[arg(long, default_value_t = 1)]
    day: u32,
    /// Picks the room, the sensor's flaws and the noise
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Also write each frame's true person mask, in masks/
    #[arg(long)]
    masks: bool,
    #[command(flatten)]
    walk: WalkArgs,
    #[command(flatten)]
    set_up: SetUpArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The walk")]
struct WalkArgs {
    /// Where they go
    #[arg(long, default_value = "approach")]
    route: Way,
    /// Go through these points instead, in a bare hall: metres to the right and metres along, as in "-2,5 0,4 0,1"
    #[arg(long, value_name = "POINTS", value_parser = parse_path, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["route", "distance"])]
    path: Option<Route>,
    /// The far end of the walk, or the spot, in metres [default: 5.5, or 3 on the spot]
    #[arg(long, value_name = "METRES", value_parser = within(1.5..=7.0))]
    distance: Option<f32>,
    /// How long they stand or walk in place
    #[arg(long, default_value_t = 4.0, value_parser = within(0.1..=3600.0))]
    seconds: f32,
    /// Speed, as a factor on each person's usual one
    #[arg(long, default_value_t = 1.0, value_parser = within(0.5..=1.6))]
    pace: f32,
    /// Draw each walk's clothes, load, pace and path from those of everyday life, in a bare hall
    #[arg(long, conflicts_with_all = ["route", "path", "distance", "pace", "load"])]
    everyday: bool,
    /// What they carry
    #[arg(long, default_value = "none")]
    load: Load,
    /// What they wear on top [default: by the day]
    #[arg(long)]
    top: Option<Top>,
    /// What they wear on their head
    #[arg(long)]
    headwear: Option<Headwear>,
    /// Halt midway for this long
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=3600.0))]
    pause: Option<f32>,
    /// Stand at the start for this long
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=3600.0))]
    from_rest: Option<f32>,
    /// Slow down midway, to about this share of their speed
    #[arg(long, value_name = "SHARE", value_parser = within(0.1..=1.0))]
    slow_to: Option<f32>,
    /// Stop at the end, and stand there for this long
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=3600.0))]
    stay: Option<f32>,
    /// Appear this long after the recording starts
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = within(0.0..=3600.0))]
    delay: f32,
    /// Add a stranger
    #[arg(long)]
    company: Option<Company>,
    /// Let these people be the company, by number, in place of one stranger
    #[arg(long, value_name = "N,N", value_delimiter = ',', requires = "company")]
    companions: Vec<u32>,
}

fn parse_path(text: &str) -> Result<Route, String> {
    let point = |point: &str| {
        let (right, along) = point.split_once(',')?;
        let [right_m, along_m] = [right.parse().ok()?, along.parse().ok()?];
        ((-4.0..=4.0).contains(&right_m) && (0.0..=8.0).contains(&along_m)).then_some([right_m, along_m])
    };
    let points_m: Option<Vec<_>> = text.split_whitespace().map(point).collect();
    let remedy =
        r#"give 2 to 100 points, as in "-2,5 0,1", each within 4 m of the lane's middle and 0 to 8 m along it"#;
    points_m.filter(|points_m| (2..=100).contains(&points_m.len())).map(Route::through).ok_or_else(|| remedy.into())
}

#[derive(Clone, Copy, ValueEnum)]
enum Way {
    Approach,
    Leave,
    Stand,
    InPlace,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The sensor and the room")]
struct SetUpArgs {
    /// The sensor's height above the floor
    #[arg(long, value_name = "METRES", default_value_t = 1.2, value_parser = within(0.5..=2.8))]
    height: f32,
    /// How far it looks down [default: at the hips of someone 3 m away]
    #[arg(long, value_name = "DEGREES", value_parser = within(-30.0..=60.0))]
    pitch: Option<f32>,
    /// How far it is turned clockwise, seen from behind
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, value_parser = within(-45.0..=45.0))]
    roll: f32,
    /// How far it looks to the right [default: at the lane]
    #[arg(long, value_name = "DEGREES", value_parser = within(-45.0..=45.0))]
    yaw: Option<f32>,
    /// How far right of the lane's middle it is
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = within(-1.2..=1.2))]
    offset: f32,
    /// Columns in the image, which is three quarters as high
    #[arg(long, default_value_t = 640, value_parser = value_parser!(u16).range(80..=1920))]
    width: u16,
    /// Frames a second
    #[arg(long, default_value_t = 30.0, value_parser = within(1.0..=120.0))]
    fps: f32,
    /// A factor on a typical Kinect's noise
    #[arg(long, default_value_t = 1.0, value_parser = within(0.0..=5.0))]
    noise: f32,
    /// The share of frames that are lost
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=0.9))]
    dropped: f32,
    /// Knock the sensor a few degrees askew at this time
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=3600.0))]
    knock_at: Option<f32>,
    /// Move the furniture at this time
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=3600.0), conflicts_with = "no_background")]
    move_furniture_at: Option<f32>,
    /// Leave out the room, as in recordings whose background was removed
    #[arg(long)]
    no_background: bool,
}

impl WalkArgs {
    fn walkers(&self, person: u64, day: u64, walk: u64) -> Vec<Walker> {
        let (far_m, at_m, seconds) = (self.distance.unwrap_or(5.5), self.distance.unwrap_or(3.0), self.seconds);
        let route = match self.route {
            Way::Approach => Route::approach(far_m),
            Way::Leave => Route::leave(far_m),
            Way::Stand => Route::Stand { at_m, seconds },
            Way::InPlace => Route::InPlace { at_m, seconds },
        };
        let mut walker = if self.everyday {
            Walker::everyday(&Person::new(person), day, walk)
        } else {
            Walker::new(&Person::new(person), day, walk)
                .route(self.path.clone().unwrap_or(route))
                .pace(self.pace)
                .load(self.load)
        };
        walker.delay_s = self.delay;
        walker.outfit.headwear = self.headwear.or(walker.outfit.headwear);
        walker.outfit.top = self.top.unwrap_or(walker.outfit.top);
        walker.stay_s = self.stay;
        let midway_m = 0.4 * (far_m - 1.0);
        if let Some(seconds) = self.from_rest {
            walker = walker.from_rest(seconds);
        }
        if let Some(seconds) = self.pause {
            walker = walker.pause(midway_m, seconds);
        }
        if let Some(share) = self.slow_to {
            walker = walker.slow_down(midway_m, share);
        }
        let companions: Vec<_> = self.companions.iter().map(|&number| Person::new(number.into())).collect();
        match self.company {
            Some(company) if companions.is_empty() => walker.with(company, &Person::new(COMPANIONS + person)).into(),
            Some(company) => walker.with_all(company, &companions),
            None => vec![walker],
        }
    }
}

impl SetUpArgs {
    fn empty_scene(&self, seed: u64, room: Room) -> Scene {
        let aimed = Mount::at(self.height).beside(self.offset);
        let (pitch_deg, yaw_deg) = (self.pitch.unwrap_or(aimed.pitch_deg), self.yaw.unwrap_or(aimed.yaw_deg));
        let mount = Mount { pitch_deg, yaw_deg, roll_deg: self.roll, ..aimed };
        let knocked = Mount { pitch_deg: pitch_deg + 5.0, yaw_deg: yaw_deg - 3.0, roll_deg: self.roll + 3.0, ..mount };
        let mut rearranged = room.clone();
        rearranged.furniture.iter_mut().for_each(|piece| piece.centre_m[2] -= 0.7);
        let changes =
            [(self.knock_at, SceneChange::Mount(knocked)), (self.move_furniture_at, SceneChange::Room(rearranged))];
        let mut changes: Vec<_> = changes.into_iter().filter_map(|(at_s, change)| Some((at_s?, change))).collect();
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (width, &Self { fps, noise, dropped, .. }) = (usize::from(self.width), self);
        let sensor = Sensor { device: Some(seed), width, height: width * 3 / 4, fps, noise, dropped };
        Scene { room: (!self.no_background).then_some(room), mount, sensor, changes, ..Scene::new(seed, []) }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let numbers = |first: u32, count: u32| u64::from(first)..u64::from(first) + u64::from(count);
    let walks = numbers(args.first_person, args.people)
        .flat_map(|person| numbers(args.first_walk, args.walks).map(move |walk| (person, walk)));
    let walks: Vec<_> = walks.collect();
    let path = |person, walk| args.folder.join(format!("person-{person:03}/day{}-walk{walk}", args.day));
    if let Some(taken) =
        walks.iter().map(|&(person, walk)| path(person, walk)).find(|path| path.symlink_metadata().is_ok())
    {
        let remedy = "choose another folder, --day or --first-walk";
        return Err(usage(anyhow!("{}: already exists, and is never overwritten; {remedy}", taken.display())));
    }

    let room =
        if args.walk.path.is_some() || args.walk.everyday { Room::foyer() } else { Room::random(args.seed.into()) };
    let (empty, day) = (args.set_up.empty_scene(args.seed.into(), room), args.day.into());
    let bar = terminal::progress("Simulating", Some(walks.len()), "walks");
    walks.par_iter().try_for_each(|&(person, walk)| {
        let seed = empty.seed ^ person << 40 ^ day << 28 ^ walk << 16;
        let scene = Scene { seed, walkers: args.walk.walkers(person, day, walk), ..empty.clone() };
        write(&scene, &path(person, walk), args.masks).map(|()| bar.inc(1))
    })?;
    let plural = if walks.len() == 1 { "" } else { "s" };
    output::line(format!("Wrote {} simulated walk{plural} to {}", walks.len(), args.folder.display()))
}

fn write(scene: &Scene, folder: &Path, masks: bool) -> Result<()> {
    let cannot_write = || format!("{}: cannot write", folder.display());
    let mut writer: Box<dyn FrameWriter> = Box::new(PngFolderWriter::create(folder, scene.sensor.intrinsics())?);
    if masks {
        fs::create_dir(folder.join("masks")).with_context(cannot_write)?;
    }
    let mut frames = scene.frames();
    for number in 0.. {
        let Some(frame) = frames.advance() else { break };
        writer.write(frame)?;
        if masks {
            write_mask(&frames.mask(), &folder.join(format!("masks/{number:06}.png"))).with_context(cannot_write)?;
        }
    }
    writer.finish()?;
    fs::write(folder.join("truth.json"), serde_json::to_vec(&scene.truth())?).with_context(cannot_write)
}

fn write_mask(mask: &Array2<u8>, path: &Path) -> Result<()> {
    let encoder = png::Encoder::new(BufWriter::new(File::create(path)?), mask.ncols() as u32, mask.nrows() as u32);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(mask.as_slice().expect("masks are in standard layout"))?;
    Ok(writer.finish()?)
}
