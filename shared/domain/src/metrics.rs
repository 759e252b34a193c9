//! What Shadow counts.

use async_trait::async_trait;

use crate::{Repo, dossier::SubjectKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    CostPerPR,
    CriticOverturnRate,
    InputTokens,
    OutputTokens,
    Invocations,
    Escalations,
    PostFailures,
    SlackDeliveryFailures,
    Outages,
    MonthSpendPercent,
}

#[async_trait]
pub trait Metrics: Send + Sync {
    /// Cannot fail: a metric is never worth a run.
    async fn record(&self, repo: &Repo, pipeline: SubjectKind, values: &[(Metric, f64)]);
}
