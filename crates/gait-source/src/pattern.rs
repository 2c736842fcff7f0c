//! A recording's path, or a glob of them.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use glob::MatchOptions;
use serde::Deserialize;

/// As in a shell: `*` stays within one folder and passes over hidden files.
const SHELL: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// An entry of a `recordings` list.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    /// Where a relative entry starts. It is never read as a glob, whatever its name holds.
    folder: PathBuf,
    entry: PathBuf,
}

impl TryFrom<String> for Pattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            return Err("a recording's path must not be empty");
        }
        let entry = Path::new(&text).components().filter(|part| *part != Component::CurDir).collect();
        Ok(Self { folder: PathBuf::new(), entry })
    }
}

impl Pattern {
    /// Makes a relative entry start from `folder`.
    pub fn start_from(&mut self, folder: &Path) {
        folder.clone_into(&mut self.folder);
    }

    /// The paths that match now, in order of name. A path that exists is itself, even if it looks like a glob.
    pub fn find(&self) -> Vec<PathBuf> {
        let literal = self.folder.join(&self.entry);
        if literal.exists() {
            return vec![literal];
        }
        let glob = self.glob();
        let paths = glob::glob(&glob).into_iter().flatten().flatten();
        let visible = glob::Pattern::new(&glob).unwrap_or_default();
        paths.filter(|path| visible.matches_path_with(path, SHELL)).collect()
    }

    /// Whether `path` would match if it existed.
    pub fn covers(&self, path: &Path) -> bool {
        path == self.folder.join(&self.entry)
            || glob::Pattern::new(&self.glob()).is_ok_and(|glob| glob.matches_path_with(path, SHELL))
    }

    fn glob(&self) -> String {
        let folder = glob::Pattern::escape(&self.folder.to_string_lossy());
        Path::new(&folder).join(&self.entry).to_string_lossy().into_owned()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.join(&self.entry).display().fmt(f)
    }
}
