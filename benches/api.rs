//! Times the API's reads from a client's side, with a million logged passages, while the daemon watches a walker.

mod support;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gaitd::config::Config;
use gaitd::daemon::Daemon;
use gaitd::gallery::Store;
use gaitd::simulate::{Person, Scene, Walker};
use gaitd::source::{FrameWriter, McapWriter};
use support::{event_id, fill, id, time, time_reads, timed};

const CONFIG: &str = r#"
source = { kind = "replay", recordings = ["walk.mcap"], repeat = true }
http = { listen = "127.0.0.1:0" }
"#;
/// Keeps within the API's rate limit.
const PAUSE: Duration = Duration::from_millis(2);

/// Each read has a connection of its own.
fn get(address: &str, token: &str, path: &str) -> Result<Vec<u8>> {
    let (mut stream, mut reply) = (TcpStream::connect(address)?, Vec::new());
    let request = format!("GET {path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    stream.read_to_end(&mut reply)?;
    ensure!(reply.starts_with(b"HTTP/1.0 200"), "{}", String::from_utf8_lossy(&reply));
    Ok(reply)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let scene = Scene::new(1, [Walker::new(&Person::new(1), 0, 0)]);
    let mut walk = McapWriter::create(&folder.path().join("walk.mcap"), scene.sensor.intrinsics())?;
    scene.frames().try_for_each(|frame| walk.write(&frame))?;
    walk.finish()?;
    std::fs::write(folder.path().join("gaitd.toml"), CONFIG)?;
    let config = Config::load(&folder.path().join("gaitd.toml"))?;
    timed("fill", || fill(&mut Store::open(&config)?))?;

    let runtime = tokio::runtime::Runtime::new()?;
    let daemon = runtime.block_on(Daemon::new(config))?;
    let (handle, running) = (daemon.handle(), runtime.spawn(daemon.run()));
    let link = handle.lasting_console_link().context("the API is off")?;
    let (address, token) = link.trim_start_matches("http://").split_once("/#login=").context("no token")?;
    let reads = |what, path: fn(i64) -> String| time_reads(what, PAUSE, |n| get(address, token, &path(n)));

    let outcome = (|| {
        reads("the latest 100 passages", |_| "/api/v1/passages".into())?;
        reads("100 before a cursor", |n| format!("/api/v1/passages?before={}", event_id(n)))?;
        reads("100 of one subject", |n| format!("/api/v1/passages?subject={}", id(n)))?;
        reads("100 of a verdict, until a time", |n| format!("/api/v1/passages?verdict=unknown&until={}", time(n)))?;
        reads("one subject", |n| format!("/api/v1/subjects/{}", id(n)))?;
        reads("all 1,000 subjects", |_| "/api/v1/subjects".into())?;
        reads("the audit trail", |_| "/api/v1/audit".into())?;
        reads("the status", |_| "/api/v1/status".into())?;
        reads("the metrics", |_| "/metrics".into())?;
        timed("export the whole log", || get(address, token, "/api/v1/passages.csv").map(drop))
    })();
    handle.stop();
    runtime.block_on(running)??;
    outcome
}
