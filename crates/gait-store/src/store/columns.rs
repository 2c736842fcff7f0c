//! Reading the columns of a row that may be damaged.

use rusqlite::Row;

/// A subject's row number: see invariant 6.
pub(super) type Serial = i64;

/// A column's bytes, whatever damage has made of its type.
pub(super) fn bytes<'a>(row: &'a Row, column: usize) -> &'a [u8] {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

/// The same as text.
pub(super) fn text(row: &Row, column: usize) -> String {
    String::from_utf8_lossy(bytes(row, column)).into_owned()
}
