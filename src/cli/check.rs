//! `gaitd check`: whether a config and its store are sound.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use gait_core::Label;
use gait_core::recognition::Enrolled;
use gait_core::recognition::{Accuracy, Health, SubjectHealth};
use gait_store::{Impact, Standing, SubjectProfile};
use gaitd::config::Config;
use gaitd::daemon::gallery::Query;
use serde::Serialize;

use super::door::Door;
use super::table::Table;
use super::{gallery, output, usage};

/// Check the configuration, the store and the gallery, changing nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Findings {
    /// Entries that cannot be carried out.
    config: Vec<String>,
    /// Broken invariants.
    store: Vec<String>,
    /// Things to attend to that are not faults.
    advice: Vec<String>,
    subjects: usize,
    /// What a reload would do.
    reload: Option<Impact>,
    /// What the stored walks say of recognition.
    health: Option<Health>,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    let findings = examine(&config)?;
    if args.json { output::json(&findings) } else { show(&findings) }?;
    ensure!(
        findings.store.is_empty(),
        "the store needs mending: run `gaitd restore` if there is a backup, to bring back what is damaged, and then `gaitd repair`"
    );
    ensure!(findings.config.is_empty(), usage(anyhow!("{} needs correcting", config.path.display())));
    Ok(())
}

fn examine(config: &Config) -> Result<Findings> {
    let store: Vec<String> = gallery::ask_if_stored(config, Query::Check)?.unwrap_or_default();
    if !store.is_empty() {
        return Ok(Findings { store, ..Findings::default() });
    }
    let profiles: Vec<SubjectProfile> = gallery::ask_if_stored(config, Query::Subjects)?.unwrap_or_default();
    let mut findings = Findings { subjects: profiles.len(), ..Findings::default() };
    let stored: HashSet<_> = profiles.iter().map(|profile| &profile.id).collect();
    for entry in config.subjects.iter().filter(|entry| !stored.contains(&entry.id)) {
        let id = &entry.id;
        let missing = entry.recordings.iter().find(|pattern| pattern.find().is_empty());
        if gallery::ask_if_stored(config, Query::IsErased(id.clone()))? == Some(true) {
            findings.advice.push(format!("\"{id}\" was erased; remove their [[subject]] and its recordings"));
        } else if let Some(pattern) = missing {
            findings.config.push(format!("subject \"{id}\": {pattern} matches no recording"));
        } else if entry.recordings.is_empty() {
            findings.config.push(format!("subject \"{id}\" has no `recordings`, and no stored walks"));
        } else {
            findings.advice.push(format!("\"{id}\" is not enrolled yet; run `gaitd enroll`"));
        }
    }
    if config.path.is_file() {
        match gallery::ask_if_stored::<Impact>(config, Query::Impact(config.path.clone())) {
            Ok(impact) => findings.reload = impact,
            // The daemon's user may not be able to read a draft.
            Err(error) => findings.advice.push(format!("what a reload would do is not known: {error}")),
        }
    }
    findings.config.extend(findings.reload.iter().flat_map(|impact| &impact.foreign).map(foreign));
    let unplayable = config.source.recordings.iter().filter(|pattern| pattern.find().is_empty());
    findings.config.extend(unplayable.map(|pattern| format!("[source]: {pattern} matches no recording")));
    findings.advice.extend(profiles.iter().filter_map(advice));
    findings.health = gallery::ask_if_stored(config, Query::Health(config.recognition))?;
    findings.advice.extend(findings.health.iter().flat_map(|health| &health.subjects).flat_map(weaknesses));
    Ok(findings)
}

fn foreign(id: &Label) -> String {
    format!("subject \"{id}\" was not enrolled by this config, so only `enabled = false` and `expires` count")
}

/// What a reload would do, a line for each kind of change.
fn effects(impact: &Impact) -> Vec<String> {
    let groups: [(&str, &[Label]); 4] =
        [("enrol", &impact.enrols), ("retire", &impact.retires), ("bar", &impact.bars), ("admit", &impact.admits)];
    let changed = groups.into_iter().filter(|(_, ids)| !ids.is_empty());
    let mut lines: Vec<_> = changed.map(|(verb, ids)| format!("would {verb} {}", ids.join(", "))).collect();
    if impact.shortens_retention_from.is_some() {
        lines.push(format!("would delete {} passages", impact.deletes_passages));
    }
    lines.extend(impact.objection.iter().map(|objection| format!("needs --yes, as it {objection}")));
    if lines.is_empty() {
        lines.push("would change no one's standing".into());
    }
    lines
}

fn weaknesses(SubjectHealth { id, weak, look_alike, .. }: &SubjectHealth) -> impl Iterator<Item = String> {
    let weak = weak.then(|| format!("the walks of \"{id}\" agree poorly, so they may be missed; add walks"));
    let alike = look_alike.as_ref().map(|other| format!("\"{id}\" walks like \"{other}\"; check their recordings"));
    weak.into_iter().chain(alike)
}

fn rates(Accuracy { comparisons, stranger_rate, stranger_rate_interval, miss_rate, .. }: &Accuracy) -> [String; 2] {
    let strangers = match stranger_rate.zip(*stranger_rate_interval) {
        Some((rate, interval)) => {
            let [rate, low, high] = [rate, interval[0], interval[1]].map(|share| share * 100.0);
            format!(
                "{rate:.2}% would be named (95% interval {low:.1} to {high:.1}%), by {comparisons} held-out comparisons"
            )
        }
        None => "too few are enrolled to estimate how many would be named".into(),
    };
    let misses = match miss_rate {
        Some(rate) => format!("{:.1}% of held-out enrolment walks; expect more on other days", rate * 100.0),
        None => "too few walks are enrolled to estimate".into(),
    };
    [strangers, misses]
}

fn advice(SubjectProfile { id, standing, walks, .. }: &SubjectProfile) -> Option<String> {
    let (walks, best) = (walks.len(), Enrolled::RECOMMENDED_WALKS);
    match standing {
        Standing::Retired | Standing::Expired => Some(format!("\"{id}\" is {standing}; see `gaitd subject erase`")),
        _ if walks < best => Some(format!("\"{id}\" has {walks} walks; {best} are recommended")),
        _ => None,
    }
}

fn show(findings: &Findings) -> Result<()> {
    let mut table = Table::default();
    let sound = format!("ok, with {} enrolled", findings.subjects);
    for (part, faults, fine) in [("config", &findings.config, "ok"), ("store", &findings.store, &sound)] {
        if faults.is_empty() {
            table.row([part, fine]);
        }
        faults.iter().for_each(|fault| _ = table.row([part, fault]));
    }
    findings.reload.iter().flat_map(effects).for_each(|effect| _ = table.row(["a reload", &effect]));
    if let Some([strangers, misses]) = findings.health.as_ref().map(|health| rates(&health.accuracy)) {
        table.row(["strangers", &strangers]).row(["misses", &misses]);
    }
    findings.advice.iter().for_each(|advice| _ = table.row(["advice", advice]));
    output::line(table)
}
