//! What the targets for recordings share.

use std::path::Path;

use gait_core::{Frame, Intrinsics};
use gait_source::{FrameWriter, Recording, SourceError};

pub const CAMERA: Intrinsics = Intrinsics { width: 6, height: 4, fx: 6.0, fy: 6.5, cx: 3.0, cy: 2.0 };

/// Writes three frames of [`CAMERA`].
pub fn write(mut writer: impl FrameWriter) {
    for number in 0..3 {
        let mut frame = Frame { time_s: f64::from(number) / 30.0, ..Frame::blank(CAMERA) };
        frame.pixels_mut().iter_mut().zip(2000 + number..).for_each(|(pixel, depth)| *pixel = depth);
        writer.write(&frame).unwrap();
    }
    writer.finish().unwrap();
}

/// Reads a recording to its end. Its frames must be fit for the pipeline, or else the error must name a file in `folder`.
pub fn read(folder: &Path, name: &str) -> bool {
    let outcome = check_frames(&folder.join(name));
    outcome.inspect_err(|error| assert!(error.to_string().starts_with(folder.to_str().unwrap()), "{error}")).is_ok()
}

fn check_frames(path: &Path) -> Result<(), SourceError> {
    let mut recording = Recording::open(path)?;
    let camera = recording.intrinsics();
    assert!(camera.width.max(camera.height) <= 4096 && camera.fx > 0.0 && camera.fy > 0.0, "{camera:?}");
    assert!(camera.ray(0.0, 0.0).iter().all(|value| value.is_finite()), "{camera:?}");
    let mut latest_s = None;
    while let Some(frame) = recording.next_frame()? {
        assert_eq!((frame.intrinsics, frame.depth_mm.dim()), (camera, (camera.height, camera.width)));
        let time_s = frame.time_s;
        assert!(time_s.is_finite() && latest_s.map_or(time_s == 0.0, |latest_s| time_s > latest_s), "{time_s}");
        latest_s = Some(time_s);
    }
    assert_eq!(latest_s, Some(recording.duration_s()));
    assert!(recording.expected_frames().is_none_or(|listed| recording.frames() + recording.skipped() <= listed));
    Ok(())
}
