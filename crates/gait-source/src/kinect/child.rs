//! The capture process: the only one in which the driver runs.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use freenect::{KinectDevice, Led, Library, Parts};

use super::protocol::{ChildMessage, receive, send};
use super::{Fault, KinectInfo, KinectSettings, Light};
use crate::disparity::Calibration;

const LIGHT_FOR: Duration = Duration::from_secs(3);

/// Streams from a Kinect to the supervisor that started this process, until either gives up.
///
/// A program that uses [`Kinect`](super::Kinect) calls this when it is run with the one argument `capture`.
pub fn capture() -> io::Result<()> {
    // A child stuck in the driver would never notice that its input has closed.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    // Started through /proc/self/exe, it would otherwise be listed as "exe".
    let _ = std::fs::write("/proc/self/comm", "gaitd-capture");

    // Some builds of the library print to standard output, so the pipe moves out of their way.
    let mut reports = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;

    let settings = receive(&mut io::stdin().lock())?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let (sender, lights) = mpsc::channel();
    std::thread::spawn(move || {
        std::iter::from_fn(|| receive(&mut io::stdin().lock()).ok()?).try_for_each(|light| sender.send(light))
    });

    if let Err(fault) = stream(&settings, &mut reports, &lights) {
        // If the supervisor has gone, there is no one left to tell.
        let _ = send(&mut reports, &ChildMessage::Failed(fault));
    }
    Ok(())
}

fn stream(settings: &KinectSettings, reports: &mut File, lights: &Receiver<Light>) -> Result<(), Fault> {
    let library = Library::load(settings.library.as_deref())?;
    let (mut device, motor_fault) = open(&library, settings)?;
    let calibration = device.calibration().map(|own| Calibration {
        const_shift: own.const_shift,
        emitter_distance: own.baseline_cm.into(),
        reference_distance: own.reference_distance.into(),
        reference_pixel_size: own.reference_pixel_size.into(),
    });
    send(
        reports,
        &ChildMessage::Opened(KinectInfo { serial: device.serial().map(Into::into), calibration, motor_fault }),
    )?;

    device.start_depth()?;
    let mut dark_at = settings.led.then(Instant::now);
    loop {
        if let Some(frame) = device.poll()? {
            send(reports, &ChildMessage::Frame { ticks: frame.ticks })?;
            io::Write::write_all(reports, bytemuck::cast_slice(frame.raw))?;
        }
        let led = match lights.try_recv() {
            Ok(light) => {
                dark_at = Some(Instant::now() + LIGHT_FOR);
                Some(if light == Light::Green { Led::Green } else { Led::Red })
            }
            Err(TryRecvError::Empty) => dark_at.take_if(|at| *at <= Instant::now()).map(|_| Led::Off),
            Err(TryRecvError::Disconnected) => return Ok(()),
        };
        // A faulty LED is no reason to stop the door.
        let _ = led.map(|led| device.set_led(led));
    }
}

/// Opens the motor too if it is wanted, but settles for the camera and says why.
fn open<'a>(library: &'a Library, settings: &KinectSettings) -> Result<(KinectDevice<'a>, Option<String>), Fault> {
    let mut motor_fault = None;
    if settings.needs_motor() {
        let opened = KinectDevice::open(library, &settings.selector(), Parts::CameraAndMotor).and_then(|mut device| {
            settings.tilt_deg.map_or(Ok(()), |degrees| device.set_tilt(degrees)).map(|()| device)
        });
        match opened {
            Ok(device) => return Ok((device, None)),
            Err(error) => motor_fault = Some(error.to_string()),
        }
    }
    Ok((KinectDevice::open(library, &settings.selector(), Parts::Camera)?, motor_fault))
}
