//! `gaitd doctor`

use std::collections::BTreeMap;

use gait_sim::{Furniture, Mount, Scene};

use crate::support::door::{PATIENT_KINECT, empty_room, kinect};
use crate::support::rig::Rig;
use crate::support::{Run, Sandbox, assert_contains};

/// Each check's outcome, finding and remedy.
fn examine(site: &Sandbox, rig: Option<&Rig>, status: i32) -> BTreeMap<String, String> {
    let mut command = site.command(["doctor", "--config", "gaitd.toml", "--json", "--root", "."]);
    rig.map(|rig| rig.attach(&mut command));
    let finding = |line: &str| {
        let finding: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| finding[key].as_str().unwrap_or_default().to_owned();
        (text("check"), format!("{}: {} {}", text("outcome"), text("found"), text("remedy")))
    };
    Run::of(&mut command).exits(status).stdout.lines().map(finding).collect()
}

/// A site whose sysfs shows one part of a Kinect.
fn site_with(product: &str, power: &str) -> Sandbox {
    let site = Sandbox::new();
    site.write("gaitd.toml", PATIENT_KINECT);
    add_part(&site, "1-2", &[("idProduct", product), ("devnum", "7"), ("power/control", power)]);
    site
}

fn add_part(site: &Sandbox, place: &str, attributes: &[(&str, &str)]) {
    for (name, value) in [("idVendor", "045e"), ("busnum", "1")].iter().chain(attributes) {
        site.write(format!("sys/bus/usb/devices/{place}/{name}"), format!("{value}\n"));
    }
}

#[needs(kinect)]
#[test]
fn a_later_model_goes_by_the_serial_number_that_selects_it() {
    let rig = kinect();
    rig.plug_in("1473");
    let site = Sandbox::new();
    add_part(&site, "1-1.1", &[("idProduct", "02ad"), ("devnum", "3"), ("serial", "of another Kinect")]);
    add_part(&site, "1-2.1", &[("idProduct", "02ad"), ("devnum", "6"), ("serial", "RIG0000000000001")]);
    add_part(&site, "1-2.2", &[("idProduct", "02ae"), ("devnum", "7"), ("serial", "0000000000000000")]);
    site.write("dev/bus/usb/001/007", "");
    site.write("gaitd.toml", PATIENT_KINECT);
    let findings = examine(&site, Some(&rig), 1);
    assert_contains(&findings["permissions"], &["failure", "001/006"]);

    let serial = findings["usb"].split_whitespace().last().unwrap();
    site.write("dev/bus/usb/001/006", "");
    site.write("gaitd.toml", format!("{PATIENT_KINECT}serial = \"{serial}\"\nled = true\n"));
    let findings = examine(&site, Some(&rig), 0);
    assert_contains(&findings["frames"], &["ok"]);
}

#[needs(kinect)]
#[test]
fn a_healthy_door_passes_with_or_without_its_daemon() {
    let rig = kinect();
    let site = site_with("02ae", "on");
    site.write("dev/bus/usb/001/007", "");
    let alone = examine(&site, Some(&rig), 0);
    let daemon = site.daemon(Some(&rig));
    let mut beside = examine(&site, None, 0);
    daemon.stop().succeeds();

    assert_contains(&alone["daemon"], &["not running"]);
    assert_contains(&beside["daemon"], &["ok: running"]);
    assert_contains(&beside.remove("gallery").unwrap(), &["warning", "enrol"]);
    for findings in [alone, beside] {
        assert!(findings.values().all(|finding| finding.starts_with("ok")), "{findings:#?}");
        assert_contains(&findings["frames"], &["30.0 a second"]);
        let height_m: f32 = findings["floor"].split(' ').nth(1).unwrap().parse().unwrap();
        assert!((height_m - Mount::default().height_m).abs() < 0.03, "{height_m}");
        assert_contains(&findings["walk"], &["full view"]);
    }
}

#[needs(kinect)]
#[test]
fn faults_of_the_bus_get_their_remedies() {
    let rig = kinect();
    rig.fail("unplugged");
    assert_contains(&examine(&site_with("02b0", "on"), Some(&rig), 1)["power"], &["failure", "12 V", "mains adapter"]);
    assert_contains(&examine(&site_with("02c4", "on"), Some(&rig), 1)["usb"], &["failure", "Xbox One"]);
    assert_contains(&examine(&site_with("0745", "on"), Some(&rig), 1)["usb"], &["failure", "no Kinect"]);

    rig.fail("denied");
    let site = site_with("02bf", "auto");
    site.write("sys/bus/usb/devices/1-2/1-2:1.0/bInterfaceNumber", "00");
    std::os::unix::fs::symlink("../drivers/kinect", site.path("sys/bus/usb/devices/1-2/1-2:1.0/driver")).unwrap();
    let findings = examine(&site, Some(&rig), 1);
    assert_contains(&findings["permissions"], &["failure", "001/007", "group gaitd"]);
    assert_contains(&findings["kernel driver"], &["warning", "blacklist gspca_kinect"]);
    assert_contains(&findings["autosuspend"], &["warning", "udev"]);
    assert_contains(&findings["frames"], &["failure", "Could not open camera"]);

    site.write("gaitd.toml", "[kinect]\nlibrary = \"absent.so\"\n");
    assert_contains(&examine(&site, None, 1)["library"], &["failure", "libfreenect0.5"]);
}

#[test]
fn a_bad_mounting_gets_its_remedy() {
    let mut blocked = empty_room();
    blocked.room.as_mut().unwrap().furniture.push(Furniture::standing(0.0, 3.4, [0.8, 1.1, 0.4]));
    let steep = Scene { mount: Mount { pitch_deg: 35.0, ..Mount::at(2.2) }, ..empty_room() };
    let mut slow = Scene { seconds: Some(0.5), ..empty_room() };
    slow.sensor.fps = 10.0;
    let cases = [
        (blocked, "walk", "stands in the lane at 3."),
        (steep, "walk", "set the pitch"),
        (slow, "frames", "10.0 a second"),
        (Scene { room: None, ..empty_room() }, "floor", "tilt the sensor down"),
    ];
    for (scene, check, phrase) in cases {
        let site = Sandbox::new();
        site.record("view.mcap", &scene);
        site.write("gaitd.toml", "[source]\nkind = \"replay\"\nrecordings = [\"view.mcap\"]\npaced = false\n");
        assert_contains(&examine(&site, None, 1)[check], &["failure", phrase]);
    }
}
