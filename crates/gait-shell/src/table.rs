//! Aligned columns of text.

use std::fmt::{self, Display};

use console::{Alignment, measure_text_width, pad_str, style};

use super::terminal::printable;

/// A table to print. Columns of numbers are set to the right, and control characters in cells are made harmless.
#[derive(Default)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table under these headings. The default table has none, and suits a list of names and values.
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        Self { headings: cells(headings), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn row(&mut self, row: impl IntoIterator<Item = impl Display>) -> &mut Self {
        self.rows.push(cells(row));
        self
    }

    fn layout(&self, column: usize) -> (usize, Alignment) {
        let body = || self.rows.iter().filter_map(|row| row.get(column));
        let width = body().chain(self.headings.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0);
        let is_number = |cell: &String| cell == "-" || cell.trim_end_matches('%').parse::<f64>().is_ok();
        (width, if body().all(is_number) { Alignment::Right } else { Alignment::Left })
    }
}

/// A cell for a value that may be absent.
pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A cell for a moment, in this computer's time zone.
pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}

fn cells(row: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    row.into_iter().map(|cell| printable(&cell.to_string().replace(['\n', '\t'], " "))).collect()
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let columns = self.rows.iter().chain([&self.headings]).map(Vec::len).max().unwrap_or(0);
        let layout: Vec<_> = (0..columns).map(|column| self.layout(column)).collect();
        let line = |row: &Vec<String>| {
            let padded = row.iter().zip(&layout).map(|(cell, &(width, side))| pad_str(cell, width, side, None));
            padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let heading = (!self.headings.is_empty()).then(|| style(line(&self.headings)).bold().to_string());
        out.write_str(&heading.into_iter().chain(self.rows.iter().map(line)).collect::<Vec<_>>().join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_go_right_and_escape_codes_are_disarmed() {
        let text = Table::new(["id", "score"]).row(["李", "1.5"]).row(["a\u{1b}[2J", "-"]).to_string();
        assert_eq!(console::strip_ansi_codes(&text), "id     score\n李       1.5\na\u{fffd}[2J      -");
    }
}
