//! Text that must not be shown.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use zeroize::Zeroizing;

/// A password or the like. No message about it repeats it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(Zeroizing::new(text))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The usual message would quote a number.
        match toml::Value::deserialize(deserializer) {
            Ok(toml::Value::String(text)) => Ok(text.into()),
            Ok(toml::Value::Table(_)) => Err(D::Error::custom("expected text; if this is [[mqtt]], write [mqtt]")),
            _ => Err(D::Error::custom("put the value in quotes")),
        }
    }
}
