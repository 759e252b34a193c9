//! A run's figures.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::Serialize;
use shadow_domain::{
    agent::Usage,
    text::{count, one_line, show_path},
};

use super::{
    estimate::Assumptions,
    interval::{Interval, Share, bootstrap, mean, median},
    judge::{Judged, Match, Ruling},
    results::{CaseResult, Run},
    review::{Candidate, Fate, Reviewed},
};

#[derive(Serialize)]
pub struct Score {
    pub model: String,
    /// The models that ruled on the candidates.
    pub judged_by: BTreeSet<String>,
    pub cases: usize,
    /// Why each has no result. Its known bugs count as missed, and it counts in no other figure.
    pub unfinished: BTreeMap<String, String>,
    pub recall: Share,
    /// With the candidates that were dropped.
    pub recall_of_candidates: Share,
    pub precision_known: Share,
    pub precision_known_or_real: Share,
    pub clean_changes_with_a_false_finding: Share,
    pub false_findings_on_clean_changes: usize,
    pub removed_by_evidence_check: Removed,
    pub removed_by_critic: Removed,
    pub median_turns_in_sequence: Option<Interval>,
    pub mean_reported_cost_usd: Option<Interval>,
    pub mean_estimated_cost_usd: Option<Interval>,
    pub estimated_usage: Usage,
    pub estimate_method: String,
    pub judge_usage: Usage,
    /// Bugs, as `case#number`.
    pub found: BTreeSet<String>,
    pub missed: BTreeSet<String>,
    pub false_findings: Vec<String>,
}

#[derive(Serialize)]
pub struct Removed {
    known: usize,
    real: usize,
    #[serde(rename = "false")]
    wrong: Share,
}

struct Ruled<'a> {
    result: &'a CaseResult,
    candidate: &'a Candidate,
    ruled: &'a Match,
}

impl Ruled<'_> {
    fn bug(&self) -> Option<String> {
        Some(bug_name(self.result, self.ruled.bug?))
    }
}

fn bug_name(result: &CaseResult, number: usize) -> String {
    format!("{}#{number}", result.case.id)
}

fn rulings(result: &CaseResult) -> impl Iterator<Item = Ruled<'_>> {
    let pairs =
        result.finished().into_iter().flat_map(|(review, judged)| review.candidates.iter().zip(&judged.matches));
    pairs.map(move |(candidate, ruled)| Ruled { result, candidate, ruled })
}

impl Score {
    pub fn of(run: &Run, assumptions: &Assumptions) -> Self {
        let results = &run.results;
        let (reviews, judged): (Vec<&Reviewed>, Vec<&Judged>) = results.iter().filter_map(CaseResult::finished).unzip();
        let all: Vec<Ruled> = results.iter().flat_map(rulings).collect();
        let with_fate = |fate| all.iter().filter(move |one| one.candidate.fate == fate);
        let ruled = |fate, ruling| with_fate(fate).filter(move |one| one.ruled.ruling == ruling);
        let removed = |fate| Removed {
            known: ruled(fate, Ruling::Known).count(),
            real: ruled(fate, Ruling::Real).count(),
            wrong: Share::new(ruled(fate, Ruling::False).count(), with_fate(fate).count()),
        };

        let bugs = results.iter().flat_map(|result| (1..=result.case.bugs.len()).map(move |n| bug_name(result, n)));
        let bugs: BTreeSet<_> = bugs.collect();
        let found: BTreeSet<_> = with_fate(Fate::Posted).filter_map(Ruled::bug).collect();
        let proposed: BTreeSet<_> = all.iter().filter_map(Ruled::bug).collect();
        let (posted, wrong) = (with_fate(Fate::Posted).count(), || ruled(Fate::Posted, Ruling::False));
        let wrong_on_clean = || wrong().filter(|one| one.result.case.bugs.is_empty());
        let troubled: BTreeSet<_> = wrong_on_clean().map(|one| &one.result.case.id).collect();
        let clean = results.iter().filter(|result| result.case.bugs.is_empty() && result.finished().is_some());
        let estimates: Vec<Usage> = reviews.iter().map(|review| assumptions.usage(&review.calls)).collect();
        let unfinished = results.iter().filter(|result| result.finished().is_none()).map(|result| {
            (result.case.id.clone(), result.failure.clone().unwrap_or_else(|| "the run has not finished it".into()))
        });
        let false_findings = wrong().map(|Ruled { result, candidate: Candidate { finding, .. }, .. }| {
            format!("{} {}:{} {}", result.case.id, show_path(&finding.path), finding.line, one_line(&finding.title))
        });
        Self {
            model: run.setup.model.clone(),
            judged_by: judged.iter().map(|judged| judged.model.clone()).collect(),
            cases: results.len(),
            unfinished: unfinished.collect(),
            recall: Share::new(found.len(), bugs.len()),
            recall_of_candidates: Share::new(proposed.len(), bugs.len()),
            precision_known: Share::new(ruled(Fate::Posted, Ruling::Known).count(), posted),
            precision_known_or_real: Share::new(posted - wrong().count(), posted),
            clean_changes_with_a_false_finding: Share::new(troubled.len(), clean.count()),
            false_findings_on_clean_changes: wrong_on_clean().count(),
            removed_by_evidence_check: removed(Fate::EvidenceCheck),
            removed_by_critic: removed(Fate::Critic),
            median_turns_in_sequence: bootstrap(reviews.iter().map(|review| review.turns as f64).collect(), median),
            mean_reported_cost_usd: bootstrap(reviews.iter().map(|review| review.usage.cost_usd).collect(), mean),
            mean_estimated_cost_usd: bootstrap(estimates.iter().map(|usage| usage.cost_usd).collect(), mean),
            estimated_usage: estimates.into_iter().sum(),
            estimate_method: assumptions.describe(reviews.iter().flat_map(|review| &review.calls)),
            judge_usage: judged.iter().map(|judged| judged.usage).sum(),
            missed: &bugs - &found,
            found,
            false_findings: false_findings.collect(),
        }
    }

