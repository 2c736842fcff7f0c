//! The socket in the state folder through which commands reach a running daemon, which holds the Kinect and the key.
//!
//! A connection carries one [`Request`] and whatever that calls for. To add a request, add a variant, and an arm of
//! `answer` in `server.rs`. Whoever may open the socket, which is the daemon's user and group, may make any request.

mod access;
mod connection;
mod gallery;
mod request;
mod server;
mod tap;
mod transfer;

pub use access::{Access, LockedStore};
pub use connection::{Connection, ControlError};
pub use request::Request;
pub(super) use server::Server;
pub use tap::{Tap, Tapped};
pub use transfer::{receive_file, send_file};
