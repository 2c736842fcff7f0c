//! Checks of the USB bus, which leave the device alone.

use std::path::Path;

use gait_source::kinect::usb::{self, Part, UsbDevice};
use rustix::fs::{Access, access};

use super::Diagnosis;

const RULES: &str = "install the udev rules (70-gaitd.rules, see docs/installing.md) and plug the Kinect in again";

/// A running daemon opens the camera as its own user, so this user's access then says nothing.
pub fn check(root: &Path, daemon_running: bool) -> Vec<Diagnosis> {
    let devices = match usb::scan(root) {
        Ok(devices) => devices,
        Err(error) => {
            let found = format!("the USB bus cannot be listed: {error}");
            return vec![Diagnosis::warning("usb", found, "in a container, pass /sys and /dev/bus/usb through")];
        }
    };
    let has = |part| devices.iter().any(|device| device.part == part);
    if !has(Part::Camera) {
        return vec![if has(Part::Base) {
            let found = "a Kinect is on the bus without its camera, so it has no 12 V supply";
            Diagnosis::failure("power", found, "plug in its mains adapter; USB alone does not power the camera")
        } else if has(Part::SecondGeneration) {
            let found = "the Kinect on the bus is the later one, for Xbox One";
            Diagnosis::failure("usb", found, "use model 1414, 1473 or 1517")
        } else {
            Diagnosis::failure("usb", "no Kinect is on the bus", "plug in its USB cable and its mains adapter")
        }];
    }
    let cameras = devices.iter().filter(|device| device.part == Part::Camera);
    let mut findings: Vec<_> = cameras.flat_map(|camera| check_camera(camera, &devices, daemon_running)).collect();
    findings.push(match devices.iter().find(|device| device.autosuspend) {
        Some(device) => Diagnosis::warning("autosuspend", format!("the kernel may suspend {}", device.id), RULES),
        None => Diagnosis::ok("autosuspend", "off"),
    });
    findings
}

fn check_camera(camera: &UsbDevice, devices: &[UsbDevice], daemon_running: bool) -> Vec<Diagnosis> {
    let named_by = camera.named_by(devices);
    let serial = named_by.and_then(|device| device.serial.as_deref()).unwrap_or("unknown");
    let mut findings = vec![
        Diagnosis::ok("usb", format!("camera {}, serial number {serial}", camera.id)),
        Diagnosis::ok("power", "the camera is powered"),
        match &camera.kernel_driver {
            Some(driver) => Diagnosis::warning(
                "kernel driver",
                format!("`{driver}` holds the camera whenever gaitd does not"),
                "put the line `blacklist gspca_kinect` in /etc/modprobe.d/gaitd.conf, then reboot",
            ),
            None => Diagnosis::ok("kernel driver", "none holds the camera"),
        },
    ];
    if !daemon_running {
        let mut needed = std::iter::once(camera).chain(named_by);
        findings.push(
            needed
                .find_map(check_access)
                .unwrap_or_else(|| Diagnosis::ok("permissions", format!("you may open {}", camera.node.display()))),
        );
    }
    findings
}

fn check_access(device: &UsbDevice) -> Option<Diagnosis> {
    let error = access(&device.node, Access::READ_OK | Access::WRITE_OK).err()?;
    let found = format!("you cannot open {}: {error}", device.node.display());
    Some(Diagnosis::failure("permissions", found, format!("join the group gaitd; if you are in it, {RULES}")))
}
