//! The rules of admission, as one function.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pipeline::{Progress, Tie};

/// A walker who is ready to go in waits at most this long for others to be recognised.
const LONGEST_WAIT_S: f64 = 6.0;

/// Whether a subject is recognised and admitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Standing {
    /// Recognised and admitted.
    Active,
    /// Recognised but not admitted, by their config entry or by an operator.
    Disabled,
    /// Recognised but no longer admitted.
    Expired,
    /// Taken out of their config: not recognised, and due for erasure.
    Retired,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Active => "active",
            Self::Disabled => "disabled",
            Self::Expired => "expired",
            Self::Retired => "retired",
        })
    }
}

/// Who someone is, as far as the door cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// More of their walk is to come.
    Pending,
    /// Their walk named no one, or there is none to judge.
    Unknown,
    /// A subject with this standing.
    Subject(Standing),
}

/// What has come of someone's badge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// This door asks for none.
    NotRequired,
    /// They may yet present one.
    Awaited,
    /// Their time for that is over.
    Missing,
    /// Their walk is that of the badge's holder.
    Verified,
    /// It is not.
    Wrong,
    /// Too many walks have failed that badge for it to be tried.
    LockedOut,
}

/// Someone before the door.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each type says it")]
pub struct Entrant {
    pub identity: Identity,
    pub claim: Claim,
    pub progress: Progress,
}

/// What company that is not cleared does to a walker.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CompanyRule {
    /// It keeps the door shut.
    #[default]
    Withhold,
    /// It only raises an alert.
    Alert,
}

/// Whether a door's gallery can be relied on to know who has been barred.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GalleryState {
    /// It can.
    Current,
    /// The door has not caught up with its site for too long.
    Stale,
    /// The store has lost a revocation, or could not keep one.
    InDoubt,
}

/// Everything that bears on whether the door opens for one walker.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// The walker.
    pub walker: Entrant,
    /// Everyone who could go in with them.
    pub company: Vec<(Entrant, Tie)>,
    /// What the site does about those.
    pub company_rule: CompanyRule,
    /// Whether the sensor has failed, or been knocked, since the walker was recognised.
    pub is_interrupted: bool,
    /// Whether the gallery may lack a revocation.
    pub gallery: GalleryState,
    /// Whether the frames are so far behind that someone else may be at the door by now.
    pub is_late: bool,
    /// For how long the walker has had only others to wait for.
    pub waited_s: f64,
    /// Whether nothing more will be seen, as at the end of a recording.
    pub is_last_chance: bool,
}

/// The answer to a [`Case`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    /// The door opens.
    Admit,
    /// It stays shut for someone who was identified.
    Withhold(Withheld),
    /// It stays shut for someone who was not.
    Unidentified,
    /// It is too soon to say.
    Wait(Awaiting),
}

/// What a ruling waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaiting {
    /// The walker's verdict, arrival or badge.
    Walker,
    /// The verdict on someone else, or their arrival.
    Recognition,
    /// Someone else's badge.
    Badge,
}

/// Why someone identified was not admitted. Its `Display` is a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(description = "Why someone identified was not admitted."))]
pub enum Withheld {
    #[error("they are disabled")]
    Disabled,
    #[error("their permission to enter has expired")]
    Expired,
    #[error("they did not come to the door")]
    NotComing,
    #[error("someone who is not cleared to enter was with them, or at the door")]
    Company,
    #[error("no badge was read")]
    NoClaim,
    #[error("the badge was someone else's")]
    WrongClaim,
    #[error("the badge is locked out, since too many walks have failed it")]
    LockedOut,
    #[error("the door had not caught up with its site for too long")]
    StaleGallery,
    #[error("the door's store may have lacked a revocation")]
    StoreFault,
    #[error("the sensor failed or was knocked before they could be let in")]
    Interrupted,
    #[error("the computer was too far behind the sensor")]
    TooLate,
    /// Only in the log of a site, from a door with a later release.
    #[error("the reason is one that only a later release knows")]
    #[serde(other)]
    Other,
}

/// Whether someone may go in, from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clearance {
    Cleared,
    AwaitingBadge,
    AwaitingRecognition,
    NotCleared,
}

