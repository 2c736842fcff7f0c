//! Writes depth as ROS 2 messages in an MCAP file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gait_core::{Frame, Intrinsics};
use mcap::records::MessageHeader;
use mcap::{McapError, McapResult, WriteOptions};

use super::messages::{self, MessageType};
use crate::error::At;
use crate::{FileFault, FrameWriter, SourceError};

const IMAGE_FIELDS: &str = "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data\n";
const CAMERA_INFO_FIELDS: &str = "std_msgs/Header header\nuint32 height\nuint32 width\nstring distortion_model\n\
    float64[] d\nfloat64[9] k\nfloat64[9] r\nfloat64[12] p\nuint32 binning_x\nuint32 binning_y\n\
    sensor_msgs/RegionOfInterest roi\n";
const HEADER: (&str, &str) = ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id\n");
const TIME: (&str, &str) = ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec\n");
const REGION: (&str, &str) = (
    "sensor_msgs/RegionOfInterest",
    "uint32 x_offset\nuint32 y_offset\nuint32 height\nuint32 width\nbool do_rectify\n",
);

impl From<McapError> for FileFault {
    fn from(error: McapError) -> Self {
        match error {
            McapError::Io(error) => error.into(),
            error => Self::Io(io::Error::other(error)),
        }
    }
}

/// Writes a lossless, zstd-compressed MCAP file of `sensor_msgs` `Image` and `CameraInfo` messages.
///
/// Each frame is a chunk of its own, handed to the system before [`write`](FrameWriter::write) returns, so a crash or a
/// full disk costs only the frame being written.
pub struct McapWriter {
    path: PathBuf,
    file: File,
    mcap: mcap::Writer<BufWriter<File>>,
    intrinsics: Intrinsics,
    image_channel: u16,
    info_channel: u16,
    /// The time since 1970 at which a frame's `time_s` is zero.
    start: Duration,
    sequence: u32,
    message: Vec<u8>,
}

impl McapWriter {
    /// Starts a file at `path`, which must not exist.
    pub fn create(path: &Path, intrinsics: Intrinsics) -> Result<Self, SourceError> {
        let file = File::create_new(path).at(path)?;
        let options = WriteOptions::new().profile("ros2").library(concat!("gaitd ", env!("CARGO_PKG_VERSION")));
        let options = options.chunk_size(None).disable_seeking(true).compression_level(1).compression_threads(0);
        let mut mcap = options.create(BufWriter::new(file.try_clone().at(path)?)).at(path)?;
        let mut channel = |topic, kind: MessageType, fields: &str, parts: &[(&str, &str)]| {
            let parts = parts.iter().map(|(name, fields)| format!("{}\nMSG: {name}\n{fields}", "=".repeat(80)));
            let definition = fields.to_owned() + &parts.collect::<String>();
            let schema = mcap.add_schema(kind.name(), "ros2msg", definition.as_bytes())?;
            mcap.add_channel(schema, topic, "cdr", &BTreeMap::from([("offered_qos_profiles".into(), String::new())]))
        };
        let image_channel =
            channel("/camera/depth/image_raw", MessageType::Image, IMAGE_FIELDS, &[HEADER, TIME]).at(path)?;
        let info_channel =
            channel("/camera/depth/camera_info", MessageType::CameraInfo, CAMERA_INFO_FIELDS, &[HEADER, TIME, REGION])
                .at(path)?;
        let (path, start) = (path.into(), Duration::ZERO);
        Ok(Self { path, file, mcap, intrinsics, image_channel, info_channel, start, sequence: 0, message: Vec::new() })
    }

    /// Stamps the frames from this moment, at which their `time_s` is zero, rather than from 1970.
    pub fn starting_at(self, start: SystemTime) -> Self {
        Self { start: start.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(), ..self }
    }

    /// The size of the file so far. Finishing adds an index of about a hundred bytes a frame.
    pub fn bytes(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    fn append(&mut self, frame: &Frame) -> McapResult<()> {
        let stamp_ns = (self.start.as_nanos() as u64).saturating_add((frame.time_s * 1e9).round() as u64);
        let header =
            MessageHeader { channel_id: 0, sequence: self.sequence, log_time: stamp_ns, publish_time: stamp_ns };
        self.sequence = self.sequence.wrapping_add(1);
        messages::write_camera_info(&mut self.message, stamp_ns, self.intrinsics);
        self.mcap.write_to_known_channel(&MessageHeader { channel_id: self.info_channel, ..header }, &self.message)?;
        messages::write_image(&mut self.message, stamp_ns, frame);
        self.mcap.write_to_known_channel(&MessageHeader { channel_id: self.image_channel, ..header }, &self.message)?;
        self.mcap.flush()
    }
}

impl FrameWriter for McapWriter {
    fn write(&mut self, frame: &Frame) -> Result<(), SourceError> {
        self.append(frame).at(&self.path)
    }

    fn finish(&mut self) -> Result<(), SourceError> {
        self.mcap.finish().at(&self.path)?;
        self.file.sync_all().at(&self.path)
    }
}
