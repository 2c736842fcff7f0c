//! How a command is told which door it is about.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gait_source::toml_file::TomlFile;
use gaitd::config::Config;
use gaitd::daemon::control::{Connection, Request};

use super::usage;

const INSTALLED: &str = "/etc/gaitd/gaitd.toml";
/// The `state_dir` that the installed configuration comes with.
const INSTALLED_STATE: &str = "/var/lib/gaitd/state";

#[derive(clap::Args)]
pub struct Door {
    /// The door's configuration [default: /etc/gaitd/gaitd.toml, if it exists]
    #[arg(short, long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Door {
    /// For a command that acts on what the file says.
    pub fn config(&self) -> Result<Config> {
        self.path().map_or_else(|| Ok(Config::default()), Config::load).map_err(usage)
    }

    /// For a command that a running daemon answers by itself, which a mistake in the file must not hold up.
    ///
    /// If the file is wrong or no longer leads to its daemon, this gives that daemon's `path` and `state_dir` alone.
    pub fn config_or_running(&self) -> Result<Config> {
        let loaded = self.config();
        let Some(path) = self.path() else { return loaded };
        if loaded.as_ref().is_ok_and(|config| Connection::is_offered(&config.state_dir)) {
            return loaded;
        }
        let Some(running) = find_daemon(path) else { return loaded };
        let folder = running.state_dir.display();
        match loaded {
            Ok(_) => tracing::warn!("{} no longer names {folder}, where its daemon is running", path.display()),
            Err(error) => tracing::warn!("the daemon on {folder} keeps its earlier configuration, since {error:#}"),
        }
        Ok(running)
    }

    fn path(&self) -> Option<&Path> {
        self.config.as_deref().or(Some(Path::new(INSTALLED)).filter(|path| path.exists()))
    }
}

/// Tries each folder that the file may have meant. A daemon counts only if it was started with this very file.
fn find_daemon(path: &Path) -> Option<Config> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.parent()?.canonicalize().ok()?;
    let path = folder.join(path.file_name()?);

    let mut guesses = TomlFile::read(&path).map(|file| file.salvage("state_dir")).unwrap_or_default();
    guesses.push(Config::default().state_dir);
    guesses.extend((path == Path::new(INSTALLED)).then(|| INSTALLED_STATE.into()));
    let runs_this_file = |state_dir: &PathBuf| {
        let daemon = Connection::request(state_dir, &Request::ConfigPath).ok().flatten();
        daemon.is_some_and(|mut daemon| daemon.receive::<PathBuf>().is_ok_and(|theirs| theirs == path))
    };
    let state_dir = guesses.iter().map(|guess| folder.join(guess)).find(runs_this_file)?;
    Some(Config { path, state_dir, ..Config::default() })
}
