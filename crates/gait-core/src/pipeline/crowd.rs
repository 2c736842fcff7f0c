//! Everyone before the door: who walks with whom, and who is near enough to go in with someone else.

use super::{Progress, Settings, VisitId, Visitor};
use crate::walker::{Activity, Track, WalkKind};

/// Two people nearer to each other than this are in each other's company.
pub const COMPANY_M: f32 = 2.0;
/// Companions stay so until they are this far apart.
const PARTED_M: f32 = 2.3;
/// Two who walk the same way within this of each other, side by side, are together wherever they are heading.
const ABREAST_M: f32 = 1.5;
/// Courses nearer than the first angle go the same way, and farther apart than the second go different ways.
const SAME_WAY_DEG: f32 = 25.0;
const OTHER_WAY_DEG: f32 = 45.0;
/// A follower who was hidden until the leader arrived has this long from first showing to be found a companion.
const NEWCOMER_S: f64 = 1.0;
/// Someone stepping on the spot counts once they have been seen for this long.
const IN_PLACE_S: f64 = 0.5;
/// A companion who vanished this long before a walker arrived is no longer with them.
const COMPANY_S: f64 = 10.0;
/// Faster than this, someone who is not heading for the door is passing by.
const BRISK_M_S: f32 = 0.6;
/// Someone is waiting once they have kept to one spot for the first time, or stayed in the door's area for the second.
const STILL_S: f64 = 2.0;
const LINGERING_S: f64 = 3.0;
/// Those who have left the view are remembered for this long, which outlasts any wait for a badge.
const MEMORY_S: f64 = 45.0;
/// However many tracks a noisy view makes, no more visitors than this are remembered.
const MOST_VISITORS: usize = 256;
/// At the edge of the view, someone who is walking out of it seems to slow down. So whoever vanishes after less than
/// this on one spot is still moving.
const VANISHING_S: f64 = 1.0;

/// How someone else bears on a walker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// They walked up beside the walker, or just ahead or behind.
    Companion,
    /// They walked up with a companion of the walker, or with one of theirs.
    SameGroup,
    /// They came on their own, and are now near the walker or the door.
    Nearby,
}

/// The people before the sensor, and those who lately were.
#[derive(Debug, Default)]
pub struct Crowd {
    visitors: Vec<Visitor>,
    now_s: f64,
    /// Whether the stream has ended, so that the next frame's people are all new.
    has_ended: bool,
}

impl Crowd {
    /// The seconds of frames so far. Unlike the frames' own times, it runs on from one stream into the next.
    pub fn now_s(&self) -> f64 {
        self.now_s
    }

    /// Everyone remembered, in order of first sight.
    pub fn visitors(&self) -> &[Visitor] {
        &self.visitors
    }

    /// One of them, unless forgotten.
    pub fn get(&self, id: VisitId) -> Option<&Visitor> {
        self.visitors.iter().find(|visitor| visitor.id == id)
    }

    /// Whether anyone walks with this person.
    pub fn is_accompanied(&self, id: VisitId) -> bool {
        self.get(id).is_some_and(|visitor| !visitor.companions.is_empty())
    }

    /// Whether someone other than this person has arrived, and may still be at the door.
    pub(super) fn is_anyone_else_at_door(&self, id: VisitId) -> bool {
        let is_at_door = |other: &Visitor| other.arrived_s.is_some() && self.now_s - other.seen_s < COMPANY_S;
        self.visitors.iter().any(|other| other.id != id && is_at_door(other))
    }

    /// For how long someone has been in the door's area, if they are a person and still there.
    pub fn waited_s(&self, visitor: &Visitor) -> Option<f64> {
        let is_there = visitor.is_tracked && !visitor.track.is_furniture();
        visitor.in_area_s.filter(|_| is_there).map(|since_s| visitor.seen_s - since_s)
    }

    /// Whether more of someone's walk is to be expected, from which they could be recognised.
    pub(crate) fn is_still_walking(&self, visitor: &Visitor, settings: &Settings) -> bool {
        let is_waiting = visitor.track.still_s() >= STILL_S || self.waited_s(visitor) >= Some(LINGERING_S);
        visitor.is_tracked && (settings.walk == WalkKind::InPlace || !is_waiting)
    }

