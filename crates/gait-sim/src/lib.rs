//! Seeded walkers in a room, seen through a model of the Kinect v1, with ground truth.
//!
//! A [`Person`] has a build and a gait. A [`Walker`] is that person on one day and one walk. A [`Scene`] puts walkers
//! before a sensor, and gives [`Frames`] and the [`Truth`]. For other cameras, a [`Movement`] gives the posed body as a
//! [`Mesh`] for a [`Camera`] to draw. See `docs/simulator.md`.
//!
//! ```
//! use gait_sim::{Load, Mount, Person, Scene, Walker};
//!
//! let (day, walk) = (0, 3);
//! let walker = Walker::new(&Person::new(7), day, walk).pace(1.2).load(Load::Bag);
//! let scene = Scene { mount: Mount::at(2.2), ..Scene::new(1, [walker]) };
//! assert!(scene.frames().any(|frame| frame.time_s > 2.0));
//! assert!(scene.truth().walkers[0].height_m > 1.4);
//! ```

mod body;
mod camera;
mod company;
mod dark;
mod dice;
mod everyday;
mod figure;
mod load;
mod mesh;
mod motion;
mod outfit;
mod path;
mod person;
mod playback;
mod props;
mod room;
mod scene;
mod sensor;
mod skeleton;
mod style;
pub mod training;
mod truth;
mod video;
mod walker;

pub use camera::Camera;
pub use company::Company;
pub use load::Load;
pub use mesh::{Material, Mesh};
pub use motion::{MotionState, Movement};
pub use outfit::{Headwear, Outfit, Top};
pub use person::Person;
pub use playback::{stage, walks};
pub use room::{Furniture, Mount, Room};
pub use scene::{Frames, Scene, SceneChange};
pub use sensor::Sensor;
pub use truth::{FrameTruth, Truth, WalkerTruth};
pub use video::VideoCamera;
pub use walker::{Route, Slowdown, Walker};

#[cfg(test)]
mod tests;
