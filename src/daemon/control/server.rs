//! The daemon's end of the socket.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Semaphore;

use super::connection::{self, Connection, SOCKET};
use super::{Request, gallery, tap};
use crate::daemon::{DaemonError, Handle, StateLock, stored_clock};

/// Further commands wait their turn.
const MAX_CONNECTIONS: usize = 16;
const CLIENT_SILENT_FOR: Duration = Duration::from_secs(30);

/// Runs on a thread of its own, so it may block. An error reaches the command as [`Refused`](super::ControlError::Refused).
fn answer(connection: &mut Connection, handle: &Handle) -> Result<(), Box<dyn std::error::Error>> {
    let Handle { context, engine, gallery, reloader, site, monitor, .. } = handle;
    connection.set_timeout(CLIENT_SILENT_FOR)?;
    match connection.receive()? {
        Request::Status => connection.send(&context.block_on(monitor.status())?)?,
        Request::ConfigPath => connection.send(&context.config().path)?,
        Request::Time { confirm } => {
            if confirm {
                context.block_on(stored_clock::confirm_date(context, gallery))?;
            }
            connection.send(&context.time())?;
        }
        Request::Doors => connection.send(&site.doors(&context.config()))?,
        Request::Reload => connection.send(&context.block_on(reloader.reload())?)?,
        Request::TryOutputs(trial) => connection.send(&context.block_on(trial.run_in(&context.config(), gallery))?)?,
        Request::Http(request) => connection.send(&handle.http(&request)?)?,
        Request::Frames => tap::serve(connection, context, engine, monitor)?,
        Request::Gallery(request) => gallery::serve(connection, context, gallery, reloader, request)?,
    }
    Ok(())
}

/// The listening socket, which is removed when this is dropped.
pub(in crate::daemon) struct Server {
    listener: UnixListener,
    path: PathBuf,
}

impl Server {
    /// Holding the lock proves that any socket already there was left by a daemon that died.
    pub fn bind(state_dir: &Path, _lock: &StateLock) -> Result<Self, DaemonError> {
        let path = state_dir.join(SOCKET);
        let _ = fs::remove_file(&path);
        connection::with_short_path(state_dir, |path| UnixListener::bind(path))
            .and_then(|listener| fs::set_permissions(&path, Permissions::from_mode(0o660)).map(|()| listener))
            .map(|listener| Self { listener, path: path.clone() })
            .map_err(|cause| DaemonError::State { path, cause })
    }

    pub async fn serve(self, handle: Handle) {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        let accept = async {
            while let Ok(slot) = slots.clone().acquire_owned().await {
                match self.listener.accept().await.and_then(|(stream, _)| blocking(stream)) {
                    Ok(mut connection) => {
                        let handle = handle.clone();
                        tokio::task::spawn_blocking(move || {
                            if let Err(error) = answer(&mut connection, &handle) {
                                // This fails only if the command has gone.
                                let _ = connection.refuse(error.to_string());
                            }
                            drop(slot);
                        });
                    }
                    // Descriptors have run out, which takes a while to mend.
                    Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
                }
            }
        };
        tokio::select! {
            () = accept => {}
            () = handle.stopped() => {}
        }
        drop(self);
        // Requests under way may finish.
        drop(slots.acquire_many(MAX_CONNECTIONS as u32).await);
    }
}

fn blocking(stream: UnixStream) -> io::Result<Connection> {
    let stream = stream.into_std()?;
    stream.set_nonblocking(false)?;
    Ok(Connection::new(stream))
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