    /// Everyone who could go in if the door opened for `walker`.
    pub(crate) fn company_of<'a>(&'a self, walker: &'a Visitor, settings: &Settings) -> Vec<(&'a Visitor, Tie)> {
        let since_s = walker.arrived_s.unwrap_or(walker.seen_s) - COMPANY_S;
        let mut company: Vec<(&Visitor, Tie)> = Vec::new();
        let is_new = |other: &Visitor, company: &[(&Visitor, Tie)]| {
            other.id != walker.id && company.iter().all(|(listed, _)| listed.id != other.id)
        };
        let mut member = Some(walker);
        let mut tie = Tie::Companion;
        let mut searched = 0;
        while let Some(Visitor { companions, .. }) = member {
            for other in companions.iter().filter_map(|&id| self.get(id)) {
                if other.seen_s > since_s && is_new(other, &company) {
                    company.push((other, tie));
                }
            }
            member = company.get(searched).map(|&(member, _)| member);
            tie = Tie::SameGroup;
            searched += 1;
        }
        // Someone who has only just shown behind one of the group may prove to belong to it.
        for other in self.visitors.iter().filter(|other| self.is_newcomer(other, settings)) {
            let is_behind = |(member, _): &(&Visitor, Tie)| member.is_tracked && gap_m(member, other) <= PARTED_M;
            if is_new(other, &company) && company.iter().any(is_behind) {
                company.push((other, Tie::SameGroup));
            }
        }
        if walker.progress() == Progress::Arrived {
            for other in self.visitors.iter().filter(|other| self.is_nearby(other, walker, settings)) {
                if is_new(other, &company) {
                    company.push((other, Tie::Nearby));
                }
            }
        }
        company
    }

    fn is_newcomer(&self, visitor: &Visitor, settings: &Settings) -> bool {
        visitor.is_tracked && visitor.age_s() <= NEWCOMER_S && !settings.doorway.ignores(visitor.position_m())
    }

    fn is_nearby(&self, other: &Visitor, walker: &Visitor, settings: &Settings) -> bool {
        if other.track.is_furniture() || settings.doorway.ignores(other.position_m()) {
            return false;
        }
        let is_in_view = other.is_in_view(self.now_s);
        if other.arrived_s.is_some() && !is_in_view {
            // The sensor cannot see the door itself. Whoever got there first may have gone in, or away.
            return other.arrived_s >= walker.arrived_s;
        }
        let is_close = other.in_area_s.is_some() || (other.position_m() - walker.position_m()).norm() <= COMPANY_M;
        let is_moving =
            other.track.velocity_m_s.norm() > BRISK_M_S || (!is_in_view && other.track.still_s() < VANISHING_S);
        let is_passing = is_moving && !other.is_bound_for_door(settings) && self.waited_s(other) < Some(LINGERING_S);
        other.is_tracked && is_close && !is_passing
    }

    /// Lets time pass, whether or not the frame shows anyone.
    pub(super) fn advance(&mut self, elapsed_s: f64) {
        self.now_s += elapsed_s;
        if std::mem::take(&mut self.has_ended) {
            self.visitors.iter_mut().for_each(|visitor| visitor.is_tracked = false);
        }
        let mut excess = self.visitors.len().saturating_sub(MOST_VISITORS);
        self.visitors.retain(|visitor| {
            let is_forgotten = !visitor.is_tracked && (excess > 0 || self.now_s - visitor.seen_s > MEMORY_S);
            excess -= usize::from(is_forgotten && excess > 0);
            !is_forgotten
        });
    }

    /// Takes in the tracks as they are after the frame of `frame_s`.
    pub(super) fn follow(&mut self, tracks: &[Track], frame_s: f64, settings: &Settings) {
        for track in tracks.iter().filter(|track| track.seen_s == frame_s) {
            let place = self.visitors.iter().position(|visitor| visitor.id == VisitId::of(track));
            let place = place.unwrap_or_else(|| self.welcome(track));
            self.visitors[place].see(track, self.now_s, settings);
        }
        for visitor in self.visitors.iter_mut().filter(|visitor| visitor.is_tracked) {
            visitor.is_tracked = tracks.iter().any(|track| track.id == visitor.id.track);
            if !visitor.is_in_view(self.now_s) {
                visitor.lose_sight(settings);
            }
        }
        for second in 0..self.visitors.len() {
            if self.visitors[second].is_in_view(self.now_s) {
                (0..second).for_each(|first| self.pair(first, second, settings));
            }
        }
    }

    /// The recording has ended. Those in its last frame stay as they are until another begins.
    pub(super) fn end(&mut self, settings: &Settings) {
        for visitor in self.visitors.iter_mut().filter(|visitor| visitor.is_tracked) {
            visitor.is_tracked = visitor.is_in_view(self.now_s);
            if !visitor.is_tracked {
                visitor.lose_sight(settings);
            }
        }
        self.has_ended = true;
    }

    /// The stream has broken off, and no one is followed any more.
    pub(super) fn interrupt(&mut self) {
        self.visitors.iter_mut().for_each(|visitor| visitor.is_tracked = false);
    }

    /// Adds a visitor for `track`, ends any earlier approach of theirs, and gives the new one's place.
    fn welcome(&mut self, track: &Track) -> usize {
        let mut visitor = Visitor::new(track, self.now_s);
        if let Some(earlier) = self.visitors.iter_mut().find(|other| other.is_tracked && other.id.track == track.id) {
            earlier.is_tracked = false;
            earlier.turn_away();
            earlier.companions.clear();
            visitor.in_area_s = earlier.in_area_s;
            let ended = earlier.id;
            self.visitors.iter_mut().for_each(|other| other.companions.retain(|&id| id != ended));
        }
        self.visitors.push(visitor);
        self.visitors.len() - 1
    }

    /// Makes two visitors companions, or parts them. While either is hidden they stay as they were, so that a follower
    /// cannot shake off the tie by keeping behind the leader.
    fn pair(&mut self, first: usize, second: usize, settings: &Settings) {
        let Ok([one, other]) = self.visitors.get_disjoint_mut([first, second]) else { return };
        if !one.is_in_view(self.now_s) {
            return;
        }
        let are_companions = one.companions.contains(&other.id);
        if are_companions && have_parted(one, other, settings) {
            one.companions.retain(|&id| id != other.id);
            other.companions.retain(|&id| id != one.id);
        } else if !are_companions && walk_together(one, other, settings) && !have_parted(one, other, settings) {
            one.companions.push(other.id);
            other.companions.push(one.id);
        }
    }
}

