//! Recognises people by their walk as they approach a depth camera.
//!
//! Frames pass one way through the modules, and each module imports only from those before it. See
//! `docs/architecture.md`.

pub mod scene;
pub mod source;
pub mod walker;
