//! One connection's worth of keeping in step: round after round of taking in what is new and sending what is queued.
//!
//! Each round does a bounded share of any backlog, so an erasure never waits for a long first fetch to end.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use gait_store::{Actor, Age, Change, Membership, Parcel, Position, SiteKey, Store, Turn, Uid, Walks};
use jiff::Timestamp;

use super::database::{Database, Fetched, SiteRow};
use super::delivery::Delivery;
use super::doors::{Condition, DoorReport, pulse};
use super::link::SiteLink;
use super::run::Run;
use super::{Result, SiteError};
use crate::config::SiteSection;
use crate::daemon::DaemonError;
use crate::daemon::context::DaemonContext;
use crate::daemon::gallery::Gallery;

/// A round fetches no more subjects once their walks come to this.
const WALK_BYTES_A_ROUND: usize = 32 << 20;
const RECORDS_A_ROUND: usize = 100;
const PRUNE_EVERY: Duration = Duration::from_secs(60);

/// A door's side of one connection.
pub(super) struct Exchange<'a> {
    context: &'a DaemonContext,
    gallery: &'a Gallery,
    link: &'a SiteLink,
    run: &'a mut Run,
    database: Database,
    /// The last report that was committed, or a blank one.
    report: DoorReport,
    /// How far the door has got. The store's copy lags, since it is written only once a later report is committed.
    position: Position,
    /// Whether that has been checked against the database in this round, which may have numbered its rows afresh.
    is_placed: bool,
    /// Every record up to this number is merged, or else among the `unfetched`.
    seen: i64,
    /// Whether records have come since the last report, which the other doors wait to see confirmed.
    has_taken: bool,
    /// Subjects whose walks are wanted.
    unfetched: VecDeque<Uid>,
    /// The numbers of records that did not open, until they are deleted.
    spoilt: Vec<i64>,
    report_due: Instant,
    prune_due: Instant,
}

impl<'a> Exchange<'a> {
    pub async fn open(
        context: &'a DaemonContext,
        gallery: &'a Gallery,
        link: &'a SiteLink,
        run: &'a mut Run,
        site: &SiteSection,
        membership: &Membership,
        key: &SiteKey,
    ) -> Result<Self> {
        let database = Database::connect(site, key.clone()).await?;
        database.found().await?;
        // Before the first read, so that nothing falls between the two.
        database.connection.run("LISTEN gaitd").await?;
        let (position, now) = (membership.position, Instant::now());
        Ok(Self {
            context,
            gallery,
            link,
            run,
            database,
            report: DoorReport { number: position.report, ..DoorReport::first(membership, site) },
            position,
            is_placed: false,
            seen: position.records,
            has_taken: false,
            unfetched: VecDeque::new(),
            spoilt: Vec::new(),
            report_due: now,
            prune_due: now,
        })
    }

    /// Does one round, and says whether there is more to do at once.
    pub async fn round(&mut self) -> Result<bool> {
        let outcome = self.try_round().await;
        if matches!(outcome, Err(SiteError::Daemon(DaemonError::Gallery(_)))) {
            self.keep_bars().await?;
        }
        outcome
    }

    /// A store that cannot take the site's records in must still keep out those whom they bar.
    async fn keep_bars(&self) -> Result<()> {
        let latest = self.database.head().await?.latest;
        let mut seen = if self.is_placed { self.position.records } else { 0 };
        let mut has_more = seen < latest;
        while has_more {
            let page = self.database.records(seen, latest).await?;
            if !page.items.is_empty() {
                self.gallery.amend(move |store| store.keep_bars_of(&page.items)).await?;
            }
            seen = page.through;
            has_more = page.is_full;
        }
        Ok(())
    }

    async fn try_round(&mut self) -> Result<bool> {
        let began = (Age::new(Timestamp::now()), Instant::now());
        let head = self.database.head().await?;
        self.context.clock.hear(head.time);
        self.is_placed = false;
        let found = self.find_place(&head).await?;
        self.is_placed = true;
        self.take_records(&head).await?;
        self.fetch_walks().await?;
        let has_gallery = self.unfetched.is_empty();
        if has_gallery {
            self.position.records = self.seen;
            self.take_passages(&head).await?;
        }
        let is_behind = self.send(&head, found, has_gallery.then_some(began)).await?;
        self.tidy().await?;

        let (seats, now) = (self.database.seats().await?, Timestamp::now());
        let mut view = self.link.view();
        view.doors = seats.iter().map(|seat| seat.status(now)).collect();
        view.is_connected = true;
        view.is_behind = is_behind;
        view.fault = None;
        view.unfetched = self.unfetched.len();
        Ok(is_behind)
    }

