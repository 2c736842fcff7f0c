//! Writing to the site's database. Every write takes the site's lock, so they happen one at a time.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Instant;

use gait_store::clock::DoorTime;
use gait_store::{LoggedPassage, Parcel, Place, Record, SiteKey, Store, Turn, Uid, Unsent};
use jiff::SignedDuration;

use super::database::{Database, FORMAT, MAX_PASSAGE_BYTES, MAX_RECORD_BYTES, MAX_WALK_BYTES, SiteRow};
use super::doors::DoorReport;
use super::{Result, SiteError};

const PRUNE_BATCH: i64 = 5000;

/// The front of a door's queue, sealed.
#[derive(Default)]
pub struct Delivery {
    records: Vec<RecordRow>,
    passages: Vec<PassageRow>,
    /// What leaves the queue once this is committed, besides the records that were written.
    turns: Vec<Turn>,
    /// The numbers of records that do not open, which are to be deleted.
    pub spoilt: Vec<i64>,
}

struct RecordRow {
    turn: Turn,
    uid: String,
    erased: bool,
    /// Whether a door of an earlier release would misread it.
    needs_newest_format: bool,
    sealed: Vec<u8>,
    /// All of its walks, and those of them that the database lacks.
    walks: Vec<String>,
    new_walks: Vec<(String, Vec<u8>)>,
}

struct PassageRow {
    id: String,
    time_ms: i64,
    /// It goes in the column `alerts`.
    revision: i32,
    sealed: Vec<u8>,
    subject: Option<String>,
    walker: Option<Vec<u8>>,
}

impl Delivery {
    /// `held` has the uids of the walks that need not be sent. It takes no more records once they come to `max_bytes`.
    pub fn pack(
        store: &Store,
        key: &SiteKey,
        unsent: Unsent,
        held: &HashSet<String>,
        max_bytes: usize,
    ) -> gait_store::Result<Self> {
        let (mut delivery, mut bytes) = (Self { turns: unsent.void, ..Self::default() }, 0);
        for (turn, parcel) in unsent.records {
            if bytes >= max_bytes {
                break;
            }
            let Some(row) = RecordRow::new(store, key, turn, &parcel, held)? else {
                tracing::error!(
                    "the enrolment {} is damaged or too large to share; run `gaitd check`",
                    parcel.record.uid()
                );
                delivery.turns.push(turn);
                continue;
            };
            bytes += row.bytes();
            delivery.records.push(row);
        }
        for (turn, passage) in unsent.passages {
            delivery.passages.extend(PassageRow::new(key, passage));
            delivery.turns.push(turn);
        }
        Ok(delivery)
    }

    /// How much of the queue it covers.
    pub fn len(&self) -> usize {
        self.records.len() + self.turns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.spoilt.is_empty()
    }
}

fn fits(sealed: &[u8], limit: i32) -> bool {
    sealed.len() <= limit as usize
}

impl RecordRow {
    fn bytes(&self) -> usize {
        self.sealed.len() + self.new_walks.iter().map(|(_, sealed)| sealed.len()).sum::<usize>()
    }

    fn new(
        store: &Store,
        key: &SiteKey,
        turn: Turn,
        parcel: &Parcel,
        held: &HashSet<String>,
    ) -> gait_store::Result<Option<Self>> {
        let (uid, walks, mut new_walks) = (parcel.record.uid(), parcel.record.walks(), Vec::new());
        for walk in walks.iter().filter(|walk| !held.contains(&walk.to_string())) {
            let sealed = store.walk_to_send(uid, walk)?.map(|packed| key.seal_walk(uid, walk, &packed));
            let Some(sealed) = sealed.filter(|sealed| fits(sealed, MAX_WALK_BYTES)) else { return Ok(None) };
            new_walks.push((walk.to_string(), sealed));
        }
        let (uid, walks) = (uid.to_string(), walks.iter().map(Uid::to_string).collect());
        let (erased, sealed) = (matches!(parcel.record, Record::Tombstone(_)), key.seal(Place::Record(&uid), parcel));
        let needs_newest_format = parcel.record.needs_format_4();
        Ok(fits(&sealed, MAX_RECORD_BYTES).then_some(Self {
            turn,
            uid,
            erased,
            needs_newest_format,
            sealed,
            walks,
            new_walks,
        }))
    }
}

