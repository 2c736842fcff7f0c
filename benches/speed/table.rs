//! The results, as Markdown.

use std::fmt;

use crate::usage::Usage;

const HEADINGS: [&str; 10] = [
    "work",
    "for each",
    "processor ms",
    "wall ms",
    "peak MB",
    "10×: processor ms",
    "wall ms",
    "peak MB",
    "growth",
    "peer",
];

/// The main table, and any others that follow it.
#[derive(Default)]
pub struct Report {
    rows: Vec<Vec<String>>,
    others: Vec<String>,
}

impl Report {
    /// Adds the cost of one `unit` of work, at the usual size and at ten times it.
    pub fn row(&mut self, work: &str, unit: &str, [usual, tenfold]: [Usage; 2]) {
        let cells = |usage: Usage| [usage.processor_s * 1e3, usage.wall_s * 1e3, usage.peak_mb].map(figure);
        let growth = match tenfold.processor_s / usual.processor_s {
            growth if growth.is_normal() => format!("{growth:.2}"),
            _ => String::new(),
        };
        let row = [work.into(), unit.into()].into_iter().chain(cells(usual)).chain(cells(tenfold));
        self.rows.push(row.chain([growth, String::new()]).collect());
    }

    /// Adds to the last row the peer's processor time for a unit, and what share of that ours is.
    pub fn beside_peer(&mut self, ours_s: f64, peer_s: f64) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()) {
            *cell = format!("{} ms; 1/{:.1}", figure(peer_s * 1e3), peer_s / ours_s);
        }
    }

    /// Adds a table of its own.
    pub fn table(&mut self, headings: &[&str], rows: &[Vec<String>]) {
        self.others.push(markdown(headings, rows));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let main = (!self.rows.is_empty()).then(|| markdown(&HEADINGS, &self.rows));
        main.iter().chain(&self.others).try_for_each(|table| write!(f, "\n{table}"))
    }
}

/// A number to about three digits, or nothing for zero.
pub fn figure(value: f64) -> String {
    if value > 0.0 {
        format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
    } else {
        String::new()
    }
}

fn markdown(headings: &[&str], rows: &[Vec<String>]) -> String {
    let lines = [headings.join(" | "), vec!["---"; headings.len()].join(" | ")];
    lines.into_iter().chain(rows.iter().map(|row| row.join(" | "))).map(|line| format!("| {line} |\n")).collect()
}