    /// Waits until a round is called for. False if the door has joined afresh or left, which ends the exchange.
    pub async fn rest(&self) -> Result<bool> {
        loop {
            let (membership, unsent) = self.read(|store| Ok((store.membership()?, store.count_unsent()?))).await?;
            if membership.is_none_or(|membership| membership.member != self.report.member) {
                return Ok(false);
            }
            if unsent > 0 || self.link.view().condition() != self.report.condition {
                return Ok(true);
            }
            tokio::select! {
                () = self.database.connection.news() => return Ok(true),
                () = tokio::time::sleep_until(self.report_due.into()) => return Ok(true),
                () = self.gallery.written() => {}
                () = self.link.condition_changed.notified() => {}
            }
        }
    }

    /// Checks the report under this door's name, which it gives, and starts over if the database has lost anything.
    async fn find_place(&mut self, head: &SiteRow) -> Result<Option<DoorReport>> {
        let found = self.database.report_of(&self.report.door).await?;
        let has_gone_back = self.run.is_lost(&self.report, found.as_ref())? || head.latest < self.seen;
        if has_gone_back || head.recounts != self.position.recounts {
            if has_gone_back && self.position.report > 0 {
                tracing::warn!("the site's database has lost some of what it held, so this door sends it everything");
            }
            let passages = if has_gone_back { 0 } else { self.position.passages };
            let position = Position { records: 0, passages, recounts: head.recounts, ..self.position };
            let member = self.report.member.clone();
            self.write(move |change| {
                change.queue_everything(has_gone_back)?;
                change.advance(&member, |membership| membership.position = position)
            })
            .await?;
            self.position = position;
            self.seen = 0;
            self.report_due = Instant::now();
            self.unfetched.clear();
        }
        Ok(found)
    }

    /// Merges every new record as far as can be done without walks, which is all that an erasure or a bar needs.
    async fn take_records(&mut self, head: &SiteRow) -> Result<()> {
        let (mut new, mut has_more) = (Vec::new(), self.seen < head.latest);
        while has_more {
            let page = self.database.records(self.seen, head.latest).await?;
            self.spoil(page.spoilt);
            if !page.items.is_empty() {
                self.has_taken = true;
                let (differing, unknown) = self.gallery.write(|store| store.sift(page.items)).await?;
                new.extend(unknown);
                // Those who are here already go first, since their own changes are not sent meanwhile.
                let wanting =
                    self.receive(differing.into_iter().map(|parcel| (parcel, Walks::new())).collect()).await?;
                wanting.into_iter().for_each(|uid| self.unfetched.push_front(uid));
            }
            self.seen = page.through;
            has_more = page.is_full;
        }
        self.unfetched.extend(new);
        Ok(())
    }

    async fn fetch_walks(&mut self) -> Result<()> {
        let (mut parcels, mut bytes) = (Vec::new(), 0);
        while bytes < WALK_BYTES_A_ROUND
            && let Some(uid) = self.unfetched.pop_front()
        {
            match self.database.fetch(&uid).await? {
                Fetched::Whole(parcel, walks) => {
                    bytes += walks.values().map(|walk| walk.bytes().len()).sum::<usize>();
                    parcels.push((parcel, walks));
                }
                Fetched::Spoilt(number) => self.spoil(vec![number]),
                Fetched::Absent => {}
            }
        }
        self.receive(parcels).await.map(drop)
    }

    async fn receive(&mut self, parcels: Vec<(Parcel, Walks)>) -> Result<Vec<Uid>> {
        if parcels.is_empty() {
            return Ok(Vec::new());
        }
        let received = self.gallery.amend(|store| store.receive(parcels)).await?;
        self.run.owes_scrub |= received.has_erased;
        Ok(received.wanting_walks)
    }

    async fn take_passages(&mut self, head: &SiteRow) -> Result<()> {
        if self.position.passages < head.latest {
            let mut page = self.database.passages(self.position.passages, head.latest).await?;
            self.count_bad_rows(page.spoilt.len());
            let log = self.context.config().log.clone();
            let cutoff = self.context.time().cutoff(log.retention());
            page.items.retain(|passage| log.retention_days > 0 && passage.time >= cutoff);
            if !page.items.is_empty() {
                self.gallery.write(|store| store.receive_passages(page.items)).await?;
            }
            self.position.passages = page.through;
        }
        Ok(())
    }

