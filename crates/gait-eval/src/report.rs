//! One HTML page that needs no other file, no script and no network.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::rates::Estimate;
use super::worst::{Mishap, WorstCase};
use super::{Evaluation, Figures, MethodResults, Metric, charts};
use crate::DoorSetup;
use crate::picture::{Canvas, Chart};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const HEADLINES: [Metric; 5] =
    [Metric::Rank1, Metric::Identified, Metric::WrongName, Metric::StrangerIn, Metric::EqualErrors];

impl Evaluation {
    /// The report on the set called `name`. It reads the worst probes of the first method again, to picture them.
    pub fn report(&self, name: &str, door: &DoorSetup) -> String {
        let first = &self.methods[0];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { "Gait evaluation: " (name) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    header {
                        p.kicker { "gaitd " (env!("CARGO_PKG_VERSION")) " evaluation" }
                        h1 { (name) }
                        p { (self.design()) " " code { "max_stranger_rate" } " is " (self.max_stranger_rate) "." }
                    }
                    main {
                        (headlines(first)) (self.tables()) (self.curves()) (self.gallery_sizes())
                        (self.cases(first, door)) (self.failures()) (notes())
                    }
                }
            }
        };
        page.into_string()
    }

    fn tables(&self) -> Markup {
        html! { section {
            h2 { "By method and condition" }
            p { "In percent, each over its 95% confidence interval." }
            (table("method", &Metric::ALL, self.methods.iter().map(|results| (results.name(), &results.all))))
            @for (place, results) in self.methods.iter().enumerate() {
                details open[place == 0] {
                    summary { (results.name()) " by condition" }
                    (table("condition", &Metric::ALL, results.conditions.iter().map(|(name, figures)| (name.clone(), figures))))
                }
            }
        } }
    }

    fn curves(&self) -> Markup {
        let (methods, first) = (&self.methods, &self.methods[0]);
        html! { section {
            h2 { "Ranking and verification" }
            div.plots {
                (plot("Cumulative match (CMC)", "How often the right person is among the best few.", &charts::cmc(methods)))
                (plot(&format!("Scores of {}", first.name()), "The less they overlap, the better.", &charts::distributions(first)))
                (plot("Receiver operating characteristic (ROC)", "Higher is better.", &charts::roc(methods)))
                (plot("Detection error trade-off (DET)", "Lower left is better. Rates beyond an axis lie on its edge.", &charts::det(methods)))
            }
        } }
    }

    fn gallery_sizes(&self) -> Markup {
        let chart = |figure, label, up_to| charts::by_gallery_size(&self.methods, figure, label, up_to);
        let allowed = 100.0 * self.max_stranger_rate;
        html! { @if !self.methods[0].gallery_sizes.is_empty() { section {
            h2 { "By size of gallery" }
            div.plots {
                (plot("Enrolled people identified", "Higher is better.", &chart(Metric::Identified, "walks (%)", 100.0)))
                (plot("Strangers let in", &format!("The setting allows {allowed}%."), &chart(Metric::StrangerIn, "walks (%)", 2.0 * allowed)))
            }
            @for (place, results) in self.methods.iter().enumerate() {
                details open[place == 0] {
                    summary { (results.name()) " by people enrolled" }
                    (table("enrolled", &Metric::OPEN_SET, results.gallery_sizes.iter().map(|one| (one.size.to_string(), &one.figures))))
                }
            }
        } } }
    }

    fn cases(&self, results: &MethodResults, door: &DoorSetup) -> Markup {
        html! { section {
            h2 { "The worst cases of " (results.name()) }
            p { "The walker is blue and anyone else orange. Beside them are Gait Energy Volumes, from the front and the side." }
            @for case in self.worst_cases(results, door) {
                @let path = self.protocol.probes[case.trial.probe].path.display().to_string();
                article.case.grave[matches!(case.mishap, Mishap::StrangerIn | Mishap::WrongName)] {
                    h3 { (self.case_title(&case)) }
                    p { code { (path) } " " (self.case_detail(&case, &path)) }
                    div.pictures {
                        div.walker { (image(&case.walker, "The walker, cut out of the scene")) }
                        @for (caption, volume) in &case.volumes {
                            figure { (image(volume, "A Gait Energy Volume")) figcaption { (caption) } }
                        }
                    }
                }
            }
        } }
    }

    fn id(&self, person: usize) -> &str {
        &self.protocol.people[person].id
    }

    fn case_title(&self, WorstCase { mishap, trial, .. }: &WorstCase) -> String {
        let (who, rival) = (self.id(trial.person), trial.rival().map_or("", |rival| self.id(rival)));
        match mishap {
            Mishap::StrangerIn => format!("Stranger let in: {who} was taken for {rival}"),
            Mishap::WrongName => format!("Wrong name: {who} was taken for {rival}"),
            Mishap::Outranked => format!("Outranked: {who} came at rank {}, behind {rival}", trial.rank.unwrap_or(0)),
            Mishap::NotAcquired => format!("Not acquired: {who}"),
            Mishap::Rejected => format!("Turned away: {who} was enrolled but not identified"),
            Mishap::Narrow => format!("Right, with the least to spare: {who}"),
        }
    }

    fn case_detail(&self, WorstCase { trial, .. }: &WorstCase, path: &str) -> String {
        let scores = trial.own.map(|score| (trial.person, score)).into_iter().chain(trial.others.first().copied());
        let scores: Vec<_> = scores.map(|(person, score)| format!("{score:.1} as {}", self.id(person))).collect();
        match self.failures_to_acquire.iter().find(|failure| failure.recording == path) {
            Some(failure) => format!("gave no walk: {}.", failure.reason),
            None => format!("scored {}.", scores.join(" and ")),
        }
    }

    fn failures(&self) -> Markup {
        html! { section {
            h2 { "Failures to acquire" }
            @if !self.failures_to_enrol.is_empty() {
                p { "Too few walks to enrol: " (self.failures_to_enrol.join(", ")) ". Their probes count as misses." }
            }
            @if self.failures_to_acquire.is_empty() {
                p { "None: every recording gave a walk." }
            } @else {
                ul { @for failure in &self.failures_to_acquire { li { code { (failure.recording) } " " (failure.reason) } } }
            }
        } }
    }
}

