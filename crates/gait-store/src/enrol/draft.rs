//! The rules by which one `[[subject]]` entry changes what is stored.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use gait_core::recognition::screening::{Doubt, Finding};
use gait_core::recognition::{Enrolled, Sample};
use gait_source::Pattern;
use gait_source::playback::Unusable;
use jiff::Timestamp;

use super::fingerprint::footage_of;
use super::{Cause, Outcome, SubjectReport};
use crate::{Entry, StoreConfig};
use crate::{Origin, RecordingStamp, Refusal, StoredWalk, Subject, Uid};

/// A subject as they will be. `W` is what is kept of each new walk.
pub(super) struct Draft<W> {
    pub before: Option<Subject>,
    /// `None` leaves the store as it is.
    pub after: Option<Subject>,
    pub fresh: HashMap<Uid, (W, Sample)>,
    pub report: SubjectReport,
}

/// What one recording gave: each lone walk as it is to be kept, with its sample.
type Yield<W> = Result<Vec<(W, Sample)>, Unusable>;

/// An entry whose unseen recordings have been processed.
pub(super) struct Intake<'a, W> {
    pub listing: FoundRecordings<'a>,
    pub stored: Option<Subject>,
    pub processed: Vec<(RecordingStamp, Yield<W>)>,
    /// What screening has made of the [offered](Self::offered) walks.
    pub finding: Finding,
}

impl<W> Intake<'_, W> {
    pub fn id(&self) -> &str {
        &self.listing.entry.id
    }

    /// Whether it brings someone back from retirement.
    pub fn is_revived(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.retired.is_some())
    }

    /// The new walks, in order.
    pub fn offered(&self) -> impl Iterator<Item = &Sample> {
        self.processed.iter().flat_map(|(_, walks)| walks.iter().flatten()).map(|(_, sample)| sample)
    }

    /// The operator's walks that the new ones will stand beside. There are none if the new ones replace them all.
    pub fn trusted(&self) -> Vec<&StoredWalk> {
        let Some(stored) = &self.stored else { return Vec::new() };
        let is_replaced = |old: &RecordingStamp| {
            self.processed.iter().any(|(footage, walks)| footage.path == old.path && walks.is_ok())
        };
        let may_drop = !self.listing.entry.recordings.is_empty() && self.listing.astray(stored).next().is_none();
        let stays = |walk: &&StoredWalk| {
            !walk.footage.as_ref().is_some_and(is_replaced) && (!may_drop || self.listing.wants(walk))
        };
        let staying: Vec<_> = stored.enrolled_walks().filter(stays).collect();
        let is_enough = staying.len() + self.offered().count() >= Enrolled::MIN_WALKS;
        if is_enough { staying } else { stored.enrolled_walks().collect() }
    }
}

/// What an entry's patterns find on disk.
pub(super) struct FoundRecordings<'a> {
    entry: &'a Entry,
    folder: &'a Path,
    found: Vec<RecordingStamp>,
    /// The patterns that match nothing.
    missing: Vec<&'a Pattern>,
}

impl<'a> FoundRecordings<'a> {
    pub fn new(config: &'a StoreConfig, entry: &'a Entry) -> Self {
        let mut listing = Self { entry, folder: config.folder(), found: Vec::new(), missing: Vec::new() };
        let mut seen = HashSet::new();
        for pattern in &entry.recordings {
            let paths = pattern.find();
            if paths.is_empty() {
                listing.missing.push(pattern);
            }
            // One recording under two names is still one walk.
            let distinct = paths.iter().filter(|&path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
            listing.found.extend(distinct.map(|path| footage_of(config, path)));
        }
        listing
    }

    /// The recordings that `stored` has not seen as they are now.
    pub fn unseen(&self, stored: Option<&Subject>) -> Vec<RecordingStamp> {
        let seen = |footage: &RecordingStamp| {
            stored.is_some_and(|stored| {
                stored.walks.iter().any(|walk| walk.footage.as_ref() == Some(footage))
                    || stored.refusals.iter().any(|refusal| refusal.footage == *footage)
            })
        };
        let hopeless = stored.is_none() && !self.missing.is_empty();
        self.found.iter().filter(|footage| !hopeless && !seen(footage)).cloned().collect()
    }

    pub fn path(&self, footage: &RecordingStamp) -> PathBuf {
        self.folder.join(&footage.path)
    }

    fn covers(&self, pattern: &Pattern, walk: &StoredWalk) -> bool {
        walk.footage.as_ref().is_some_and(|footage| pattern.covers(&self.path(footage)))
    }

    /// The patterns that match nothing, and never gave `subject` a walk either.
    fn astray(&self, subject: &Subject) -> impl Iterator<Item = &'a Pattern> {
        self.missing.iter().copied().filter(|pattern| !subject.walks.iter().any(|walk| self.covers(pattern, walk)))
    }

