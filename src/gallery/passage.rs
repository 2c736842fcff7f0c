//! A passage as the log keeps it, and as spreadsheets get it.

use std::convert::Infallible;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Label;

/// A logged passage. Its fields are those of the daemon's `passage` event; `S` is how it names a subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedPassage<S = Label> {
    /// The event's id.
    pub id: String,
    /// When it was decided.
    pub time: Timestamp,
    /// Where.
    pub door: String,
    /// False from a replay source.
    pub live: bool,
    /// `identified`, `unknown`, `ambiguous` or `not_acquired`.
    pub verdict: String,
    /// Why, unless identified.
    pub reason: Option<String>,
    /// Who it was. `None` beside `identified` is someone since erased.
    pub subject: Option<S>,
    /// Whether they were let in.
    pub admit: bool,
    /// What was raised, before the verdict or after it.
    pub alerts: Vec<String>,
    /// The best matches, best first.
    #[serde(default = "Vec::new")]
    pub candidates: Vec<LoggedCandidate<S>>,
    /// What was measured of the walker.
    #[serde(flatten)]
    pub measures: LoggedMeasures,
}

/// One match of a logged passage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedCandidate<S = Label> {
    /// Who was compared.
    pub subject: S,
    /// Higher is more alike.
    pub score: f32,
}

/// The body measures of a logged passage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LoggedMeasures {
    /// Whole gait cycles used.
    pub cycles: Option<u32>,
    /// Seconds per cycle.
    pub cycle_s: Option<f32>,
    /// Walking speed.
    pub speed_m_s: Option<f32>,
    /// Standing height.
    pub height_m: Option<f32>,
}

impl<S> LoggedPassage<S> {
    /// Names the people in another way. Those for whom `rename` has no name drop out, and if the walker is one of
    /// them, so does all that was measured.
    pub(super) fn rename<T, E>(self, mut rename: impl FnMut(S) -> Result<Option<T>, E>) -> Result<LoggedPassage<T>, E> {
        let Self { id, time, door, live, verdict, reason, subject, admit, alerts, candidates, measures } = self;
        let (subject, candidates, measures) = match subject.map(&mut rename).transpose()? {
            Some(None) => (None, Vec::new(), LoggedMeasures::default()),
            subject => (subject.flatten(), candidates, measures),
        };
        let named = |LoggedCandidate { subject, score }| {
            rename(subject).map(|name| name.map(|subject| LoggedCandidate { subject, score })).transpose()
        };
        let candidates = candidates.into_iter().filter_map(named).collect::<Result<_, E>>()?;
        Ok(LoggedPassage { id, time, door, live, verdict, reason, subject, admit, alerts, candidates, measures })
    }

    /// What is left of it once its people have been erased.
    pub fn unnamed(self) -> Self {
        let Ok(unnamed) = self.rename(|_| Ok::<_, Infallible>(None));
        unnamed
    }
}

impl LoggedPassage {
    /// Every value of `verdict`.
    pub const VERDICTS: [&str; 4] = ["identified", "unknown", "ambiguous", "not_acquired"];

    /// The walker's own score, or else the best.
    pub fn score(&self) -> Option<f32> {
        let own = self.candidates.iter().find(|candidate| Some(&candidate.subject) == self.subject.as_ref());
        own.or(self.candidates.first()).map(|candidate| candidate.score)
    }
}

/// Writes passages as CSV that a spreadsheet shows as it is.
pub struct PassageCsv<W: Write>(csv::Writer<W>);

impl<W: Write> PassageCsv<W> {
    /// Starts the file, with the mark by which spreadsheets know UTF-8.
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all("\u{feff}".as_bytes())?;
        let headings = "time,door,live,verdict,reason,subject,admit,alerts,score,cycles,cycle_s,speed_m_s,height_m,id";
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
    pub fn write(&mut self, passage: &LoggedPassage) -> io::Result<()> {
        let LoggedPassage { id, time, door, live, verdict, reason, subject, admit, alerts, measures, .. } = passage;
        let LoggedMeasures { cycles, cycle_s, speed_m_s, height_m } = measures;
        let (door, subject) = (inert(door), subject.as_deref().map(inert));
        let what = (format!("{time:.3}"), door, live, verdict, reason, subject, admit, alerts.join(" "));
        let row = (what, passage.score(), cycles, cycle_s, speed_m_s, height_m, id);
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
