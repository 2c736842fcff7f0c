//! The whole pipeline, on a floor and boxes. A box has no gait, so its walks are followed and then refused.

use super::test_frames::{BOX_HEIGHT_M, FLOOR, frame, slide};
use super::*;

/// A pipeline that has seen the empty room.
fn pipeline() -> Pipeline {
    let mut pipeline = Pipeline::new(Settings::default(), Arc::default());
    assert_eq!(push(&mut pipeline, &[]), []);
    pipeline
}

fn push(pipeline: &mut Pipeline, boxes_m: &[(f32, f32)]) -> Vec<Event> {
    pipeline.push(&frame(pipeline.summary().frames as usize, boxes_m))
}

/// Moves one box along the sensor's axis.
fn follow(pipeline: &mut Pipeline, path_m: impl Iterator<Item = f32>) -> Vec<Event> {
    path_m.flat_map(|z_m| push(pipeline, &[(0.0, z_m)])).collect()
}

fn reasons(events: Vec<Event>) -> Vec<Option<Reason>> {
    events.into_iter().filter_map(Event::into_identification).map(|walk| walk.decision.reason()).collect()
}

#[test]
fn an_empty_room_has_a_floor_and_no_one_in_it() {
    let mut pipeline = pipeline();
    let floor = pipeline.floor().unwrap();
    assert!((floor.height_m - FLOOR.height_m).abs() < 0.01 && floor.up().angle(&FLOOR.up()) < 0.005, "{floor:?}");
    assert_eq!(pipeline.finish(), [Event::Ended]);
    assert_eq!(pipeline.summary().to_string(), "no one was seen in the lane");
}

#[test]
fn a_frame_with_no_readings_has_no_floor() {
    let mut pipeline = Pipeline::new(Settings::default(), Arc::default());
    assert_eq!(pipeline.push(&Frame::blank(frame(0, &[]).intrinsics)), []);
    assert_eq!(pipeline.floor(), None);
    assert_eq!((pipeline.summary().frames, pipeline.summary().frames_with_floor), (1, 0));
}

#[test]
fn a_box_is_found_where_it_stands_unless_that_is_outside_the_lane() {
    let mut pipeline = pipeline();
    pipeline.set_settings(Settings { lane: Lane { left_m: -0.5, ..Lane::default() }, ..Settings::default() });
    push(&mut pipeline, &[(0.8, 4.0), (-1.0, 4.0)]);
    let people: Vec<_> = pipeline.people().map(|track| &track.sighting).collect();
    let [sighting] = people[..] else { panic!("{people:?}") };
    assert!((sighting.position_m - nalgebra::Vector2::new(0.8, 4.0)).norm() < 0.1, "{sighting:?}");
    assert!((sighting.top_m - BOX_HEIGHT_M).abs() < 0.05, "{sighting:?}");
}

#[test]
fn a_box_put_down_near_the_door_is_furniture() {
    let mut pipeline = pipeline();
    assert_eq!(follow(&mut pipeline, std::iter::repeat_n(3.0, 15)), []);
    assert_eq!(pipeline.people().map(Track::is_furniture).collect::<Vec<_>>(), [true]);
}

#[test]
fn an_approach_with_no_steps_is_refused_once() {
    let mut pipeline = pipeline();
    assert_eq!(follow(&mut pipeline, slide(5.0, 2.0)), []);
    assert_eq!(pipeline.crowd().visitors()[0].progress(), Progress::Arrived);
    let events = follow(&mut pipeline, slide(2.0, 1.0));
    assert!(matches!(reasons(events)[..], [Some(Reason::TooFewCycles | Reason::Occluded)]));
    assert_eq!(pipeline.finish(), [Event::Ended]);
}

#[test]
fn turning_back_abandons_an_approach() {
    let events = follow(&mut pipeline(), slide(5.5, 3.5).chain(slide(3.5, 5.0)));
    assert_eq!(reasons(events), [Some(Reason::Abandoned)]);
}

#[test]
fn a_frame_from_the_past_interrupts_an_approach() {
    let mut pipeline = pipeline();
    follow(&mut pipeline, slide(5.5, 3.5));
    let events = pipeline.push(&frame(0, &[]));
    assert_eq!(events.last(), Some(&Event::Interrupted));
    assert_eq!(reasons(events), [Some(Reason::Interrupted)]);
    assert_eq!(pipeline.crowd().visitors()[0].progress(), Progress::Gone);
}

#[test]
fn two_who_approach_side_by_side_are_each_reported_as_accompanied() {
    let mut pipeline = pipeline();
    for z_m in slide(5.5, 3.0) {
        push(&mut pipeline, &[(-0.45, z_m), (0.45, z_m)]);
    }
    let walks = pipeline.finish().into_iter().filter_map(Event::into_identification);
    assert_eq!(walks.map(|walk| (walk.number, walk.accompanied)).collect::<Vec<_>>(), [(1, true), (2, true)]);
}
