//! What months at a door would do. The long forms are ignored by default; `docs/daemon.md` gives their commands.

use std::fs;
use std::time::{Duration, Instant};

use gait_sim::Scene;
use rustix::process::Signal;

use crate::support::Sandbox;
use crate::support::daemon::{Running, eventually, signal};
use crate::support::door::{ADA, ADA_ENTRY, STRANGER, empty_room, kinect, walk};
use crate::support::rig::Rig;

/// Each fault, and the reason that the daemon should give. The driver meets some only while it starts.
const FAULTS: [(&str, &str); 11] = [
    ("unplugged", "driver_error"),
    ("quiet", "no_frames"),
    ("refused", "no_frames"),
    ("unanswered", "no_frames"),
    ("bad-calibration", "driver_error"),
    ("lose-six", "no_frames"),
    ("denied", "driver_error"),
    ("crash", "capture_failed"),
    ("killed", "capture_failed"),
    ("stopped", "no_frames"),
    ("daemon-frozen", "no_frames"),
];
const AT_START: [&str; 3] = ["unanswered", "bad-calibration", "denied"];

fn resident_kb(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn descriptors(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

/// Brings a fault about, lets it pass, and gives the time from then until frames flowed again.
fn suffer(fault: &str, reason: &str, rig: &Rig, daemon: &mut Running) -> Duration {
    let child = daemon.children()[0];
    match fault {
        "killed" => signal(child, Signal::KILL),
        "stopped" => signal(child, Signal::STOP),
        "daemon-frozen" => {
            signal(daemon.pid(), Signal::STOP);
            std::thread::sleep(Duration::from_millis(1500));
            signal(daemon.pid(), Signal::CONT);
        }
        _ => rig.fail(fault),
    }
    if AT_START.contains(&fault) {
        signal(child, Signal::KILL);
        assert_eq!(daemon.await_event("sensor")["state"], "lost");
        // For a hang, this is the worst moment to heal: the whole of the start's allowance is still to run.
        eventually(fault, || rig.report("met").iter().any(|met| met == fault).then_some(()));
    } else {
        assert_eq!(daemon.await_event("sensor")["reason"], reason, "{fault}");
    }
    rig.heal();
    let healed = Instant::now();
    assert_eq!(daemon.await_event("sensor")["state"], "back", "{fault}");
    healed.elapsed()
}

/// Gives the slowest recovery from each kind of fault.
fn run_of_faults(count: usize) -> [Duration; FAULTS.len()] {
    let (rig, site) = (kinect(), Sandbox::new());
    site.write("gaitd.toml", "");
    let mut daemon = site.daemon(Some(&rig));
    site.await_frames(10);
    let (pid, mut slowest) = (daemon.pid(), [Duration::ZERO; FAULTS.len()]);
    let (descriptors_before, mut before_kb) = (descriptors(pid), resident_kb(pid));
    for (number, (kind, (fault, reason))) in FAULTS.iter().enumerate().cycle().take(count).enumerate() {
        slowest[kind] = slowest[kind].max(suffer(fault, reason, &rig, &mut daemon));
        assert_eq!(daemon.children().len(), 1, "after {fault}");
        if number == 1 {
            before_kb = resident_kb(pid);
        }
    }
    site.await_frames(10);
    eventually("the descriptors to be closed", || (descriptors(pid) <= descriptors_before).then_some(()));
    let after_kb = resident_kb(pid);
    println!("{count} faults: {descriptors_before} -> {} descriptors, {before_kb} -> {after_kb} kB", descriptors(pid));
    // The allowance is a full queue of frames, which a busy machine can cause.
    assert!(after_kb < before_kb + 12_000, "{before_kb} kB grew to {after_kb} kB");
    let log = daemon.stop().succeeds().stderr;
    assert!(log.matches("trying again").count() <= 10, "{log}");
    slowest
}

#[needs(kinect)]
#[test]
fn frames_flow_again_after_every_kind_of_fault() {
    run_of_faults(FAULTS.len());
}

#[needs(kinect)]
#[test]
#[ignore = "takes minutes, and needs a quiet machine"]
fn two_hundred_faults() {
    let slowest = run_of_faults(200);
    FAULTS.iter().zip(slowest).for_each(|((fault, _), time)| println!("{fault:16} {time:.2?}"));
    assert!(slowest.iter().all(|&time| time < Duration::from_secs(5)));
}

/// Writes one unbroken recording in which Ada and a stranger come by in turn, and gives the frames in each round.
fn record_busy_door(site: &Sandbox, frames: u64) -> u64 {
    let walkers = [(ADA, 0.5), (STRANGER, 6.0)].map(|(who, at_s)| walk(who, 3).walkers.remove(0).delay_s(at_s));
    let scene = Scene { walkers: walkers.into(), seconds: None, ..empty_room() };
    for (number, frame) in scene.frames().enumerate() {
        let pixels = frame.pixels().iter().flat_map(|depth_mm| depth_mm.to_be_bytes());
        site.write(
            format!("busy/{number}.pgm"),
            b"P5 640 480 65535\n".iter().copied().chain(pixels).collect::<Vec<_>>(),
        );
    }
    let round = scene.frames().len() as u64;
    let lines = (0..frames).map(|number| format!("{:.4} {}.pgm\n", number as f64 / 30.0, number % round));
    site.write("busy/depth.txt", lines.collect::<String>());
    round
}

/// Runs the daemon over that at full speed, and compares early memory with late.
fn soak(frames: u64, samples: u64) {
    let site = Sandbox::new();
    site.record_ada();
    // The margin keeps the daemon running until the last sample has been taken.
    let round = record_busy_door(&site, frames + 100_000);
    let source = "[source]\nkind = \"replay\"\nrecordings = [\"busy\"]\npaced = false\n";
    site.write("gaitd.toml", format!("{source}{ADA_ENTRY}"));
    let daemon = site.daemon(None);

    let sample = |number| {
        while site.status()["frames"].as_u64().unwrap() < number * frames / samples {
            std::thread::sleep(Duration::from_micros(frames / 2).max(Duration::from_millis(50)));
        }
        resident_kb(daemon.pid())
    };
    let memory_kb: Vec<_> = (1..=samples).map(sample).collect();
    let quarters: Vec<_> = memory_kb.chunks(memory_kb.len() / 4).map(|part| *part.iter().max().unwrap()).collect();
    let status = site.status();
    println!("{} frames, {} passages; peak kB in each quarter: {quarters:?}", status["frames"], status["passages"]);
    let [frames, passages] = ["frames", "passages"].map(|key| status[key].as_u64().unwrap());
    assert!(passages.abs_diff(2 * frames / round) <= 1, "{passages} passages in rounds of {round} frames");
    assert!(quarters[3] < quarters[0].max(quarters[1]) + 16_000, "{memory_kb:?}");
    daemon.stop().succeeds();
}

#[test]
fn memory_stays_flat() {
    soak(2400, 8);
}

#[test]
#[ignore = "takes several minutes"]
fn a_million_frames() {
    soak(1_000_000, 200);
}
