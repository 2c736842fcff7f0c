//! Finds a bag's depth topic, and the calibration that goes with it.

use std::collections::BTreeMap;

use gait_core::Intrinsics;

use super::messages::{CameraInfo, DepthImage, MessageType, NANOSECONDS};
use super::stream::{BagMessage, MessageStream};
use crate::recording::Next;
use crate::{FileFault, SourceError};

/// How long after the first depth image the other topics have to appear: once it has a calibration, and until then.
const WAIT_NS: (u64, u64) = (NANOSECONDS / 4, 3 * NANOSECONDS);
/// The same limit in messages, for a bag whose clock stands still.
const MAX_WAIT_MESSAGES: usize = 2000;
/// Of each kind. A rig has a few for each camera.
const MAX_TOPICS: usize = 100;

/// The topic to replay.
pub(super) struct DepthTopic {
    pub name: String,
    pub size: (usize, usize),
    pub intrinsics: Option<Intrinsics>,
}

#[derive(PartialEq)]
struct Images {
    frame_id: String,
    size: (usize, usize),
}

#[derive(Default)]
struct TopicSurvey {
    /// Topics whose images could be depth.
    images: BTreeMap<String, Images>,
    /// The other image topics, and why they will not do.
    refused: BTreeMap<String, String>,
    cameras: BTreeMap<String, CameraInfo>,
}

/// Reads the start of a bag, and picks the `wanted` topic or else the likeliest.
pub(super) fn choose(mut stream: MessageStream, wanted: Option<&str>) -> Result<DepthTopic, SourceError> {
    let (mut survey, mut damage) = (TopicSurvey::default(), None);
    let (mut best, mut found_ns, mut waited) = (None, None, 0);
    while waited < MAX_WAIT_MESSAGES {
        let message = match stream.next() {
            Ok(Next::Frame(message)) => message,
            Ok(Next::Damaged(error)) => {
                damage.get_or_insert(error);
                continue;
            }
            Ok(Next::End) => break,
            // Blank frames can use up the allowance, which replay will renew with each.
            Err(SourceError::File { fault: FileFault::Expands, .. }) if best.is_some() => break,
            Err(error) => return Err(error),
        };
        if survey.note(&message) {
            best = survey.best(wanted);
        }
        if let Some(topic) = &best {
            let since_ns = message.log_time_ns.saturating_sub(*found_ns.get_or_insert(message.log_time_ns));
            if since_ns > if topic.intrinsics.is_some() { WAIT_NS.0 } else { WAIT_NS.1 } {
                break;
            }
            waited += 1;
        }
    }
    let Some(topic) = best else {
        let fault = if stream.blocks.cut.is_empty() { survey.no_depth(wanted) } else { FileFault::Truncated };
        return Err(damage.unwrap_or_else(|| fault.at(stream.path())));
    };
    if wanted.is_none()
        && survey.images.keys().filter(|name| name.contains("depth")).count() != 1
        && survey.images.len() > 1
    {
        let (path, name) = (stream.path().display(), &topic.name);
        tracing::warn!("{path}: reading {name}, of several topics; to read another, set `topic` in recording.toml");
    }
    Ok(topic)
}

/// Files `value` under the message's topic, if there is room. Gives whether that changed anything.
fn keep<T: PartialEq>(topics: &mut BTreeMap<String, T>, message: &BagMessage, value: T) -> bool {
    let is_news = topics.get(message.topic).map_or(topics.len() < MAX_TOPICS, |known| *known != value);
    if is_news {
        topics.insert(message.topic.into(), value);
    }
    is_news
}

impl TopicSurvey {
    /// Whether the message can have changed which topic is best.
    fn note(&mut self, message: &BagMessage) -> bool {
        if message.kind == MessageType::CameraInfo {
            return CameraInfo::parse(message.data).is_ok_and(|camera| keep(&mut self.cameras, message, camera));
        }
        let why = match DepthImage::parse(message.kind, message.data) {
            Ok(DepthImage { header, size, .. }) => {
                return keep(&mut self.images, message, Images { frame_id: header.frame_id.into(), size });
            }
            Err(FileFault::Encoding(encoding)) => encoding,
            Err(fault) => fault.to_string(),
        };
        keep(&mut self.refused, message, why);
        false
    }

    /// Infrared images have the same encoding as depth, and depth that was moved to the colour camera has more holes.
    fn best(&self, wanted: Option<&str>) -> Option<DepthTopic> {
        let is_infrared = |name: &str| name.split(['/', '_']).any(|word| word == "ir" || word.starts_with("infra"));
        let allowed = |name: &str| wanted.map_or_else(|| !is_infrared(name), |wanted| wanted == name);
        let rank = |name: &str| (!name.contains("depth"), name.contains("aligned") || name.contains("registered"));
        let (name, images) = self.images.iter().filter(|(name, _)| allowed(name)).min_by_key(|(name, _)| rank(name))?;
        Some(DepthTopic { name: name.clone(), size: images.size, intrinsics: self.calibration(name, images) })
    }

    /// By ROS convention a camera's info lies beside its images. Failing that, it names the same optical frame.
    fn calibration(&self, topic: &str, images: &Images) -> Option<Intrinsics> {
        let closeness = |(name, camera): &(&String, &CameraInfo)| {
            let namespace = name.trim_end_matches(|c| c != '/');
            let same_frame = !images.frame_id.is_empty() && camera.frame_id == images.frame_id;
            (if topic.starts_with(namespace) { 1 + namespace.len() } else { 0 }, same_frame)
        };
        let closest = self.cameras.iter().max_by_key(closeness).filter(|camera| closeness(camera) > (0, false))?;
        closest.1.intrinsics(images.size)
    }

    fn no_depth(&self, wanted: Option<&str>) -> FileFault {
        let refused = self.refused.iter().map(|(name, why)| format!("{name} ({why})"));
        let topics: Vec<String> = self.images.keys().cloned().chain(refused).collect();
        let seen = if topics.is_empty() { "none".into() } else { topics.join(", ") };
        FileFault::NoDepthTopic { wanted: wanted.unwrap_or("any topic").into(), seen }
    }
}
