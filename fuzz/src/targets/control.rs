//! The control socket's framing: a request, a stream of frames, or a file in blocks.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use gait_core::Intrinsics;
use gait_store::{Edit, Key, PassageQuery};
use gaitd::config::Config;
use gaitd::daemon::control::{Connection, Request, receive_file};
use gaitd::daemon::gallery::{GalleryRequest, Order, Query};
use gaitd::daemon::{Tap, Tapped};
use serde_json::json;

use super::{Target, seed};

/// What a socket holds with no one reading it.
const MAX_BYTES: usize = 64 << 10;

pub struct Control {
    config: Config,
    listener: UnixListener,
}

impl Target for Control {
    fn new(folder: &Path) -> Self {
        let listener = UnixListener::bind(folder.join("control.sock")).unwrap();
        Self { config: Config { state_dir: folder.into(), ..Config::default() }, listener }
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let line = |message| json!({ "Ok": message }).to_string() + "\n";
        let edit = Edit { name: Some(None), expires: Some("2030-01-01T00:00:00Z".parse().ok()), ..Edit::default() };
        let requests = [
            GalleryRequest::Query(Query::Passages(PassageQuery::default())),
            GalleryRequest::Query(Query::Health(self.config.recognition)),
            GalleryRequest::Order(Order::Edit("ada".parse().unwrap(), edit)),
            GalleryRequest::Order(Order::RotateKey(Some(Key::generate()))),
            GalleryRequest::Backup(String::from("seven wet stairs").try_into().unwrap()),
        ];
        let frame = line(json!(Tapped::Frame((0.5, Intrinsics::kinect(2, 2))))) + &line(json!(8)) + "12345678";
        let frames = frame + &line(json!(Tapped::<()>::Missed(2))) + &line(json!(Tapped::<()>::End));
        let requests = requests.map(|request| seed(0, line(json!(Request::Gallery(request)))));
        [&requests[..], &[seed(1, frames), seed(2, line(json!(3)) + "abc" + &line(json!(0)))]].concat()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, body)) = input.split_first().filter(|_| input.len() <= MAX_BYTES) else { return false };
        if way % 3 == 1 {
            let (tap, _peer) = (Tap::open(&self.config).unwrap(), self.answer(body));
            return read_frames(tap);
        }
        let mut connection = Connection::request(&self.config.state_dir, &Request::Status).unwrap().unwrap();
        let _peer = self.answer(body);
        if way % 3 == 2 {
            let mut file = Vec::new();
            let length = receive_file(&mut connection, &mut file);
            return length.inspect(|&length| assert!(length == file.len() as u64 && file.len() < body.len())).is_ok();
        }
        let Ok(request) = connection.receive::<Request>() else { return false };
        // A number too large for its field becomes null, which is then refused.
        if let Ok(again) = serde_json::from_value::<Request>(json!(request)) {
            assert_eq!(json!(again), json!(request));
        }
        true
    }
}

impl Control {
    fn answer(&self, bytes: &[u8]) -> UnixStream {
        let (mut peer, _) = self.listener.accept().unwrap();
        peer.write_all(bytes).and_then(|()| peer.shutdown(Shutdown::Write)).unwrap();
        peer
    }
}

fn read_frames(mut tap: Tap) -> bool {
    loop {
        match tap.read() {
            Ok(Tapped::Frame(frame)) => {
                assert_eq!(frame.depth_mm.dim(), (frame.intrinsics.height, frame.intrinsics.width));
                assert!(frame.time_s.is_finite() && !frame.pixels().is_empty());
            }
            Ok(Tapped::End) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}
