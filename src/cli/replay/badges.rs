//! `--claim` and `--claims`: the badges that a replay's walkers present.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gait_core::Label;
use gait_core::admission::Policy;
use gait_core::admission::Rehearsal;
use gait_core::recognition::Recogniser;
use gait_source::toml_file::nearest;

use super::Args;

/// Room for a hundred thousand recordings.
const MAX_KIB: u64 = 16_384;

pub enum Badges {
    /// Walks are judged by gait alone, whatever the config's door requires.
    None,
    /// Every walker presents this subject's.
    Same(String),
    /// One is presented in each of these recordings.
    ByRecording(HashMap<PathBuf, Label>),
}

impl Badges {
    pub fn of(args: &Args, recogniser: &Recogniser) -> Result<Self> {
        let is_enrolled = |id: &str| recogniser.subjects().any(|subject| subject == id);
        if let Some(claim) = &args.claim {
            return match nearest(claim, recogniser.subjects()) {
                _ if is_enrolled(claim) => Ok(Self::Same(claim.clone())),
                Some(id) => bail!("--claim: \"{claim}\" is not enrolled; did you mean \"{id}\"?"),
                None => bail!("--claim: no one is enrolled; list \"{claim}\" as a [[subject]] in the config"),
            };
        }
        let Some(file) = &args.claims else { return Ok(Self::None) };
        let claims = read(file).with_context(|| file.display().to_string())?;
        let mut ids = args.recordings.iter().filter_map(|recording| claims.get(recording)).peekable();
        if ids.peek().is_none() && !claims.is_empty() {
            bail!("{}: names none of these recordings; write each path as it is on the command line", file.display());
        }
        if let Some(id) = ids.find(|id| !is_enrolled(id)) {
            tracing::warn!("{}: \"{id}\" is not enrolled, so their badge admits no one", file.display());
        }
        Ok(Self::ByRecording(claims))
    }

    /// The door at which `recording` is played.
    pub fn door_for(&self, recording: &Path, mut policy: Policy) -> Rehearsal {
        match self {
            Self::None => policy.badge.required = false,
            Self::Same(subject) => return Rehearsal::with_badge(policy, subject, usize::MAX),
            Self::ByRecording(claims) => {
                if let Some(subject) = claims.get(recording) {
                    return Rehearsal::with_badge(policy, subject, 1);
                }
            }
        }
        Rehearsal::new(policy)
    }
}

fn read(file: &Path) -> Result<HashMap<PathBuf, Label>> {
    let text = gait_source::input::read_text_file(file, MAX_KIB)?;
    serde_json::from_str(&text)
        .context(r#"write one JSON object from recordings to ids, as in {"walks/1.mcap": "ada"}"#)
}
