//! A folder of 16-bit PNG or PGM files, with an optional `depth.txt` and `recording.toml`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gait_core::{Frame, Intrinsics};

use super::ahead::Ahead;
use super::error::At;
use super::frame_files::{Coding, FrameFiles, Listing, set_path};
use super::index::Index;
use super::recording::{MAX_TIME_S, Next, Opened};
use super::settings::{self, MILLIMETRES, RecordingSettings};
use super::writer::{create_folder, write_new};
use super::{FileFault, Format, FrameWriter, SourceError, image, names};

const INDEX: &str = "depth.txt";
/// How many of the first images vote on the size, so that one odd frame cannot set it.
const SIZE_VOTERS: usize = 7;
/// How many files are tried in search of those.
const MAX_SIZE_TRIES: usize = 300;

pub(crate) fn has_images(folder: &Path) -> bool {
    let is_image = |entry: std::fs::DirEntry| names::ends_in(&entry.path(), image::ENDINGS);
    folder.join(INDEX).exists() || folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_image))
}

pub(crate) fn open(folder: &Path) -> Result<Opened, SourceError> {
    let index = folder.join(INDEX);
    if !index.exists() {
        let mut names = names::list(folder, image::ENDINGS)?;
        drop_companions(folder, &mut names);
        return open_named(folder, names, Format::Images);
    }
    let count = Index::open(&index)?.count(|_| true)?;
    if count == 0 {
        return Err(FileFault::EmptyIndex.at(&index));
    }
    let listing = || Index::open(&index).map(|index| Indexed { folder: folder.into(), index });
    let settings = RecordingSettings::read(folder, usual_size(&mut listing()?, &index)?)?;
    Ok(opened(Format::Images, Box::new(listing()?), count, &settings))
}

/// One image, under the settings of the folder that it lies in.
pub(crate) fn open_single(path: &Path) -> Result<Opened, SourceError> {
    let name = path.file_name().unwrap_or_default().into();
    open_named(path.parent().unwrap_or(path), vec![name], Format::Image)
}

fn open_named(folder: &Path, names: Vec<OsString>, format: Format) -> Result<Opened, SourceError> {
    let count = names.len();
    let mut listing = Named { folder: folder.into(), names, position: 0, fps: 1.0 };
    let settings = RecordingSettings::read(folder, usual_size(&mut listing, folder)?)?;
    Ok(opened(format, Box::new(Named { position: 0, fps: settings.fps, ..listing }), count, &settings))
}

fn opened(format: Format, listing: Box<dyn Listing>, count: usize, settings: &RecordingSettings) -> Opened {
    let (intrinsics, units_per_metre) = (settings.intrinsics, settings.units_per_metre.unwrap_or(MILLIMETRES));
    let reader = Box::new(FrameFiles::new(listing, Coding::Scaled { units_per_metre }, intrinsics));
    Opened { format, intrinsics, expected_frames: Some(count), units_per_metre: Some(units_per_metre), reader }
}

/// The commonest size among the first readable images, or else what is wrong with the first.
fn usual_size(listing: &mut dyn Listing, listed_in: &Path) -> Result<(usize, usize), SourceError> {
    let (mut sizes, mut first_error, mut path) = (Vec::new(), None, PathBuf::new());
    for _ in 0..MAX_SIZE_TRIES {
        let size = match listing.next(&mut path)? {
            Next::Frame(_) => image::size(&path).at(&path),
            Next::Damaged(error) => Err(error),
            Next::End => break,
        };
        match size {
            Ok(size) => sizes.push(size),
            Err(error) => first_error = first_error.or(Some(error)),
        }
        if sizes.len() == SIZE_VOTERS {
            break;
        }
    }
    let usual = sizes.iter().min_by_key(|&size| Reverse(sizes.iter().filter(|&other| other == size).count()));
    usual.copied().ok_or_else(|| first_error.unwrap_or_else(|| FileFault::NoFrames.at(listed_in)))
}