    /// Sends the front of the queue and a report, if either is due, and then notes how far the door has got. Says
    /// whether the door is still behind. `caught_up` is when it was last certain to have the whole gallery.
    async fn send(
        &mut self,
        head: &SiteRow,
        found: Option<DoorReport>,
        caught_up: Option<(Age, Instant)>,
    ) -> Result<bool> {
        let (delivery, unsent) = self.pack().await?;
        let is_behind = caught_up.is_none() || self.position.passages < head.latest || unsent > delivery.len();
        let before = self.link.view().condition();
        let condition = Condition { is_behind, is_stale: before.is_stale && caught_up.is_none(), ..before };
        let is_news =
            std::mem::take(&mut self.has_taken) || condition != self.report.condition || self.report.run != self.run.id;
        if delivery.is_empty() && !is_news && !before.is_stale && Instant::now() < self.report_due {
            return Ok(is_behind);
        }

        let (number, records) = (self.position.report + 1, self.position.records);
        let report = DoorReport { run: self.run.id, number, records, condition, ..self.report.clone() };
        let mut writing = self.database.begin(head).await?;
        if self.database.report_of(&report.door).await? != found {
            return Err(SiteError::Overtaken);
        }
        writing.report(&report).await?;
        let sent = writing.deliver(delivery, &report.door, self.seen, self.context.config().log.retention()).await?;
        writing.commit(is_news).await?;
        self.position.report = report.number;
        self.run.reported_as = Some(report.member.clone());
        self.report_due = Instant::now() + pulse(report.stale_after_s);
        self.report = report;
        self.link.view().unsent = unsent.saturating_sub(sent.len());
        self.save(sent, caught_up).await.map(|()| is_behind)
    }

    /// The front of the queue, and the queue's length.
    async fn pack(&mut self) -> Result<(Delivery, usize)> {
        let (passages, max_bytes) = (self.database.passages_to_send(), self.database.record_bytes_out.size());
        let (mut front, length) =
            self.read(move |store| Ok((store.unsent(RECORDS_A_ROUND, passages)?, store.count_unsent()?))).await?;
        // To send a record whose later state has not been merged would undo that.
        let unmerged: HashSet<_> = self.unfetched.iter().collect();
        front.records.retain(|(_, parcel)| !unmerged.contains(parcel.record.uid()));
        let records: Vec<_> = front.records.iter().map(|(_, parcel)| &parcel.record).collect();
        let (held, key) = (self.database.walks_held(&records).await?, self.database.key.clone());
        let mut delivery = self.read(move |store| Delivery::pack(store, &key, front, &held, max_bytes)).await?;
        delivery.spoilt = std::mem::take(&mut self.spoilt);
        Ok((delivery, length))
    }

    /// Only now that a report is committed may the store learn how far the door has got.
    async fn save(&self, sent: Vec<Turn>, caught_up: Option<(Age, Instant)>) -> Result<()> {
        let earlier = self.link.view().age();
        let (member, position, age) =
            (self.report.member.clone(), self.position, caught_up.map(|(age, _)| age).or(earlier));
        self.write(move |change| {
            change.dequeue_sent(&sent)?;
            change.advance(&member, |membership| (membership.position, membership.age) = (position, age))
        })
        .await?;
        if let Some((age, taken)) = caught_up {
            self.link.set_age(age, taken);
            // The first catch-up since the door joined, or made the site.
            if earlier.is_none() || position.report == 1 {
                tokio::spawn(self.gallery.clone().enrol_the_waiting());
            }
        }
        Ok(())
    }

    /// Overwrites what has been erased here, and deletes the passages that the database should no longer have.
    async fn tidy(&mut self) -> Result<()> {
        if self.run.owes_scrub {
            // A long read can prevent it, and then the next round tries again.
            self.run.owes_scrub = self.gallery.write(|store| store.scrub()).await.is_err();
        }
        let (time, retention) = (self.context.time(), self.context.config().log.retention());
        if self.prune_due <= Instant::now() && !self.database.prune(&self.report.door, time, retention).await? {
            self.prune_due = Instant::now() + PRUNE_EVERY;
        }
        Ok(())
    }

    fn spoil(&mut self, numbers: Vec<i64>) {
        self.count_bad_rows(numbers.len());
        self.spoilt.extend(numbers);
    }

    fn count_bad_rows(&self, count: usize) {
        let mut view = self.link.view();
        if view.bad_rows == 0 && count > 0 {
            tracing::warn!(
                "the site's database has forged or damaged rows, which are not used; see who can write to it"
            );
        }
        view.bad_rows += count as u64;
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        Ok(self.gallery.read(read).await?)
    }

    async fn write(&self, write: impl FnOnce(&Change) -> gait_store::Result<()> + Send + 'static) -> Result<()> {
        Ok(self.gallery.write(|store| store.change(Actor::Site, write)).await?)
    }
}
