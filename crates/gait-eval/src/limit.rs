//! Limits on figures, as `--fail-below` and `--fail-above` give them.

use super::{MethodResults, Metric};

/// The worst that a figure may be.
#[derive(Debug, Clone)]
pub struct Limit {
    /// The probes that it applies to, if not all.
    pub condition: Option<String>,
    figure: Metric,
    percent: f64,
}

impl Limit {
    /// Parses `[CONDITION:]FIGURE=PERCENT`, for a figure that is an error rate or for one that is not.
    pub fn parse(text: &str, is_error: bool) -> Result<Self, String> {
        let names: Vec<_> =
            Metric::ALL.into_iter().filter(|figure| figure.is_error() == is_error).map(Metric::name).collect();
        let form = || format!("write [CONDITION:]FIGURE=PERCENT%, where the figure is one of {}", names.join(", "));
        let (name, number) = text.rsplit_once('=').ok_or_else(form)?;
        let (condition, name) =
            name.rsplit_once(':').map_or((None, name), |(condition, name)| (Some(condition.into()), name));
        let figure = Metric::ALL.into_iter().find(|figure| figure.name() == name && figure.is_error() == is_error);
        let percent = number.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
        let (figure, percent) = figure.zip(percent).ok_or_else(form)?;
        if percent > 0.0 && percent <= 1.0 && !number.ends_with('%') {
            return Err(format!("{number} could be a share or a percentage; write a percentage with its % sign"));
        }
        Ok(Self { condition, figure, percent })
    }

    /// How `results` break the limit, if they do. A figure that could not be measured breaks it.
    pub fn breach(&self, results: &MethodResults) -> Option<String> {
        let figures = self.condition.as_ref().map_or(Some(&results.all), |condition| results.conditions.get(condition));
        let scope = self.condition.as_ref().map(|condition| format!(" on {condition}")).unwrap_or_default();
        let what = format!("{} of {}{scope}", self.figure.name(), results.name());
        let Some(estimate) = figures.and_then(|figures| figures.get(&self.figure)) else {
            return Some(format!("{what} cannot be measured on this set"));
        };
        let (found, limit) = (100.0 * estimate.value, self.percent);
        let (excess, side) = if self.figure.is_error() { (found - limit, "above") } else { (limit - found, "below") };
        (excess > 1e-9).then(|| format!("{what} is {found:.2}%, {side} the limit of {limit}%"))
    }
}