impl PassageRow {
    fn new(key: &SiteKey, passage: LoggedPassage<Uid>) -> Option<Self> {
        let (id, subject) = (passage.id.clone(), passage.passage.subject.as_ref().map(Uid::to_string));
        let (time_ms, revision) = (passage.time.as_millisecond(), passage.revision() as i32);
        let walker = subject.is_some().then(|| key.seal(Place::Walker(&id), &passage));
        let sealed =
            key.seal(Place::Passage(&id), &if subject.is_some() { passage.without(|_| true) } else { passage });
        fits(walker.as_ref().unwrap_or(&sealed), MAX_PASSAGE_BYTES).then_some(Self {
            id,
            time_ms,
            revision,
            sealed,
            subject,
            walker,
        })
    }
}

/// One field of each row, as an array for `unnest`.
fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

/// A transaction that holds the site's lock.
pub struct Writing<'a> {
    database: &'a Database,
    /// The last number given out before it began, and the last so far.
    first: i64,
    latest: i64,
}

impl Database {
    /// Begins a write, unless the site is no longer the one whose `head` was read.
    pub async fn begin(&self, head: &SiteRow) -> Result<Writing<'_>> {
        self.connection.run("BEGIN").await?;
        let lock = "SELECT latest FROM gaitd_site WHERE proof = $1 AND latest >= $2 FOR UPDATE";
        let latest = self.connection.query(lock, &[&head.proof, &head.latest], |row| row.try_get(0)).await?.pop();
        latest.map(|latest| Writing { database: self, first: latest, latest }).ok_or(SiteError::Overtaken)
    }

    /// Deletes some of the passages that are past their own door's retention, and says whether more are left.
    pub async fn prune(&self, door: &str, time: DoorTime, retention: SignedDuration) -> Result<bool> {
        // The door's time is never past the server's, so it takes two wrong dates to cost any door its log.
        let sql = "DELETE FROM gaitd_passages WHERE id IN (
                       SELECT id FROM gaitd_passages
                       WHERE expires_ms < $4 OR door = $1 AND time_ms < $2
                       LIMIT $3 FOR UPDATE SKIP LOCKED)";
        let tag = self.key.tag(door);
        let cutoff_ms = time.cutoff(retention).as_millisecond();
        let now_ms = time.earliest.as_millisecond();
        Ok(self.connection.execute(sql, &[&tag, &cutoff_ms, &PRUNE_BATCH, &now_ms]).await? == PRUNE_BATCH as u64)
    }
}

