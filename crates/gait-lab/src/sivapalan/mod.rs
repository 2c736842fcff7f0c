//! Sivapalan, Chen, Denman, Sridharan and Fookes, "Gait Energy Volumes and Frontal Gait Recognition using Depth
//! Images", IJCB 2011: the methods that use ordinary cameras.

mod energies;
mod hull;
mod rig;

pub use energies::{Energies, lower_body_vector, side_images};
pub use rig::{CameraCalibration, CameraView, RIG_FILE, RigError, RigFile, Viewpoint};
