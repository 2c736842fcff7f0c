//! A client of the daemon's API. It speaks HTTP/1.0, in which a body simply runs to the end of the connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::Sandbox;
use super::daemon::Running;

/// Every kind of character that means something in a page, a path, a query, a topic or a spreadsheet.
pub const AWKWARD: &str = "<b>O'Neil/#+,=1";
pub const AWKWARD_IN_URL: &str = "%3Cb%3EO%27Neil%2F%23%2B%2C%3D1";
/// The daemons of other tests come and go on the usual port.
pub const ANY_PORT: &str = "[http]\nlisten = \"127.0.0.1:0\"\n";

#[derive(Clone)]
pub struct Api {
    pub address: String,
    headers: Vec<(String, String)>,
    /// What this client and its copies have asked and been told.
    exchanges: Arc<Mutex<Vec<Value>>>,
}

impl Running {
    /// Where it says that its API is.
    pub fn url(&self) -> String {
        self.log().split_once("API are at ").unwrap().1.split_whitespace().next().unwrap().into()
    }
}

impl Sandbox {
    pub fn token(&self, role: &str) -> String {
        self.admin(&format!("token {role}")).succeeds().stdout.trim().into()
    }

    /// A client of the daemon of `gaitd.toml`, with a role's token.
    pub fn api(&self, daemon: &Running, role: &str) -> Api {
        let address = daemon.url().replace("http://", "");
        let headers = vec![("host".into(), address.clone())];
        Api { address, headers, exchanges: Arc::default() }.bearing(&self.token(role))
    }
}

impl Api {
    /// A copy that sends this header, or leaves it out if the value is empty.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut copy = self.clone();
        copy.headers.retain(|(other, _)| other != name);
        copy.headers.extend((!value.is_empty()).then(|| (name.into(), value.into())));
        copy
    }

    pub fn bearing(&self, secret: &str) -> Self {
        self.with("authorization", &format!("Bearer {secret}"))
    }

    /// Sends a request such as `GET status`, and reads nothing. Paths start at `/api/v1/`.
    pub fn begin(&self, request: &str, body: &str) -> TcpStream {
        let (method, path) = split(request);
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let about = format!("content-type: application/json\r\ncontent-length: {}\r\n", body.len());
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}{about}\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, request: &str, body: impl std::fmt::Display) -> Reply {
        let (reply, (method, path)) = (Reply::read(self.begin(request, &body.to_string())), split(request));
        let (status, kind, body) = (reply.status, reply.header("content-type"), reply.text());
        let exchange = json!({ "method": method, "path": path, "status": status, "type": kind, "body": body });
        self.exchanges.lock().unwrap().push(exchange);
        reply
    }

    pub fn call(&self, request: &str) -> Reply {
        self.send(request, "")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}")).is(200).json()
    }

    /// Opens the event stream, and returns once it is subscribed.
    #[track_caller]
    pub fn events(&self, query: &str) -> Events {
        let mut stream = BufReader::new(self.begin(&format!("GET events{query}"), ""));
        Reply::head(&mut stream).is(200);
        Events { stream, last_id: String::new(), exchanges: self.exchanges.clone() }
    }

    /// Checks everything that the daemon has answered against its own OpenAPI document.
    #[track_caller]
    pub fn check_conformance(&self, site: &Sandbox) {
        site.write("openapi.json", self.call("GET openapi.json").is(200).body);
        site.write("exchanges.json", json!(*self.exchanges.lock().unwrap()).to_string());
        site.python("check_api.py", &["openapi.json", "exchanges.json"]);
    }
}

fn split(request: &str) -> (&str, String) {
    let (method, path) = request.split_once(' ').unwrap();
    (method, if path.starts_with('/') { path.into() } else { format!("/api/v1/{path}") })
}

pub struct Reply {
    pub status: u16,
    headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn read(stream: TcpStream) -> Self {
        let mut stream = BufReader::new(stream);
        let mut reply = Self::head(&mut stream);
        let length = reply.header("content-length").parse().unwrap_or(u64::MAX);
        stream.take(length).read_to_end(&mut reply.body).unwrap();
        reply
    }

    fn head(stream: &mut impl BufRead) -> Self {
        let headers: Vec<_> = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        Self { status: headers[0][9..12].parse().unwrap(), headers, body: Vec::new() }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    /// Asserts that this is an error whose detail has `phrase`.
    #[track_caller]
    pub fn refuses(self, status: u16, phrase: &str) {
        super::assert_contains(self.is(status).json()["detail"].as_str().unwrap(), &[phrase]);
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// An event stream, which yields each event's data.
pub struct Events {
    stream: BufReader<TcpStream>,
    pub last_id: String,
    exchanges: Arc<Mutex<Vec<Value>>>,
}

impl Events {
    /// The events up to the mark that follows those that were missed.
    pub fn backlog(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.message().unwrap()).collect()
    }

    /// The next message that is not a heartbeat, and its data if it has any.
    fn message(&mut self) -> Option<Option<Value>> {
        let (mut data, mut has_id) = (None, false);
        for line in (&mut self.stream).lines().map(Result::unwrap) {
            match line.split_once(": ") {
                Some(("id", id)) => (self.last_id, has_id) = (id.into(), true),
                Some(("data", json)) => data = Some(serde_json::from_str::<Value>(json).unwrap()),
                None if line.is_empty() && has_id => {
                    self.exchanges.lock().unwrap().extend(data.iter().map(|event| json!({ "event": event })));
                    return Some(data);
                }
                _ => {}
            }
        }
        None
    }
}

impl Iterator for Events {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        std::iter::from_fn(|| self.message()).flatten().next()
    }
}
