//! The people and recordings that are timed. Nothing is made until a part asks for it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gait_core::Frame;
use gait_eval::Protocol;
use gait_sim::{Person, Scene, Walker};
use gait_source::{FakenectWriter, FrameWriter, McapWriter, PngFolderWriter, Recording};
use rayon::prelude::*;
use serde_json::json;
use tempfile::TempDir;

use crate::Options;

/// At the usual size.
pub const PEOPLE: usize = 3;
pub const ENROLMENT_WALKS: usize = 3;

/// Someone's recordings.
pub struct Walks {
    pub gallery: Vec<PathBuf>,
    pub probe: PathBuf,
}

/// The ways to store a recording.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    Png,
    Pgm,
    Mcap,
    Fakenect,
    Npy,
}

pub struct Data {
    scratch: TempDir,
    simulated: PathBuf,
    set: Option<Protocol>,
    recordings: Vec<PathBuf>,
}

impl Data {
    pub fn new(options: &Options) -> Result<Self> {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let simulated = std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
        fs::create_dir_all(&simulated)?;
        let set = options.set.as_ref().map(|set| anyhow::Ok(Protocol::from_folder(&set.canonicalize()?, None)?));
        let recordings = options.recordings.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
        Ok(Self { scratch, simulated, set: set.transpose()?, recordings })
    }

    /// A folder that is removed when it is dropped.
    pub fn folder(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(&self.scratch)?)
    }

    /// A place for something that several parts use.
    pub fn shared(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A place for something that takes long to make, which `--keep` keeps.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.simulated.join(name)
    }

    pub fn people(&self, count: usize) -> Result<Vec<Walks>> {
        let walks = |person| {
            let Some(set) = &self.set else {
                let gallery = (1..=ENROLMENT_WALKS).map(|walk| self.simulate(person, walk)).collect::<Result<_>>()?;
                return Ok(Walks { gallery, probe: self.simulate(person, 0)? });
            };
            let probe = set.probes.iter().find(|probe| probe.person == person).context("the set has too few probes")?;
            let gallery = set.people[person].gallery.get(..ENROLMENT_WALKS).context("too few walks enrol someone")?;
            Ok(Walks { gallery: gallery.into(), probe: probe.path.clone() })
        };
        (0..count).into_par_iter().map(walks).collect()
    }

    /// Ten times the usual number of walks to replay.
    pub fn probes(&self) -> Result<Vec<PathBuf>> {
        match &self.recordings[..] {
            [] => Ok(self.people(10 * PEOPLE)?.into_iter().map(|walks| walks.probe).collect()),
            given => Ok(given.into()),
        }
    }

    /// One walk, which stands for a usual recording.
    pub fn walk(&self) -> Result<PathBuf> {
        self.recordings.first().cloned().map_or_else(|| Ok(self.people(1)?.remove(0).probe), Ok)
    }

    /// That walk so many times over as one recording, and its number of frames.
    pub fn repeated(&self, times: usize, format: Format, folder: &Path) -> Result<(PathBuf, usize)> {
        let mut recording = Recording::open(self.walk()?)?;
        let walk: Vec<_> = std::iter::from_fn(|| recording.next_frame().map(Option::<&Frame>::cloned).transpose())
            .collect::<Result<_, _>>()?;
        let (count, period_s) = (times * walk.len(), recording.duration_s() + 1.0 / 30.0);
        let frames = (0..count).map(|at| {
            let frame = &walk[at % walk.len()];
            Frame { time_s: frame.time_s + (at / walk.len()) as f64 * period_s, ..frame.clone() }
        });
        Ok((write(format, &folder.join(format!("{format:?}-{times}")), frames)?, count))
    }

    /// These recordings as folders of PNG files, which they may be already.
    pub fn as_png(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let convert = |path: &PathBuf| {
            let (mut recording, copy) =
                (Recording::open(path)?, self.shared(&path.to_string_lossy().replace('/', "_")));
            if recording.format() == gait_source::Format::Images {
                return Ok(path.clone());
            } else if !copy.exists() {
                let mut writer = PngFolderWriter::create(&copy, recording.intrinsics())?;
                while let Some(frame) = recording.next_frame()? {
                    writer.write(frame)?;
                }
                writer.finish()?;
            }
            Ok(copy)
        };
        paths.par_iter().map(convert).collect()
    }

    fn simulate(&self, person: usize, walk: usize) -> Result<PathBuf> {
        let path = self.kept(&format!("{person}-{walk}.mcap"));
        if !path.exists() {
            let scene = Scene::new(1, [Walker::new(&Person::new(1 + person as u64), 0, walk as u64)]);
            write(Format::Mcap, &path, scene.frames())?;
        }
        Ok(path)
    }
}