    /// Walks that were taken live or learnt are not the entry's to drop.
    fn wants(&self, walk: &StoredWalk) -> bool {
        walk.footage.is_none() || self.entry.recordings.iter().any(|pattern| self.covers(pattern, walk))
    }
}

impl<W> Draft<W> {
    /// Changes nothing, and says why.
    pub fn untouched(report: SubjectReport, before: Option<Subject>) -> Self {
        Self { before, after: None, fresh: HashMap::new(), report }
    }

    pub fn retired(before: Subject) -> Self {
        let mut report = SubjectReport::new(&before.id, Outcome::Retired, Some(&before));
        report.note(Cause::Retired, "is no longer in the config; erase their walks with `gaitd subject erase`");
        let mut after = before.clone();
        after.follow(None);
        Self { after: Some(after), ..Self::untouched(report, Some(before)) }
    }

    /// Joins what is stored with what the unseen recordings gave.
    pub fn new(intake: Intake<W>, origin: Origin) -> Self {
        let Intake { ref listing, stored: before, mut processed, finding } = intake;
        let entry = listing.entry;
        let mut after = before.clone().unwrap_or_else(|| Subject::new(entry.id.clone(), Origin::Live));
        after.origin = origin;
        after.follow(Some(entry));
        after.refusals.retain(|refusal| listing.found.contains(&refusal.footage));

        let report = SubjectReport::new(&entry.id, Outcome::Refused, before.as_ref());
        let mut draft = Self::untouched(SubjectReport { processed: processed.len(), ..report }, before);
        draft.note_likeness(&finding);
        if finding.double.is_some() {
            // Someone who is in use keeps their earlier walks, and their entry can still bar them.
            if draft.before.as_ref().is_none_or(|before| before.retired.is_some()) {
                return draft;
            }
            processed.clear();
        }
        let mut doubts = finding.doubts.into_iter();
        let mut colleagues = HashMap::new();
        for (footage, mut walks) in processed {
            if let Some(doubt) = walks.as_mut().ok().and_then(|walks| leave_out_doubted(walks, &mut doubts)) {
                after.refusals.push(Refusal::doubted(footage.clone(), &doubt));
                if let Doubt::Colleague(id) = doubt {
                    colleagues.insert(footage.path.clone(), format!(" (\"{id}\")"));
                }
            }
            draft.take(&mut after, footage, walks);
        }
        for Refusal { footage, reason, is_doubted } in &after.refusals {
            let path = listing.path(footage).display().to_string();
            if *is_doubted {
                let whom = colleagues.get(&footage.path).map_or("", String::as_str);
                let remedy = "delete it or, if it is theirs, add such walks with `gaitd enroll --live`";
                draft
                    .report
                    .note(Cause::OtherWalker, format!("a walk in {path} is left out: {reason}{whom}; {remedy}"));
            } else {
                draft.report.note(Cause::NoWalk, format!("{path} gives no walk: {reason}"));
            }
        }
        if draft.before.is_some() {
            draft.drop_unlisted(&mut after, listing);
        } else if !draft.may_enrol(&after, listing) {
            return draft;
        }
        draft.report.walks = after.walks.len();
        draft.report.outcome = match &draft.before {
            None => Outcome::Enrolled,
            Some(before) if *before == after => Outcome::Unchanged,
            Some(_) => Outcome::Updated,
        };
        Self { after: Some(after), ..draft }
    }

    fn note_likeness(&mut self, finding: &Finding) {
        if let Some(other) = &finding.double {
            let text = format!(
                "walks just like \"{other}\", so these recordings are not enrolled; give each person one id, and list \
                 only their own recordings"
            );
            self.report.note(Cause::Double, text);
        }
        if let Some(other) = &finding.look_alike {
            let text = format!(
                "walks like \"{other}\", so the door may confuse them; if they are one person, remove one of the two ids"
            );
            self.report.note(Cause::LookAlike, text);
        }
    }

