//! Calibrated cameras around a treadmill, and the silhouettes that they see.
//!
//! The world is in metres, with its origin on the belt beneath the walker, x the way they face and z up.

use std::path::{Path, PathBuf};

use gait_source::toml_file::{TomlError, TomlFile};
use nalgebra::{Rotation3, Vector2, Vector3};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::background::EmptyScene;
use crate::plane::Plane;
use crate::video::Video;
use crate::{Error, VideoFault};

/// The file that describes the cameras of a walk's folder.
pub const RIG_FILE: &str = "cameras.toml";

/// Why a walk's folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RigError {
    /// The file does not parse.
    #[error(transparent)]
    File(#[from] TomlError),
    /// A video is at fault.
    #[error(transparent)]
    Video(#[from] Error),
}

/// What a [`RIG_FILE`] holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RigFile {
    /// The cameras, whose frames are taken together.
    pub camera: Vec<Viewpoint>,
}

/// One camera of a rig. Paths start at the rig file's folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Viewpoint {
    /// A video, or a folder of images.
    pub frames: PathBuf,
    /// An image, video or folder of the empty scene. Without it, the frames are silhouettes: white on black.
    pub background: Option<PathBuf>,
    /// Where it is and how it sees.
    pub calibration: CameraCalibration,
}

/// A camera as OpenCV's `calibrateCamera` describes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraCalibration {
    /// The camera matrix, by rows.
    pub matrix: [[f32; 3]; 3],
    /// k1, k2, p1, p2 and k3.
    #[serde(default)]
    pub distortion: [f32; 5],
    /// The rotation from the world's axes to the camera's, as a Rodrigues vector.
    pub rvec: [f32; 3],
    /// The world's origin in the camera's axes.
    pub tvec: [f32; 3],
}

impl CameraCalibration {
    /// A function from a point of the world to its column and row, or to `None` if it is behind the camera.
    pub fn projector(&self) -> impl Fn(Vector3<f32>) -> Option<Vector2<f32>> {
        let rotation = Rotation3::new(Vector3::from(self.rvec));
        let (&[[fx, _, cx], [_, fy, cy], _], &[k1, k2, p1, p2, k3]) = (&self.matrix, &self.distortion);
        move |point| {
            let seen = rotation * point + Vector3::from(self.tvec);
            let (x, y) = (seen.x / seen.z, seen.y / seen.z);
            let r2 = x * x + y * y;
            let radial = 1.0 + r2 * (k1 + r2 * (k2 + r2 * k3));
            let bent_x = x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x);
            let bent_y = y * radial + p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y;
            (seen.z > 0.0).then(|| Vector2::new(fx * bent_x + cx, fy * bent_y + cy))
        }
    }
}

/// One camera's silhouettes of one walk.
#[derive(Debug, Clone)]
pub struct CameraView {
    /// For the silhouettes' own size.
    pub calibration: CameraCalibration,
    /// Frames a second.
    pub fps: f32,
    /// By `[row, column]`.
    pub silhouettes: Vec<Array2<bool>>,
}

impl CameraView {
    /// Subtracts the empty scene from a video. Without one, the video is of silhouettes already.
    pub fn new(calibration: &CameraCalibration, video: &Video, empty: Option<&Video>) -> Result<Self, VideoFault> {
        if let Some(empty) = empty.filter(|empty| empty.original_size != video.original_size) {
            return Err(VideoFault::Size { found: empty.original_size, expected: video.original_size });
        }
        let background = empty.map(|empty| EmptyScene::of(&empty.frames.iter().map(Plane::from).collect::<Vec<_>>()));
        let (width, height) = video.frames[0].dimensions();
        let silhouettes = video.frames.par_iter().map(|frame| {
            let pixels = match &background {
                Some(background) => {
                    background.subtract(&frame.into()).values.iter().map(|&cover| cover > 0.5).collect()
                }
                None => frame.iter().map(|&value| value > 127).collect(),
            };
            Array2::from_shape_vec((height as usize, width as usize), pixels).expect("there is a value for each pixel")
        });
        let mut calibration = calibration.clone();
        let shrunk = [width as f32 / video.original_size.0 as f32, height as f32 / video.original_size.1 as f32];
        for (row, scale) in calibration.matrix.iter_mut().zip(shrunk) {
            *row = [row[0] * scale, row[1] * scale, (row[2] + 0.5) * scale - 0.5];
        }
        Ok(Self { calibration, fps: video.fps, silhouettes: silhouettes.collect() })
    }

    /// Reads every camera of a folder that has a [`RIG_FILE`]. `fps` is the rate of folders of images.
    pub fn read_all(folder: &Path, fps: f32) -> Result<Vec<Self>, RigError> {
        let rig: RigFile = TomlFile::read(&folder.join(RIG_FILE))?.parse()?;
        let view = |camera: &Viewpoint| {
            let video = Video::open(&folder.join(&camera.frames), fps)?;
            let background = camera.background.as_ref().map(|path| folder.join(path));
            let empty = background.as_ref().map(|path| Video::open(path, fps)).transpose()?;
            Self::new(&camera.calibration, &video, empty.as_ref())
                .map_err(|fault| fault.at(background.as_deref().unwrap_or(folder)))
        };
        Ok(rig.camera.iter().map(view).collect::<Result<_, Error>>()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_project_as_in_opencv() {
        let calibration = CameraCalibration {
            matrix: [[500.0, 0.0, 320.0], [0.0, 510.0, 240.0], [0.0, 0.0, 1.0]],
            distortion: [-0.2, 0.05, 0.01, -0.02, 0.03],
            rvec: [0.3, -1.1, 0.5],
            tvec: [0.2, 0.9, 3.0],
        };
        // From `cv2.projectPoints`.
        let expected = Vector2::new(229.222, 238.624);
        assert!((calibration.projector()(Vector3::new(0.4, -0.3, 1.6)).unwrap() - expected).norm() < 0.01);
    }
}