/// The greater of the distances between two people along the lane and across it.
fn gap_m(one: &Visitor, other: &Visitor) -> f32 {
    (one.position_m() - other.position_m()).abs().max()
}

fn angle_deg(one: &Visitor, other: &Visitor) -> Option<f32> {
    Some(one.course()?.direction.angle(&other.course()?.direction).to_degrees())
}

fn walk_together(one: &Visitor, other: &Visitor, settings: &Settings) -> bool {
    let pair = [one, other];
    if gap_m(one, other) > COMPANY_M {
        return false;
    }
    if settings.walk == WalkKind::InPlace {
        return pair.iter().all(|visitor| visitor.age_s() > IN_PLACE_S);
    }
    // Those who come up to someone already at the door are queueing, and are judged as people nearby.
    let is_queue = pair.iter().any(|one| one.arrived_s.is_some()) && pair.iter().all(|one| one.age_s() > NEWCOMER_S);
    let is_walking_up = |visitor: &&Visitor| visitor.is_approaching() && visitor.track.still_s() < STILL_S;
    let is_same_way = angle_deg(one, other).is_some_and(|angle_deg| angle_deg < SAME_WAY_DEG);
    let are_abreast = is_same_way && (one.position_m().x - other.position_m().x).abs() <= ABREAST_M;
    !is_queue
        && pair.iter().all(is_walking_up)
        && (are_abreast || pair.iter().all(|visitor| visitor.is_bound_for_door(settings)))
}

