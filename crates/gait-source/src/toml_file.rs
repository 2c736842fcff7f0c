//! Reads the TOML files that people write, with errors that show the line and suggest the key they meant.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::input::{self, InputError};

/// Room for a config of some twenty thousand subjects.
const MAX_KIB: u64 = 8192;
/// The same in the marks that can start a value or a table, each of which can take a kilobyte to parse.
const MAX_MARKS: usize = 400_000;
const MAX_SHOWN_CHARS: usize = 160;
/// A key with a higher Jaro-Winkler similarity to another may be a misspelling of it.
const MISSPELLING_LIKENESS: f64 = 0.8;
const SECRET_KEYS: [&str; 5] = ["password", "secret", "url", "token", "authorization"];

/// Why a TOML file was refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TomlError {
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: InputError },
    #[error("{}: has more than {MAX_MARKS} values and tables; check that this is the right file", path.display())]
    TooMany { path: PathBuf },
    #[error("{}, line {line}: {message}\n  {line} | {shown}", path.display())]
    Invalid { path: PathBuf, line: usize, shown: String, message: String },
}

/// The text of a TOML file, kept so that a value refused after parsing can still be shown on its line.
#[derive(Debug, Clone)]
pub struct TomlFile {
    path: PathBuf,
    text: String,
}

impl TomlFile {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, TomlError> {
        let text =
            input::read_text_file(path, MAX_KIB).map_err(|cause| TomlError::Unreadable { path: path.into(), cause })?;
        Ok(Self::new(path, &text))
    }

    /// Takes `text` as the contents of `path`.
    pub fn new(path: &Path, text: &str) -> Self {
        Self { path: path.into(), text: text.trim_start_matches('\u{feff}').into() }
    }

    /// Parses the file. Give `T` `#[serde(deny_unknown_fields)]`, so that a mistyped key is an error.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, TomlError> {
        if self.text.bytes().filter(|byte| b"=,.[{".contains(byte)).count() > MAX_MARKS {
            return Err(TomlError::TooMany { path: self.path.clone() });
        }
        toml::from_str(&self.text).map_err(|error| {
            let message = with_suggestion(error.message()).unwrap_or_else(|| with_list_advice(error.message().trim()));
            self.error_at(error.span().unwrap_or_default(), message)
        })
    }

    /// Whether it has nothing but comments and space.
    pub fn is_blank(&self) -> bool {
        self.text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
    }

    /// The paths that lines of the form `KEY = "PATH"` give, for `key` or a misspelling of it. Each line is read by
    /// itself, so no mistake elsewhere in the file matters.
    pub fn salvage(&self, key: &str) -> Vec<PathBuf> {
        let value = |line: &str| {
            let (name, value) = line.split_once('=')?;
            if strsim::jaro_winkler(name.trim(), key) <= MISSPELLING_LIKENESS {
                return None;
            }
            // Without escapes, the text between the quotes is the value, even if a quote is missing.
            let unquoted = || value.trim().trim_start_matches(['"', '\'']).split(['"', '\'']).next().map(Into::into);
            let parsed = toml::from_str::<HashMap<String, PathBuf>>(line).ok();
            parsed.and_then(|pair| pair.into_values().next()).or_else(unquoted)
        };
        self.text.lines().filter_map(value).collect()
    }

    /// An error on the line where `span` starts. [`toml::Spanned`] gives a value's span.
    pub fn error_at(&self, span: Range<usize>, message: impl Into<String>) -> TomlError {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let shown = self.text.lines().nth(line).unwrap_or_default().trim().chars().take(MAX_SHOWN_CHARS).collect();
        let shown = without_secrets(shown);
        TomlError::Invalid { path: self.path.clone(), line: line + 1, shown, message: message.into() }
    }
}

/// Says in TOML's terms what serde means by a sequence.
fn with_list_advice(message: &str) -> String {
    match message.strip_suffix(", expected a sequence") {
        Some("invalid type: map") => {
            "there can be several of these, so write the heading with [[double brackets]]".into()
        }
        Some(_) => "this must be a list, in square brackets with commas between its items".into(),
        None => message.into(),
    }
}

/// Cuts a line short at the first value that may be a secret, even under a mistyped key, since errors reach the log.
fn without_secrets(line: String) -> String {
    let is_secret = |&(equals, _): &(usize, &str)| {
        let key = line[..equals].trim_end().rsplit([' ', '{', ',', '.']).next().unwrap_or_default().to_lowercase();
        SECRET_KEYS
            .iter()
            .any(|secret| key.starts_with(secret) || strsim::jaro_winkler(&key, secret) > MISSPELLING_LIKENESS)
    };
    match line.match_indices(['=', ':']).find(is_secret) {
        Some((equals, _)) => format!("{} ...", &line[..=equals]),
        None => line,
    }
}

/// The one of `known` that is spelt most like `word`.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(MAX_SHOWN_CHARS).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&word, name) + strsim::normalized_damerau_levenshtein(&word, name);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`", which is the only place it lists the known names.
fn with_suggestion(message: &str) -> Option<String> {
    let (noun, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
        .into_iter()
        .find_map(|(noun, prefix)| Some((noun, message.strip_prefix(prefix)?)))?;
    let (word, expected) = rest.rsplit_once("`, expected ")?;
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let best = nearest(word, known.iter().copied())?;
    Some(format!("unknown {noun} `{word}`; did you mean `{best}`? The known {noun}s are: {}", known.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Door {
        state_dir: Option<String>,
        fps: Option<u8>,
    }

    fn parse(text: &str) -> Result<Door, String> {
        TomlFile::new(Path::new("door.toml"), text).parse().map_err(|error| error.to_string())
    }

    #[test]
    fn a_mistyped_key_shows_its_line_and_the_nearest_key() {
        let message = parse("fps = 3\r\n\r\nstatedir = 'x'\r\n").unwrap_err();
        assert!(
            message.starts_with("door.toml, line 3: unknown key `statedir`; did you mean `state_dir`?"),
            "{message}"
        );
        assert!(message.ends_with("3 | statedir = 'x'"), "{message}");
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let door = parse("\u{feff}fps = 3\r\nstate_dir = 'x'\r\n").unwrap();
        assert_eq!((door.fps, door.state_dir.as_deref()), (Some(3), Some("x")));
    }
}