/// Says whether the door opens.
pub fn decide(case: &Case) -> Ruling {
    let Entrant { identity, claim, progress } = case.walker;
    let can_wait = !case.is_last_chance && !case.is_interrupted;
    let company =
        if case.company_rule == CompanyRule::Withhold { case.company_clearance() } else { Clearance::Cleared };
    let awaits_badge = claim == Claim::Awaited && progress != Progress::Gone;

    let standing = match identity {
        Identity::Subject(standing) if standing != Standing::Retired => standing,
        // A badge can still name someone whom their walk alone does not.
        _ if can_wait && (identity == Identity::Pending || awaits_badge) => return Ruling::Wait(Awaiting::Walker),
        _ => return Ruling::Unidentified,
    };
    let may_yet_come = matches!(progress, Progress::OnTheWay | Progress::Halted);
    if can_wait && (may_yet_come || (awaits_badge && company != Clearance::NotCleared)) {
        return Ruling::Wait(Awaiting::Walker);
    }
    let refusals = [
        (standing == Standing::Disabled, Withheld::Disabled),
        (standing == Standing::Expired, Withheld::Expired),
        (case.is_interrupted, Withheld::Interrupted),
        (progress != Progress::Arrived, Withheld::NotComing),
        (claim == Claim::Wrong, Withheld::WrongClaim),
        (claim == Claim::LockedOut, Withheld::LockedOut),
        (case.gallery == GalleryState::Stale, Withheld::StaleGallery),
        (case.gallery == GalleryState::InDoubt, Withheld::StoreFault),
        (company == Clearance::NotCleared, Withheld::Company),
        (matches!(claim, Claim::Awaited | Claim::Missing), Withheld::NoClaim),
    ];
    if let Some((_, why)) = refusals.into_iter().find(|&(applies, _)| applies) {
        return Ruling::Withhold(why);
    }
    match company {
        Clearance::Cleared if can_wait && case.is_ahead_of_group() => Ruling::Wait(Awaiting::Recognition),
        Clearance::Cleared if case.is_late => Ruling::Withhold(Withheld::TooLate),
        Clearance::Cleared => Ruling::Admit,
        // Each badge has a time limit of its own.
        Clearance::AwaitingBadge if can_wait => Ruling::Wait(Awaiting::Badge),
        Clearance::AwaitingRecognition if can_wait && case.waited_s < LONGEST_WAIT_S => {
            Ruling::Wait(Awaiting::Recognition)
        }
        _ => Ruling::Withhold(Withheld::Company),
    }
}

impl Case {
    /// Whether someone who is certainly not cleared could go in with the walker.
    pub(crate) fn has_uncleared_company(&self) -> bool {
        self.company_clearance() == Clearance::NotCleared
    }

    /// Whether the walker, not being cleared, is such company to someone else.
    pub(crate) fn is_uncleared_companion(&self) -> bool {
        self.walker.clearance(Tie::Companion) == Clearance::NotCleared
            && self.company.iter().any(|&(_, tie)| tie == Tie::Companion)
    }

    /// Whether the rest of the walker's group are still walking up. Anyone hidden behind them shows only as they arrive.
    fn is_ahead_of_group(&self) -> bool {
        let is_walking_up =
            |(person, tie): &(Entrant, Tie)| *tie != Tie::Nearby && person.progress == Progress::OnTheWay;
        self.company_rule == CompanyRule::Withhold
            && self.waited_s < LONGEST_WAIT_S
            && self.company.iter().any(is_walking_up)
    }

    /// That of the least cleared among the company.
    fn company_clearance(&self) -> Clearance {
        let clearance = |&(person, tie): &(Entrant, Tie)| match person.clearance(tie) {
            // In a stream that never ends, there is always someone at the back who is yet to be recognised.
            Clearance::AwaitingBadge | Clearance::AwaitingRecognition
                if tie == Tie::SameGroup && self.waited_s >= LONGEST_WAIT_S =>
            {
                Clearance::Cleared
            }
            clearance => clearance,
        };
        self.company.iter().map(clearance).max().unwrap_or(Clearance::Cleared)
    }
}

impl Entrant {
    /// Whether they are known, allowed and, where it takes one, have presented their badge.
    pub(super) fn may_enter(&self) -> bool {
        self.clearance(Tie::Companion) == Clearance::Cleared
    }

