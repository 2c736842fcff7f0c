//! ROS 2 bags: an MCAP file, or a folder of them as `ros2 bag record` leaves it.

mod blocks;
mod cdr;
mod messages;
mod records;
mod stream;
mod topics;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use blocks::Blocks;
use gait_core::Frame;
use messages::{DepthImage, MessageType};
use stream::MessageStream;
pub use writer::McapWriter;

use super::ahead::Ahead;
use super::recording::{Next, Opened, Reader, warn_of_cut};
use super::settings::{self, RecordingSettings};
use super::{FileFault, Format, SourceError, names};
use crate::cpu_time;

pub(super) fn open_file(path: &Path) -> Result<Opened, SourceError> {
    open(vec![path.into()], path.parent().unwrap_or(path))
}

pub(super) fn open_folder(folder: &Path) -> Result<Opened, SourceError> {
    let names = names::list(folder, &["mcap"])?;
    let fault = match names.len() {
        0 if !names::list(folder, &["db3"])?.is_empty() => FileFault::BagStorage("is a bag stored in SQLite"),
        0 if !names::list(folder, &["zstd"])?.is_empty() => FileFault::BagStorage("is a bag of files compressed whole"),
        0 => FileFault::NoFrames,
        count if count > 1 && !folder.join("metadata.yaml").exists() => FileFault::SeveralRecordings(count),
        _ => return open(names.iter().map(|name| folder.join(name)).collect(), folder),
    };
    Err(fault.at(folder))
}

fn open(paths: Vec<PathBuf>, folder: &Path) -> Result<Opened, SourceError> {
    let start = MessageStream::new(Blocks::open(paths.clone(), Ahead::in_step())?);
    let topic = topics::choose(start, settings::topic(folder)?.as_deref())?;
    let intrinsics = match topic.intrinsics {
        Some(intrinsics) => intrinsics,
        None if folder.join(settings::FILE_NAME).exists() => RecordingSettings::read(folder, topic.size)?.intrinsics,
        None => {
            let (path, name) = (paths[0].display(), &topic.name);
            tracing::warn!(
                "{path}: {name} has no usable CameraInfo; assuming a Kinect v1, unless recording.toml gives fx"
            );
            gait_core::Intrinsics::kinect(topic.size.0, topic.size.1)
        }
    };
    let stream = MessageStream::new(Blocks::open(paths, Ahead::new())?);
    let bag = Bag { stream, topic: topic.name, first_ns: None, latest_ns: 0, spent: Duration::ZERO };
    Ok(Opened { format: Format::Mcap, intrinsics, expected_frames: None, units_per_metre: None, reader: Box::new(bag) })
}

struct Bag {
    stream: MessageStream,
    topic: String,
    first_ns: Option<u64>,
    latest_ns: u64,
    spent: Duration,
}

impl Bag {
    fn next_image(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError> {
        let stamp_ns = loop {
            match self.stream.next()? {
                Next::Frame(message) if message.topic == self.topic && message.kind != MessageType::CameraInfo => {
                    break DepthImage::parse(message.kind, message.data).and_then(|image| {
                        image.decode(frame)?;
                        // Some publishers leave the time of capture unset.
                        Ok(if image.header.stamp_ns == 0 { message.log_time_ns } else { image.header.stamp_ns })
                    });
                }
                Next::Frame(_) => {}
                Next::Damaged(error) => return Ok(Next::Damaged(error)),
                Next::End => {
                    self.stream.blocks.cut.iter().for_each(|path| warn_of_cut(path));
                    return Ok(Next::End);
                }
            }
        };
        if let Ok(ns) = stamp_ns
            && ns > self.latest_ns
        {
            self.latest_ns = ns;
            self.stream.renew_allowance();
        }
        Ok(match stamp_ns {
            Ok(ns) => Next::Frame(ns.wrapping_sub(*self.first_ns.get_or_insert(ns)).cast_signed() as f64 / 1e9),
            Err(fault) => Next::Damaged(fault.at(self.stream.path())),
        })
    }
}

impl Reader for Bag {
    fn read(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError> {
        let mut spent = self.spent;
        let next = cpu_time::charge(&mut spent, || self.next_image(frame));
        self.spent = spent;
        next
    }

    fn decode_time(&self) -> Duration {
        self.spent + self.stream.blocks.unpacked_elsewhere()
    }
}
