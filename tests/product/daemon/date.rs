//! A false date for the commands that a test runs, by way of libfaketime.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::daemon::Running;
use crate::support::{Run, Sandbox, assert_declared};

pub struct Date {
    library: PathBuf,
    folder: Sandbox,
}

impl Date {
    /// The right date.
    pub fn new() -> Self {
        assert_declared("faketime");
        let library = glob::glob("/usr/lib/*/faketime/libfaketimeMT.so.1").unwrap().flatten().next();
        let date = Self { library: library.expect("faketime is installed"), folder: Sandbox::new() };
        date.set("+0");
        date
    }

    /// Sets it, also for what is running, to an offset such as `-30d` or a start such as `@1970-01-02 00:00:00`.
    pub fn set(&self, faketime: &str) -> &Self {
        self.folder.write("draft", faketime);
        fs::rename(self.folder.path("draft"), self.folder.path("date")).unwrap();
        self
    }

    /// Gives a command this date. Its monotonic clock stays true, as on a real computer.
    pub fn attach<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("LD_PRELOAD", &self.library).env("FAKETIME_TIMESTAMP_FILE", self.folder.path("date"));
        command.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    }

    /// [`Sandbox::admin`] at this date.
    pub fn admin(&self, site: &Sandbox, words: &str) -> Run {
        Run::of(self.attach(&mut site.command(words.split(' ').chain(["--config", "gaitd.toml"]))))
    }

    /// [`Sandbox::daemon`] at this date.
    pub fn daemon(&self, site: &Sandbox) -> Running {
        let daemon = Running::start(self.attach(&mut site.command(["run", "--config", "gaitd.toml", "--json"])));
        daemon.await_log("ready");
        daemon
    }
}
