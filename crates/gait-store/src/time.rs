//! Moments as people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Text that is not a date or time.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a date or time; write it as 2030-06-30, 2030-06-30T17:00:00 or 2030-06-30T17:00:00Z")]
pub struct TimeError(String);

/// Reads an ISO 8601 date or time. One with no offset is in this computer's time zone, and a date alone is the start
/// of that day.
pub fn parse_time(text: &str) -> Result<Timestamp, TimeError> {
    let local = || text.parse::<DateTime>().ok().and_then(|time| TimeZone::system().to_timestamp(time).ok());
    text.parse().ok().or_else(local).ok_or_else(|| TimeError(text.to_owned()))
}

/// Takes a TOML date with or without quotes.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
        other => return Err(D::Error::custom(TimeError(other.to_string()))),
    };
    parse_time(&text).map(Some).map_err(D::Error::custom)
}
