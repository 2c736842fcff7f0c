//! The console in a real browser. `console/test/journey.js` drives it, and asks for the walks that it needs.

use std::path::Path;
use std::process::Command;

use crate::support::api::{ANY_PORT, AWKWARD};
use crate::support::daemon::Running;
use crate::support::door::{ADA, PATIENT_KINECT, kinect, walk};
use crate::support::{Sandbox, have_tool};

const CHROMIUM: &str = "/usr/bin/chromium";

#[test]
fn an_operator_enrols_recognises_and_erases_someone() {
    let console = Path::new(env!("CARGO_MANIFEST_DIR")).join("console");
    let is_installed = console.join("node_modules").exists() && Path::new(CHROMIUM).exists();
    let (true, Some(rig)) = (have_tool("chromium, with `npm ci` run in console/", is_installed), kinect()) else {
        return;
    };
    let site = Sandbox::new();
    site.write("gaitd.toml", format!("door = \"{AWKWARD}\"\n{ANY_PORT}{PATIENT_KINECT}"));
    let daemon = site.daemon(Some(&rig));
    let links = ["console", "console --read-only"].map(|command| site.admin(command).succeeds().stdout);

    let mut journey = Command::new("node");
    journey.arg(console.join("test/journey.js")).args([CHROMIUM, AWKWARD]).args(links);
    let mut browser = Running::start(&mut journey);
    while let Some(number) = browser.await_event("cue")["walk"].as_u64() {
        rig.play(walk(ADA, number).frames());
    }
    browser.finish().succeeds();

    assert!(site.gallery().is_empty());
    let run = daemon.stop().succeeds();
    assert_eq!(run.events("admit").iter().map(|admit| &admit["subject"]).collect::<Vec<_>>(), [AWKWARD]);
}
