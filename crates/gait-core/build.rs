//! Fingerprints the code that measures a walk, so that stored samples are never compared with those of other code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fs, io};

/// Everything that a `Sample` depends on.
const MEASURING: &[&str] = &[
    "src/gait",
    "src/walker/surface.rs",
    "src/recognition/cues.rs",
    "src/recognition/features.rs",
    "src/recognition/prior.bin",
    "src/recognition/prior.rs",
    "src/recognition/sample.rs",
    "src/recognition/signs.rs",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in MEASURING {
        println!("cargo::rerun-if-changed={path}");
        digest(path.into(), &mut hasher)?;
    }
    println!("cargo::rustc-env=GAITD_MEASURING={:016x}", hasher.finish());
    Ok(())
}

fn digest(path: PathBuf, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.into_iter().try_for_each(|path| digest(path, hasher))
}
