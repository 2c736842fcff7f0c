//! Secrets and certificates are read each time they are needed, so that replacing a file takes effect by itself.

use std::fmt::Display;
use std::path::Path;

use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::Unreachable;
use crate::config::outputs::Secret;

/// Several times the size of a bundle of every public authority.
const MAX_BYTES: u64 = 1 << 20;

/// A secret from the configuration, or else from its file.
pub async fn fetch(given: Option<&Secret>, file: Option<&Path>) -> Result<Option<Secret>, Unreachable> {
    match file {
        Some(file) => read(file).await.map(Some),
        None => Ok(given.cloned()),
    }
}

/// A file's text, without what an editor puts around it.
pub async fn read(file: &Path) -> Result<Secret, Unreachable> {
    let mut text = zeroize::Zeroizing::new(String::new());
    let read = async { File::open(file).await?.take(MAX_BYTES + 1).read_to_string(&mut text).await }.await;
    let bytes = read.map_err(|cause| bad(file, format!("{cause}; it must be UTF-8 text that the daemon may read")))?;
    match text.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']) {
        _ if bytes as u64 > MAX_BYTES => Err(bad(file, "it is over 1 MiB; check that this is the right file")),
        "" => Err(bad(file, "it is empty")),
        text => Ok(text.to_owned().into()),
    }
}

pub fn bad(file: &Path, problem: impl Display) -> Unreachable {
    Unreachable(format!("{}: {problem}", file.display()))
}
