//! Two runs of the same cases, and whether the second is worse.

use std::{collections::BTreeMap, fmt};

use clap::Args;
use serde::Serialize;
use shadow_domain::{ErrorKind, Result};

use super::{
    estimate::Assumptions,
    interval::{Interval, Share},
    results::Run,
    score::{Score, list},
};

/// Keeps rounding from tipping a figure that lies exactly on its limit.
const SLACK: f64 = 1e-9;

/// Two runs of one model differ by chance, so a little loss is no regression.
#[derive(Args)]
#[command(next_help_heading = "What is still no regression")]
pub struct Tolerances {
    /// Percentage points of recall
    #[arg(long, value_name = "POINTS", default_value_t = 5)]
    max_recall_drop: u32,
    /// Percentage points of precision, counting known bugs and those judged real
    #[arg(long, value_name = "POINTS", default_value_t = 5)]
    max_precision_drop: u32,
    /// More false findings on clean changes
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_false_rise: usize,
    /// Of the mean cost, reported or estimated
    #[arg(long, value_name = "PERCENT", default_value_t = 25)]
    max_cost_rise: u32,
}

#[derive(Serialize)]
pub struct Comparison {
    pub regressions: Vec<String>,
    lost: Vec<String>,
    gained: Vec<String>,
    baseline: Score,
    candidate: Score,
}

impl Comparison {
    pub fn of(baseline: &Run, candidate: &Run, assumptions: &Assumptions, tolerances: &Tolerances) -> Result<Self> {
        if cases(baseline) != cases(candidate) {
            return Err(ErrorKind::Input.because("the two runs are not of the same cases, commits and known bugs"));
        }
        let (baseline, candidate) = (Score::of(baseline, assumptions), Score::of(candidate, assumptions));
        if let Some(id) = baseline.unfinished.keys().next() {
            return Err(ErrorKind::Input.because(format!("the baseline has not finished {id}; run it again first")));
        }
        Ok(Self {
            regressions: tolerances.broken(&baseline, &candidate),
            lost: baseline.found.difference(&candidate.found).cloned().collect(),
            gained: candidate.found.difference(&baseline.found).cloned().collect(),
            baseline,
            candidate,
        })
    }
}

fn cases(run: &Run) -> BTreeMap<&str, impl PartialEq> {
    let cases = run.results.iter().map(|result| &result.case);
    cases.map(|case| (&*case.id, (&case.base_sha, &case.head_sha, &case.bugs))).collect()
}

impl Tolerances {
    fn broken(&self, before: &Score, after: &Score) -> Vec<String> {
        let fell = |name: &str, figure: fn(&Score) -> Share, allowed: u32| {
            // Where nothing was posted, nothing was false.
            let percent = |score| figure(score).interval.map_or(100.0, |interval| interval.value * 100.0);
            let points = percent(before) - percent(after);
            (points > f64::from(allowed) + SLACK)
                .then(|| format!("{name} fell by {points:.1} points; {allowed} are allowed"))
        };
        let rose = |name: &str, figure: fn(&Score) -> Option<Interval>| {
            let (before, allowed) = (figure(before)?.value, self.max_cost_rise);
            let percent = (figure(after)?.value / before - 1.0) * 100.0;
            (before > 0.0 && percent > f64::from(allowed) + SLACK)
                .then(|| format!("{name} rose by {percent:.0}%; {allowed}% is allowed"))
        };
        let more_false = after.false_findings_on_clean_changes.saturating_sub(before.false_findings_on_clean_changes);
        let figures = [
            fell("recall", |score| score.recall, self.max_recall_drop),
            fell("precision", |score| score.precision_known_or_real, self.max_precision_drop),
            (more_false > self.max_false_rise).then(|| format!("false findings on clean changes rose by {more_false}")),
            rose("the reported cost", |score| score.mean_reported_cost_usd),
            rose("the estimated cost", |score| score.mean_estimated_cost_usd),
        ];
        figures.into_iter().flatten().chain(after.unfinished.keys().map(|id| format!("{id} is unfinished"))).collect()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { baseline, candidate, .. } = self;
        let models = (("Model", baseline.model.clone()), ("", candidate.model.clone()));
        writeln!(f, "{:<36}{:<52} Candidate", "", "Baseline")?;
        for ((name, before), (_, after)) in
            [models].into_iter().chain(baseline.rows().into_iter().zip(candidate.rows()))
        {
            writeln!(f, "{name:<36}{before:<52} {after}")?;
        }
        list(f, "Bugs no longer found", &self.lost)?;
        list(f, "Bugs newly found", &self.gained)?;
        writeln!(f, "\n{}", candidate.method())?;
        if baseline.judged_by != candidate.judged_by {
            writeln!(f, "The baseline had another judge, which may explain a difference. Give both runs one --judge.")?;
        }
        if self.regressions.is_empty() {
            write!(f, "\nNo regression.")
        } else {
            list(f, "REGRESSION", &self.regressions)
        }
    }
}