/// Data sets keep masks and colour pictures beside the depth, as a series of names of their own. Those are not frames,
/// whereas an 8-bit file within the depth's own series is a damaged frame.
fn drop_companions(folder: &Path, names: &mut Vec<OsString>) {
    let series = |name: &OsStr| name.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let is_picture = |name| matches!(image::size(&folder.join(name)), Err(FileFault::EightBit | FileFault::Colour));
    let mut has_depth: HashMap<String, bool> = HashMap::new();
    for name in &*names {
        let found = has_depth.entry(series(name)).or_default();
        *found = *found || !is_picture(name);
    }
    if has_depth.values().any(|&found| found) {
        names.retain(|name| has_depth[&series(name)]);
    }
}

/// Files at a steady rate.
struct Named {
    folder: PathBuf,
    names: Vec<OsString>,
    position: usize,
    fps: f64,
}

impl Listing for Named {
    fn next(&mut self, path: &mut PathBuf) -> Result<Next<f64>, SourceError> {
        let Some(name) = self.names.get(self.position) else { return Ok(Next::End) };
        set_path(path, &self.folder, name);
        self.position += 1;
        Ok(Next::Frame((self.position - 1) as f64 / self.fps))
    }
}

/// Files and times from `depth.txt`.
struct Indexed {
    folder: PathBuf,
    index: Index,
}

impl Listing for Indexed {
    fn next(&mut self, path: &mut PathBuf) -> Result<Next<f64>, SourceError> {
        if !self.index.advance()? {
            return Ok(Next::End);
        }
        let line = self.index.line();
        let line = line.split_once(" #").map_or(line, |(before_comment, _)| before_comment);
        let fields = line.split_once(char::is_whitespace);
        Ok(match fields.and_then(|(time, name)| Some((time.parse::<f64>().ok()?, name.trim()))) {
            Some((time_s, name)) if time_s.abs() < MAX_TIME_S => {
                set_path(path, &self.folder, name);
                Next::Frame(time_s)
            }
            Some((time_s, _)) => Next::Damaged(self.index.error(FileFault::BadTime(time_s))),
            None => Next::Damaged(self.index.error(FileFault::BadLine("SECONDS PATH"))),
        })
    }
}

/// Writes a folder of millimetre PNG files, with its `depth.txt` and `recording.toml`.
pub struct PngFolderWriter {
    folder: PathBuf,
    index: File,
    frames: usize,
    /// The time and the file of each frame that is yet to be saved.
    encoding: Ahead<(f64, io::Result<Vec<u8>>)>,
}

impl PngFolderWriter {
    /// Starts a recording in `folder`, which must be new or empty.
    pub fn create(folder: &Path, intrinsics: Intrinsics) -> Result<Self, SourceError> {
        create_folder(folder)?;
        write_new(&folder.join(settings::FILE_NAME), settings::to_toml(intrinsics).as_bytes())?;
        let index = File::create_new(folder.join(INDEX)).at(folder)?;
        Ok(Self { folder: folder.into(), index, frames: 0, encoding: Ahead::new() })
    }

    /// False if no frame was waiting.
    fn save_oldest(&mut self) -> Result<bool, SourceError> {
        let Some((time_s, file)) = self.encoding.take() else { return Ok(false) };
        let name = format!("{:05}.png", self.frames);
        let path = self.folder.join(&name);
        write_new(&path, &file.at(&path)?)?;
        self.frames += 1;
        self.index.write_all(format!("{time_s:.6} {name}\n").as_bytes()).at(&self.folder).map(|()| true)
    }
}

impl FrameWriter for PngFolderWriter {
    fn write(&mut self, frame: &Frame) -> Result<(), SourceError> {
        let (frame, mut file) = (frame.clone(), Vec::new());
        let bytes = size_of_val(frame.pixels());
        self.encoding.start(bytes, move || (frame.time_s, image::png::encode(&frame, &mut file).map(|()| file)));
        while !self.encoding.has_room() {
            self.save_oldest()?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), SourceError> {
        while self.save_oldest()? {}
        Ok(())
    }
}

impl Drop for PngFolderWriter {
    fn drop(&mut self) {
        // A caller who wants to hear of a failure has called it already.
        let _ = self.finish();
    }
}
