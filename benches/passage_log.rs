//! Times the passage log's reads, and the changes that grow with it, on a million made-up passages.

mod support;

use std::time::Duration;

use anyhow::Result;
use gaitd::config::Config;
use gaitd::gallery::{Actor, PassageQuery, Store};
use support::{event_id, fill, id, time, time_reads, timed};

fn reads(what: &str, store: &Store, query: impl Fn(i64) -> PassageQuery) -> Result<()> {
    time_reads(what, Duration::ZERO, |n| Ok(serde_json::to_vec(&store.passages(&query(n))?)?))
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut store = Store::open(&Config { state_dir: folder.path().into(), ..Config::default() })?;
    timed("fill", || fill(&mut store))?;
    println!("{:32}{:9} MB", "size", store.path().metadata()?.len() / 1_000_000);

    let (reader, page) = (store.reader()?, PassageQuery::default);
    reads("the latest 100", &reader, |_| page())?;
    reads("100 before a cursor", &reader, |n| PassageQuery { before: Some(event_id(n)), ..page() })?;
    reads("100 of one subject", &reader, |n| PassageQuery { subject: Some(id(n)), ..page() })?;
    reads("100 of a verdict, until a time", &reader, |n| PassageQuery {
        verdict: Some("unknown".into()),
        until: Some(time(n)),
        ..page()
    })?;
    timed("erase a subject", || Ok(store.erase(Actor::Command, &id(1))?))?;
    timed("rotate the key", || Ok(store.rotate_key(Actor::Command, None)?))
}
