//! The rolling hourly limit.

use std::{collections::BTreeMap, time::Duration};

use shadow_domain::Result;

use crate::visit::Visit;

const HOUR: i64 = 3600;

impl Visit<'_> {
    /// Counts this execution against the item's `counter`, once however often it asks.
    pub async fn within_hourly_limit(&self, counter: &str) -> Result<bool> {
        let (store, run, bot) = (&self.stage.store, &self.dossier.run, &self.dossier.settings.bot);
        if bot.max_runs_per_hour == 0 {
            return Ok(true);
        }
        // Dry runs are limited too, without using up the item's real runs.
        let dry = if bot.dry_run { "dry-" } else { "" };
        let key = format!("preflight#{dry}{counter}#{}#{}", run.repo.key(), run.item.key());
        let now = store.clock.now();
        let count = |started: &mut BTreeMap<String, i64>| {
            started.retain(|_, at| *at > now - HOUR);
            if (started.len() as i64) < bot.max_runs_per_hour {
                started.entry(run.execution.clone()).or_insert(now);
            }
            started.contains_key(&run.execution)
        };
        store.update(&key, Some(Duration::from_secs(2 * HOUR as u64)), count).await
    }
}
