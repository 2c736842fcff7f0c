//! The site's database: finding the site in it, and reading its rows. Whatever is read is bounded, and opened here.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gait_store::{LoggedPassage, Parcel, Place, Record, SiteKey, Uid, Walks};
use jiff::Timestamp;
use tokio_postgres::Row;

use super::connection::SiteConnection;
use super::doors::{DoorReport, Seat};
use super::pace::Pace;
use super::{Result, SiteError};
use crate::config::SiteSection;

/// The version of `schema.sql` and of all that is sealed in it.
pub const FORMAT: i32 = 2;
/// A site has this format until one of its records has learnt or dropped walks, so that doors can be upgraded in turn.
const FIRST_FORMAT: i32 = 1;
/// The limits of `schema.sql`, which whoever owns the tables could lift.
pub const MAX_RECORD_BYTES: i32 = 512 << 10;
pub const MAX_WALK_BYTES: i32 = 16 << 20;
pub const MAX_PASSAGE_BYTES: i32 = 16 << 10;
const MAX_REPORT_BYTES: i32 = 4 << 10;
const MAX_DOORS: i64 = 1000;
/// The first batch of a connection, which is some ten kilobytes.
const LEAST_ROWS_A_BATCH: usize = 8;
const MOST_RECORDS_A_PAGE: usize = 200;
const MOST_PASSAGES_A_BATCH: usize = 1000;
/// Of walks. The least is one subject's, and the most a moment's wait for the other doors on a fast line.
const LEAST_BYTES_A_DELIVERY: usize = 16 << 10;
const MOST_BYTES_A_DELIVERY: usize = 2 << 20;

/// A site's database, and the key to it.
pub struct Database {
    pub connection: SiteConnection,
    pub key: SiteKey,
    records_in: Pace,
    passages_in: Pace,
    pub passages_out: Pace,
    pub record_bytes_out: Pace,
    /// Whether this connection has committed a write. No passage travels before, so whatever goes wrong with them, each
    /// connection brings the gallery and renews the lease.
    pub has_committed: AtomicBool,
}

/// The site's own row, whose columns every later format keeps.
pub struct SiteRow {
    /// Every row with a number up to this one is committed.
    pub latest: i64,
    pub recounts: i64,
    pub proof: Vec<u8>,
    /// The server's time as it was read.
    pub time: Option<Timestamp>,
}

/// Rows in order of number.
pub struct Page<T> {
    pub items: Vec<T>,
    /// The numbers of those that the key does not open.
    pub spoilt: Vec<i64>,
    /// Every row up to this number has now been read.
    pub through: i64,
    pub is_full: bool,
}

impl<T> Page<T> {
    fn new(rows: Vec<(i64, Option<T>)>, limit: usize, latest: i64) -> Self {
        let (is_full, last) = (rows.len() == limit, rows.last().map_or(latest, |&(number, _)| number));
        let through = if is_full { last } else { last.max(latest) };
        let spoilt = rows.iter().filter(|(_, item)| item.is_none()).map(|&(number, _)| number).collect();
        Self { items: rows.into_iter().filter_map(|(_, item)| item).collect(), spoilt, through, is_full }
    }
}

/// What came of asking for one record with its walks.
pub enum Fetched {
    Whole(Parcel, Walks),
    /// The row with this number, or one of its walks, is missing or does not open.
    Spoilt(i64),
    Absent,
}

impl Database {
    pub async fn connect(site: &SiteSection, key: SiteKey) -> Result<Self> {
        Ok(Self {
            connection: SiteConnection::open(site).await?,
            key,
            records_in: Pace::new(LEAST_ROWS_A_BATCH, MOST_RECORDS_A_PAGE),
            passages_in: Pace::new(LEAST_ROWS_A_BATCH, MOST_PASSAGES_A_BATCH),
            passages_out: Pace::new(LEAST_ROWS_A_BATCH, MOST_PASSAGES_A_BATCH),
            record_bytes_out: Pace::new(LEAST_BYTES_A_DELIVERY, MOST_BYTES_A_DELIVERY),
            has_committed: AtomicBool::new(false),
        })
    }

    /// How many passages the next delivery may take.
    pub fn passages_to_send(&self) -> usize {
        if self.has_committed.load(Ordering::Relaxed) { self.passages_out.size() } else { 0 }
    }

