//! Recognises people by their walk as they approach a depth camera.
//!
//! Frames pass one way through the modules, and each module imports only from those before it. See
//! `docs/architecture.md`.

pub mod admission;
pub mod clock;
pub mod config;
pub mod cpu_time;
pub mod daemon;
pub mod evaluation;
pub mod gait;
pub mod gallery;
pub mod input;
pub mod picture;
pub mod pipeline;
pub mod playback;
pub mod recognition;
pub mod scene;
pub mod shell;
pub mod simulate;
pub mod source;
pub mod toml_file;
pub mod training;
pub mod walker;