fn have_parted(one: &Visitor, other: &Visitor, settings: &Settings) -> bool {
    let pair = [one, other];
    let is_exempt = |one: &&Visitor| one.track.is_furniture() || settings.doorway.ignores(one.position_m());
    let has_turned_off = |visitor: &&Visitor| {
        visitor.arrived_s.is_none()
            && visitor.track.motion() != Activity::Standing
            && !visitor.is_bound_for_door(settings)
    };
    let is_other_way = angle_deg(one, other).is_some_and(|angle_deg| angle_deg > OTHER_WAY_DEG);
    pair.iter().any(is_exempt) || gap_m(one, other) > PARTED_M || (is_other_way && pair.iter().any(has_turned_off))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Area;
    use crate::walker::{Sighting, Tracker};

    const FRAME_S: f64 = 0.05;

    #[derive(Default)]
    struct Hall {
        settings: Settings,
        tracker: Tracker,
        crowd: Crowd,
    }

    impl Hall {
        /// Lets `seconds` pass, with people at the x and z that `places_m` gives for the time since the call.
        fn run<const N: usize>(&mut self, seconds: f64, places_m: impl Fn(f32) -> [(f32, f32); N]) {
            for frame in 1..=(seconds / FRAME_S).round() as u32 {
                let places_m = places_m((f64::from(frame) * FRAME_S) as f32);
                self.crowd.advance(FRAME_S);
                self.tracker.update(self.crowd.now_s, &places_m.map(|(x_m, z_m)| Sighting::at(x_m, z_m)));
                self.crowd.follow(self.tracker.tracks(), self.crowd.now_s, &self.settings);
            }
        }

        fn progress(&self) -> Vec<Progress> {
            self.crowd.visitors.iter().map(Visitor::progress).collect()
        }

        /// The tracks that could go in with the first visitor.
        fn company(&self) -> Vec<(u64, Tie)> {
            let company = self.crowd.company_of(&self.crowd.visitors[0], &self.settings);
            company.into_iter().map(|(other, tie)| (other.id.track, tie)).collect()
        }
    }

    #[test]
    fn a_walker_halts_arrives_backs_away_and_is_forgotten() {
        let mut hall = Hall::default();
        hall.run(2.0, |time_s| [(0.0, 6.0 - time_s)]);
        assert_eq!(hall.progress(), [Progress::OnTheWay]);
        hall.run(1.5, |_| [(0.0, 4.0)]);
        assert_eq!(hall.progress(), [Progress::Halted]);
        hall.run(2.0, |time_s| [(0.0, 4.0 - time_s)]);
        assert_eq!(hall.progress(), [Progress::Arrived]);
        hall.run(0.7, |time_s| [(0.0, 2.0 + time_s)]);
        assert_eq!(hall.progress(), [Progress::OnTheWay]);
        hall.run(44.0, |_| []);
        assert_eq!(hall.progress(), [Progress::Gone]);
        hall.run(2.0, |_| []);
        assert_eq!(hall.progress(), []);
    }

    #[test]
    fn someone_who_passes_the_door_does_not_arrive() {
        let mut hall = Hall::default();
        hall.run(4.5, |time_s| [(1.8, 5.0 - time_s)]);
        assert!(hall.crowd.visitors[0].track.range_m() < hall.settings.lane.near_m);
        assert_eq!(hall.progress(), [Progress::OnTheWay]);
    }

    #[test]
    fn a_file_of_walkers_is_one_group_up_to_the_first_wide_gap() {
        let mut hall = Hall::default();
        hall.run(1.5, |time_s| [4.5, 6.0, 7.5, 10.0].map(|z_m| (0.0, z_m - time_s)));
        assert_eq!(hall.company(), [(2, Tie::Companion), (3, Tie::SameGroup)]);
    }

    #[test]
    fn a_follower_stays_a_companion_while_hidden() {
        let mut hall = Hall::default();
        hall.run(1.5, |time_s| [(0.0, 6.0 - time_s), (0.0, 7.0 - time_s)]);
        hall.run(2.5, |time_s| [(0.0, 4.5 - time_s)]);
        assert_eq!(hall.progress(), [Progress::Arrived, Progress::Gone]);
        assert_eq!(hall.company(), [(2, Tie::Companion)]);
    }

    #[test]
    fn a_companion_who_turns_off_is_no_longer_one() {
        let mut hall = Hall::default();
        hall.run(1.5, |time_s| [(0.0, 6.0 - time_s), (0.7, 6.0 - time_s)]);
        assert_eq!(hall.company(), [(2, Tie::Companion)]);
        hall.run(1.3, |time_s| [(0.0, 4.5 - time_s), (0.7 + time_s, 4.5)]);
        assert_eq!(hall.company(), []);
    }

    #[test]
    fn someone_standing_by_the_door_is_nearby_on_arrival_unless_their_place_is_ignored() {
        let desk = Area { left_m: 1.0, right_m: 2.0, near_m: 1.0, far_m: 2.0 };
        for (ignored, expected) in [(vec![], vec![(2, Tie::Nearby)]), (vec![desk], vec![])] {
            let mut hall = Hall::default();
            hall.settings.doorway.ignored = ignored;
            hall.run(2.0, |time_s| [(0.0, 5.0 - time_s), (1.3, 1.5)]);
            assert_eq!(hall.company(), []);
            hall.run(1.0, |time_s| [(0.0, 3.0 - time_s), (1.3, 1.5)]);
            assert_eq!(hall.company(), expected);
        }
    }
}
