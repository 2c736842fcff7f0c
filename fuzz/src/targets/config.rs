//! What people type: a configuration with all its kinds of value, a store's or a site's key, a time, or a limit on a figure.

use std::fs;
use std::path::{Path, PathBuf};

use gait_eval::Limit;
use gait_store::parse_time;
use gait_store::{Key, SiteKey};
use gaitd::config::{self};

use super::{Target, seed};

const PACKAGED: &str = include_str!("../../../packaging/gaitd.toml");

pub struct Config(PathBuf);

impl Target for Config {
    fn new(folder: &Path) -> Self {
        Self(folder.join("input"))
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let examples = PACKAGED.lines().filter(|line| !line.starts_with("# ")).map(|line| line.trim_start_matches('#'));
        vec![
            seed(0, examples.collect::<Vec<_>>().join("\n")),
            seed(0, include_str!("../../../config/samples.toml")),
            seed(1, String::from(Key::generate())),
            seed(2, "2030-06-30T17:00:00+01:00"),
            seed(2, "2030-06-30"),
            seed(0, "door = 'a'\nsite.url = 'postgres://a@/b?host=%2Frun&port=7&sslmode=disable'"),
            seed(0, "mqtt.url = 'mqtts://[::1]:81'\n[[webhook]]\nurl = 'http://a/b?c'\nsecret_file = 'd'"),
            seed(4, &*SiteKey::generate().expose()),
            seed(3, "coat:rank1=98.5%"),
        ]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, body)) = input.split_first() else { return false };
        fs::write(&self.0, body).unwrap();
        let text = String::from_utf8_lossy(body);
        match way % 5 {
            0 => self.load(&text),
            1 => Key::read(&self.0).inspect(|key| assert!(text.contains(&String::from(key.clone())))).is_ok(),
            2 => parse_time(&text).inspect(|time| assert_eq!(parse_time(&time.to_string()).unwrap(), *time)).is_ok(),
            3 => Limit::parse(&text, false).inspect(|_| assert!(Limit::parse(&text, true).is_err())).is_ok(),
            _ => text
                .parse::<SiteKey>()
                .inspect(|key| assert_eq!(key.expose().parse::<SiteKey>().unwrap(), *key))
                .is_ok(),
        }
    }
}

impl Config {
    fn load(&self, text: &str) -> bool {
        let named = |error: &config::Error| assert!(error.to_string().starts_with(self.0.to_str().unwrap()), "{error}");
        let Ok(config) = config::Config::load(&self.0).inspect_err(named) else { return false };
        assert!(config.state_dir.is_absolute());
        for subject in &config.subjects {
            assert!(!subject.id.contains(char::is_control));
            subject.recordings.iter().for_each(|pattern| _ = pattern.covers(&self.0));
        }
        // Read as a Windows editor would save it, the file means the same. A string of several lines would change.
        if !["\r", "'''", "\"\"\""].iter().any(|mark| text.contains(mark)) {
            fs::write(&self.0, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
            assert_eq!(config::Config::load(&self.0).unwrap(), config);
        }
        true
    }
}
