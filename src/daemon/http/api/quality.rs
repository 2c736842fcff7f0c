//! How well someone is enrolled.

use serde::Serialize;

use super::Site;
use crate::gallery::{Profile, Subject};

/// A subject as the API shows them.
#[derive(Serialize)]
pub struct Graded {
    #[serde(flatten)]
    profile: Profile,
    quality: Quality,
}

#[derive(Serialize)]
struct Quality {
    grade: Grade,
    /// What would raise the grade.
    advice: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Grade {
    Weak,
    Fair,
    Good,
}

impl Site {
    pub(super) fn grade(&self, subject: Subject) -> Graded {
        let mut faults = Vec::new();
        let (walks, wanted) = (subject.walks.len(), Subject::RECOMMENDED_WALKS);
        if walks < wanted {
            let grade = if walks > Subject::MIN_WALKS { Grade::Fair } else { Grade::Weak };
            faults.push((grade, format!("there are {walks} walks, and {wanted} make recognition steadier")));
        }
        let grade = faults.iter().map(|&(grade, _)| grade).min().unwrap_or(Grade::Good);
        let advice = faults.into_iter().map(|(_, advice)| advice).collect();
        Graded { profile: subject.into(), quality: Quality { grade, advice } }
    }
}
