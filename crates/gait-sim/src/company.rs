//! Several people in one scene.

use super::motion::Movement;
use super::person::Person;
use super::walker::{Route, Walker};

/// How others are placed about the first walker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Company {
    /// Side by side.
    Abreast,
    /// A metre behind.
    Tailgating,
    /// 1.7 m behind, to the left and right in turn.
    Stream,
    /// The other way, at the same time.
    Passing,
    /// Well behind, waiting their turn.
    Queue,
    /// Across the lane, 2 m from the sensor.
    Crossing,
    /// Standing by the door throughout.
    Loitering,
    /// Standing far down the lane throughout.
    Watching,
}

/// From middle to middle of two who walk side by side.
const ABREAST_M: f32 = 0.76;

impl Walker {
    /// This walk and another person's.
    pub fn with(self, company: Company, other: &Person) -> [Self; 2] {
        [self.leading(company, 1), self.companion(company, other, 1, 1)]
    }

    /// This walk and other people's. Those who come along keep to the same route and speed.
    pub fn with_all(self, company: Company, others: &[Person]) -> Vec<Self> {
        let companions =
            others.iter().zip(1..).map(|(other, place)| self.companion(company, other, place, others.len()));
        [self.leading(company, others.len())].into_iter().chain(companions).collect()
    }

    fn leading(&self, company: Company, others: usize) -> Self {
        self.clone().offset_m(offset_m(company, 0, others))
    }

    /// The walk of the person at this `place`, counted from 1, among so many `others`.
    fn companion(&self, company: Company, other: &Person, place: usize, others: usize) -> Self {
        let leader = Movement::of(&self.clone().offset_m(0.0));
        let mut walker = self.alongside(other).offset_m(0.0);
        let leader_m_s = speed_m_s(&leader);
        walker.pace = leader_m_s / speed_m_s(&Movement::of(&walker));
        walker = walker.offset_m(offset_m(company, place, others));
        let behind = |gap_m: f32| self.delay_s + place as f32 * gap_m / leader_m_s;
        let standing = |at_m: f32| Route::Stand { at_m, seconds: leader.end_s() };
        match (company, &self.route) {
            (Company::Passing, &Route::Along { from_m, to_m }) => {
                walker.route(Route::Along { from_m: to_m, to_m: from_m })
            }
            (Company::Abreast | Company::Passing, _) => walker,
            (Company::Tailgating, _) => walker.delay_s(behind(1.0)),
            (Company::Stream, _) => walker.delay_s(behind(1.7)),
            (Company::Queue, _) => walker.delay_s(behind(4.0)),
            (Company::Crossing, _) => walker.route(Route::Across { at_m: 2.0, from_right_m: 1.4 }).delay_s(behind(0.8)),
            (Company::Loitering, _) => walker.route(standing(1.3 + 0.6 * place as f32)).delay_s(0.0),
            (Company::Watching, _) => walker.route(standing(4.4 + 0.6 * place as f32)).delay_s(0.0),
        }
    }
}

/// How far right of the lane's middle the person at this place keeps. The first walker's place is 0.
fn offset_m(company: Company, place: usize, others: usize) -> f32 {
    match (company, place) {
        (Company::Abreast | Company::Passing, _) => ABREAST_M * (place as f32 - others as f32 / 2.0),
        (Company::Stream, _) => [0.33, -0.33][place % 2],
        (Company::Tailgating, 1..) => 0.2,
        (Company::Loitering, 0) => -0.3,
        (Company::Loitering, 1..) => 0.55,
        (Company::Watching, 1..) => 0.85,
        _ => 0.0,
    }
}

fn speed_m_s(motion: &Movement) -> f32 {
    motion.cycle_s_and_speed_m_s().map_or(1.0, |(_, speed_m_s)| speed_m_s)
}
