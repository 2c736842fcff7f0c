//! The store's files, and connecting to them.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{Error, Result};

pub(super) const FILE: &str = "store.db";

/// How long to wait for another process's change.
const PATIENCE: Duration = Duration::from_secs(10);

/// With this SQLite keeps the write-ahead log's index in memory and not in a file, and lets no other process in.
const VFS_FOR_FULL_DISK: &str = "unix-excl";

pub(super) fn make_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io(folder))
}

pub(super) fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    connect_with(path, flags, None)
}

/// Unlike [`Path::exists`], this does not take a file that we may not see for one that is absent.
pub(super) fn is_present(path: &Path) -> Result<bool> {
    path.try_exists().map_err(Error::io(path))
}

pub(super) fn write_ahead_log(path: &Path) -> PathBuf {
    path.with_file_name(format!("{FILE}-wal"))
}

pub(super) fn connect_with(path: &Path, flags: OpenFlags, vfs: Option<&str>) -> Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = match vfs {
        Some(vfs) => Connection::open_with_flags_and_vfs(path, flags, vfs)?,
        None => Connection::open_with_flags(path, flags)?,
    };
    db.busy_timeout(PATIENCE)?;
    Ok(db)
}

/// Even to read, SQLite wants room on the disk for an index. Gives the VFS that does without, if that was needed.
pub(super) fn connect_even_if_full(path: &Path, flags: OpenFlags) -> Result<(Connection, Option<&'static str>)> {
    let db = connect(path, flags)?;
    let fault = db.query_row("PRAGMA user_version", [], |_| Ok(())).err().and_then(|error| error.sqlite_error_code());
    if !matches!(fault, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure)) {
        return Ok((db, None));
    }
    drop(db);
    // That VFS differs from the usual one only for a connection that may write.
    let vfs = Some(VFS_FOR_FULL_DISK);
    Ok((connect_with(path, OpenFlags::SQLITE_OPEN_READ_WRITE, vfs)?, vfs))
}
