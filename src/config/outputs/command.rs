//! `[[command]]`: a program to run on events.

use std::path::PathBuf;

use gait_core::Label;
use serde::Deserialize;

use super::{EventName, Timeout};

const MAX_RUNNING: usize = 16;

/// One `[[command]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// What to call it.
    pub name: Option<Label>,
    /// The program, and then its arguments.
    pub run: Vec<String>,
    /// A program and its arguments, run at the start and whenever `run` has ended, however it did.
    pub after: Option<Vec<String>>,
    /// The events to run it on.
    #[serde(default = "super::admit_alone")]
    pub events: Vec<EventName>,
    /// How long it may run.
    #[serde(default, rename = "timeout_s")]
    pub timeout: Timeout,
    /// How many admits it may be running for at once.
    #[serde(default = "a_few")]
    pub max_running: usize,
    /// Where it runs, which is the configuration's folder.
    #[serde(skip)]
    pub folder: PathBuf,
}

fn a_few() -> usize {
    4
}

impl Command {
    /// The fields of an event that a command can be given.
    pub const FIELDS: [&str; 8] = ["event", "id", "time", "door", "subject", "verdict", "reason", "state"];

    /// The field that an argument such as `{subject}` stands for.
    pub fn field(argument: &str) -> Option<&str> {
        let word = argument.strip_prefix('{')?.strip_suffix('}')?;
        (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')).then_some(word)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.run.first().is_none_or(|program| program.is_empty() || Self::field(program).is_some()) {
            return Err("`run` must start with a program, as in [\"/usr/local/bin/open-door\", \"{subject}\"]".into());
        }
        if let Some(after) = &self.after {
            if after.first().is_none_or(String::is_empty) {
                return Err("`after` must start with a program, as in [\"/usr/local/bin/lock-door\"]".into());
            }
            if let Some(field) = after.iter().find_map(|argument| Self::field(argument)) {
                return Err(format!("`after` has {{{field}}}, but it is told of no event; remove that"));
            }
        }
        if !(1..=MAX_RUNNING).contains(&self.max_running) {
            return Err(format!("`max_running` must be from 1 to {MAX_RUNNING}"));
        }
        self.run.iter().try_for_each(|argument| check_argument(argument))
    }
}

/// A name that was pasted into a longer argument, such as a script or a URL, could change its meaning.
fn check_argument(argument: &str) -> Result<(), String> {
    match Command::field(argument) {
        Some(field) if Command::FIELDS.contains(&field) => Ok(()),
        Some(field) => Err(format!("`run` has {{{field}}}, but the fields are: {}", Command::FIELDS.join(", "))),
        None => match Command::FIELDS.iter().find(|field| argument.contains(&format!("{{{field}}}"))) {
            Some(field) => Err(format!(
                "`run` has {{{field}}} inside a longer argument; make it an argument of its own, or read the variable \
                 GAITD_{}",
                field.to_uppercase()
            )),
            None => Ok(()),
        },
    }
}
