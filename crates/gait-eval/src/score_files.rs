//! Scores as the text files that pyeer's `geteerinf` and `getcmcinf` read.

use super::Evaluation;

/// Fields are split at spaces, so these are escaped as in a URL.
fn field(text: &str) -> String {
    let escape = |c: char| c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
    text.chars().map(|c| if c == '%' || c.is_whitespace() || c.is_control() { escape(c) } else { c.into() }).collect()
}

impl Evaluation {
    /// The names and contents of each method's four files. A line is `PROBE SUBJECT SCORE`, or in the true pairs
    /// `PROBE SUBJECT`.
    pub fn score_files(&self) -> Vec<(String, String)> {
        let ids: Vec<String> = self.protocol.people.iter().map(|person| field(&person.id)).collect();
        let mut files = Vec::new();
        for results in &self.methods {
            let [mut genuine, mut impostor, mut ranked, mut pairs] = [const { String::new() }; 4];
            for trial in &results.closed {
                let probe = field(&self.protocol.probes[trial.probe].path.to_string_lossy());
                let line = |person: usize, score: f32| format!("{probe} {} {score}\n", ids[person]);
                let own = trial.own.map(|score| line(trial.person, score)).unwrap_or_default();
                let others: String = trial.others.iter().map(|&(person, score)| line(person, score)).collect();
                genuine += &own;
                impostor += &others;
                if trial.known {
                    // A stable sort leaves a tied genuine score last, as our own ranks do.
                    ranked += &(others + &own);
                    pairs += &format!("{probe} {}\n", ids[trial.person]);
                }
            }
            let kinds =
                [("genuine", genuine), ("impostor", impostor), ("cmc-scores", ranked), ("cmc-true-pairs", pairs)];
            files.extend(kinds.map(|(kind, text)| (format!("{}-{kind}.txt", results.name()), text)));
        }
        files
    }
}
