//! People who walk up to a door, and whom it lets in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Sandbox;
use super::daemon::Running;

/// A daemon sees each of the [visits](Sandbox::film_visits) once, and ends.
pub const ONCE: &str = "[source]\nkind = 'replay'\nrecordings = ['visits/*']\npaced = false\n";
/// It sees them again and again.
pub const FOR_EVER: &str = "[source]\nkind = 'replay'\nrecordings = ['visits/*']\npaced = false\nrepeat = true\n";

fn admitted(passages: &[Value]) -> Vec<String> {
    let admits = passages.iter().filter(|passage| passage["admit"] == true);
    let ids: BTreeSet<_> = admits.map(|passage| passage["subject"].as_str().unwrap().to_owned()).collect();
    ids.into_iter().collect()
}

impl Sandbox {
    /// A walk of each of these people that no test enrols.
    pub fn film_visits(&self, ids: &[&str]) {
        ids.iter().for_each(|id| self.save_walk(&format!("visits/{id}.mcap"), id, 4));
    }

    /// Whom a daemon admits that starts now and sees the visits [`ONCE`].
    #[track_caller]
    pub fn admitted_after_start(&self) -> Vec<String> {
        admitted(&self.admin("run --json").succeeds().events("passage"))
    }

    /// Whom a daemon that sees the visits [`FOR_EVER`] admits from now on.
    #[track_caller]
    pub fn admitted_by(&self, daemon: &mut Running) -> Vec<String> {
        let decided = self.status()["passages"].as_u64().unwrap() as usize;
        for _ in daemon.count_events("passage")..decided {
            daemon.await_event("passage");
        }
        let visits = self.path("visits").read_dir().unwrap();
        admitted(&visits.map(|_| daemon.await_event("passage")).collect::<Vec<_>>())
    }
}
