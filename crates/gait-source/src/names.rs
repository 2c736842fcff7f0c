//! The files of a folder, in the order in which a person would put them.

use std::cmp::Ordering;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::error::At;
use super::{FileFault, SourceError};

/// Names must be held to be sorted. This is nine hours of images at 30 a second.
const MAX_FILES: usize = 1_000_000;

/// Whether the name ends in one of `endings`, in either case.
pub(crate) fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|found| endings.iter().any(|ending| found.eq_ignore_ascii_case(ending)))
}

/// The folders, MCAP files and NumPy files in `folder`, in natural order. Hidden ones are left out.
pub fn recordings_in(folder: &Path) -> Result<Vec<PathBuf>, SourceError> {
    let names = matching(folder, |name| ends_in(name, &["mcap", "npy"]) || folder.join(name).is_dir())?;
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The names in `folder` with one of `endings`, in natural order. Hidden files are left out.
pub(crate) fn list(folder: &Path, endings: &[&str]) -> Result<Vec<OsString>, SourceError> {
    matching(folder, |name| ends_in(name, endings))
}

fn matching(folder: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<OsString>, SourceError> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let name = entry.at(folder)?.file_name();
        if wanted(name.as_ref()) && !name.as_encoded_bytes().starts_with(b".") {
            names.push(name);
        }
        if names.len() > MAX_FILES {
            return Err(FileFault::TooLong { limit: MAX_FILES as u64, what: "files without an index" }.at(folder));
        }
    }
    names.sort_unstable_by(|a, b| natural_order(a, b));
    Ok(names)
}

/// Orders runs of digits by their value, so that `2.png` comes before `10.png`.
pub fn natural_order(a: &OsStr, b: &OsStr) -> Ordering {
    natural_key(a).cmp(natural_key(b)).then_with(|| a.cmp(b))
}

fn natural_key(name: &OsStr) -> impl Iterator<Item = (usize, &[u8])> {
    name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
        if run[0].is_ascii_digit() {
            let zeros = run.iter().take_while(|&&digit| digit == b'0').count();
            (run.len() - zeros, &run[zeros..])
        } else {
            (usize::MAX, run)
        }
    })
}