fn headlines(results: &MethodResults) -> Markup {
    html! { section.headlines aria-label={ "Headline figures of " (results.name()) } {
        @for (figure, estimate) in HEADLINES.iter().filter_map(|figure| Some((figure, results.all.get(figure)?))) {
            div {
                h2 { (figure.name()) " " small { (results.name()) } }
                p.value { (percent(estimate.value)) "%" }
                p.interval { (interval(estimate)) "%, from " (estimate.trials) " trials" }
                p { (figure.meaning()) }
            }
        }
    } }
}

fn table<'a>(first: &str, columns: &[Metric], rows: impl Iterator<Item = (String, &'a Figures)>) -> Markup {
    html! { div.scroll { table {
        thead { tr {
            th scope="col" { (first) }
            @for figure in columns { th scope="col" title=(figure.meaning()) { (figure.name()) } }
        } }
        tbody { @for (name, figures) in rows { tr {
            th scope="row" { (name) }
            @for figure in columns {
                @if let Some(estimate) = figures.get(figure) {
                    td.error[figure.is_error()] style={ "--share:" (percent(estimate.value)) "%" } title={ (estimate.trials) " trials" } {
                        (percent(estimate.value)) span.interval { (interval(estimate)) }
                    }
                } @else {
                    td { "–" }
                }
            }
        } } }
    } } }
}

fn plot(title: &str, note: &str, chart: &Chart) -> Markup {
    html! { figure { figcaption { h3 { (title) } p { (note) } } (PreEscaped(chart.svg(520.0, 330.0))) } }
}

fn image(canvas: &Canvas, description: &str) -> Markup {
    html! { img alt=(description) src={ "data:image/png;base64," (BASE64_STANDARD.encode(canvas.png())) }; }
}

fn notes() -> Markup {
    html! { section {
        h2 { "How to read this" }
        dl { @for figure in Metric::ALL { dt { (figure.name()) } dd { (figure.meaning()) } } }
        p {
            "A probe that was not acquired counts as a miss, except in the equal error rate and the ROC and DET curves, "
            "which compare scores. The intervals allow for one person's walks being alike. They say nothing of people, "
            "clothes or doors unlike those recorded."
        }
        p { "This page pictures people's bodies and gait. Keep it as you keep the recordings." }
    } }
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

fn interval(estimate: &Estimate) -> String {
    format!("{}–{}", percent(estimate.low), percent(estimate.high))
}
