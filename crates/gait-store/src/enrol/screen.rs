//! Putting the walks that a config's recordings gave to [`Screening`], before any of them is enrolled.

use std::collections::HashMap;

use gait_core::recognition::screening::{Doubt, Finding, Listed, Offer, Screening};
use gait_core::recognition::{Enrolled, Params, Sample};

use super::draft::{Draft, Intake};
use crate::{Samples, StoredWalk, Subject};

/// Whether applying these entries could change whose walks stand under an id. Otherwise nothing need be fitted.
pub(super) fn is_needed<W>(intakes: &[&mut Intake<W>]) -> bool {
    let may_orphan_learnt = |intake: &Intake<W>| {
        let has_learnt = intake.stored.as_ref().is_some_and(|stored| stored.learnt_walks().next().is_some());
        has_learnt && intake.stored.iter().flat_map(Subject::enrolled_walks).count() > intake.trusted().len()
    };
    intakes.iter().any(|intake| intake.offered().next().is_some() || intake.is_revived() || may_orphan_learnt(intake))
}

/// Gives each intake its finding. `others` are the rest of those whom the door will recognise.
pub(super) fn screen<W>(
    intakes: &mut [&mut Intake<W>],
    others: &[&Subject],
    samples: &Samples,
    params: Params,
) -> Screening {
    let of = |walks: Vec<&StoredWalk>| walks.into_iter().filter_map(|walk| samples.get(&walk.uid)).collect::<Vec<_>>();
    let mut people = Vec::new();
    for intake in intakes.iter() {
        let offer = Offer { id: intake.id(), trusted: of(intake.trusted()), offered: intake.offered().collect() };
        let is_new = offer.trusted.is_empty() || intake.is_revived();
        people.push(Listed { offer, is_new });
    }
    for subject in others {
        let offer = Offer { id: &subject.id, trusted: of(subject.walks.iter().collect()), offered: Vec::new() };
        people.push(Listed { offer, is_new: false });
    }
    let screening = Screening::new(params, &people);
    let findings = screening.findings(&people);
    for (intake, mut finding) in intakes.iter_mut().zip(findings) {
        if intake.stored.is_some() && intake.trusted().is_empty() {
            keep_all_or_none(&mut finding);
        }
        intake.finding = finding;
    }
    screening
}

/// Walks that were to replace a whole enrolment were never compared with it, so too few of them must not be added to it.
fn keep_all_or_none(finding: &mut Finding) {
    if finding.doubts.iter().filter(|doubt| doubt.is_none()).count() < Enrolled::MIN_WALKS {
        finding.doubts.iter_mut().for_each(|doubt| _ = doubt.get_or_insert(Doubt::Undecided));
    }
}

/// Once an operator's walk has gone, drops each learnt walk that the rest do not bear out.
pub(super) fn drop_orphaned_learnt<W>(draft: &mut Draft<W>, screening: &Screening, samples: &Samples) {
    let (Some(before), Some(after)) = (&draft.before, &mut draft.after) else { return };
    if before.enrolled_walks().all(|walk| after.walks.contains(walk)) {
        return;
    }
    let fresh: &HashMap<_, (W, Sample)> = &draft.fresh;
    let sample = |walk: &StoredWalk| fresh.get(&walk.uid).map(|(_, sample)| sample).or(samples.get(&walk.uid));
    let enrolled: Vec<_> = after.enrolled_walks().filter_map(sample).collect();
    let agrees = |walk: &StoredWalk| sample(walk).is_some_and(|walk| screening.still_agrees(walk, &enrolled));
    after.walks.retain(|walk| !walk.is_learnt || agrees(walk));
    draft.report.walks = after.walks.len();
}
