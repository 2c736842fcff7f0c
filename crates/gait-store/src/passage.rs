//! A passage as the log keeps it, and as spreadsheets get it.

use std::io::{self, Write};

use gait_core::admission::{Concern, Measures, Passage};
use gait_core::word;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A passage with where and when it happened, as in the daemon's event, and what came of its admit. `S` is how it names
/// a subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LoggedPassage<S = String> {
    /// The id of its event: unique, and rising with time.
    #[cfg_attr(feature = "openapi", schema(format = Uuid))]
    pub id: String,
    /// When it was decided.
    pub time: Timestamp,
    /// Where.
    pub door: String,
    /// False from a replay source.
    pub live: bool,
    /// The record, with the alerts and the claim that came after it too.
    #[serde(flatten)]
    #[cfg_attr(feature = "openapi", schema(value_type = Passage))]
    pub passage: Passage<S>,
    /// The outputs that took its admit.
    #[serde(default)]
    pub taken_by: Vec<String>,
    /// The outputs that were to get its admit, and did not take it.
    #[serde(default)]
    pub missed_by: Vec<String>,
}

/// What can be learnt of a passage after it is logged. The fields are as in a [`LoggedPassage`].
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Addendum<S = String> {
    pub alerts: Vec<Concern>,
    pub claimed: Option<S>,
    pub taken_by: Vec<String>,
    pub missed_by: Vec<String>,
}

impl<S> Default for Addendum<S> {
    fn default() -> Self {
        Self { alerts: Vec::new(), claimed: None, taken_by: Vec::new(), missed_by: Vec::new() }
    }
}

impl<S> From<LoggedPassage<S>> for Addendum<S> {
    fn from(LoggedPassage { passage, taken_by, missed_by, .. }: LoggedPassage<S>) -> Self {
        Self { alerts: passage.alerts, claimed: passage.claimed, taken_by, missed_by }
    }
}

impl<S> LoggedPassage<S> {
    /// A passage whose admit, if it has one, has yet to reach any output.
    pub fn new(id: String, time: Timestamp, door: String, live: bool, passage: Passage<S>) -> Self {
        Self { id, time, door, live, passage, taken_by: Vec::new(), missed_by: Vec::new() }
    }

    /// As [`Passage::rename`].
    pub(crate) fn rename<T, E>(self, rename: impl FnMut(S) -> Result<Option<T>, E>) -> Result<LoggedPassage<T>, E> {
        let Self { id, time, door, live, passage, taken_by, missed_by } = self;
        Ok(LoggedPassage { id, time, door, live, passage: passage.rename(rename)?, taken_by, missed_by })
    }

    /// As [`Passage::without`].
    pub fn without(self, is_erased: impl Fn(&S) -> bool) -> Self {
        Self { passage: self.passage.without(is_erased), ..self }
    }

    /// Takes in whatever of `addendum` it lacks.
    pub(crate) fn add(&mut self, addendum: Addendum<S>) {
        fn add_lacking<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
            for item in items {
                if !list.contains(&item) {
                    list.push(item);
                }
            }
        }
        add_lacking(&mut self.passage.alerts, addendum.alerts);
        add_lacking(&mut self.taken_by, addendum.taken_by);
        add_lacking(&mut self.missed_by, addendum.missed_by);
        self.passage.claimed = self.passage.claimed.take().or(addendum.claimed);
    }

    /// How much it has of what can be added later. Of two copies, the one with more is the newer.
    pub fn revision(&self) -> usize {
        let Passage { alerts, claimed, .. } = &self.passage;
        alerts.len() + usize::from(claimed.is_some()) + self.taken_by.len() + self.missed_by.len()
    }

    /// In words, why it opened no door or raised an alert.
    pub fn explain(&self) -> Option<String> {
        let missed = self.missed_by.iter().map(|output| format!("the output {output} did not take the admit"));
        self.passage.explain().into_iter().chain(missed).reduce(|all, cause| all + "; " + &cause)
    }
}

/// Writes passages as CSV that a spreadsheet shows as it is.
pub struct PassageCsv<W: Write>(csv::Writer<W>);

impl<W: Write> PassageCsv<W> {
    /// Starts the file, with the mark by which spreadsheets know UTF-8.
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all("\u{feff}".as_bytes())?;
        let headings = "time,door,live,verdict,reason,subject,admit,alerts,score,cycles,cycle_s,speed_m_s,height_m,id,\
                        withheld,claimed,tightened,taken_by,missed_by";
        let mut csv = Self::continuing(out);
        csv.0.write_record(headings.split(','))?;
        Ok(csv)
    }

    /// Writes rows only, for a file that is sent in pieces.
    pub fn continuing(out: W) -> Self {
        // Quotes keep a cell whole in the locales whose spreadsheets split at semicolons.
        let mut format = csv::WriterBuilder::new();
        format.has_headers(false).terminator(csv::Terminator::CRLF).quote_style(csv::QuoteStyle::NonNumeric);
        Self(format.from_writer(out))
    }

    /// Adds a row.
    pub fn write(&mut self, logged: &LoggedPassage) -> io::Result<()> {
        let LoggedPassage { id, time, door, live, passage, taken_by, missed_by } = logged;
        let Passage { verdict, reason, admit, withheld, tightened, .. } = passage;
        let Measures { cycles, cycle_s, speed_m_s, height_m } = passage.measures;
        let [subject, claimed] = [&passage.subject, &passage.claimed].map(|id| id.as_deref().map(inert));
        let [taken_by, missed_by] =
            [taken_by, missed_by].map(|names| (!names.is_empty()).then(|| inert(&names.join(" "))));
        let alerts = passage.alerts.iter().map(word).collect::<Vec<_>>().join(" ");
        let what = (format!("{time:.3}"), inert(door), live, verdict, reason, subject, admit, alerts);
        let measured = (passage.score(), cycles, cycle_s, speed_m_s, height_m);
        let row = (what, measured, id, (withheld, claimed, tightened, taken_by, missed_by));
        self.0.serialize(row).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    /// Ends the file.
    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// Marks as text whatever a spreadsheet would run as a formula or turn into a number or a date.
fn inert(text: &str) -> String {
    if text.starts_with(char::is_alphabetic) { text.to_owned() } else { format!("'{text}") }
}
