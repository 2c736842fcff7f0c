//! Requests to a daemon on loopback: hosts, origins, tokens, cursors, queries, edits and badge claims.
//!
//! An input is a request with bare line feeds and no `Content-Length`, in which `TOKEN` stands for the operator's.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use gait_source::PngFolderWriter;
use gaitd::config::Config;
use gaitd::daemon::http::{HttpRequest, Role};
use gaitd::daemon::{Daemon, Handle};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;

use super::{Target, recording};

const CONFIG: &str = "source = { kind = 'replay', recordings = ['room'], repeat = true }\nhttp.listen = '127.0.0.1:0'";
/// A request that is left unfinished gets no answer. Under the tests, a busy machine must not look like that.
const PATIENCE: Duration = Duration::from_millis(if cfg!(fuzzing) { 30 } else { 30_000 });

pub struct Http {
    handle: Handle,
    runtime: Runtime,
    address: SocketAddr,
    token: String,
    requests: u32,
}

impl Target for Http {
    fn new(folder: &Path) -> Self {
        recording::write(PngFolderWriter::create(&folder.join("room"), recording::CAMERA).unwrap());
        fs::write(folder.join("gaitd.toml"), CONFIG).unwrap();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let daemon = runtime.block_on(Daemon::new(Config::load(&folder.join("gaitd.toml")).unwrap())).unwrap();
        let handle = daemon.handle();
        runtime.spawn(daemon.run());
        let address = handle.lasting_console_link().unwrap().split('/').nth(2).unwrap().parse().unwrap();
        let token = handle.http(&HttpRequest::Token(Role::Operator)).unwrap();
        Self { handle, runtime, address, token, requests: 0 }
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let request = |line: &str, headers: &str, body: &str| {
            let usual = "Host: localhost\nAuthorization: Bearer TOKEN\nContent-Type: application/json";
            format!("{line} HTTP/1.1\n{usual}{headers}\n\n{body}").into_bytes()
        };
        vec![
            request("GET /api/v1/subjects", "\nOrigin: http://localhost\nSec-Fetch-Site: same-origin", ""),
            request("GET /api/v1/passages?limit=5&subject=ada&since=2030-01-01T00:00:00Z&verdict=unknown", "", ""),
            request("GET /api/v1/passages.csv?limit=5&until=2030-01-01T00:00:00Z", "", ""),
            request("GET /api/v1/audit?limit=5", "", ""),
            request("GET /api/v1/events?explain=true", "\nLast-Event-ID: 01890a5d-ac96-774b-bcce-b302099a8057", ""),
            request("POST /api/v1/claims", "", r#"{"subject": "ada"}"#),
            request("POST /api/v1/session", "", ""),
            request("PATCH /api/v1/subjects/ad%61", "", r#"{"name": null, "expires": "2030-01-01T00:00:00Z"}"#),
            request("POST /api/v1/enrolment", "", r#"{"id": "ada", "walks": 3, "details": {"name": "Ada"}}"#),
            request("DELETE /api/v1/enrolment", "", ""),
        ]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let text = String::from_utf8_lossy(input);
        let (head, body) = text.split_once("\n\n").unwrap_or((&text, ""));
        let head = head.replace('\n', "\r\n").replace("TOKEN", &self.token);
        let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.requests += 1;
        let answer = self.runtime.block_on(async { tokio::time::timeout(PATIENCE, self.status(&request)).await });
        let Ok(Ok(status)) = answer else { return false };
        assert_ne!(status, 500);
        let is_private = head.split(' ').nth(1).is_some_and(|path| path.starts_with("/api/"));
        assert!(!is_private || head.contains(&self.token) || status >= 400, "{status} without a token");
        // These come from a route, and so from past the guard and the parsers.
        matches!(status, 200..300 | 404 | 409)
    }
}

impl Http {
    async fn status(&self, request: &str) -> std::io::Result<u16> {
        // Each request comes from a loopback address of its own, so that it is parsed rather than rationed.
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::from(0x7f00_0001 + self.requests % 0xffff), 0).into())?;
        let (mut stream, mut start) = (socket.connect(self.address).await?, [0; "HTTP/1.1 200".len()]);
        stream.set_zero_linger()?;
        stream.write_all(request.as_bytes()).await?;
        stream.read_exact(&mut start).await?;
        Ok(String::from_utf8_lossy(&start[9..]).parse().unwrap())
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        self.handle.stop();
    }
}