    /// The site's row, once it has shown that this is the key's site and that this gaitd can read it.
    pub async fn head(&self) -> Result<SiteRow> {
        let read = |row: &Row| {
            let time = Timestamp::from_millisecond(row.try_get(5)?).ok();
            let head = SiteRow { proof: row.try_get(2)?, latest: row.try_get(3)?, recounts: row.try_get(4)?, time };
            Ok((row.try_get(0)?, row.try_get::<_, String>(1)?, head))
        };
        let sql = "SELECT format, left(id, 64), substr(proof, 1, 256), latest, recounts,
                       (extract(epoch FROM now()) * 1000)::bigint
                   FROM gaitd_site LIMIT 1";
        match self.connection.query(sql, &[], read).await?.pop() {
            None => Err(SiteError::NoSite),
            Some((found, ..)) if found > FORMAT => Err(SiteError::NewerFormat { found, known: FORMAT }),
            Some((_, site, _)) if site != self.key.site().to_string() => Err(SiteError::OtherSite),
            Some((.., head)) => self.key.open(Place::Proof, &head.proof).map(|()| head).ok_or(SiteError::WrongKey),
        }
    }

    /// Whether the database holds any site at all.
    pub async fn is_occupied(&self) -> Result<bool> {
        let has_table = self.connection.execute("SELECT WHERE to_regclass('gaitd_site') IS NOT NULL", &[]).await? > 0;
        Ok(has_table && self.connection.execute("SELECT FROM gaitd_site LIMIT 1", &[]).await? > 0)
    }

    /// Lays out the key's site, unless the database holds one.
    pub async fn found(&self) -> Result<()> {
        if self.is_occupied().await? {
            return Ok(());
        }
        // Every door finds an emptied database at the same moment. The lock's number spells "gait".
        self.connection.run("BEGIN; SELECT pg_advisory_xact_lock(x'67616974'::bigint)").await?;
        if !self.is_occupied().await? {
            self.connection.run(include_str!("schema.sql")).await?;
            self.start_afresh().await?;
        }
        self.connection.run("COMMIT").await
    }

    /// Empties the database, and makes this key the site's.
    pub async fn rekey(&self) -> Result<()> {
        self.connection.run("BEGIN").await?;
        self.start_afresh().await?;
        self.connection.run("COMMIT").await
    }

    async fn start_afresh(&self) -> Result<()> {
        self.connection.run("TRUNCATE gaitd_site, gaitd_doors, gaitd_records, gaitd_walks, gaitd_passages").await?;
        let (site, proof) = (self.key.site().to_string(), self.key.seal(Place::Proof, &()));
        let insert = "INSERT INTO gaitd_site (format, id, proof) VALUES ($1, $2, $3)";
        self.connection.execute(insert, &[&FIRST_FORMAT, &site, &proof]).await?;
        self.connection.run("NOTIFY gaitd").await
    }

    /// Each door's last report, the latest first. A row that does not open is no door.
    pub async fn seats(&self) -> Result<Vec<Seat>> {
        let sql = "SELECT left(tag, 64), substr(sealed, 1, $1), extract(epoch FROM now() - seen)::float8,
                       (SELECT max(number) FROM gaitd_records WHERE number <= (SELECT max(latest) FROM gaitd_site))
                   FROM gaitd_doors WHERE isfinite(seen) ORDER BY seen DESC LIMIT $2";
        let read = |row: &Row| {
            let report: Option<DoorReport> = self.key.open(Place::Door(row.try_get(0)?), row.try_get(1)?);
            let silent_for = Duration::try_from_secs_f64(row.try_get(2)?).unwrap_or_default();
            let last_record: Option<i64> = row.try_get(3)?;
            Ok(report.map(|report| Seat { lacks_records: Some(report.records) < last_record, report, silent_for }))
        };
        Ok(self.connection.query(sql, &[&MAX_REPORT_BYTES, &MAX_DOORS], read).await?.into_iter().flatten().collect())
    }

    /// The last report under one door's name.
    pub async fn report_of(&self, door: &str) -> Result<Option<DoorReport>> {
        let (sql, tag) = ("SELECT substr(sealed, 1, $1) FROM gaitd_doors WHERE tag = $2", self.key.tag(door));
        let read = |row: &Row| Ok(self.key.open(Place::Door(&tag), row.try_get(0)?));
        Ok(self.connection.query(sql, &[&MAX_REPORT_BYTES, &tag], read).await?.pop().flatten())
    }