impl Writing<'_> {
    pub async fn report(&self, report: &DoorReport) -> Result<()> {
        let Database { connection, key, .. } = self.database;
        let tag = key.tag(&report.door);
        let upsert = "INSERT INTO gaitd_doors (tag, sealed) VALUES ($1, $2)
                      ON CONFLICT (tag) DO UPDATE SET sealed = $2, seen = now()";
        connection.execute(upsert, &[&tag, &key.seal(Place::Door(&tag), report)]).await.map(drop)
    }

    pub async fn forget(&self, door: &str) -> Result<()> {
        let Database { connection, key, .. } = self.database;
        connection.execute("DELETE FROM gaitd_doors WHERE tag = $1", &[&key.tag(door)]).await.map(drop)
    }

    /// Has every door compare all its records with the database's, and send any that it knows better.
    pub async fn call_recount(&self) -> Result<()> {
        self.database.connection.run("UPDATE gaitd_site SET recounts = recounts + 1; NOTIFY gaitd").await
    }

    /// Writes what a door has to send, having read every record up to the number `seen`. Gives the turns that are done.
    pub async fn deliver(
        &mut self,
        delivery: Delivery,
        door: &str,
        seen: i64,
        retention: SignedDuration,
    ) -> Result<Vec<Turn>> {
        let Delivery { records, passages, mut turns, spoilt } = delivery;
        if !records.is_empty() {
            let (bytes, began) = (records.iter().map(RecordRow::bytes).sum(), Instant::now());
            turns.extend(self.put_records(records, seen).await?);
            self.database.record_bytes_out.note(bytes, began.elapsed());
        }
        if !passages.is_empty() {
            let began = Instant::now();
            self.put_passages(&passages, door, retention).await?;
            self.database.passages_out.note(passages.len(), began.elapsed());
        }
        let delete = "DELETE FROM gaitd_records WHERE number = ANY($1)";
        if !spoilt.is_empty() && self.database.connection.execute(delete, &[&spoilt]).await? > 0 {
            self.call_recount().await?;
        }
        Ok(turns)
    }

    /// Tells the other doors if it wrote anything numbered, or if there `is_news` besides.
    pub async fn commit(self, is_news: bool) -> Result<()> {
        let (connection, has_written) = (&self.database.connection, self.latest > self.first);
        if has_written {
            connection.execute("UPDATE gaitd_site SET latest = $1", &[&self.latest]).await?;
        }
        connection.run(if has_written || is_news { "NOTIFY gaitd; COMMIT" } else { "COMMIT" }).await?;
        self.database.has_committed.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// A record that another door has written since `seen` is left as it is, and stays queued until the two are merged.
    async fn put_records(&mut self, mut rows: Vec<RecordRow>, seen: i64) -> Result<Vec<Turn>> {
        let connection = &self.database.connection;
        let upsert = "
            INSERT INTO gaitd_records AS old (uid, number, erased, sealed)
            SELECT uid, $1 + place, erased, sealed
            FROM unnest($3::text[], $4::boolean[], $5::bytea[]) WITH ORDINALITY AS new (uid, erased, sealed, place)
            ON CONFLICT (uid) DO UPDATE SET number = excluded.number, erased = excluded.erased, sealed = excluded.sealed
            WHERE old.number NOT BETWEEN $2::bigint + 1 AND $1
            RETURNING uid";
        let (uids, erased) = (column(&rows, |row| &row.uid), column(&rows, |row| row.erased));
        let sealed = column(&rows, |row| &row.sealed);
        let written: Vec<String> =
            connection.query(upsert, &[&self.latest, &seen, &uids, &erased, &sealed], |row| row.try_get(0)).await?;
        self.latest = self.latest.saturating_add(rows.len() as i64);
        rows.retain(|row| written.contains(&row.uid));
        if rows.iter().any(|row| row.needs_newest_format) {
            connection.execute("UPDATE gaitd_site SET format = $1 WHERE format < $1", &[&FORMAT]).await?;
        }

        let listed: Vec<_> = rows.iter().flat_map(|row| &row.walks).collect();
        let unlisted = "DELETE FROM gaitd_walks WHERE subject = ANY($1) AND uid <> ALL($2)";
        connection.execute(unlisted, &[&written, &listed]).await?;
        for row in &rows {
            for (walk, sealed) in &row.new_walks {
                let insert = "INSERT INTO gaitd_walks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
                connection.execute(insert, &[&row.uid, walk, sealed]).await?;
            }
        }
        let erased: Vec<_> = rows.iter().filter(|row| row.erased).map(|row| &row.uid).collect();
        let unname = "UPDATE gaitd_passages SET subject = NULL, walker = NULL WHERE subject = ANY($1)";
        connection.execute(unname, &[&erased]).await?;
        Ok(column(&rows, |row| row.turn))
    }

    /// Sending a passage twice changes nothing, and one whose subject has just been erased goes in unnamed.
    async fn put_passages(&mut self, rows: &[PassageRow], door: &str, retention: SignedDuration) -> Result<()> {
        let Database { connection, key, .. } = self.database;
        let upsert = "
            INSERT INTO gaitd_passages AS old (id, number, door, time_ms, expires_ms, alerts, sealed, subject, walker)
            SELECT id, $1 + place, $2, time_ms, time_ms + $3, alerts, new.sealed,
                CASE WHEN erased IS NOT TRUE THEN subject END, CASE WHEN erased IS NOT TRUE THEN walker END
            FROM unnest($4::text[], $5::bigint[], $6::integer[], $7::bytea[], $8::text[], $9::bytea[])
                WITH ORDINALITY AS new (id, time_ms, alerts, sealed, subject, walker, place)
            LEFT JOIN gaitd_records ON uid = subject
            ON CONFLICT (id) DO UPDATE SET number = excluded.number, alerts = excluded.alerts,
                sealed = excluded.sealed, subject = excluded.subject, walker = excluded.walker
            WHERE excluded.alerts > old.alerts";
        let (tag, retention_ms) = (key.tag(door), retention.as_secs() * 1000);
        let (ids, times) = (column(rows, |row| &row.id), column(rows, |row| row.time_ms));
        let (alerts, sealed) = (column(rows, |row| row.revision), column(rows, |row| &row.sealed));
        let (subjects, walkers) = (column(rows, |row| &row.subject), column(rows, |row| &row.walker));
        connection
            .execute(upsert, &[&self.latest, &tag, &retention_ms, &ids, &times, &alerts, &sealed, &subjects, &walkers])
            .await?;
        self.latest = self.latest.saturating_add(rows.len() as i64);
        Ok(())
    }
}
