//! One exchange over the control socket. Both ends use this type, and both block.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Request;

pub(super) const SOCKET: &str = "control.sock";
/// Far above the largest message, which lists a whole gallery.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// Why an exchange with the daemon failed.
#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    /// The socket cannot be opened, usually for want of permission.
    #[error("cannot reach the daemon at {}: {cause}; run this as its user, or join its group", path.display())]
    Unreachable {
        /// The socket.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The other end could not do what was asked, and said why.
    #[error("{0}")]
    Refused(String),
    /// The other end speaks another version of the protocol.
    #[error("unexpected message on the control socket ({0}); if gaitd was upgraded, restart the daemon")]
    Garbled(#[from] serde_json::Error),
    /// The other end went away.
    #[error("the control socket closed early; see the daemon's log")]
    Closed,
    /// The connection broke or timed out.
    #[error("the control socket failed: {0}")]
    Io(#[from] io::Error),
}

/// Carries messages, one JSON line each, and blocks of bytes, in whatever order a request calls for.
pub struct Connection(BufReader<UnixStream>);

impl Connection {
    /// Sends a request to the daemon of this state folder, or gives `None` if none is running.
    pub fn request(state_dir: &Path, request: &Request) -> Result<Option<Self>, ControlError> {
        let stream = match with_short_path(state_dir, |path| UnixStream::connect(path)) {
            Ok(stream) => stream,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
                return Ok(None);
            }
            Err(cause) => return Err(ControlError::Unreachable { path: state_dir.join(SOCKET), cause }),
        };
        let mut connection = Self::new(stream);
        connection.send(request)?;
        Ok(Some(connection))
    }

    /// Whether this state folder has a daemon's socket. One that was killed leaves its own behind.
    pub fn is_offered(state_dir: &Path) -> bool {
        state_dir.join(SOCKET).exists()
    }

    pub(super) fn new(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    /// Makes each later read or write fail once it has waited this long.
    pub fn set_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.0.get_ref().set_read_timeout(Some(timeout))?;
        self.0.get_ref().set_write_timeout(Some(timeout))
    }

    /// Sends a message.
    pub fn send(&mut self, message: &impl Serialize) -> Result<(), ControlError> {
        self.write_line(&Ok(message))
    }

    /// Receives the next message.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, ControlError> {
        let mut line = String::new();
        if (&mut self.0).take(MAX_MESSAGE_BYTES).read_line(&mut line)? == 0 {
            return Err(ControlError::Closed);
        }
        serde_json::from_str::<Result<T, String>>(&line)?.map_err(ControlError::Refused)
    }

    /// Sends a block of bytes.
    pub fn send_bytes(&mut self, bytes: &[u8]) -> Result<(), ControlError> {
        self.send(&bytes.len())?;
        Ok(self.0.get_mut().write_all(bytes)?)
    }

    /// Receives a block of bytes, unless it is longer than `limit`.
    pub fn receive_bytes(&mut self, limit: usize) -> Result<Vec<u8>, ControlError> {
        let length: usize = self.receive()?;
        if length > limit {
            return Err(ControlError::Refused(format!("{length} bytes are more than the limit of {limit}")));
        }
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Makes the other end's next receive fail with this message.
    pub(super) fn refuse(&mut self, why: String) -> Result<(), ControlError> {
        self.write_line(&Err::<(), _>(why))
    }

    fn write_line(&mut self, message: &Result<impl Serialize, String>) -> Result<(), ControlError> {
        Ok(self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
    }
}

/// A socket's address holds about 100 bytes, so on Linux the folder is named by a descriptor, however deep it lies.
pub(super) fn with_short_path<T>(state_dir: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(state_dir)?;
    let short = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
    act(&if cfg!(target_os = "linux") { &short } else { state_dir }.join(SOCKET))
}
