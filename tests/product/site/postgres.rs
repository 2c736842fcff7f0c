//! A throw-away PostgreSQL, set up as `docs/site.md` says, and a cable to it that a test can cut.

use std::fmt::Display;
use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Signal, geteuid};

use crate::support::daemon::{Running, eventually, signal};
use crate::support::tls::{certify, own_loopback};
use crate::support::{Run, Sandbox, assert_declared};

pub const PASSWORD: &str = "correct-horse-battery";
const PORT: u16 = 25432;
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    programs: PathBuf,
    pub folder: Sandbox,
    pub address: SocketAddr,
    server: Option<Running>,
}

impl Postgres {
    /// A running server with an empty database.
    pub fn new() -> Self {
        assert_declared("postgres");
        let initdb = glob::glob("/usr/lib/postgresql/*/bin/initdb").unwrap().flatten().last();
        let programs = initdb.expect("postgresql is installed").parent().unwrap().into();
        let (folder, host) = (Sandbox::new(), own_loopback());
        certify(&folder, host);
        if geteuid().is_root() {
            for name in ["", "host.key", "host.pem"] {
                chown(folder.path(name), Some(NOBODY), None).unwrap();
            }
        }
        let mut postgres = Self { programs, folder, address: (host, PORT).into(), server: None };
        let initdb = "-D data -U postgres --no-sync --no-locale -E UTF8 --auth-local trust --auth-host scram-sha-256";
        Run::of(postgres.program("initdb").args(initdb.split(' '))).succeeds();
        postgres.folder.write("data/pg_hba.conf", "local all all trust\nhost gaitd gaitd 127.0.0.0/8 scram-sha-256\n");
        postgres.start(false);
        postgres.psql("postgres", &["-c", &format!("CREATE ROLE gaitd LOGIN PASSWORD '{PASSWORD}'")]);
        postgres.psql("postgres", &["-c", "CREATE DATABASE gaitd"]);
        postgres.sql("REVOKE ALL ON DATABASE gaitd FROM PUBLIC; GRANT CONNECT ON DATABASE gaitd TO gaitd");
        postgres.empty();
        postgres
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command.current_dir(self.folder.path("")).env_clear().env("PGHOST", self.folder.path(""));
        command.env("PGPORT", PORT.to_string()).env("PGUSER", "postgres");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn start(&mut self, with_tls: bool) {
        let (host, folder) = (self.address.ip(), self.folder.path(""));
        let tls = format!("-c ssl={with_tls} -c ssl_cert_file=../host.pem -c ssl_key_file=../host.key");
        let settings = format!("-D data -h {host} -F -c shared_buffers=16MB {tls} -k");
        let server = Running::start(self.program("postgres").args(settings.split(' ')).arg(folder));
        server.await_log("ready to accept connections");
        self.server = Some(server);
    }

    /// Stops it as a crash would.
    pub fn crash(&mut self) {
        if let Some(server) = self.server.take() {
            signal(server.pid(), Signal::QUIT);
            server.finish();
        }
    }

    #[track_caller]
    fn psql(&self, database: &str, args: &[&str]) -> String {
        let mut psql = self.program("psql");
        Run::of(psql.args(["-XqAt", "-v", "ON_ERROR_STOP=1", database]).args(args)).succeeds().stdout.trim().into()
    }

    /// Runs statements as the server's owner, and gives what they print.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.psql("gaitd", &["-c", &format!("SET search_path = gaitd; {sql}")])
    }

    /// Waits until a query gives this answer.
    #[track_caller]
    pub fn await_answer(&self, query: &str, answer: impl Display) {
        eventually(query, || (self.sql(query) == answer.to_string()).then_some(()));
    }

    pub fn dump(&self) -> String {
        Run::of(self.program("pg_dump").args(["--clean", "--if-exists", "gaitd"])).succeeds().stdout
    }

    /// No door may be connected.
    pub fn restore(&self, dump: &str) {
        self.folder.write("dump.sql", dump);
        self.psql("gaitd", &["-f", "dump.sql"]);
    }

    /// No door may be connected.
    pub fn empty(&self) {
        self.sql("DROP SCHEMA IF EXISTS gaitd CASCADE; CREATE SCHEMA gaitd AUTHORIZATION gaitd");
    }

    /// The URL of its Unix socket.
    pub fn socket_url(&self) -> String {
        format!("postgresql://gaitd@/gaitd?host={}&port={PORT}", self.folder.path("").display())
    }

    /// The certificate of the authority that signed the server's.
    pub fn authority(&self) -> Vec<u8> {
        fs::read(self.folder.path("ca.pem")).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Whole,
    Cut,
    /// Connections break at random: in the middle of a write, or between a commit and its answer.
    Frayed,
    /// The connections that are open stay so, and carry nothing more. New ones work.
    Swallowing,
    /// It carries this many kilobits a second each way.
    Slow(u32),
}

/// Carries one door's connections to the server.
pub struct Cable {
    pub address: SocketAddr,
    state: Arc<Mutex<(Wire, Vec<TcpStream>)>>,
}

impl Cable {
    pub fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let cable =
            Self { address: listener.local_addr().unwrap(), state: Arc::new(Mutex::new((Wire::Whole, Vec::new()))) };
        let state = cable.state.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let (wire, open) = &mut *state.lock().unwrap();
                let Some(far) = (*wire != Wire::Cut).then(|| TcpStream::connect(server).ok()).flatten() else {
                    continue;
                };
                let was_swallowing = *wire == Wire::Swallowing;
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, state) = (from.try_clone().unwrap(), to.try_clone().unwrap(), state.clone());
                    std::thread::spawn(move || carry(&from, &to, || state.lock().unwrap().0, was_swallowing));
                }
                open.extend([near, far]);
            }
        });
        cable
    }

    pub fn set(&self, new: Wire) {
        let (wire, open) = &mut *self.state.lock().unwrap();
        *wire = new;
        if new == Wire::Cut {
            open.drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
        }
    }
}

fn trickle(mut to: &TcpStream, bytes: &[u8], kbit_s: u32) -> std::io::Result<()> {
    bytes.chunks(1500).try_for_each(|packet| {
        std::thread::sleep(Duration::from_millis(8 * packet.len() as u64) / kbit_s);
        to.write_all(packet)
    })
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, wire: impl Fn() -> Wire, was_swallowing: bool) {
    let (mut buffer, _) = (vec![0; 1 << 16], to.set_nodelay(true));
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        match wire() {
            Wire::Swallowing if !was_swallowing => {}
            Wire::Frayed if rand::random_ratio(1, 60) => break,
            Wire::Slow(kbit_s) if trickle(to, &buffer[..length], kbit_s).is_err() => break,
            Wire::Slow(_) => {}
            _ if to.write_all(&buffer[..length]).is_err() => break,
            _ => {}
        }
    }
    if was_swallowing || wire() != Wire::Swallowing {
        let _ = [from, to].map(|stream| stream.shutdown(Shutdown::Both));
    }
}