    /// Each figure's name, and the figure in words.
    pub(super) fn rows(&self) -> [(&'static str, String); 11] {
        let show = |interval: Option<Interval>, unit: &str, digits: usize| {
            interval.map_or("none".into(), |Interval { value, low, high }| {
                format!("{unit}{value:.digits$} ({low:.digits$} to {high:.digits$})")
            })
        };
        let removed = |Removed { known, real, wrong }: &Removed| format!("{known} known, {real} real; false: {wrong}");
        [
            ("Recall", self.recall.to_string()),
            ("Recall, with dropped candidates", self.recall_of_candidates.to_string()),
            ("Precision, known bugs only", self.precision_known.to_string()),
            ("Precision, known or judged real", self.precision_known_or_real.to_string()),
            ("Clean changes with a false finding", self.clean_changes_with_a_false_finding.to_string()),
            ("False findings on clean changes", self.false_findings_on_clean_changes.to_string()),
            ("Removed by the evidence check", removed(&self.removed_by_evidence_check)),
            ("Removed by the Critic", removed(&self.removed_by_critic)),
            ("Model turns in sequence, median", show(self.median_turns_in_sequence, "", 1)),
            ("Mean cost, from reported tokens", show(self.mean_reported_cost_usd, "$", 3)),
            ("Mean cost, estimated", show(self.mean_estimated_cost_usd, "$", 3)),
        ]
    }

    pub(super) fn method(&self) -> String {
        let judges: Vec<_> = self.judged_by.iter().map(String::as_str).collect();
        format!(
            "A model judged every match and every ruling of real or false ({}); no person did. \
             In brackets: 95% confidence intervals.\n{}",
            judges.join(", "),
            self.estimate_method
        )
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} reviewed by {}\n", count(self.cases, "change"), self.model)?;
        self.rows().iter().try_for_each(|(name, figure)| writeln!(f, "{name:<36}{figure}"))?;
        list(f, "Missed bugs", &self.missed)?;
        list(f, "False findings that were posted", &self.false_findings)?;
        let unfinished = self.unfinished.iter().map(|(id, why)| format!("{id}: {}", one_line(why)));
        list(f, "UNFINISHED, with their bugs counted as missed. Run again to retry them", unfinished)?;
        write!(f, "\n{}", self.method())
    }
}

/// Writes nothing for no items.
pub(super) fn list(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item: fmt::Display>,
) -> fmt::Result {
    let lines: String = items.into_iter().map(|item| format!("  {item}\n")).collect();
    if lines.is_empty() { Ok(()) } else { write!(f, "\n{title}:\n{lines}") }
}
