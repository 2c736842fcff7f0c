//! Keeps the fuzz targets building, and their seeds valid.

#[path = "../../fuzz/src/targets/mod.rs"]
pub mod targets;

use targets::Target;

use crate::support::Sandbox;

fn accepts_its_seeds<T: Target>() {
    let sandbox = Sandbox::new();
    let mut target = T::new(&sandbox.path(""));
    for (number, seed) in target.seeds().iter().enumerate() {
        assert!(target.run(seed), "seed {number}");
    }
    assert!(!target.run(b"\0\0\0"));
}

macro_rules! seeds_of {
    ($($test:ident: $target:ident),*) => {$(
        #[test]
        fn $test() {
            accepts_its_seeds::<targets::$target>();
        }
    )*};
}

seeds_of!(backup: Backup, bag: Bag, config: Config, control: Control, frames: Frames, http: Http, index: Index, kinect: Kinect, walk: Walk);
