//! Our files in other people's readers, and theirs in ours.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::frames::{ramp, read_all, write_folder};

#[needs(python)]
#[test]
fn python_mcap_and_rosbags_read_our_files() {
    let (sandbox, frames) = (Sandbox::new(), ramp(5));
    write_folder(&sandbox.path("walk"), &frames);
    sandbox.gaitd(["convert", "walk", "walk.mcap"]).succeeds();
    let run = sandbox.python("read_mcap.py", &["walk.mcap"]);
    let expected = json!({
        "stamps_ns": [0, 40_000_000, 80_000_000, 120_000_000, 160_000_000],
        "pixels": frames.iter().map(gait_core::Frame::pixels).collect::<Vec<_>>(),
        "k": [30.0, 0.0, 15.5, 0.0, 31.0, 12.0, 0.0, 0.0, 1.0],
    });
    assert_eq!(run.json(), json!([expected, expected]));
}

#[needs(python)]
#[test]
fn we_read_what_rosbags_mcap_and_numpy_write() {
    let sandbox = Sandbox::new();
    sandbox.python("write_recordings.py", &[]);
    let bags = ["plain", "plain/plain.mcap", "zstd", "big-endian", "metres", "png", "inverse", "several", "split"];
    let files = ["lz4.mcap", "unchunked.mcap", "arrays/u2.npy", "arrays/big.npy", "arrays/i8.npy", "arrays/f4.npy"];
    for name in bags.into_iter().chain(files) {
        assert!(read_all(&sandbox.path(name)) == ramp(12), "{name}");
        assert_eq!(sandbox.gaitd(["inspect", "--json", name]).succeeds().json()["frames"], 12);
    }

    sandbox.gaitd(["inspect", "several"]).says(&["reading /camera/depth/image_raw", "set `topic`"]);
    sandbox.write("several/recording.toml", "topic = '/camera/aligned_depth_to_color/image_raw'");
    assert_eq!(read_all(&sandbox.path("several"))[0].pixels()[1], 2002);

    for (name, phrases) in [
        ("colour", ["/camera/color/image_raw (rgb8)", "record a 16UC1"]),
        ("sqlite", ["SQLite", "ros2 bag convert"]),
        ("arrays/u1.npy", ["of type |u1", "uint16"]),
        ("arrays/rgb.npy", ["of shape (24,32,3)", "frames by rows by columns"]),
        ("arrays/fortran.npy", ["Fortran order", "C-ordered"]),
        ("arrays/float-mm.npy", ["implausible", "units_per_metre"]),
    ] {
        sandbox.gaitd(["inspect", name]).exits(1).says(&[name]).says(&phrases);
    }
}
