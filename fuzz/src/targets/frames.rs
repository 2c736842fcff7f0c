//! Files of bare frames: PGM, PNG and NumPy.

use std::fs;
use std::path::{Path, PathBuf};

use gait_source::PngFolderWriter;

use super::{Target, recording};

pub struct Frames(PathBuf);

impl Target for Frames {
    fn new(folder: &Path) -> Self {
        recording::write(PngFolderWriter::create(&folder.join("seeds"), recording::CAMERA).unwrap());
        Self(folder.into())
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        vec![
            fs::read(self.0.join("seeds/00000.png")).unwrap(),
            [&b"P5 3 2 65535\n"[..], &[9; 12]].concat(),
            [&b"P5\r\n# depth\r\n3 2\r\n4095\r\n"[..], &[9; 12]].concat(),
            array("<u2", "2, 2, 5", &2000_u16.to_le_bytes()),
            array(">f4", "4, 5", &2_f32.to_be_bytes()),
            array("<i8", "2, 5, 2, 1", &2000_i64.to_le_bytes()),
        ]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let (name, file) = match input {
            [0x93, ..] => ("frames.npy", input.into()),
            [0x89, ..] => ("frame.png", with_checksums(input)),
            _ => ("frame.pgm", input.into()),
        };
        fs::write(self.0.join(name), file).unwrap();
        recording::read(&self.0, name)
    }
}

/// A NumPy file that holds `sample` twenty times.
pub fn array(kind: &str, shape: &str, sample: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &sample.repeat(20)].concat()
}

/// Mends the CRC of each chunk, which a changed byte would otherwise never get past.
pub fn with_checksums(png: &[u8]) -> Vec<u8> {
    let (mut png, mut at) = (png.to_vec(), 8);
    while let Some(&length) = png.get(at..).and_then(<[u8]>::first_chunk) {
        let end = at + 8 + u32::from_be_bytes(length) as usize;
        if end + 4 <= png.len() {
            let crc = crc32fast::hash(&png[at + 4..end]);
            png[end..end + 4].copy_from_slice(&crc.to_be_bytes());
        }
        at = end + 4;
    }
    png
}
