//! One daemon to a state folder.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use super::DaemonError;

/// The right to act as a state folder's daemon. It ends when this is dropped or the process dies.
///
/// A command that changes the store by itself takes this too, so that no daemon starts on a half-made change.
#[derive(Debug)]
pub struct StateLock {
    _file: File,
}

impl StateLock {
    /// Takes the lock at once or fails. It makes the folder if need be.
    pub fn take(state_dir: &Path) -> Result<Self, DaemonError> {
        let folder = DirBuilder::new().recursive(true).mode(0o700).create(state_dir);
        folder.map_err(|cause| DaemonError::State { path: state_dir.into(), cause })?;
        let path = state_dir.join("daemon.lock");
        let failed = |cause: io::Error| DaemonError::State { path: path.clone(), cause };
        // Read-only where it exists, so that a file left by root does not lock out the service's user.
        let create = || File::options().append(true).create(true).mode(0o644).open(&path);
        let file = File::open(&path).or_else(|_| create()).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(DaemonError::AlreadyRunning(state_dir.into())),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }
}
