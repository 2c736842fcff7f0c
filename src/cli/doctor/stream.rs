//! Watches the stream for a moment.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gait_core::Frame;
use gait_source::kinect::Fault;
use gaitd::config::Config;
use gaitd::daemon::{Tap, Tapped};

use super::Diagnosis;

const FIRST_FRAME_WITHIN: Duration = Duration::from_secs(8);
const WATCH_FOR: Duration = Duration::from_secs(2);
/// A healthy Kinect gives 29.97 frames a second.
const FULL_RATE: f64 = 27.0;
const LEAST_RATE: f64 = 15.0;
const MOTOR_REMEDY: &str = "aim the sensor by hand, and drop `tilt_deg` and `led`";
const USB_REMEDY: &str = "give the Kinect a USB 2 port of its own, with no hub or long extension";

/// Gives the findings on the frame rate and the motor, and the last frame if any came.
pub fn examine(config: &Config) -> (Vec<Diagnosis>, Option<Arc<Frame>>) {
    let mut watch = Watch::default();
    let mut findings = vec![match watch.run(config) {
        Ok(()) => watch.finding(),
        Err(error) => Diagnosis::failure("frames", error.to_string(), "mend that, and run the doctor again"),
    }];
    findings.extend(watch.motor_fault.map(|fault| Diagnosis::warning("motor", fault, MOTOR_REMEDY)));
    (findings, watch.latest)
}

#[derive(Default)]
struct Watch {
    latest: Option<Arc<Frame>>,
    fault: Option<Fault>,
    motor_fault: Option<String>,
    /// The steps from frame to frame, and their total on the sensor's clock.
    steps: u64,
    span_s: f64,
}

impl Watch {
    fn run(&mut self, config: &Config) -> anyhow::Result<()> {
        let mut tap = Tap::open(config)?;
        let mut deadline = Instant::now() + FIRST_FRAME_WITHIN;
        while Instant::now() < deadline && self.fault.is_none() {
            match tap.read()? {
                Tapped::Frame(frame) => match self.latest.replace(frame.clone()) {
                    None => deadline = Instant::now() + WATCH_FOR,
                    Some(previous) if frame.time_s > previous.time_s => {
                        self.steps += 1;
                        self.span_s += frame.time_s - previous.time_s;
                    }
                    Some(_) => {}
                },
                Tapped::Missed(frames) => self.steps += frames,
                Tapped::Lost(fault) => self.fault = Some(fault),
                Tapped::Idle => {}
                Tapped::End => break,
            }
        }
        self.motor_fault = tap.sensor().and_then(|sensor| sensor.motor_fault.clone());
        Ok(())
    }

    fn finding(&self) -> Diagnosis {
        if self.fault.is_some() || self.span_s == 0.0 {
            let fault = self.fault.as_ref().unwrap_or(&Fault::NoFrames);
            return Diagnosis::failure("frames", fault.to_string(), remedy(fault));
        }
        let rate = self.steps as f64 / self.span_s;
        let found = format!("{rate:.1} a second");
        match rate {
            FULL_RATE.. => Diagnosis::ok("frames", found),
            LEAST_RATE.. => Diagnosis::warning("frames", found + ", where a Kinect gives 30", USB_REMEDY),
            _ => Diagnosis::failure("frames", found + ", too few to follow a walk", USB_REMEDY),
        }
    }
}

fn remedy(fault: &Fault) -> &'static str {
    match fault {
        Fault::NoLibrary(_) => "install the library",
        Fault::NotConnected(_) => "check both cables, and `serial` or `index` under [kinect]",
        Fault::Driver(_) => "check the permissions, close any other program that uses the Kinect, or cycle its power",
        Fault::NoFrames => USB_REMEDY,
        Fault::CaptureFailed(_) => "cycle the Kinect's power; if this persists, try a newer libfreenect",
    }
}
