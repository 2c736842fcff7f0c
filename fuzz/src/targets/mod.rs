//! What is fuzzed, and what must hold of it. `cargo test` compiles these too, and runs them on their seeds.
//!
//! Where a target has several ways in, an input's first byte chooses among them.

pub mod backup;
pub mod bag;
mod config;
mod control;
pub mod frames;
mod http;
mod index;
mod kinect;
mod recording;
mod walk;

use std::path::Path;

pub use backup::Backup;
pub use bag::Bag;
pub use config::Config;
pub use control::Control;
pub use frames::Frames;
pub use http::Http;
pub use index::Index;
pub use kinect::Kinect;
pub use walk::Walk;

/// A parser, with whatever it needs around it.
pub trait Target {
    /// Sets up in an empty folder.
    fn new(folder: &Path) -> Self;

    /// Inputs that the parser accepts.
    fn seeds(&self) -> Vec<Vec<u8>>;

    /// Panics if the input breaks a property. Gives whether the parser accepted it.
    fn run(&mut self, input: &[u8]) -> bool;
}

/// An input that takes this way in.
fn seed(way: u8, body: impl AsRef<[u8]>) -> Vec<u8> {
    [&[way], body.as_ref()].concat()
}
