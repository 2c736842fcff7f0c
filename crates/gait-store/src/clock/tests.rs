use proptest::prelude::*;

use super::*;

const RETENTION_DAYS: i64 = 30;

fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

fn day(number: i64) -> Timestamp {
    "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + days(number)
}

/// A door whose computer shows the day `date`.
struct Door {
    clock: Clock,
    date: i64,
}

impl Door {
    fn new() -> Self {
        Self { clock: Clock::new(day(0)), date: 0 }
    }

    fn start_on(&mut self, date: i64) -> DoorTime {
        self.date = date;
        self.clock.resume(day(date));
        self.clock.time(day(date))
    }

    fn set_date(&mut self, date: i64) -> DoorTime {
        self.date = date;
        self.run_for(0)
    }

    fn run_for(&mut self, count: i64) -> DoorTime {
        self.date += count;
        self.clock.advance(day(self.date), days(count), days(RETENTION_DAYS));
        self.clock.time(day(self.date))
    }
}

fn cutoff(time: DoorTime) -> Timestamp {
    time.cutoff(days(RETENTION_DAYS))
}

#[test]
fn a_date_set_back_while_running_changes_nothing() {
    let mut door = Door::new();
    door.set_date(-30);
    let time = door.run_for(2);
    assert_eq!([time.now, time.for_admission(), cutoff(time)], [day(2), day(2), day(-28)]);
    assert_eq!(time.doubt, Some(DateDoubt::Behind(day(2))));
    assert_eq!(door.set_date(2).doubt, None);
}

#[test]
fn a_start_with_the_date_behind_doubts_every_limit_and_keeps_what_it_logs() {
    let mut door = Door::new();
    let lost = door.start_on(-30);
    assert!(lost.for_admission() > day(100_000));

    // It had been switched off for 20 days, so what it logged then is 20 days younger than its time says.
    assert_eq!(door.set_date(20).for_admission(), day(20));
    assert!(cutoff(door.run_for(RETENTION_DAYS - 1)) <= lost.now);
    assert_eq!(cutoff(door.run_for(1)), day(20));
}

#[test]
fn a_new_door_knows_that_1970_is_wrong() {
    let mut clock = Clock::new(Timestamp::UNIX_EPOCH);
    clock.resume(Timestamp::UNIX_EPOCH);
    assert!(matches!(clock.time(Timestamp::UNIX_EPOCH).doubt, Some(DateDoubt::Lost(_))));
}

#[test]
fn a_jump_ahead_deletes_nothing_and_is_forgotten_once_put_right() {
    let mut door = Door::new();
    door.start_on(365);
    let ahead = door.run_for(10);
    assert_eq!([ahead.for_admission(), cutoff(ahead)], [day(375), day(-20)]);
    let right = door.start_on(24);
    assert_eq!([right.now, right.for_admission()], [day(24); 2]);
}

#[test]
fn a_small_jump_from_a_false_date_is_not_believed_before_that_date_is() {
    let mut door = Door::new();
    door.set_date(2415);
    door.set_date(2416);
    assert_eq!(cutoff(door.run_for(1)), day(1 - RETENTION_DAYS));
}

#[test]
fn a_date_that_goes_half_way_back_is_not_taken_for_a_correction() {
    let mut door = Door::new();
    door.start_on(60);
    assert_eq!(door.start_on(30).doubt, Some(DateDoubt::Lost(day(60))));
}

#[test]
fn time_switched_off_comes_to_count() {
    let mut door = Door::new();
    door.start_on(2);
    assert_eq!(cutoff(door.run_for(2)), day(4 - RETENTION_DAYS));
    door.start_on(200);
    door.run_for(RETENTION_DAYS / 2);
    door.start_on(215);
    let time = door.run_for(RETENTION_DAYS / 2);
    assert_eq!((cutoff(time), time.doubt), (day(200), None));
}

#[test]
fn a_database_only_makes_a_door_more_careful() {
    let mut door = Door::new();
    door.start_on(-30);
    door.clock.hear(Some(day(-30)));
    assert_eq!(door.run_for(0).doubt, Some(DateDoubt::Lost(day(0))));
    door.clock.hear(Some(day(365)));
    let time = door.run_for(0);
    assert_eq!([time.for_admission(), cutoff(time)], [day(365), day(-30)]);
    door.clock.hear(Some(day(0)));
    assert_eq!(door.run_for(0).for_admission(), day(0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 20_000, ..Default::default() })]

    /// Each step runs for some days, and then sets the date wrong by so many, with a restart or without.
    #[test]
    fn no_false_date_revives_an_expiry_or_hastens_retention(
        steps in prop::collection::vec((0..3_i64, prop_oneof![Just(0), -20_000..0_i64, 30..4000_i64], any::<bool>()), 0..14),
    ) {
        let mut door = Door::new();
        let mut today = 0;
        for (running, error, restarts) in steps {
            today += running;
            door.run_for(running);
            let time = if restarts { door.start_on(today + error) } else { door.set_date(today + error) };
            prop_assert!(time.for_admission() >= day(today));
            prop_assert!(cutoff(time) <= day(today - RETENTION_DAYS));
            prop_assert!(time.now >= day(today));
            prop_assert!(error != 0 || time.for_admission() == day(today));
        }
    }
}
