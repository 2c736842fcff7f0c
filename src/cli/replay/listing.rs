//! A replay's events, for people to read.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use gait_core::admission::{Event, Passage};
use gait_core::pipeline::Summary;
use gait_core::word;

use crate::cli::passages::notes;
use crate::cli::table::Table;
use crate::cli::terminal::printable;

const HEADINGS: [&str; 9] =
    ["recording", "at s", "verdict", "admit", "height m", "speed m/s", "cycle s", "candidates", "notes"];

pub struct PassageTable {
    table: Table,
    /// How many passages had each verdict.
    verdicts: BTreeMap<String, usize>,
    /// What each reason in the table means.
    reasons: BTreeMap<String, String>,
    /// Why recordings gave no passage.
    silences: Vec<String>,
}

impl Default for PassageTable {
    fn default() -> Self {
        Self { table: Table::new(HEADINGS), verdicts: BTreeMap::new(), reasons: BTreeMap::new(), silences: Vec::new() }
    }
}

impl PassageTable {
    pub fn event(&mut self, recording: &str, event: &Event) {
        match event {
            Event::Passage(report) => self.passage(recording, &report.passage),
            Event::Claim(_) => {}
            Event::Alert(alert) => {
                let after = alert.passage.map(|number| format!(", after passage {number}"));
                let note = word(&alert.reason) + &after.unwrap_or_default();
                self.table.row([recording, &format!("{:.1}", alert.time_s), "alert", "", "-", "-", "-", "", &note]);
            }
        }
    }

    pub fn no_passage(&mut self, recording: &str, summary: &Summary) {
        self.silences.push(printable(&format!("{recording}: no passage: {summary}")));
    }

    fn passage(&mut self, recording: &str, passage: &Passage) {
        let verdict = word(&passage.verdict);
        *self.verdicts.entry(verdict.clone()).or_default() += 1;
        self.reasons.extend(passage.reason.map(|reason| (word(&reason), reason.to_string())));
        self.reasons.extend(passage.withheld.map(|why| (word(&why), why.to_string())));
        let measure = |value: Option<f32>| value.map_or("-".into(), |value| format!("{value:.2}"));
        let candidates = passage.candidates.iter().map(|one| format!("{} {:.1}", one.subject, one.score));
        self.table.row([
            recording.into(),
            format!("{:.1}", passage.decided_s.unwrap_or_default()),
            passage.subject.as_ref().map_or(verdict.clone(), |subject| format!("{verdict}: {subject}")),
            if passage.admit { "yes" } else { "no" }.into(),
            measure(passage.measures.height_m),
            measure(passage.measures.speed_m_s),
            measure(passage.measures.cycle_s),
            candidates.collect::<Vec<_>>().join(", "),
            notes(passage).join(", "),
        ]);
    }
}

impl Display for PassageTable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let passages: usize = self.verdicts.values().sum();
        if passages > 0 {
            writeln!(out, "{}\n", self.table)?;
        }
        self.reasons.iter().try_for_each(|(reason, meaning)| writeln!(out, "{reason}: {meaning}"))?;
        self.silences.iter().try_for_each(|silence| writeln!(out, "{silence}"))?;
        let counts: Vec<_> = self.verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        match passages {
            0 => write!(out, "No passages."),
            1 => write!(out, "1 passage: {}.", counts.join(", ")),
            _ => write!(out, "{passages} passages: {}.", counts.join(", ")),
        }
    }
}
