//! What the Debian package installs.

use std::path::Path;
use std::process::Command;

use gaitd::config::Config;

use crate::support::{Run, Sandbox, have_tool};

#[test]
fn the_packaged_configuration_loads_with_every_example_switched_on() {
    let site = Sandbox::new();
    let shipped = include_str!("../../packaging/gaitd.toml");
    site.write("shipped.toml", shipped);
    assert_eq!(Config::load(&site.path("shipped.toml")).unwrap().state_dir, Path::new("/var/lib/gaitd/state"));

    // Examples have no space after the mark; remarks have one.
    let example = |line: &'static str| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line);
    site.write("all.toml", shipped.lines().map(example).collect::<Vec<_>>().join("\n"));
    assert_eq!(Config::load(&site.path("all.toml")).unwrap().subjects.len(), 1);
}

#[test]
fn the_unit_is_valid_and_confined() {
    if !have_tool("systemd", Path::new("/usr/bin/systemd-analyze").exists()) {
        return;
    }
    let site = Sandbox::new();
    let unit = include_str!("../../systemd/gaitd.service");
    site.write("gaitd.service", unit.replace("/usr/bin/gaitd", env!("CARGO_BIN_EXE_gaitd")));
    let analyze = |args: &[&str]| Run::of(Command::new("systemd-analyze").args(args).arg(site.path("gaitd.service")));
    assert!(!analyze(&["verify", "--man=no"]).succeeds().stderr.contains("gaitd.service"));
    analyze(&["security", "--offline=true", "--threshold=25"]).succeeds();
}

#[test]
fn there_are_man_pages_and_completions() {
    let site = Sandbox::new();
    site.gaitd(["manual", "man"]).succeeds();
    assert!(std::fs::read_to_string(site.path("man/gaitd-record.1")).unwrap().contains("passages"));
    assert!(site.path("man/gaitd.1").exists() && !site.path("man/gaitd-capture.1").exists());
    site.gaitd(["completions", "bash"]).succeeds().prints(&["doctor", "--max-mb"]);
}