    /// The first records numbered above `after`. They may go past `latest`, so that one which is rewritten meanwhile is
    /// not passed over.
    pub async fn records(&self, after: i64, latest: i64) -> Result<Page<Parcel>> {
        let sql = "SELECT number, left(uid, 64), substr(sealed, 1, $1) FROM gaitd_records
                   WHERE number > $2 AND number <= (SELECT max(latest) FROM gaitd_site) ORDER BY number LIMIT $3";
        let read = |row: &_| self.open_record(row);
        let (limit, began) = (self.records_in.size(), Instant::now());
        let rows = self.connection.query(sql, &[&MAX_RECORD_BYTES, &after, &(limit as i64)], read).await?;
        self.records_in.note(rows.len(), began.elapsed());
        Ok(Page::new(rows, limit, latest))
    }

    /// A record as it now stands, with its walks.
    pub async fn fetch(&self, uid: &Uid) -> Result<Fetched> {
        let (sql, name) =
            ("SELECT number, uid, substr(sealed, 1, $1) FROM gaitd_records WHERE uid = $2", uid.to_string());
        let rows = self.connection.query(sql, &[&MAX_RECORD_BYTES, &name], |row| self.open_record(row)).await?;
        let (number, parcel) = match rows.into_iter().next() {
            Some((number, Some(parcel))) => (number, parcel),
            Some((number, None)) => return Ok(Fetched::Spoilt(number)),
            None => return Ok(Fetched::Absent),
        };
        let mut walks = Walks::new();
        for walk in parcel.record.walks() {
            let sql = "SELECT substr(sealed, 1, $1) FROM gaitd_walks WHERE subject = $2 AND uid = $3";
            let read = |row: &Row| Ok(self.key.open_walk(uid, &walk, row.try_get(0)?));
            let found = self.connection.query(sql, &[&MAX_WALK_BYTES, &name, &walk.to_string()], read).await?.pop();
            // If the record has just changed, this number is no longer its own, and the new one comes round again.
            let Some(packed) = found.flatten() else { return Ok(Fetched::Spoilt(number)) };
            walks.insert(walk, packed);
        }
        Ok(Fetched::Whole(parcel, walks))
    }

    /// The uids of those of the records' walks that the database holds.
    pub async fn walks_held(&self, records: &[&Record]) -> Result<HashSet<String>> {
        let subjects: Vec<_> = records.iter().map(|record| record.uid().to_string()).collect();
        let walks: Vec<_> = records.iter().flat_map(|record| record.walks()).map(|walk| walk.to_string()).collect();
        if walks.is_empty() {
            return Ok(HashSet::new());
        }
        let sql = "SELECT uid FROM gaitd_walks WHERE subject = ANY($1) AND uid = ANY($2)";
        Ok(self.connection.query(sql, &[&subjects, &walks], |row| row.try_get(0)).await?.into_iter().collect())
    }

    /// The first passages numbered above `after`, up to `latest`.
    pub async fn passages(&self, after: i64, latest: i64) -> Result<Page<LoggedPassage<Uid>>> {
        if !self.has_committed.load(Ordering::Relaxed) {
            return Ok(Page { items: Vec::new(), spoilt: Vec::new(), through: after, is_full: true });
        }
        let sql = "SELECT number, left(id, 64), substr(sealed, 1, $1), substr(walker, 1, $1) FROM gaitd_passages
                   WHERE number > $2 AND number <= $3 ORDER BY number LIMIT $4";
        let read = |row: &Row| {
            let (id, sealed, walker): (_, _, Option<_>) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
            let named = walker.and_then(|walker| self.key.open(Place::Walker(id), walker));
            Ok((row.try_get(0)?, named.or_else(|| self.key.open(Place::Passage(id), sealed))))
        };
        let (limit, began) = (self.passages_in.size(), Instant::now());
        let rows = self.connection.query(sql, &[&MAX_PASSAGE_BYTES, &after, &latest, &(limit as i64)], read).await?;
        self.passages_in.note(rows.len(), began.elapsed());
        Ok(Page::new(rows, limit, latest))
    }

    fn open_record(&self, row: &Row) -> Result<(i64, Option<Parcel>), tokio_postgres::Error> {
        Ok((row.try_get(0)?, self.key.open(Place::Record(row.try_get(1)?), row.try_get(2)?)))
    }
}
