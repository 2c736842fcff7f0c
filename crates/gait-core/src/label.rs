//! Short text that people choose: ids, names and references.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_CHARS: usize = 200;

/// Why some text cannot be a [`Label`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    /// Nothing, or only spaces.
    #[error("it must not be empty")]
    Empty,
    /// Over the limit.
    #[error("it must be at most {MAX_CHARS} characters long")]
    Long,
    /// Two labels that look the same would differ.
    #[error("it must not start or end with a space")]
    Padded,
    /// A terminal or a log would act on it.
    #[error("it must be one line, with no control characters")]
    Control,
}

/// One line of text, of bounded length, that is safe to print to a terminal or a log.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 200))]
pub struct Label(String);

impl TryFrom<String> for Label {
    type Error = TextError;

    fn try_from(text: String) -> Result<Self, TextError> {
        // Line separators and the overrides of writing direction rearrange the text around them.
        let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if text.trim().is_empty() {
            Err(TextError::Empty)
        } else if text.chars().count() > MAX_CHARS {
            Err(TextError::Long)
        } else if text.contains(acts) {
            Err(TextError::Control)
        } else if text.trim() != text {
            Err(TextError::Padded)
        } else {
            Ok(Self(text))
        }
    }
}

impl FromStr for Label {
    type Err = TextError;

    fn from_str(text: &str) -> Result<Self, TextError> {
        text.to_owned().try_into()
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Label {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
