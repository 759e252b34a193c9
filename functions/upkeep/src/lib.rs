//! Outside the state machine: on a schedule it picks up lost and stopped work, and it hears from the AWS Budget.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadow_domain::{
    Result,
    backlog::Backlog,
    digest,
    pause::{Pause, Paused},
    settings::{Environment, Settings},
    store::{Executions, Store},
    to_json,
};
use shadow_github::GitHub;

/// GitHub keeps deliveries for three days.
const REDELIVER_WITHIN_SECONDS: i64 = 2 * 86_400;
/// So that the end of an outage does not start the next one.
const STARTS_AT_ONCE: usize = 25;

pub struct Upkeep {
    pub store: Store,
    pub github: Arc<GitHub>,
    pub executions: Arc<dyn Executions>,
    pub environment: Environment,
}

/// The schedule sends `{}`, and the budget's topic sends records.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct UpkeepInput {
    records: Vec<Record>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    sns: Notification,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Notification {
    subject: Option<String>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Done {
    pub redelivered: usize,
    pub started: usize,
}

impl Upkeep {
    pub async fn run(&self, input: UpkeepInput) -> Result<Done> {
        // AWS Budgets also writes to a topic just to see that it may.
        if input
            .records
            .iter()
            .filter_map(|record| record.sns.subject.as_deref())
            .any(|subject| subject.contains("exceeded"))
        {
            tracing::warn!("the AWS Budget is spent: paused until next month");
            Pause::set(&self.store, Paused::ByBudget).await?;
        }
        let operator = Settings::load(&self.environment, None)?.settings.operator;
        if !input.records.is_empty()
            || operator.disabled
            || !operator.upkeep
            || Pause::current(&self.store).await?.is_some()
        {
            return Ok(Done::default());
        }
        let started = self.start_due().await?;
        let redelivered = self.github.redeliver_failed(self.store.clock.now() - REDELIVER_WITHIN_SECONDS).await?;
        Ok(Done { redelivered, started })
    }

    /// Act strikes an entry off when its run ends. Until then the entry gives the same name, which starts only once.
    async fn start_due(&self) -> Result<usize> {
        let due = Backlog::due(&self.store).await?;
        for entry in due.iter().take(STARTS_AT_ONCE) {
            let name = format!("upkeep-{}-{}", entry.request.item().key(), digest::short(&[to_json(entry)]));
            self.executions.start(&name, to_json(&entry.request)).await?;
        }
        Ok(due.len().min(STARTS_AT_ONCE))
    }
}
