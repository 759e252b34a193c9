//! A repository's runs as a page: what they cost, what the Critic overturned, and what became of the findings.

use std::collections::BTreeMap;

use shadow_domain::{Repo, clock, state::TrackRecord, text::count};

use super::{
    Condition, Run,
    page::{folded, stage_tone},
    timeline::duration,
    words::dollars,
};
use crate::html::{self, Bar, Html, Tone, badge, html, section, table};

const MAX_LISTED_RUNS: usize = 100;

#[derive(Default)]
struct Tally {
    runs: usize,
    usd: f64,
    judged: u32,
    overturned: u32,
}

impl Tally {
    fn add(&mut self, run: &Run) {
        self.runs += 1;
        self.usd += run.usage().cost_usd;
        self.judged += run.judged;
        self.overturned += run.overturned;
    }

    fn percent(&self) -> Option<f64> {
        (self.judged > 0).then(|| 100.0 * f64::from(self.overturned) / f64::from(self.judged))
    }

    fn rate(&self) -> String {
        self.percent()
            .map_or("no verdicts".into(), |percent| format!("{percent:.0}% ({} of {})", self.overturned, self.judged))
    }
}

/// `runs` are those since the time `since`, the newest first.
pub fn render(repo: &Repo, runs: &[Run], record: TrackRecord, since: i64, now: i64) -> String {
    let days = (since..=now).step_by(clock::DAY_SECONDS as usize).map(|time| (clock::day(time), Tally::default()));
    let (mut days, mut total): (BTreeMap<_, _>, _) = (days.collect(), Tally::default());
    for run in runs {
        days.entry(run.execution.started[..10].into()).or_default().add(run);
        total.add(run);
    }
    let figures = html::figures(&[
        (runs.len().to_string(), "Runs"),
        (dollars(total.usd), "Spend"),
        (total.percent().map_or("–".into(), |percent| format!("{percent:.0}%")), "Overturn rate"),
        (format!("{} of {}", record.fixed, record.posted), "Findings fixed, ever"),
    ]);
    let parts = [
        gaps(runs).unwrap_or_default(),
        figures,
        section("Spend", spend(&days, runs)),
        section("Overturn rate", overturns(&days, &total)),
        section("Track record", track_record(record)),
        section("Runs", list(&days, runs)),
    ];
    let subtitle = html!("Runs from {} to {}, by UTC day", clock::day(since), clock::day(now));
    html::page(&repo.to_string(), subtitle, parts.into_iter().collect())
}

fn gaps(runs: &[Run]) -> Option<Html> {
    let lacks = |run: &&Run| run.artifacts.iter().any(|artifact| artifact.condition != Condition::Intact);
    let lacking = runs.iter().filter(lacks).count();
    let words =
        format!("Records of {} have expired or were changed. What they held is not counted.", count(lacking, "run"));
    (lacking > 0).then(|| html!(r#"<div class="verdict high"><strong>Incomplete.</strong> {}</div>"#, words))
}

fn spend(days: &BTreeMap<String, Tally>, runs: &[Run]) -> Html {
    let column = |(day, tally): (&String, &Tally)| Bar {
        label: day.clone(),
        parts: vec![(Tone::Neutral, tally.usd)],
        caption: dollars(tally.usd),
    };
    let top = days.values().map(|tally| tally.usd).fold(0.01, f64::max);
    let mut stages: Vec<(&str, f64)> = Vec::new();
    for agent in runs.iter().flat_map(|run| &run.agents) {
        match stages.iter_mut().find(|(stage, _)| *stage == agent.stage) {
            Some((_, usd)) => *usd += agent.usage.cost_usd,
            None => stages.push((agent.stage, agent.usage.cost_usd)),
        }
    }
    let bar = |(stage, usd): (&str, f64)| Bar {
        label: stage.into(),
        parts: vec![(stage_tone(stage), usd)],
        caption: dollars(usd),
    };
    let bars: Vec<_> = stages.into_iter().map(bar).collect();
    html!(
        "{}{}",
        html::column_chart(&days.iter().map(column).collect::<Vec<_>>(), top, &dollars(top)),
        (!bars.is_empty()).then(|| html!("<h3>By stage</h3>{}", html::bar_chart(&bars))),
    )
}

fn overturns(days: &BTreeMap<String, Tally>, total: &Tally) -> Html {
    let column = |(day, tally): (&String, &Tally)| {
        let parts = tally.percent().map(|percent| vec![(Tone::High, percent), (Tone::Good, 100.0 - percent)]);
        Bar { label: day.clone(), parts: parts.unwrap_or_default(), caption: tally.rate() }
    };
    html!(
        "<p>The share of each day's candidates that the Critic {} or {}. Overturned in all: {}.</p>{}",
        badge(Tone::High, "overturned"),
        badge(Tone::Good, "upheld"),
        total.rate(),
        html::column_chart(&days.iter().map(column).collect::<Vec<_>>(), 100.0, "100%"),
    )
}

fn track_record(record: TrackRecord) -> Html {
    let TrackRecord { posted, fixed, dismissed, withdrawn } = record;
    let fates = [
        ("Fixed", Tone::Good, fixed),
        ("Dismissed", Tone::High, dismissed),
        ("Withdrawn", Tone::Critical, withdrawn),
        ("Left open", Tone::Neutral, posted.saturating_sub(fixed + dismissed + withdrawn)),
    ];
    let bars = fates.map(|(label, tone, number)| Bar {
        label: label.into(),
        parts: vec![(tone, number as f64)],
        caption: format!("{number} of {posted}"),
    });
    html!("<p>What became of every finding that Shadow ever posted here.</p>{}", html::bar_chart(&bars))
}

fn list(days: &BTreeMap<String, Tally>, runs: &[Run]) -> Html {
    let rows = runs.iter().take(MAX_LISTED_RUNS).map(|run| {
        let ((tone, result), execution) = (run.result(), &run.execution);
        let [findings, cost] = run.tally();
        [
            html!(r#"{}<code class="muted">{}</code>"#, run.item(), execution.name.as_str()),
            execution.started.as_str().into(),
            html!("{} {}", badge(tone, result), run.dry_run.then(|| badge(Tone::Neutral, "dry run"))),
            findings.into(),
            cost.into(),
            duration(execution.millis).into(),
        ]
    });
    let more = (runs.len() > MAX_LISTED_RUNS)
        .then(|| html!("<p>The newest {}. <code>shadow runs list</code> has them all.</p>", MAX_LISTED_RUNS));
    let by_day = days.iter().rev().filter(|(_, tally)| tally.runs > 0);
    let by_day = by_day
        .map(|(day, tally)| [day.as_str().into(), tally.runs.into(), dollars(tally.usd).into(), tally.rate().into()]);
    html!(
        "{}{}{}",
        more,
        table(["Run", "Started", "Result", "Findings", "Cost", "Time"], rows),
        folded("The charts' figures, by day", table(["Day", "Runs", "Spend", "Overturned"], by_day)),
    )
}
