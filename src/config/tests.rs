use std::fs;

use super::*;

fn load_in(folder: &Path, text: &str) -> Result<Config, Error> {
    let path = folder.join("gaitd.toml");
    fs::write(&path, text).unwrap();
    Config::load(&path)
}

fn refusal(text: &str) -> String {
    load_in(tempfile::tempdir().unwrap().path(), text).unwrap_err().to_string()
}

#[test]
fn an_empty_file_keeps_its_state_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let config = load_in(folder.path(), "").unwrap();
    assert_eq!(config.state_dir, folder.path().canonicalize().unwrap().join("state"));
    assert_eq!(config.http.listen, None);
    assert_eq!(config.log.retention_days, 30);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let text = "state_dir = \"s\"\n\n[[subject]]\nid = \"ada\"\nrecordings = [\"a/*\"]\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(load_in(folder.path(), text).unwrap(), load_in(folder.path(), &windows).unwrap());
}

#[test]
fn globs_start_from_a_folder_whose_name_looks_like_one() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().canonicalize().unwrap().join("site [a]*?");
    for walk in ["2", "1", ".hidden", "take[3]"] {
        fs::create_dir_all(folder.join("walks").join(walk)).unwrap();
    }
    let text = r#"subject = [{ id = "ada", recordings = ["./walks/*/", "walks/take[3]", "gone/*", "walks/../w*/1"] }]"#;
    let config = load_in(&folder, text).unwrap();
    let [all, literal, gone, roundabout] = &config.subjects[0].recordings[..] else { panic!("four entries") };
    assert_eq!(all.find(), ["walks/1", "walks/2", "walks/take[3]"].map(|walk| folder.join(walk)));
    assert_eq!(literal.find(), [folder.join("walks/take[3]")]);
    assert_eq!(roundabout.find(), [folder.join("walks/../walks/1")]);
    assert!(gone.find().is_empty());
    assert!(gone.covers(&folder.join("gone/1")) && !gone.covers(&folder.join("gone/1/2")));
}

#[test]
fn expiry_is_read_with_or_without_quotes() {
    let folder = tempfile::tempdir().unwrap();
    let expiry = |value: &str| {
        load_in(folder.path(), &format!("[[subject]]\nid = \"a\"\nexpires = {value}")).unwrap().subjects[0].expires
    };
    assert_eq!(expiry("2030-06-30T17:00:00+02:00"), "2030-06-30T15:00:00Z".parse().ok());
    assert_eq!(expiry("2030-06-30"), expiry("\"2030-06-30 00:00\""));
}

#[test]
fn each_mistake_is_named_with_the_file() {
    let mistakes: [(&str, &[&str]); 13] = [
        ("[portal]\nwalk = \"inplace\"", &["line 2", "`in-place`"]),
        ("[portal.lane]\nnear_m = 5.9", &["[portal.lane]", "far_m"]),
        ("[recognition]\nmax_stranger_rate = 1", &["max_stranger_rate", "0.5"]),
        ("[recognition]\nmax_stranger_rate = nan", &["max_stranger_rate"]),
        ("\n[[subject]]\nid = \"a\"\nrecordngs = []", &["line 4", "recordngs", "`recordings`"]),
        ("[[subjects]]\nid = \"a\"", &["subjects", "`subject`"]),
        ("[[subject]]\nname = \"Ada\"", &["`id`"]),
        ("subject = [{ id = \"a\" }, { id = \"b\" },\n{ id = \"a\" }]", &["duplicate id \"a\"", "line 2"]),
        ("[[subject]]\nid = \"a\\u001b[2J\"", &["control characters"]),
        ("[[subject]]\nid = \"a \"", &["space"]),
        ("[[subject]]\nid = \"a\"\nexpires = \"01/02/2030\"", &["01/02/2030", "2030-06-30"]),
        ("[log]\nretention_days = 99999", &["retention_days", "3660"]),
        ("[source]\nkind = \"replay\"", &["recordings"]),
    ];
    for (text, words) in mistakes {
        let message = refusal(text);
        assert!(words.iter().chain(&["gaitd.toml"]).all(|word| message.contains(word)), "{text}: {message}");
    }
}
