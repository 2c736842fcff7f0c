//! What can go wrong with the gallery.

use std::io;
use std::path::{Path, PathBuf};

/// A gallery operation that failed. Unless the message says otherwise, it changed nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{path}: {1}", path = .0.display())]
    Io(PathBuf, io::Error),
    /// SQLite failed.
    #[error("the store in the state folder: {0}{advice}", advice = advice(.0))]
    Database(rusqlite::Error),
    /// There is a store, but not its key.
    #[error(
        "the store's key {} is missing; put it back, or move store.db aside and run `gaitd restore`",
        .0.display()
    )]
    MissingKey(PathBuf),
    /// There is no store, but there was one.
    #[error(
        "the store {} is gone; put it back, or run `gaitd restore`. To start afresh, forgetting who was erased or \
         disabled, delete {}",
        store.display(),
        remains.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" and ")
    )]
    StoreGone {
        /// Where it was.
        store: PathBuf,
        /// The files that show it.
        remains: Vec<PathBuf>,
    },
    /// The key is another store's, or an older one of this store.
    #[error(
        "{} is not the key of this store; put the right key back, or move store.db aside and run `gaitd restore`",
        .0.display()
    )]
    WrongKey(PathBuf),
    /// The key's file holds something else.
    #[error("{} is not a key, which is 32 bytes in base64, as from `head -c 32 /dev/urandom | base64`", .0.display())]
    MalformedKey(PathBuf),
    /// Another process rotated the key after this one opened the store.
    #[error("the store's key was rotated by another process; start again")]
    StaleKey,
    /// A credential cannot be replaced from inside the service.
    #[error("the key is a systemd credential, which gaitd cannot replace; give the new key with `--to FILE`")]
    CredentialKey,
    /// The file is not a store.
    #[error("{} is not a whole gaitd store; move it aside and run `gaitd restore`", .0.display())]
    NotAStore(PathBuf),
    /// A later release wrote it.
    #[error("{what} has format {found}, and this gaitd reads up to {known}; upgrade gaitd")]
    NewerFormat {
        /// The store, a walk or a backup.
        what: String,
        /// Its version.
        found: u32,
        /// The newest version that this release reads.
        known: u32,
    },
    /// Something stored was altered or cut short.
    #[error("{0} in the store is damaged; run `gaitd check`")]
    Damaged(String),
    /// No such subject.
    #[error("no subject has the id {0:?}; `gaitd subject list` shows them all")]
    NoSuchSubject(String),
    /// No such walk.
    #[error("{id:?} has no walk {walk:?}; `gaitd subject show` lists their walks")]
    NoSuchWalk {
        /// The subject.
        id: String,
        /// The name that was given for it.
        walk: String,
    },
    /// The change is not allowed as things stand. The text says why and what to do.
    #[error("{0}")]
    Refused(String),
    /// A revocation is in force and on disk, but the database has yet to take it in.
    #[error(
        "the bar is in force at this door, and outlasts a restart, but the rest of the change is not made: {0}. An \
         erasure is finished as soon as the store can be written"
    )]
    OnlyInJournal(Box<Error>),
    /// A revocation could be written nowhere.
    #[error(
        "the change is not on disk: {0}. A running daemon admits no one until it is; if the daemon stops first, or none \
         is running, make the change again"
    )]
    NotKept(Box<Error>),
    /// A config would do so much that it is more likely a mistake. The text says what.
    #[error(
        "{} {}, so it is not applied; correct the file or, if that is meant, confirm it with `gaitd reload --yes` \
         (`gaitd enroll --yes` with no daemon)",
        .0.display(), .1
    )]
    Unconfirmed(PathBuf, String),
    /// A change was made, but old copies of what it removed may still be on disk.
    #[error(
        "the change is made, but another process is reading the store, so old data is not yet overwritten; \
         run the command again when it has finished"
    )]
    NotScrubbed,
}

impl Error {
    pub(crate) fn erased(id: &str) -> Self {
        Self::Refused(format!("\"{id}\" was erased; to enrol that id afresh, use `gaitd enroll --readmit ID`"))
    }

    pub(crate) fn no_site() -> Self {
        Self::Refused("this door belongs to no site".into())
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Io(path.to_owned(), error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

fn advice(error: &rusqlite::Error) -> &'static str {
    use rusqlite::ErrorCode::*;
    match error.sqlite_error_code() {
        Some(DiskFull | SystemIoFailure) => "; check the disk and its free space, then try again",
        Some(DatabaseBusy) => "; another process is changing it, so try again",
        Some(CannotOpen | ReadOnly | PermissionDenied) => "; run the command as the folder's owner",
        Some(DatabaseCorrupt) => "; run `gaitd repair`, or else move store.db aside and run `gaitd restore`",
        _ => "",
    }
}