/// Writes a config, or with `as_protocol` a protocol, that lists these people.
pub fn list(path: PathBuf, people: &[Walks], as_protocol: bool) -> Result<PathBuf> {
    let entry = |(number, Walks { gallery, probe }): (usize, &Walks)| match as_protocol {
        true => json!({ "id": format!("person-{number}"), "gallery": gallery, "probes": { "probe": [probe] } }),
        false => json!({ "id": format!("person-{number}"), "recordings": gallery }),
    };
    let subjects: Vec<_> = people.iter().enumerate().map(entry).collect();
    fs::write(&path, toml::to_string(&json!({ "subject": subjects }))?)?;
    Ok(path)
}

/// Writes frames under this name, with an ending if the format has one.
pub fn write(format: Format, name: &Path, frames: impl Iterator<Item = Frame>) -> Result<PathBuf> {
    let mut frames = frames.peekable();
    let camera = frames.peek().context("there are no frames")?.intrinsics;
    let path = name.with_extension(match format {
        Format::Mcap => "mcap",
        Format::Npy => "npy",
        _ => "",
    });
    let mut writer: Box<dyn FrameWriter> = match format {
        Format::Png => Box::new(PngFolderWriter::create(&path, camera)?),
        Format::Mcap => Box::new(McapWriter::create(&path, camera)?),
        Format::Fakenect => Box::new(FakenectWriter::create(&path, camera)?),
        Format::Pgm => return write_pgm(&path, frames).map(|()| path),
        Format::Npy => return write_npy(&path, frames).map(|()| path),
    };
    frames.try_for_each(|frame| writer.write(&frame))?;
    writer.finish()?;
    Ok(path)
}

fn write_pgm(folder: &Path, frames: impl Iterator<Item = Frame>) -> Result<()> {
    fs::create_dir(folder)?;
    for (number, frame) in frames.enumerate() {
        let (height, width) = frame.depth_mm.dim();
        let samples: Vec<u16> = frame.pixels().iter().map(|depth| depth.to_be()).collect();
        let file = [format!("P5 {width} {height} 65535\n").as_bytes(), bytemuck::cast_slice(&samples)].concat();
        fs::write(folder.join(format!("{number}.pgm")), file)?;
    }
    Ok(())
}

fn write_npy(path: &Path, frames: impl Iterator<Item = Frame>) -> Result<()> {
    const HEADER_BYTES: usize = 118;
    ensure!(cfg!(target_endian = "little"), "arrays are written in this machine's byte order");
    let (mut file, mut shape) = (BufWriter::new(File::create_new(path)?), (0, 0, 0));
    file.write_all(&[b"\x93NUMPY\x01\x00", &[HEADER_BYTES as u8, 0][..], &[b' '; HEADER_BYTES]].concat())?;
    for frame in frames {
        shape = (shape.0 + 1, frame.intrinsics.height, frame.intrinsics.width);
        file.write_all(bytemuck::cast_slice(frame.pixels()))?;
    }
    let header = format!("{{'descr': '<u2', 'fortran_order': False, 'shape': {shape:?}}}");
    Ok(std::os::unix::fs::FileExt::write_all_at(&file.into_inner()?, header.as_bytes(), 10)?)
}

/// Runs `measure` at the usual size and at ten times it.
pub fn at_both_sizes<T>(mut measure: impl FnMut(usize) -> Result<T>) -> Result<[T; 2]> {
    Ok([measure(1)?, measure(10)?])
}
