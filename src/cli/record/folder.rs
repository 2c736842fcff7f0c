//! A folder of one person's walks. A recording has a name in it only while its walk is taken for theirs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gait_core::Label;
use gait_core::recognition::Sample;
use gait_core::recognition::screening::Doubt;
use gait_store::StoreConfig;
use tempfile::TempDir;

use super::screen::{Screen, walk_path};
use crate::cli::output;

/// Each new walk may change whose the earlier ones are taken for. So many that are kept, and so many that are not, stay
/// open to that.
const MOST_OPEN: usize = 8;

pub struct WalkFolder {
    path: PathBuf,
    /// Hidden, so that a glob over the folder never finds a draft. It is deleted at the end, with all that is in it.
    drafts: TempDir,
    screen: Screen,
    open: Vec<Recorded>,
    offered: usize,
    pub kept: u32,
    pub kept_bytes: u64,
}

struct Recorded {
    sample: Sample,
    bytes: u64,
    /// Where it is while it has no name.
    hidden: PathBuf,
    named: Option<PathBuf>,
}

impl WalkFolder {
    pub fn open(path: &Path, config: &StoreConfig, subject: Option<&Label>) -> Result<Self> {
        let drafts = fs::create_dir_all(path).and_then(|()| TempDir::with_prefix_in(".draft-", path));
        Ok(Self {
            path: path.into(),
            drafts: drafts.with_context(|| format!("cannot write in the folder {}", path.display()))?,
            screen: Screen::new(path, config, subject),
            open: Vec::new(),
            offered: 0,
            kept: 0,
            kept_bytes: 0,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the next recording is to be written.
    pub fn draft_path(&self) -> PathBuf {
        self.drafts.path().join(self.offered.to_string())
    }

    /// Takes the finished draft, whose walk has this sample, and names or hides each open recording as it now deserves.
    pub fn offer(&mut self, sample: Sample, bytes: u64) -> Result<()> {
        self.open.push(Recorded { sample, bytes, hidden: self.draft_path(), named: None });
        self.offered += 1;
        let doubts = self.screen.doubts(self.open.iter().map(|recorded| &recorded.sample).collect());
        match doubts.last() {
            Some(Some(doubt @ Doubt::Colleague(id))) => {
                tracing::warn!("left out a walk: {doubt}; to record that person, add `--subject {id}`");
            }
            Some(Some(doubt)) => tracing::warn!("left out a walk: {doubt}"),
            _ => {}
        }
        for (place, doubt) in doubts.iter().enumerate() {
            match doubt {
                Some(doubt) => self.hide(place, doubt)?,
                None => self.name(place)?,
            }
        }
        self.close_the_excess()
    }

    fn name(&mut self, place: usize) -> Result<()> {
        let recorded = &mut self.open[place];
        if recorded.named.is_some() {
            return Ok(());
        }
        let free = (1..).map(|number| walk_path(&self.path, number)).find(|path| path.symlink_metadata().is_err());
        let path = free.expect("the numbers do not run out");
        fs::rename(&recorded.hidden, &path).with_context(|| format!("cannot write {}", path.display()))?;
        self.kept += 1;
        self.kept_bytes += recorded.bytes;
        output::line(recorded.named.insert(path).display())
    }

    fn hide(&mut self, place: usize, doubt: &Doubt) -> Result<()> {
        let recorded = &mut self.open[place];
        let Some(path) = recorded.named.take() else { return Ok(()) };
        fs::rename(&path, &recorded.hidden).with_context(|| format!("cannot take back {}", path.display()))?;
        self.kept -= 1;
        self.kept_bytes -= recorded.bytes;
        tracing::warn!("took back {}: {doubt}", path.display());
        Ok(())
    }

    /// Lets the newest of the named keep its name for good, and deletes the oldest of the hidden, if they are too many.
    fn close_the_excess(&mut self) -> Result<()> {
        let (named, hidden): (Vec<_>, Vec<_>) = (0..self.open.len()).partition(|&at| self.open[at].named.is_some());
        if hidden.len() > MOST_OPEN {
            fs::remove_file(self.open.remove(hidden[0]).hidden)?;
        } else if named.len() > MOST_OPEN {
            self.open.remove(named[named.len() - 1]);
        }
        Ok(())
    }
}
