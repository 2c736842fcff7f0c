//! Keeps one capture process delivering frames.

use std::time::{Duration, Instant};

use gait_core::Frame;

use super::process::Process;
use super::protocol::ChildMessage;
use super::{Fault, KinectInfo, KinectSettings, Light};
use crate::disparity::{Calibration, DepthTable, Stamp};

/// The longest that [`Kinect::read`] waits when nothing is happening.
const IDLE: Duration = Duration::from_millis(100);
/// The time allowed for opening the device, and again for its first frame.
const START_WITHIN: Duration = Duration::from_secs(3);
/// Opening the motor of a later model first uploads firmware and waits for the device to come back.
const OPEN_MOTOR_WITHIN: Duration = Duration::from_secs(15);
/// The time between the starts of two attempts doubles across this range, and stays short so that a door recovers soon.
const FIRST_BACK_OFF: Duration = Duration::from_millis(125);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(1);

/// What one [`Kinect::read`] found.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    /// The device is open, and frames should follow.
    Opened(KinectInfo),
    /// The frame was filled in.
    Frame,
    /// The stream broke, or an attempt to start it failed. Later reads try again.
    Lost(Fault),
    /// Nothing yet.
    Idle,
}

/// A Kinect that is reopened whenever it fails. Keep it on one thread: its capture process dies with that thread.
pub struct Kinect {
    settings: KinectSettings,
    process: Option<Process>,
    /// A failed process is reaped only after its fault has been reported, in case the kernel is slow to release it.
    failed: Option<Process>,
    next_attempt: Instant,
    back_off: Duration,
    calibration: Calibration,
    table: DepthTable,
    created: Instant,
    /// The latest frame's stamp, and its time in the stream.
    latest: Option<(Stamp, f64)>,
    /// Whether that frame came from the present process, so that their device clocks can be compared.
    streaming: bool,
}

impl Kinect {
    /// Nothing is opened until the first read. The settings must have passed their check.
    pub fn new(settings: KinectSettings) -> Self {
        let (calibration, now) = (Calibration::default(), Instant::now());
        Self {
            settings,
            process: None,
            failed: None,
            next_attempt: now,
            back_off: FIRST_BACK_OFF,
            calibration,
            table: DepthTable::new(&calibration),
            created: now,
            latest: None,
            streaming: false,
        }
    }

    /// Waits briefly for the next frame. Frame times keep increasing across faults.
    pub fn read(&mut self, frame: &mut Frame) -> Reading {
        self.failed = None;
        self.try_read(frame).unwrap_or_else(|fault| {
            (self.failed, self.streaming) = (self.process.take(), false);
            Reading::Lost(fault)
        })
    }

    /// Shows a verdict on the LED, if the settings ask for that.
    pub fn show(&mut self, light: Light) {
        if let Some(process) = self.process.as_mut().filter(|_| self.settings.led) {
            process.show(light);
        }
    }

    fn try_read(&mut self, frame: &mut Frame) -> Result<Reading, Fault> {
        let Some(process) = &mut self.process else { return self.attempt() };
        match process.report(IDLE)? {
            None => Ok(Reading::Idle),
            Some(ChildMessage::Failed(fault)) => Err(fault),
            Some(ChildMessage::Opened(sensor)) => {
                process.expect_report_within(START_WITHIN.max(self.settings.watchdog()));
                self.calibrate(sensor.calibration.unwrap_or_default())?;
                Ok(Reading::Opened(sensor))
            }
            Some(ChildMessage::Frame { ticks }) => {
                let intrinsics = self.calibration.intrinsics();
                if frame.intrinsics != intrinsics {
                    *frame = Frame::blank(intrinsics);
                }
                process.expect_report_within(self.settings.watchdog());
                process.pixels(frame.pixels_mut())?;
                self.table.convert(frame.pixels_mut());
                frame.time_s = self.place_in_time(ticks);
                self.back_off = FIRST_BACK_OFF;
                Ok(Reading::Frame)
            }
        }
    }

    fn attempt(&mut self) -> Result<Reading, Fault> {
        let now = Instant::now();
        if now < self.next_attempt {
            std::thread::sleep(IDLE.min(self.next_attempt - now));
        } else {
            self.next_attempt = now + self.back_off;
            self.back_off = LONGEST_BACK_OFF.min(self.back_off * 2);
            let within = if self.settings.needs_motor() { OPEN_MOTOR_WITHIN } else { START_WITHIN };
            self.process = Some(Process::spawn(&self.settings, within.max(self.settings.watchdog()))?);
        }
        Ok(Reading::Idle)
    }

    /// A wrong calibration would give everyone the wrong size, so it is a fault rather than something to work around.
    fn calibrate(&mut self, calibration: Calibration) -> Result<(), Fault> {
        if !calibration.is_plausible() {
            return Err(Fault::Driver(format!("the Kinect reports an impossible calibration: {calibration:?}")));
        }
        (self.calibration, self.table) = (calibration, DepthTable::new(&calibration));
        Ok(())
    }

    fn place_in_time(&mut self, ticks: u32) -> f64 {
        let stamp = Stamp { host_s: self.created.elapsed().as_secs_f64(), ticks };
        let time_s = match self.latest {
            Some((earlier, time_s)) if self.streaming => time_s + stamp.seconds_since(earlier),
            Some((earlier, time_s)) => time_s + stamp.host_s - earlier.host_s,
            None => 0.0,
        };
        (self.latest, self.streaming) = (Some((stamp, time_s)), true);
        time_s
    }
}

impl Drop for Kinect {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.stop();
        }
    }
}
