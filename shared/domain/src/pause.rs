//! The operator's pause, which takes effect without a deploy.

use serde::{Deserialize, Serialize};

use crate::{Result, clock, store::Store};

const KEY: &str = "operator#pause";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pause {
    by_operator: bool,
    /// The AWS Budget is spent until this time.
    budget_until: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paused {
    ByOperator,
    ByBudget,
}

impl Pause {
    pub async fn current(store: &Store) -> Result<Option<Paused>> {
        let (pause, _) = store.read::<Self>(KEY).await?;
        let by_budget = (store.clock.now() < pause.budget_until).then_some(Paused::ByBudget);
        Ok(pause.by_operator.then_some(Paused::ByOperator).or(by_budget))
    }

    /// A pause by the budget lasts until the next month.
    pub async fn set(store: &Store, by: Paused) -> Result<()> {
        let until = clock::next_month(store.clock.now());
        let set = |pause: &mut Self| match by {
            Paused::ByOperator => pause.by_operator = true,
            Paused::ByBudget => pause.budget_until = until,
        };
        store.update(KEY, None, set).await
    }

    /// Lifts both kinds.
    pub async fn lift(store: &Store) -> Result<()> {
        store.update(KEY, None, |pause: &mut Self| *pause = Self::default()).await
    }
}
