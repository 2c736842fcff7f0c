//! Grey frames from a folder of images, or from a video by way of the `ffmpeg` program.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{ffi, fs};

use gait_source::input;
use gait_source::natural_order;
use image::{GrayImage, ImageError, ImageFormat, ImageReader, Limits, imageops};

use crate::{Error, VideoFault};

/// Taller frames are shrunk by a whole factor.
const MOST_ROWS: u32 = 480;
/// The limit on all frames together, after shrinking: 650 frames of 640x480.
const MOST_PIXELS: usize = 200_000_000;
/// The limit however small they are.
const MOST_FRAMES: usize = 20_000;
/// The longest side of a frame, before shrinking.
const MOST_SIDE: u32 = 8192;

/// One camera's frames, all of one size.
#[derive(Debug, Clone)]
pub struct Video {
    /// Colour is reduced to brightness.
    pub frames: Vec<GrayImage>,
    /// Frames a second.
    pub fps: f32,
    /// The width and height in the file, before any shrinking.
    pub original_size: (u32, u32),
}

impl Video {
    /// A video that is already in memory. There must be a frame.
    pub fn new(frames: Vec<GrayImage>, fps: f32) -> Self {
        Self { original_size: frames[0].dimensions(), frames, fps }
    }

    /// Reads a folder of images, one image or a video. `fps` is the rate of images; a video has its own.
    pub fn open(path: &Path, fps: f32) -> Result<Self, Error> {
        let mut video = Self { frames: Vec::new(), fps, original_size: (0, 0) };
        let is_folder = fs::metadata(path).map_err(|error| VideoFault::from(error).at(path))?.is_dir();
        if is_folder || is_image(path) {
            let files = if is_folder { entries(path)? } else { vec![path.to_owned()] };
            for file in files.iter().filter(|file| is_image(file)) {
                read_image(file).and_then(|image| video.push(image)).map_err(|fault| fault.at(file))?;
            }
        } else {
            video.decode(path).map_err(|fault| fault.at(path))?;
        }
        if video.frames.is_empty() { Err(VideoFault::Empty.at(path)) } else { Ok(video) }
    }

    fn push(&mut self, image: GrayImage) -> Result<(), VideoFault> {
        let (width, height) = image.dimensions();
        if self.frames.is_empty() {
            self.original_size = (width, height);
        } else if self.original_size != (width, height) {
            return Err(VideoFault::Size { found: (width, height), expected: self.original_size });
        }
        let shrink = height.div_ceil(MOST_ROWS);
        let image =
            if shrink > 1 { imageops::thumbnail(&image, width.div_ceil(shrink), height / shrink) } else { image };
        if image.is_empty() {
            return Err(VideoFault::Empty);
        } else if self.frames.len() == MOST_FRAMES.min(MOST_PIXELS / image.len()) {
            return Err(VideoFault::TooLong(self.frames.len()));
        }
        self.frames.push(image);
        Ok(())
    }

    fn decode(&mut self, path: &Path) -> Result<(), VideoFault> {
        input::open(path)?;
        // The prefix keeps a name with a colon in it from being taken for an address.
        let mut address = ffi::OsString::from("file:");
        address.push(path);
        let mut complaints = tempfile::tempfile()?;
        let mut ffmpeg = Command::new("ffmpeg")
            .args(["-nostdin", "-v", "error", "-protocol_whitelist", "file"])
            .args(["-max_pixels", &MOST_SIDE.pow(2).to_string(), "-i"])
            .arg(address)
            .args(["-an", "-pix_fmt", "gray", "-f", "yuv4mpegpipe", "-"])
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone()?)
            .spawn()
            .map_err(
                |error| if error.kind() == io::ErrorKind::NotFound { VideoFault::NoFfmpeg } else { error.into() },
            )?;
        // Dropping the pipe ends ffmpeg, should reading stop early.
        let read = self.read_y4m(BufReader::new(ffmpeg.stdout.take().expect("the output is piped")));
        let status = ffmpeg.wait()?;
        read?;
        if status.success() {
            return Ok(());
        }
        complaints.rewind()?;
        // The first complaint gives the cause, after tags that name parts of ffmpeg.
        let mut said = Vec::new();
        BufReader::new(complaints).read_until(b'\n', &mut said)?;
        let said = String::from_utf8_lossy(&said);
        let cause = said.rsplit("] ").next().map(str::trim).filter(|cause| !cause.is_empty());
        Err(VideoFault::Video(cause.unwrap_or("it gave no reason").to_owned()))
    }

    fn read_y4m(&mut self, stream: impl Read) -> Result<(), VideoFault> {
        // A stream that stops short is explained by ffmpeg's exit.
        let Ok(mut video) = y4m::decode(stream) else { return Ok(()) };
        let (width, height, rate) = (video.get_width() as u32, video.get_height() as u32, video.get_framerate());
        self.fps = rate.num as f32 / rate.den as f32;
        while let Ok(frame) = video.read_frame() {
            self.push(GrayImage::from_raw(width, height, frame.get_y_plane().into()).ok_or(VideoFault::Empty)?)?;
        }
        Ok(())
    }
}

fn read_image(path: &Path) -> Result<GrayImage, VideoFault> {
    let mut reader = ImageReader::with_format(BufReader::new(input::open(path)?), ImageFormat::from_path(path)?);
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MOST_SIDE), Some(MOST_SIDE));
    limits.max_alloc = Some(4 * u64::from(MOST_SIDE).pow(2));
    reader.limits(limits);
    match reader.decode() {
        Err(ImageError::Limits(_)) => Err(VideoFault::TooLarge(MOST_SIDE)),
        image => Ok(image?.into_luma8()),
    }
}

fn is_image(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

/// Whether a path is a folder or has the name of a video, unlike the notes and labels that lie among the passes of a set.
pub fn is_video(path: &Path) -> bool {
    const VIDEOS: [&str; 14] =
        ["avi", "dv", "flv", "gif", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "webm", "wmv", "y4m"];
    path.is_dir()
        || path.extension().is_some_and(|found| VIDEOS.iter().any(|ending| found.eq_ignore_ascii_case(ending)))
}

/// What a folder holds, in natural order and without hidden files.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let names = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<ffi::OsString> = names.map_err(|error| VideoFault::from(error).at(folder))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by(|a, b| natural_order(a, b));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}
