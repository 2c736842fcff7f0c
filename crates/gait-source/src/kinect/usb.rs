//! What the kernel says about the Kinects on the bus, read from sysfs without touching them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const MICROSOFT: &str = "045e";

/// One of the USB devices that make up a Kinect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The depth and colour cameras, which need the 12 V supply.
    Camera,
    /// The microphones, which need it too.
    Audio,
    /// The motor of model 1414, or the inner hub of models 1473 and 1517. These run on USB power alone.
    Base,
    /// Any part of the later Kinect for Xbox One, which libfreenect does not drive.
    SecondGeneration,
}

impl Part {
    fn of(product: &str) -> Option<Self> {
        match product {
            "02ae" | "02bf" => Some(Self::Camera),
            "02ad" | "02be" | "02bb" | "02c3" => Some(Self::Audio),
            "02b0" | "02c2" => Some(Self::Base),
            "02c4" | "02d8" | "02d9" => Some(Self::SecondGeneration),
            _ => None,
        }
    }
}

/// A part of a Kinect, as the kernel sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UsbDevice {
    /// Which part it is.
    pub part: Part,
    /// `vendor:product`, as `lsusb` prints it.
    pub id: String,
    /// Its serial number, if it has one.
    pub serial: Option<String>,
    /// The place on the bus of the hub that it is on. A Kinect has a hub inside, which all its parts share.
    pub hub: String,
    /// The file through which it is opened.
    pub node: PathBuf,
    /// The kernel driver that holds it. A program that holds it through libusb does not count.
    pub kernel_driver: Option<String>,
    /// Whether the kernel may suspend it when it seems idle.
    pub autosuspend: bool,
}

impl UsbDevice {
    /// The part whose serial number this camera's Kinect goes by: itself, or on later models its audio device.
    pub fn named_by<'a>(&'a self, devices: &'a [Self]) -> Option<&'a Self> {
        if !self.serial.as_deref().is_some_and(freenect::is_blank_serial) {
            return Some(self);
        }
        devices.iter().find(|device| device.part == Part::Audio && device.hub == self.hub)
    }
}

/// Lists the Kinect parts of the system whose `sys` and `dev` folders are in `root`.
pub fn scan(root: &Path) -> io::Result<Vec<UsbDevice>> {
    let folders = fs::read_dir(root.join("sys/bus/usb/devices"))?;
    let mut devices: Vec<_> = folders.filter_map(|entry| describe(root, &entry.ok()?.path())).collect();
    devices.sort_by(|a, b| a.node.cmp(&b.node));
    Ok(devices)
}

fn describe(root: &Path, folder: &Path) -> Option<UsbDevice> {
    let attribute = |name| Some(fs::read_to_string(folder.join(name)).ok()?.trim().to_owned());
    let (vendor, product) = (attribute("idVendor").filter(|vendor| vendor == MICROSOFT)?, attribute("idProduct")?);
    let interface = folder.join(format!("{}:1.0", folder.file_name()?.display()));
    let driver = fs::read_link(interface.join("driver")).ok();
    let number = |name| attribute(name)?.parse::<u16>().ok();
    Some(UsbDevice {
        part: Part::of(&product)?,
        id: format!("{vendor}:{product}"),
        serial: attribute("serial"),
        // A device is named after the ports that lead to it, as in 1-2.3.
        hub: folder.file_name()?.to_str()?.rsplit_once(['.', '-']).map_or("", |(hub, _port)| hub).into(),
        node: root.join(format!("dev/bus/usb/{:03}/{:03}", number("busnum")?, number("devnum")?)),
        kernel_driver: driver.and_then(|link| Some(link.file_name()?.to_str()?.to_owned())).filter(|d| d != "usbfs"),
        autosuspend: attribute("power/control").is_some_and(|control| control == "auto"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_udev_rules_cover_every_part_and_nothing_else() {
        let rules = include_str!("../../../../systemd/70-gaitd.rules");
        let products = rules.split_once("ATTR{idProduct}==\"").unwrap().1.split_once('"').unwrap().0;
        let mut covered: Vec<_> = products.split('|').collect();
        covered.sort_unstable();
        let all = (0..=u16::MAX).map(|product| format!("{product:04x}"));
        let parts = all.filter(|product| Part::of(product).is_some_and(|part| part != Part::SecondGeneration));
        assert_eq!(covered, parts.collect::<Vec<_>>());
    }
}
