//! The figures of `docs/daemon.md` and `docs/mounting.md`. These print what they find, and run only when asked for.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Params, Recogniser};
use gait_sim::{Mount, Person, Route, Scene, Walker};
use gait_source::disparity::TICKS_PER_S;
use gait_store::Store;
use gaitd::config::Config;
use rayon::prelude::*;

use crate::support::Sandbox;
use crate::support::daemon::eventually;
use crate::support::door::{ADA, ADA_ENTRY, STRANGER, kinect, walk};
use crate::support::gallery::multiply;

/// The time that a process's threads have spent on a processor.
fn processor_time(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let stats = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

#[needs(kinect)]
#[test]
#[ignore = "a measurement"]
fn idle_processor_use() {
    let (rig, site) = (kinect(), Sandbox::new());
    site.write("gaitd.toml", "");
    let daemon = site.daemon(Some(&rig));
    site.await_frames(90);
    let processes = [daemon.pid(), daemon.children()[0]];
    let frames = || site.status()["frames"].as_f64().unwrap();
    let (frames_before, before, start) = (frames(), processes.map(processor_time), Instant::now());
    std::thread::sleep(Duration::from_secs(30));
    let seconds = start.elapsed().as_secs_f64();
    let [own, child] = [0, 1].map(|at| (processor_time(processes[at]) - before[at]).as_secs_f64() / seconds * 100.0);
    let rate = (frames() - frames_before) / seconds;
    println!("at {rate:.1} frames a second: daemon {own:.2}%, capture process with the driver {child:.2}% of a core");
}

#[needs(kinect)]
#[test]
#[ignore = "a measurement"]
fn event_latency() {
    let (rig, site) = (kinect(), Sandbox::new());
    let mut config = String::new();
    for person in (0..=30).filter(|&person| person != STRANGER) {
        (0..4).for_each(|number| site.record(&format!("{person}/{number}.mcap"), &walk(person, number)));
        config += &format!("[[subject]]\nid = \"p{person}\"\nrecordings = [\"{person}/*\"]\n");
    }
    site.write("gaitd.toml", config);
    let mut daemon = site.daemon(Some(&rig));
    site.await_frames(30);

    let mut latencies_ms = Vec::new();
    for number in 4..34 {
        let scene = walk([ADA, STRANGER][number as usize % 2], number);
        let frames = rig.report("sent").len() + scene.frames().len();
        rig.play(scene.frames());
        let decided_s = daemon.await_event("passage")["decided_s"].as_f64().unwrap();
        let read_s = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        let sent = eventually("the walk's end", || Some(rig.report("sent")).filter(|sent| sent.len() == frames));
        let sent_s = sent.iter().find_map(|line| {
            let (ticks, sent_s) = line.split_once(' ')?;
            ((ticks.parse::<f64>().ok()? / TICKS_PER_S - decided_s).abs() < 0.001)
                .then(|| sent_s.parse::<f64>().ok())?
        });
        latencies_ms.push((read_s - sent_s.expect("the deciding frame is one of the walk's")) * 1e3);
        site.await_frames(30);
    }
    latencies_ms.sort_by(f64::total_cmp);
    println!("from the deciding frame's first packet to the event on standard output, in ms: {latencies_ms:.1?}");
}

#[test]
#[ignore = "a measurement"]
fn shortest_lane() {
    const PEOPLE: u64 = 60;
    let nobody = Arc::new(Recogniser::fit(Params::default(), Vec::new()));
    for height_m in [0.6, 1.2, 2.2, 2.8] {
        let shares = [3.0, 3.25, 3.5, 3.75, 4.0, 4.5].map(|from_m| {
            let is_acquired = |&person: &u64| {
                let pace = [0.8, 1.0, 1.0, 1.25][person as usize % 4];
                let walker = Walker::new(&Person::new(person), 0, 0).pace(pace).route(Route::approach(from_m));
                let scene = Scene { mount: Mount::at(height_m), ..Scene::new(person, [walker]) };
                let mut pipeline = Pipeline::new(Settings::default(), nobody.clone());
                matches!(&gait_sim::walks(&scene, &mut pipeline)[..], [walked] if walked.sample.is_some())
            };
            format!("{from_m} m: {}", (0..PEOPLE).into_par_iter().filter(is_acquired).count())
        });
        println!("sensor at {height_m} m, walks acquired of {PEOPLE}: {}", shares.join(", "));
    }
}

#[needs(kinect)]
#[test]
#[ignore = "a measurement"]
fn frames_through_a_full_refit() {
    let (rig, site) = (kinect(), Sandbox::new());
    site.record_ada();
    site.write("gaitd.toml", ADA_ENTRY);
    let mut daemon = site.daemon(Some(&rig));
    // Behind the daemon's back, so that the reload has every walk to measure.
    multiply(&mut Store::open(&Config::load(&site.path("gaitd.toml")).unwrap().for_store()).unwrap(), "ada", 1000);
    rig.play((3..7).flat_map(|number| walk(ADA, number).frames()));
    daemon.await_event("passage");
    let (before, start) = (site.status(), Instant::now());
    site.admin("reload").succeeds();
    let (took, after) = (start.elapsed(), site.status());
    let gain = |count: &str| after[count].as_u64().unwrap() - before[count].as_u64().unwrap();
    println!("{} frames and {} passages in {took:.1?}", gain("frames"), gain("passages"));
    assert_eq!((gain("subjects"), gain("dropped_frames"), gain("sensor_losses")), (999, 0, 0));
}
