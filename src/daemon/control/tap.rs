//! The door's frames for a command to use: the running daemon's, or else straight from the source.

use std::sync::Arc;
use std::time::Duration;

use gait_core::{Frame, Intrinsics};
use gait_source::checked_size;
use gait_source::kinect::{Fault, KinectInfo};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;

use super::{Connection, ControlError, Request};
use crate::config::Config;
use crate::daemon::DaemonError;
use crate::daemon::context::DaemonContext;
use crate::daemon::core::Input;
use crate::daemon::engine::Engine;
use crate::daemon::feed::{Feed, Step};
use crate::daemon::health::Monitor;

/// How often a daemon with no frames says so.
const HEARTBEAT: Duration = Duration::from_millis(250);
const DAEMON_SILENT_FOR: Duration = Duration::from_secs(30);

/// What a short wait on a [`Tap`] found.
#[derive(Debug, Serialize, Deserialize)]
pub enum Tapped<F = Arc<Frame>> {
    /// The next frame. A replay's time starts again with each recording.
    Frame(F),
    /// This many frames were skipped, because the reader was too slow.
    Missed(u64),
    /// The sensor is failing, and is being retried.
    Lost(Fault),
    /// Nothing yet.
    Idle,
    /// The daemon has stopped, or the recordings are over.
    End,
}

/// On the socket, a frame's time and camera are followed by its pixels.
type FrameHeader = Tapped<(f64, Intrinsics)>;

/// A stream of frames. Keep it on one thread.
pub struct Tap {
    origin: TapOrigin,
    sensor: Option<KinectInfo>,
}

enum TapOrigin {
    Daemon(Connection),
    Source(Feed),
}

impl Tap {
    /// Shares the frames of the configuration's daemon if it is running, and otherwise opens its source.
    pub fn open(config: &Config) -> Result<Self, DaemonError> {
        let origin = match Connection::request(&config.state_dir, &Request::Frames)? {
            Some(connection) => {
                connection.set_timeout(DAEMON_SILENT_FOR).map_err(ControlError::from)?;
                TapOrigin::Daemon(connection)
            }
            None => TapOrigin::Source(Feed::open(config)?),
        };
        Ok(Self { origin, sensor: None })
    }

    /// The Kinect that this has opened. A daemon's is in its status.
    pub fn sensor(&self) -> Option<&KinectInfo> {
        self.sensor.as_ref()
    }

    /// Waits briefly for the next frame.
    pub fn read(&mut self) -> Result<Tapped, DaemonError> {
        match &mut self.origin {
            TapOrigin::Daemon(connection) => Ok(receive(connection)?),
            TapOrigin::Source(feed) => match feed.step(jiff::Timestamp::now) {
                Step::Input(Input::Frame(frame, _)) => Ok(Tapped::Frame(frame)),
                Step::Input(Input::Lost(fault)) => Ok(Tapped::Lost(fault)),
                Step::Input(Input::Opened(sensor)) => {
                    self.sensor = Some(sensor);
                    Ok(Tapped::Idle)
                }
                Step::Input(_) | Step::Idle => Ok(Tapped::Idle),
                Step::End(outcome) => outcome.map(|()| Tapped::End),
            },
        }
    }
}

fn receive(connection: &mut Connection) -> Result<Tapped, ControlError> {
    Ok(match connection.receive::<FrameHeader>()? {
        Tapped::Frame((time_s, intrinsics)) => {
            checked_size(intrinsics.width, intrinsics.height)
                .map_err(|fault| ControlError::Refused(format!("the daemon {fault}")))?;
            let mut frame = Frame { time_s, ..Frame::blank(intrinsics) };
            let pixels: &mut [u8] = bytemuck::cast_slice_mut(frame.pixels_mut());
            std::io::Read::read_exact(&mut connection.receive_bytes(pixels.len())?.as_slice(), pixels)?;
            Tapped::Frame(Arc::new(frame))
        }
        Tapped::Missed(frames) => Tapped::Missed(frames),
        Tapped::Lost(fault) => Tapped::Lost(fault),
        Tapped::Idle => Tapped::Idle,
        Tapped::End => Tapped::End,
    })
}

/// The daemon's end: sends frames until the command hangs up.
pub(super) fn serve(
    connection: &mut Connection,
    context: &DaemonContext,
    engine: &Engine,
    monitor: &Monitor,
) -> Result<(), ControlError> {
    let mut frames = engine.frames();
    loop {
        match context.block_on(async { tokio::time::timeout(HEARTBEAT, frames.recv()).await }) {
            Ok(Ok(frame)) => {
                connection.send(&FrameHeader::Frame((frame.time_s, frame.intrinsics)))?;
                connection.send_bytes(bytemuck::cast_slice(frame.pixels()))?;
            }
            Ok(Err(RecvError::Lagged(frames))) => connection.send(&FrameHeader::Missed(frames))?,
            Ok(Err(RecvError::Closed)) => return connection.send(&FrameHeader::End),
            Err(_) => {
                let fault = context.block_on(monitor.status()).ok().and_then(|status| status.fault);
                connection.send(&fault.map_or(FrameHeader::Idle, FrameHeader::Lost))?;
            }
        }
    }
}
