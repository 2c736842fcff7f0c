//! What the Debian package installs.

use std::path::Path;
use std::process::Command;

use gaitd::config::Config;

use crate::support::{Run, Sandbox};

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

#[needs(systemd)]
#[test]
fn the_unit_is_valid_and_confined() {
    let site = Sandbox::new();
    let unit = include_str!("../../systemd/gaitd.service");
    site.write("gaitd.service", unit.replace("/usr/bin/gaitd", env!("CARGO_BIN_EXE_gaitd")));
    let analyze = |args: &[&str]| Run::of(Command::new("systemd-analyze").args(args).arg(site.path("gaitd.service")));
    let check = || {
        assert!(!analyze(&["verify", "--man=no"]).succeeds().stderr.contains("gaitd.service"));
        analyze(&["security", "--offline=true", "--threshold=25"]).succeeds()
    };
    check();

    let relay = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/relay/gpio-relay");
    let gpio = include_str!("../../systemd/gpio-relay.conf").replace("/usr/lib/gaitd/gpio-relay", relay);
    site.write("gaitd.service.d/gpio-relay.conf", gpio);
    site.write("gaitd.service.d/serial-relay.conf", include_str!("../../systemd/serial-relay.conf"));
    check().prints(&["char-gpiochip", "char-ttyUSB"]);
}

#[needs(dpkg, systemd)]
#[test]
fn the_package_has_the_relay_and_makes_the_group_that_it_needs() {
    let site = Sandbox::new();
    let run = |program: &str, args: &[&str]| {
        let mut command = Command::new(program);
        command.args(args).current_dir(site.path("")).env("CARGO_TARGET_DIR", site.path("target"));
        // Compressing a development build would take most of a minute.
        Run::of(command.env("DPKG_DEB_COMPRESSOR_TYPE", "none")).succeeds()
    };
    let built = run(concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/build-deb"), &[env!("CARGO_BIN_EXE_gaitd")]);
    let package = built.stdout.lines().last().unwrap();
    run("dpkg-deb", &["--field", package, "Depends"]).prints(&["libfreenect0.5t64 | libfreenect0.5"]);
    run("dpkg-deb", &["--extract", package, "root"]);

    // As packaged it names no line, so it cannot drive one that is wired to something else.
    let mut relay = Command::new(site.path("root/usr/lib/gaitd/gpio-relay"));
    Run::of(relay.arg("open").arg(site.path("root/etc/gaitd/relay.conf"))).exits(1).says(&["set line"]);

    let drop_in = std::fs::read_to_string(site.path("root/usr/share/gaitd/gpio-relay.conf")).unwrap();
    let group = drop_in.lines().find_map(|line| line.strip_prefix("SupplementaryGroups=")).unwrap();
    let root = format!("--root={}", site.path("root").display());
    run("systemd-sysusers", &[&root, "--dry-run"]).says(&[&format!("Creating group '{group}'")]);
}

#[test]
fn there_are_man_pages_and_completions() {
    let site = Sandbox::new();
    site.gaitd(["manual", "man"]).succeeds();
    assert!(std::fs::read_to_string(site.path("man/gaitd-record.1")).unwrap().contains("passages"));
    assert!(site.path("man/gaitd.1").exists() && !site.path("man/gaitd-capture.1").exists());
    site.gaitd(["completions", "bash"]).succeeds().prints(&["doctor", "--max-mb"]);
}
