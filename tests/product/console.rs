//! The console in a real browser. `console/test/journey.js` drives it, and asks for the walks that it needs.

use std::path::Path;
use std::process::Command;

use crate::support::api::{ANY_PORT, AWKWARD};
use crate::support::daemon::Running;
use crate::support::door::{ADA, PATIENT_KINECT, kinect, walk};
use crate::support::{Sandbox, assert_declared};

const CHROMIUM: &str = "/usr/bin/chromium";

/// Node, with one of the scripts of `console/test` and the browser for it to drive.
pub fn journey(script: &str) -> Command {
    assert_declared("chromium");
    let mut node = Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("console/test").join(script)).arg(CHROMIUM);
    node
}

#[needs(chromium, kinect)]
#[test]
fn an_operator_enrols_recognises_and_erases_someone() {
    let rig = kinect();
    let site = Sandbox::new();
    site.write("gaitd.toml", format!("door = \"{AWKWARD}\"\n{ANY_PORT}{PATIENT_KINECT}"));
    let daemon = site.daemon(Some(&rig));
    let links = ["console", "console --read-only"].map(|command| site.admin(command).succeeds().stdout);

    let mut browser = Running::start(journey("journey.js").arg(AWKWARD).args(links));
    while let Some(number) = browser.await_event("cue")["walk"].as_u64() {
        rig.play(walk(ADA, number).frames());
    }
    browser.finish().succeeds();

    assert!(site.gallery().is_empty());
    let run = daemon.stop().succeeds();
    assert_eq!(run.events("admit").iter().map(|admit| &admit["subject"]).collect::<Vec<_>>(), [AWKWARD]);
}
