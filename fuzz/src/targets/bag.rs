//! MCAP files, and the ROS messages in CDR that they carry.
//!
//! An input is a whole file, or records to put in a chunk, or one message to put among valid ones. The last two are
//! compressed and given their checksum here, so that every change reaches what lies beneath.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use gait_source::{McapWriter, PngFolderWriter};
use mcap::records::op;

use super::{Target, recording, seed};

const COMPRESSIONS: [&str; 3] = ["", "zstd", "lz4"];
const KINDS: [&str; 3] = ["CameraInfo", "Image", "CompressedImage"];
/// The ways in: 0 to 2 are a chunk in each compression, and 3 to 5 are a message of each kind.
const WHOLE_FILE: u8 = 6;

pub struct Bag {
    folder: PathBuf,
    written: Vec<u8>,
    /// One of each of [`KINDS`].
    messages: [Vec<u8>; 3],
}

impl Target for Bag {
    fn new(folder: &Path) -> Self {
        recording::write(McapWriter::create(&folder.join("seed.mcap"), recording::CAMERA).unwrap());
        recording::write(PngFolderWriter::create(&folder.join("images"), recording::CAMERA).unwrap());
        let [written, png] = ["seed.mcap", "images/00000.png"].map(|name| fs::read(folder.join(name)).unwrap());
        let mut messages = mcap::MessageStream::new(&written).unwrap().map(|message| message.unwrap().data.to_vec());
        let [info, image] = [(); 2].map(|()| messages.next().unwrap());
        let depth = [&[0; 4][..], &4000_f32.to_le_bytes(), &0_f32.to_le_bytes(), &png].concat();
        let header = [0, 1, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0];
        let compressed = [header.into(), sized("cam\0"), sized("32FC1; compressedDepth\0\0"), sized(depth)].concat();
        drop(messages);
        Self { folder: folder.into(), written, messages: [info, image, compressed] }
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let records = records(self.messages.iter().map(Vec::as_slice).enumerate());
        let chunks = (0..3).map(|way| seed(way, &records));
        let messages = (3..).zip(&self.messages).map(|(way, message)| seed(way, message));
        let files = [&self.written, &file(&records)].map(|whole| seed(WHOLE_FILE, whole));
        chunks.chain(messages).chain(files).collect()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, body)) = input.split_first() else { return false };
        let file = match usize::from(way % (WHOLE_FILE + 1)) {
            way @ 0..3 => file_of_chunk(COMPRESSIONS[way], body),
            3 => file_of_chunk("", &records([(0, body), (1, &self.messages[1])])),
            way @ 4..6 => file_of_chunk("", &records([(0, &*self.messages[0]), (way - 3, body)])),
            _ => body.into(),
        };
        fs::write(self.folder.join("input.mcap"), file).unwrap();
        recording::read(&self.folder, "input.mcap")
    }
}

pub fn sized(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&(bytes.as_ref().len() as u32).to_le_bytes(), bytes.as_ref()].concat()
}

pub fn record(opcode: u8, fields: &[&[u8]]) -> Vec<u8> {
    let body = fields.concat();
    [&[opcode][..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

/// Each message, with a schema and a channel for its kind.
pub fn records<'a>(messages: impl IntoIterator<Item = (usize, &'a [u8])>) -> Vec<u8> {
    let introduced = |(kind, message): (usize, &[u8])| {
        let (id, name) = ([kind as u8 + 1, 0], KINDS[kind]);
        [
            record(op::SCHEMA, &[&id, &sized(format!("sensor_msgs/msg/{name}")), &sized("ros2msg"), &sized("")]),
            record(op::CHANNEL, &[&id, &id, &sized(format!("/depth/{name}")), &sized("cdr"), &sized("")]),
            record(op::MESSAGE, &[&id, &[0; 20], message]),
        ]
    };
    messages.into_iter().flat_map(introduced).flatten().collect()
}

fn file_of_chunk(compression: &str, records: &[u8]) -> Vec<u8> {
    file(&chunk(compression, &compress(compression, records), records.len() as u64, crc32fast::hash(records)))
}

pub fn compress(compression: &str, records: &[u8]) -> Vec<u8> {
    match compression {
        "zstd" => zstd::bulk::compress(records, 1).unwrap(),
        "lz4" => {
            let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
            encoder.write_all(records).unwrap();
            encoder.finish().unwrap()
        }
        _ => records.into(),
    }
}

/// A chunk of compressed `data`, which declares that it holds records of this size and checksum.
pub fn chunk(compression: &str, data: &[u8], size: u64, crc: u32) -> Vec<u8> {
    let [size, stored] = [size, data.len() as u64].map(u64::to_le_bytes);
    record(op::CHUNK, &[&[0; 16], &size, &crc.to_le_bytes(), &sized(compression), &stored, data])
}

pub fn file(records: &[u8]) -> Vec<u8> {
    [mcap::MAGIC, records, &record(op::DATA_END, &[&[0; 4]])].concat()
}
