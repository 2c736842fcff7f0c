//! Has the tests compiled again, and so their needs looked for again, once something has been installed.

use std::path::Path;

fn main() {
    for path in ["/var/lib/dpkg/status", "../../console", "../../target/venv/bin"] {
        // Cargo takes a missing path to have changed at every build.
        if Path::new(path).exists() {
            println!("cargo::rerun-if-changed={path}");
        }
    }
}