    /// A recording's new walks replace its old ones. If it now gives none, the old ones stay.
    fn take(&mut self, after: &mut Subject, footage: RecordingStamp, walks: Yield<W>) {
        let same_recording = |walk: &StoredWalk| walk.footage.as_ref().is_some_and(|old| old.path == footage.path);
        let (stored, new) =
            (after.walks.iter().filter(|walk| same_recording(walk)).count(), walks.as_ref().map_or(0, Vec::len));
        match walks {
            Ok(walks) if walks.is_empty() => {}
            Ok(walks) if after.enrolled_walks().count() - stored + new >= Enrolled::MIN_WALKS || new >= stored => {
                after.walks.retain(|walk| !same_recording(walk));
                for walk in walks {
                    let stored = StoredWalk::new(Some(footage.clone()));
                    self.fresh.insert(stored.uid.clone(), walk);
                    after.walks.push(stored);
                }
            }
            Ok(_) => after.refusals.push(Refusal::no_walk(footage, "it has changed, and holds too few".into())),
            Err(Unusable::NoWalk(reason)) => after.refusals.push(Refusal::no_walk(footage, reason)),
            // Not remembered: a permission or a disk can be mended without the recording changing.
            Err(Unusable::Unreadable(error)) if stored > 0 => {
                self.report.note(Cause::FootageAstray, format!("keeps the stored walk of {error}"));
            }
            Err(Unusable::Unreadable(error)) => self.report.note(Cause::Unreadable, error),
        }
    }

    fn may_enrol(&mut self, after: &Subject, listing: &FoundRecordings) -> bool {
        for pattern in &listing.missing {
            self.report.note(Cause::NoFootage, format!("{pattern} matches no recording; correct the path"));
        }
        let enough = after.walks.len() >= Enrolled::MIN_WALKS;
        if listing.entry.recordings.is_empty() {
            self.report.note(Cause::NoFootage, "has no `recordings`, and no stored walks; list some");
        } else if listing.missing.is_empty() && !enough {
            self.too_few(after.walks.len(), "is not enrolled");
        }
        enough
    }

    /// Drops the walks of recordings that the entry no longer lists, unless footage that it does list is astray.
    fn drop_unlisted(&mut self, after: &mut Subject, listing: &FoundRecordings) {
        let mut astray = false;
        for pattern in listing.astray(after) {
            self.report.note(Cause::FootageAstray, format!("{pattern} matches no recording, so all stored walks stay"));
            astray = true;
        }
        if astray || listing.entry.recordings.is_empty() {
            return;
        }
        match after.enrolled_walks().filter(|walk| listing.wants(walk)).count() {
            Enrolled::MIN_WALKS.. => after.walks.retain(|walk| listing.wants(walk)),
            wanted => self.too_few(wanted, "keeps their earlier walks"),
        }
    }

    fn too_few(&mut self, walks: usize, consequence: &str) {
        let (least, best) = (Enrolled::MIN_WALKS, Enrolled::RECOMMENDED_WALKS);
        let text =
            format!("{consequence}: it takes {least} usable walks and the recordings give {walks}; record {best}");
        self.report.note(Cause::TooFewWalks, text);
    }
}

/// Takes a doubt or none for each walk, and removes the walks that have one. Gives the first doubt.
fn leave_out_doubted<T>(walks: &mut Vec<T>, doubts: &mut impl Iterator<Item = Option<Doubt>>) -> Option<Doubt> {
    let mut first = None;
    walks.retain(|_| {
        let doubt = doubts.next().expect("every offered walk is screened");
        let is_sound = doubt.is_none();
        first = first.take().or(doubt);
        is_sound
    });
    first
}

impl Refusal {
    fn no_walk(footage: RecordingStamp, reason: String) -> Self {
        Self { footage, reason, is_doubted: false }
    }

    fn doubted(footage: RecordingStamp, doubt: &Doubt) -> Self {
        let reason = match doubt {
            Doubt::Colleague(_) => "it matches another subject".to_owned(),
            Doubt::Stranger | Doubt::Undecided => doubt.to_string(),
        };
        Self { footage, reason, is_doubted: true }
    }
}

impl Subject {
    /// Takes on what their config now says of them. With no entry, they are retired.
    pub(crate) fn follow(&mut self, entry: Option<&Entry>) {
        let Some(Entry { name, enabled, expires, consent, .. }) = entry.cloned() else {
            self.retired.get_or_insert_with(Timestamp::now);
            return;
        };
        (self.name, self.enabled, self.expires, self.consent, self.retired) = (name, enabled, expires, consent, None);
    }
}
