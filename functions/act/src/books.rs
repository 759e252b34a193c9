//! Closes a run's books: its spending, its place in the backlog, its metrics, and what the operator should hear.

use serde::{Deserialize, Serialize};
use shadow_domain::{
    Repo, Request, Result,
    backlog::{Backlog, Obstacle},
    budget, clock,
    dossier::SubjectKind,
    metrics::Metric,
    plan::{Plan, Write},
    settings::Operator,
};

use crate::Act;

const WARN_AT_PERCENT: f64 = 80.0;
/// Failures closer together than this belong to one outage.
const OUTAGE_GAP_SECONDS: i64 = 3 * 3600;

pub(crate) struct Closing<'a> {
    pub repo: &'a Repo,
    pub kind: SubjectKind,
    pub operator: &'a Operator,
    /// `None` where nobody would run it again.
    pub request: Option<&'a Request>,
    pub purses: Vec<String>,
    pub obstacle: Option<Obstacle>,
    pub counts: Vec<(Metric, f64)>,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Outage {
    since: i64,
    last_seen: i64,
}

impl Act {
    pub(crate) async fn close_books(&self, closing: Closing<'_>) -> Result<()> {
        let Closing { repo, kind, operator, request, purses, obstacle, mut counts } = closing;
        let (store, now) = (&self.store, self.store.clock.now());
        for purse in &purses {
            let Some(spent) = budget::settle(store, purse).await? else { continue };
            let percent = 100.0 * spent / operator.cap_per_month;
            counts.push((Metric::MonthSpendPercent, percent));
            if percent >= WARN_AT_PERCENT {
                let text = format!("Shadow has spent ${spent:.2} of this month's cap of ${}.", operator.cap_per_month);
                self.alert_operator(&format!("month-{}", &clock::day(now)[..7]), &text).await?;
            }
        }
        if let Some(request) = request.filter(|_| operator.upkeep) {
            Backlog::note(store, request, obstacle).await?;
        }
        if obstacle == Some(Obstacle::Outage) {
            let extend = |outage: &mut Outage| {
                let since = if now - outage.last_seen > OUTAGE_GAP_SECONDS { now } else { outage.since };
                *outage = Outage { since, last_seen: now.max(outage.last_seen) };
                since
            };
            let since = store.update("act#outage", None, extend).await?;
            counts.push((Metric::Outages, 1.0));
            let text =
                "Shadow's runs are failing: the model, GitHub or AWS is down or throttling. `shadow runs` shows which.";
            self.alert_operator(&format!("outage-{since}"), text).await?;
        }
        self.count(repo, kind, &counts).await;
        Ok(())
    }

    pub(crate) async fn count(&self, repo: &Repo, kind: SubjectKind, counts: &[(Metric, f64)]) {
        if let Some(metrics) = self.metrics.as_ref().filter(|_| !counts.is_empty()) {
            metrics.record(repo, kind, counts).await;
        }
    }
}

pub(crate) fn counts(plan: &Plan, kind: SubjectKind, posts: bool) -> Vec<(Metric, f64)> {
    let (usage, mut counts) = (plan.report.usage, vec![(Metric::Invocations, 1.0)]);
    if usage.model_calls > 0 {
        let input = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
        counts.extend([(Metric::InputTokens, input as f64), (Metric::OutputTokens, usage.output_tokens as f64)]);
        counts.extend((kind != SubjectKind::Issue).then_some((Metric::CostPerPR, usage.cost_usd)));
    }
    counts.extend(
        (plan.judged > 0).then(|| (Metric::CriticOverturnRate, f64::from(plan.overturned) / f64::from(plan.judged))),
    );
    let escalations = plan.writes.iter().filter(|write| posts && matches!(write, Write::Slack { .. }));
    counts.extend(escalations.map(|_| (Metric::Escalations, 1.0)));
    counts
}
