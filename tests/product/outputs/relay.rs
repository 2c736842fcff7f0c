//! The packaged relay recipe, over the stand-in for gpioset in `tests/rig`.

use std::process::Command;

use rustix::process::Signal;

use super::{await_output, configure, read};
use crate::support::daemon::{Running, eventually, signal};
use crate::support::door::{ADA, ADA_ENTRY, kinect, walk};
use crate::support::{Run, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/relay/gpio-relay");
const INSTALLED: &str = "/usr/lib/gaitd/gpio-relay";
const VERSIONS: [&str; 2] = ["1.6.3", "2.2.1"];
/// Longer than any test waits, so that the pulse never ends by itself.
const ENDLESS: &str = "open_s=99";

/// A site with a relay on line 17, and the packaged settings followed by `more`.
fn wired(version: &str, more: &str) -> Sandbox {
    let site = Sandbox::new();
    let packaged = include_str!("../../../packaging/relay/relay.conf");
    let stand_in = format!("PATH=\"{ROOT}/tests/rig:$PATH\"\nexport GPIOSET_VERSION={version}");
    site.write("relay.conf", format!("{packaged}{stand_in}\nchip=chip\nline=17\n{more}\n"));
    site.write("chip", "");
    site
}

/// The example in the packaged configuration, pointed at the site's files.
fn recipe() -> String {
    let packaged = include_str!("../../../packaging/gaitd.toml");
    let lines = packaged.lines().skip_while(|line| *line != "#[[command]]").take_while(|line| !line.is_empty());
    let entry: String = lines.map(|line| format!("{}\n", &line[1..])).collect();
    entry.replace(INSTALLED, PROGRAM).replace("\"]", "\", \"relay.conf\"]")
}

fn relay(site: &Sandbox, action: &str) -> Run {
    Run::of(Command::new(PROGRAM).args([action, "relay.conf"]).current_dir(site.path("")))
}

/// Each level that the line has changed to.
fn levels(site: &Sandbox) -> String {
    let mut levels: Vec<_> =
        read(site, "chip").lines().map(|line| line.strip_prefix("17 ").unwrap().to_owned()).collect();
    levels.dedup();
    levels.concat()
}

#[track_caller]
fn await_levels(site: &Sandbox, wanted: &str) {
    eventually(wanted, || (levels(site) == wanted).then_some(()));
}

/// Waits until the door is unlocked, and gives the processes of gpioset and of the relay's program.
fn await_open(site: &Sandbox) -> [u32; 2] {
    eventually("the door to open", || levels(site).ends_with('1').then_some(()));
    let holder = read(site, "chip.holder");
    let processes: Vec<_> = holder.split_whitespace().map(|pid| pid.parse().unwrap()).collect();
    processes.try_into().unwrap()
}

#[test]
fn the_relay_opens_and_locks_with_either_gpioset_and_either_polarity() {
    for version in VERSIONS {
        for (polarity, wanted) in [("no", "10"), ("yes", "01")] {
            let site = wired(version, &format!("open_s=1\nactive_low={polarity}"));
            relay(&site, "open").succeeds();
            assert_eq!(levels(&site), wanted);
        }
    }
}

#[test]
fn a_mistake_in_the_relays_settings_is_named_and_drives_no_line() {
    let mistakes = [("line=", "set line"), ("open_s=0", "open_s"), ("active_low=1", "yes or no"), ("chip=x", "'x'")];
    for (mistake, said) in mistakes {
        let site = wired(VERSIONS[1], mistake);
        relay(&site, "open").exits(1).says(&[said]);
        assert_eq!(levels(&site), "");
    }
}

#[test]
fn the_door_locks_whichever_process_is_killed_and_when_one_hangs() {
    let ends = [
        [Some(Signal::KILL), None],
        [None, Some(Signal::KILL)],
        [Some(Signal::KILL), Some(Signal::KILL)],
        [Some(Signal::STOP), Some(Signal::STOP)],
    ];
    for version in VERSIONS {
        for signals in ends {
            let site = wired(version, ENDLESS);
            let timeout_s = if signals[0] == Some(Signal::STOP) { 5 } else { 300 };
            configure(&site, &format!("{}timeout_s = {timeout_s}\n", recipe()));
            let trial = Running::start(&mut site.command(["outputs", "admit", "relay", "--config", "gaitd.toml"]));
            let [gpioset, program] = await_open(&site);
            // Stopped first, the program cannot react to one signal before it gets the other.
            signals[1].inspect(|_| signal(program, Signal::STOP));
            signals[0].inspect(|&end| signal(gpioset, end));
            signals[1].inspect(|&end| signal(program, end));
            trial.finish().exits(1);
            assert_eq!(levels(&site), "10", "{version} {signals:?}");
        }
    }
}

#[needs(kinect)]
#[test]
fn the_door_locks_when_the_daemon_starts_stops_or_is_killed() {
    let (site, rig) = (wired(VERSIONS[0], ENDLESS), kinect());
    site.record_ada();
    configure(&site, &format!("{}timeout_s = 300\n{ADA_ENTRY}", recipe()));
    let open_door = |levels_at_start| {
        let daemon = site.daemon(Some(&rig));
        await_levels(&site, levels_at_start);
        site.await_frames(1);
        rig.play(walk(ADA, 0).frames());
        (daemon, await_open(&site))
    };
    site.write("chip", "17 1\n");
    let (daemon, _) = open_door("10");
    daemon.stop().succeeds();
    assert_eq!(levels(&site), "1010");

    // What systemd does when the daemon dies: it kills the rest, and runs the drop-in's command.
    site.write("chip", "");
    let (daemon, [_, program]) = open_door("0");
    drop(daemon);
    rustix::process::kill_process_group(rustix::process::Pid::from_raw(program.cast_signed()).unwrap(), Signal::KILL)
        .unwrap();
    let drop_in = include_str!("../../../systemd/gpio-relay.conf");
    let action = drop_in.lines().find_map(|line| line.strip_prefix(&format!("ExecStopPost={INSTALLED} "))).unwrap();
    assert_eq!(levels(&site), "01");
    relay(&site, action).succeeds();
    assert_eq!(levels(&site), "010");
}

#[needs(kinect)]
#[test]
fn a_failure_to_lock_is_reported_and_tried_again() {
    let (site, rig) = (Sandbox::new(), kinect());
    let entry = "[[command]]\nrun = [\"touch\", \"jammed\"]\nevents = [\"sensor\"]\n\
                 after = [\"sh\", \"-c\", \"test ! -e jammed && touch locked\"]\n";
    configure(&site, entry);
    let _daemon = site.daemon(Some(&rig));
    eventually("the first locking", || std::fs::remove_file(site.path("locked")).ok());
    rig.fail("unplugged");
    let status = await_output(&site, "command", "state", "failing");
    assert!(status["fault"].as_str().unwrap().contains("`after` failed"), "{status}");
    await_output(&site, "command", "delivered", 1);

    std::fs::remove_file(site.path("jammed")).unwrap();
    await_output(&site, "command", "state", "working");
    assert!(site.path("locked").exists());
}
