//! What the sensor sees now: a picture, and where on it the lane and the people are.
//!
//! A client asks for each picture when it has shown the last, so a slow one simply gets fewer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use gait_core::Frame;
use gait_core::scene::{Floor, Lane, Projection};
use gait_core::walker::{Activity, Track};
use gait_eval::picture;
use nalgebra::Vector3;
use ndarray::Array2;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::time::timeout;
use uuid::Uuid;

use super::{ApiState, Result, State};
use crate::daemon::core::Core;

/// However many are watching, pictures are made no more often than this.
const EVERY: Duration = Duration::from_millis(60);
const FRAME_WITHIN: Duration = Duration::from_secs(1);
/// A point nearer than this to the sensor's plane has no place in the image.
const NEAREST_MM: f32 = 100.0;
const HALF_SHOULDERS_M: f32 = 0.36;

/// The latest view as JSON, or `None` if no frame came, and when it was finished.
#[derive(Default)]
pub struct Viewfinder(Mutex<Option<(Instant, Option<Bytes>)>>);

/// A column and a row of the frame.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(min_items = 2, max_items = 2))]
struct Pixel([f32; 2]);

/// A frame, and where on it the lane and the people are.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = View))]
struct LiveView {
    width: usize,
    height: usize,
    /// The frame as a picture.
    #[cfg_attr(test, schema(content_encoding = "base64", content_media_type = "image/png"))]
    png: String,
    floor: Option<Floor>,
    /// The lane's corners.
    lane: Vec<Pixel>,
    /// A line across it at each whole metre.
    marks: Vec<Mark>,
    people: Vec<SeenPerson>,
}

/// A line across the lane.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Mark {
    range_m: u8,
    ends: [Pixel; 2],
}

/// Someone in view.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct SeenPerson {
    track: u64,
    range_m: f32,
    motion: Activity,
    /// The top left and bottom right of a box around them.
    corners: [Pixel; 2],
    /// The id of their passage, once they have one.
    passage: Option<Uuid>,
}

/// What is taken from the core, to be drawn elsewhere.
struct Glimpse {
    frame: Arc<Frame>,
    floor: Option<Floor>,
    lane: Lane,
    people: Vec<(Track, Array2<bool>, Option<Uuid>)>,
}

/// See what the sensor sees
#[cfg_attr(test, utoipa::path(
    get, path = "/api/v1/view", operation_id = "view",
    security(("token" = ["operator"])),
    responses(
        (status = 200, description = "The next frame.", body = LiveView),
        (status = 204, description = "No frame came within a second."),
    ),
))]
pub async fn show(api: State) -> Result<Response> {
    let asked = Instant::now();
    let mut latest = api.viewfinder.0.lock().await;
    let view = match &*latest {
        Some((made, view)) if *made >= asked => view.clone(),
        earlier => {
            let since_last = earlier.as_ref().map_or(EVERY, |(made, _)| made.elapsed());
            tokio::time::sleep(EVERY.saturating_sub(since_last)).await;
            let view = capture(&api).await?;
            latest.insert((Instant::now(), view)).1.clone()
        }
    };
    Ok(match view {
        Some(json) => ([(header::CONTENT_TYPE, "application/json")], json).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

async fn capture(api: &ApiState) -> Result<Option<Bytes>> {
    let mut frames = api.engine.frames();
    let Ok(Ok(frame)) = timeout(FRAME_WITHIN, frames.recv()).await else { return Ok(None) };
    let glimpse = api.engine.with_core(|core| Glimpse::take(core, newest(frame, frames))).await?;
    let json = api.context.in_background(move || serde_json::to_vec(&glimpse.draw())).await;
    Ok(Some(json.expect("a view has text keys").into()))
}

/// On the core's thread, this is the frame that the pipeline saw last.
fn newest(mut frame: Arc<Frame>, mut later: Receiver<Arc<Frame>>) -> Arc<Frame> {
    loop {
        match later.try_recv() {
            Ok(next) => frame = next,
            Err(TryRecvError::Lagged(_)) => {}
            Err(_) => return frame,
        }
    }
}

impl Glimpse {
    fn take(core: &mut Core, frame: Arc<Frame>) -> Self {
        let pipeline = core.pipeline();
        let (floor, lane) = (pipeline.floor(), pipeline.settings().lane);
        let seen: Vec<_> = pipeline.people().map(|track| (track.clone(), pipeline.mask(&frame, track))).collect();
        let judged = |(track, mask): (Track, _)| {
            let passage = core.passage_of(track.id);
            (track, mask, passage)
        };
        Self { floor, lane, people: seen.into_iter().map(judged).collect(), frame }
    }

    fn draw(self) -> LiveView {
        let Self { frame, floor, lane, people } = self;
        let projection = floor.map(|floor| Projection::new(&frame.intrinsics, &floor));
        let pixel = |x_m, y_m, z_m| {
            let (column, row, depth_mm) = projection?.pixel(Vector3::new(x_m, y_m, z_m));
            (depth_mm > NEAREST_MM).then_some(Pixel([column.round(), row.round()]))
        };
        let across = |z_m| Some([pixel(lane.left_m, 0.0, z_m)?, pixel(lane.right_m, 0.0, z_m)?]);
        let ends = across(lane.near_m).zip(across(lane.far_m));
        let metres = lane.near_m.ceil() as u8..=lane.far_m as u8;
        let person = |(track, _, passage): &(Track, _, _)| {
            let (x_m, z_m, top_m) = (track.sighting.position_m.x, track.sighting.position_m.y, track.sighting.top_m);
            let corners = [pixel(x_m - HALF_SHOULDERS_M, top_m + 0.05, z_m)?, pixel(x_m + HALF_SHOULDERS_M, 0.0, z_m)?];
            Some(SeenPerson {
                track: track.id,
                range_m: track.range_m(),
                motion: track.motion(),
                corners,
                passage: *passage,
            })
        };
        let masks: Vec<_> = people.iter().map(|(_, mask, _)| mask).collect();
        LiveView {
            width: frame.intrinsics.width,
            height: frame.intrinsics.height,
            png: BASE64_STANDARD.encode(picture::live_png(&frame, projection.as_ref(), &masks)),
            floor,
            lane: ends.map(|(near, far)| vec![near[0], near[1], far[1], far[0]]).unwrap_or_default(),
            marks: metres.filter_map(|range_m| Some(Mark { range_m, ends: across(range_m.into())? })).collect(),
            people: people.iter().filter_map(person).collect(),
        }
    }
}
