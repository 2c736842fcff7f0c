//! What comes from a Kinect: the capture process's reports, USB packets, and the kernel's description in sysfs.

use std::fs;
use std::path::{Path, PathBuf};

use freenect::packets::{Assembler, FRAME_BYTES};
use gait_source::disparity::{Calibration, DepthTable, NO_READING};
use gait_source::kinect::protocol::{ChildMessage, receive, send};
use gait_source::kinect::{Fault, KinectInfo, usb};

use super::{Target, seed};

const DEVICE: &str = "sys/bus/usb/devices/1-1";
const ATTRIBUTES: [&str; 6] = ["idVendor", "idProduct", "busnum", "devnum", "serial", "power/control"];

pub struct Kinect(PathBuf);

impl Target for Kinect {
    fn new(folder: &Path) -> Self {
        fs::create_dir_all(folder.join(DEVICE).join("power")).unwrap();
        Self(folder.into())
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let sensor =
            KinectInfo { serial: Some("A1".into()), calibration: Some(Calibration::default()), motor_fault: None };
        let mut reports = Vec::new();
        for report in [
            ChildMessage::Opened(sensor),
            ChildMessage::Frame { ticks: 7 },
            ChildMessage::Failed(Fault::Driver("no".into())),
        ] {
            send(&mut reports, &report).unwrap();
        }
        vec![seed(0, reports), seed(1, [0, 212, 6, 2, 212, 6, 241, 108, 4]), seed(2, "045e\n02ae\n1\n12\nA1\nauto\n")]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, body)) = input.split_first() else { return false };
        match way % 3 {
            0 => read_reports(body),
            1 => assemble(body),
            _ => self.scan(body),
        }
    }
}

impl Kinect {
    fn scan(&self, text: &[u8]) -> bool {
        let mut lines = text.split_inclusive(|&byte| byte == b'\n');
        for name in ATTRIBUTES {
            fs::write(self.0.join(DEVICE).join(name), lines.next().unwrap_or_default()).unwrap();
        }
        let Some(device) = usb::scan(&self.0).unwrap().pop() else { return false };
        let is_number = |part: &std::ffi::OsStr| part.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        let place = device.node.strip_prefix(self.0.join("dev/bus/usb")).unwrap();
        assert!(place.iter().map(is_number).eq([true; 2]) && device.id.starts_with("045e:"), "{device:?}");
        true
    }
}

fn read_reports(mut pipe: &[u8]) -> bool {
    loop {
        match receive(&mut pipe) {
            Ok(Some(ChildMessage::Opened(KinectInfo { calibration: Some(calibration), .. })))
                if calibration.is_plausible() =>
            {
                let table = DepthTable::new(&calibration);
                let depths = (0..=NO_READING).map(|raw| table.millimetres(raw)).take_while(|&depth| depth > 0);
                assert!(depths.clone().is_sorted() && depths.count() > 100, "{calibration:?}");
                assert!(calibration.intrinsics().fx.is_normal());
            }
            Ok(Some(ChildMessage::Opened(_))) => {}
            Ok(Some(report)) => {
                let mut line = Vec::new();
                send(&mut line, &report).unwrap();
                assert_eq!(receive(&mut &line[..]).unwrap(), Some(report));
            }
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Each three bytes are a packet's number and length. Nothing of the frame before may show between packets.
fn assemble(packets: &[u8]) -> bool {
    const STALE: u8 = 1;
    let (mut assembler, mut frame) = (Assembler::default(), vec![STALE; FRAME_BYTES]);
    for &[number, low, high] in packets.as_chunks().0.iter().take(20) {
        let data = vec![2; usize::from(u16::from_le_bytes([low, high]) % 2048)];
        assembler.place(frame.as_mut_slice().try_into().unwrap(), number.into(), &data);
    }
    let written = frame.partition_point(|&byte| byte != STALE);
    assert!(!frame[..written].contains(&STALE) && frame[written..] == vec![STALE; FRAME_BYTES - written]);
    written > 0
}
