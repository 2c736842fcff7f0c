//! The sample recordings, and the config that enrols them.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn the_sample_config_names_its_two_people_and_not_the_stranger() {
    let sandbox = Sandbox::new();
    sandbox.write("config/samples.toml", include_str!("../../config/samples.toml"));
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/recordings"), sandbox.path("recordings")).unwrap();
    let visits = ["sim-1", "sim-2", "stranger"].map(|name| format!("recordings/visits/{name}.mcap"));
    let replay = ["replay", "--json", "--config", "config/samples.toml", &visits[0], &visits[1], &visits[2]];

    let passages = sandbox.gaitd(replay).succeeds().events("passage");
    let seen: Vec<_> = passages.iter().map(|passage| json!([passage["verdict"], passage["subject"]])).collect();
    assert_eq!(json!(seen), json!([["identified", "sim-1"], ["identified", "sim-2"], ["unknown", null]]));
}
