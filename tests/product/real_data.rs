//! Recordings from real sensors.

use crate::support::{Sandbox, assert_near, shared_data};

#[test]
fn a_fakenect_dump_has_the_right_depths_and_times() {
    let Some(dump) = shared_data("fakenect") else { return };
    let found = Sandbox::new().gaitd(["inspect", "--json", &dump]).succeeds().json();
    assert_eq!(
        (&found["format"], &found["frames"], &found["skipped_frames"]),
        (&"fakenect".into(), &20.into(), &0.into())
    );
    assert_near(&found["duration_s"], 19.0 * 2_002_155.0 / 60e6, 1e-6);
}

#[test]
fn a_mask_beside_the_depth_is_no_frame() {
    let Some(folder) = shared_data("biwi-frame") else { return };
    let sandbox = Sandbox::new();
    for path in [format!("{folder}/000_000000-b_8349124_depth.pgm"), folder] {
        let found = sandbox.gaitd(["inspect", "--json", &path]).succeeds().prints(&["\"width\":640"]).json();
        assert_eq!((&found["frames"], &found["skipped_frames"]), (&1.into(), &0.into()));
    }
}
