//! Asking for a secret, which is never an argument, since other users can see those.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::usage;

const MAX_KIB: u64 = 64;

/// The first line of `file`, or else of standard input. One that is typed is asked for `twice` when a slip would go
/// unnoticed.
pub fn read(file: Option<&Path>, what: &str, twice: bool) -> Result<String> {
    let text = match file {
        Some(path) => first_line(File::open(path)).with_context(|| path.display().to_string()).map_err(usage)?,
        None if io::stdin().is_terminal() => {
            let text = rpassword::prompt_password(format!("The {what}: "))?;
            ensure!(!twice || rpassword::prompt_password("Again: ")? == text, "the {what}s differ");
            text
        }
        None => first_line(Ok(io::stdin())).with_context(|| format!("the {what} on standard input")).map_err(usage)?,
    };
    Ok(text.lines().next().unwrap_or_default().to_owned())
}

/// The source may be a pipe from a password manager, which need not close.
fn first_line(source: io::Result<impl Read>) -> Result<String> {
    let mut line = Vec::new();
    BufReader::new(source?).take(2 * (MAX_KIB << 10)).read_until(b'\n', &mut line)?;
    Ok(gait_source::input::read_text(&line[..], MAX_KIB)?)
}
