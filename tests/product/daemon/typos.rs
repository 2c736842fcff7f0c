//! A mistake in the configuration file, while its daemon is running.

use crate::support::Sandbox;
use crate::support::api::ANY_PORT;
use crate::support::daemon::eventually;
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};

#[test]
fn no_mistake_in_the_file_keeps_a_command_from_its_daemon() {
    let site = Sandbox::with_people(&PEOPLE[..1]);
    let good = format!("state_dir = \"kept\"\n{ANY_PORT}{EMPTY_ROOM}{}", entry(PEOPLE[0]));
    site.write("gaitd.toml", &good);
    let daemon = site.daemon(None);
    let mistakes = [("repeat", "repaet"), ("[source]", "[source"), ("state_dir", "stat_dir"), ("kept\"", "kept")];
    for (right, wrong) in mistakes {
        site.write("gaitd.toml", good.replace(right, wrong));
        site.admin("status").succeeds().says(&["keeps its earlier configuration", "line"]);
        site.admin("token").succeeds();
        site.admin("subject disable ada-example").succeeds().prints(&["disabled"]);
        site.admin("subject enable ada-example").succeeds().prints(&["active"]);
    }
    site.admin("reload").exits(2).says(&["nothing was reloaded", "line 1"]);
    daemon.await_log("the reload failed");
    let api = site.api(&daemon, "read-only");
    eventually("the metric", || api.call("GET /metrics").text().contains("gaitd_reload_failed 1").then_some(()));

    // Another file's daemon is never taken for this one's, and with none running the mistake is an error.
    site.write("other.toml", good.replace("repeat", "repaet"));
    site.gaitd(["status", "--config", "other.toml"]).exits(2).says(&["repaet"]);
    daemon.stop().succeeds();
    site.admin("status").exits(2).says(&["line 1"]);
}