    fn clearance(&self, tie: Tie) -> Clearance {
        match (self.identity, self.claim) {
            (Identity::Pending, _) => Clearance::AwaitingRecognition,
            (Identity::Subject(Standing::Active), Claim::NotRequired | Claim::Verified) => Clearance::Cleared,
            // The next in a queue for the reader cannot present their badge until the walker has gone in.
            (Identity::Subject(Standing::Active), Claim::Awaited) if tie == Tie::Nearby => Clearance::Cleared,
            (Identity::Subject(Standing::Active) | Identity::Unknown, Claim::Awaited) => Clearance::AwaitingBadge,
            _ => Clearance::NotCleared,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    const ACTIVE: Identity = Identity::Subject(Standing::Active);
    const CLEARED: Entrant = Entrant { identity: ACTIVE, claim: Claim::NotRequired, progress: Progress::Arrived };

    /// Mostly `usual`, so that many cases come near to admitting.
    fn mostly<T: Copy + fmt::Debug + 'static>(usual: T, others: &[T]) -> impl Strategy<Value = T> + use<T> {
        prop_oneof![5 => Just(usual), 1 => select(others.to_vec())]
    }

    fn person() -> impl Strategy<Value = Entrant> {
        let barred = [Standing::Disabled, Standing::Expired, Standing::Retired].map(Identity::Subject);
        let identity = mostly(ACTIVE, &[&barred[..], &[Identity::Pending, Identity::Unknown]].concat());
        let claims = [Claim::NotRequired, Claim::Awaited, Claim::Missing, Claim::Wrong, Claim::LockedOut];
        let progress = mostly(Progress::Arrived, &[Progress::OnTheWay, Progress::Halted, Progress::Gone]);
        (identity, mostly(Claim::Verified, &claims), progress).prop_map(|(identity, claim, progress)| Entrant {
            identity,
            claim,
            progress,
        })
    }

    fn other() -> impl Strategy<Value = (Entrant, Tie)> {
        (person(), select(vec![Tie::Companion, Tie::SameGroup, Tie::Nearby]))
    }

    prop_compose! {
        fn case()(
            walker in person(),
            company in prop::collection::vec(other(), 0..4),
            company_rule in mostly(CompanyRule::Withhold, &[CompanyRule::Alert]),
            gallery in mostly(GalleryState::Current, &[GalleryState::Stale, GalleryState::InDoubt]),
            flags in prop::array::uniform3(prop::bool::weighted(0.15)),
            waited_s in 0.0..2.0 * LONGEST_WAIT_S,
        ) -> Case {
            let [is_interrupted, is_late, is_last_chance] = flags;
            Case { walker, company, company_rule, is_interrupted, gallery, is_late, waited_s, is_last_chance }
        }
    }

    fn may_enter(person: &Entrant) -> bool {
        person.identity == ACTIVE && matches!(person.claim, Claim::NotRequired | Claim::Verified)
    }

    fn is_sound(case: &Case) -> bool {
        let has_fault = case.is_interrupted || case.gallery != GalleryState::Current || case.is_late;
        !has_fault && may_enter(&case.walker) && case.walker.progress == Progress::Arrived
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 20_000, ..Default::default() })]

        #[test]
        fn no_fault_barred_person_or_uncleared_company_ever_admits(case in case()) {
            if decide(&case) == Ruling::Admit {
                prop_assert!(is_sound(&case));
                for (other, tie) in case.company.iter().filter(|_| case.company_rule == CompanyRule::Withhold) {
                    let is_undecided = other.identity == Identity::Pending
                        || (other.claim == Claim::Awaited && matches!(other.identity, ACTIVE | Identity::Unknown));
                    let is_excused = match tie {
                        Tie::Companion => false,
                        Tie::Nearby => other.identity == ACTIVE && other.claim == Claim::Awaited,
                        Tie::SameGroup => is_undecided && case.waited_s >= LONGEST_WAIT_S,
                    };
                    prop_assert!(may_enter(other) || is_excused);
                }
            }
        }

        #[test]
        fn people_who_are_all_cleared_are_admitted(case in case()) {
            let is_all_cleared = case.company.iter().all(|(other, _)| may_enter(other));
            let have_all_come = case.company.iter().all(|(other, _)| other.progress != Progress::OnTheWay);
            let is_ready = is_all_cleared && (have_all_come || case.waited_s >= LONGEST_WAIT_S);
            if is_sound(&case) && (is_ready || case.company_rule == CompanyRule::Alert) {
                prop_assert_eq!(decide(&case), Ruling::Admit);
            }
        }

        #[test]
        fn one_more_person_never_opens_a_door_that_was_shut(case in case(), other in other()) {
            let company = [&case.company[..], &[other]].concat();
            let [before, after] = [&case, &Case { company, ..case.clone() }].map(decide);
            prop_assert!(before == Ruling::Admit || after != Ruling::Admit);
        }

        #[test]
        fn nothing_waits_once_no_more_will_be_seen(case in case()) {
            let can_wait = !case.is_last_chance && !case.is_interrupted;
            prop_assert!(can_wait || !matches!(decide(&case), Ruling::Wait(_)));
        }
    }

    #[test]
    fn a_follower_is_waited_for_but_not_for_ever() {
        let ruling = |tie, waited_s| {
            decide(&Case {
                walker: CLEARED,
                company: vec![(Entrant { identity: Identity::Pending, ..CLEARED }, tie)],
                company_rule: CompanyRule::Withhold,
                is_interrupted: false,
                gallery: GalleryState::Current,
                is_late: false,
                waited_s,
                is_last_chance: false,
            })
        };
        assert_eq!(ruling(Tie::Companion, 5.0), Ruling::Wait(Awaiting::Recognition));
        assert_eq!(ruling(Tie::SameGroup, 5.0), Ruling::Wait(Awaiting::Recognition));
        assert_eq!(ruling(Tie::Companion, 7.0), Ruling::Withhold(Withheld::Company));
        assert_eq!(ruling(Tie::SameGroup, 7.0), Ruling::Admit);
    }
}
