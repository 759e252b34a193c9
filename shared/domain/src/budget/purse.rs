//! One run's money, shared by all of its agents.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Cap, Ledger, Micros, dollars, micros};
use crate::{Result, store::Store};

/// What Investigators may use, in percent. The rest is kept for the Critics, without whom nothing can be posted.
const INVESTIGATORS_SHARE: u64 = 75;
const WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Purse {
    /// The key of the ledger that holds its reservation. Empty for a purse that was never opened.
    ledger: String,
    /// The cap for one run.
    limit: Micros,
    reserved: Micros,
    spent: Micros,
    /// The worst case of each call under way.
    holds: BTreeMap<String, Micros>,
    closed: bool,
}

/// A request to pay for one call, which can make do with `least` and has no use for more than `most`.
pub struct Draw<'a> {
    pub call: &'a str,
    pub least_usd: f64,
    pub most_usd: f64,
    pub by_investigator: bool,
    /// How long to wait for calls under way. One that a crashed function left unsettled never ends.
    pub patience: Duration,
}

impl Purse {
    pub fn key(execution: &str, round: u32) -> String {
        format!("budget#run#{execution}#{round}")
    }

    pub(super) fn new(ledger: String, limit: Micros, reserved: Micros) -> Self {
        Self { ledger, limit, reserved, ..Self::default() }
    }

    /// Sets money aside for a call, and says how many dollars, or which kind of cap stands in the way.
    pub async fn hold(store: &Store, key: &str, draw: &Draw<'_>) -> Result<Result<f64, Cap>> {
        let (least, most) = (micros(draw.least_usd), micros(draw.most_usd));
        let share = if draw.by_investigator { INVESTIGATORS_SHARE } else { 100 };
        for _ in 0..=draw.patience.as_secs() / WAIT.as_secs() {
            let (purse, _) = store.read::<Self>(key).await?;
            if purse.closed || purse.ledger.is_empty() {
                break;
            }
            let wanted = ((purse.committed() + most) * 100).div_ceil(share).min(purse.limit);
            let mut reserved = purse.reserved;
            if wanted > reserved {
                reserved = store
                    .update(&purse.ledger, Some(Ledger::RETENTION), |ledger: &mut Ledger| ledger.raise(key, wanted))
                    .await?;
            }
            let take = |purse: &mut Self| {
                purse.reserved = purse.reserved.max(reserved);
                let free = (purse.reserved * share / 100).saturating_sub(purse.committed());
                // With others under way, their change is worth waiting for: a call given little may be cut off.
                let enough = if purse.holds.is_empty() { least } else { least.max(most / 2) };
                if !purse.closed && free >= enough {
                    purse.holds.entry(draw.call.into()).or_insert(free.min(most));
                }
                (purse.holds.get(draw.call).copied(), purse.holds.is_empty())
            };
            match store.update(key, Some(Ledger::RETENTION), take).await? {
                (Some(held), _) => return Ok(Ok(dollars(held))),
                (None, true) if reserved < purse.limit => return Ok(Err(Cap::Reserved)),
                (None, true) => break,
                (None, false) => store.clock.sleep(WAIT).await,
            }
        }
        Ok(Err(Cap::Run))
    }

    /// Replaces a call's hold with what it did cost.
    pub async fn release(store: &Store, key: &str, call: &str, cost_usd: f64) -> Result<()> {
        let release = |purse: &mut Self| {
            if purse.holds.remove(call).is_some() {
                purse.spent += micros(cost_usd);
            }
        };
        store.update(key, Some(Ledger::RETENTION), release).await
    }

    /// Its ledger's key and what to book there. A call still under way counts at its worst.
    pub(super) fn close(&mut self) -> Option<(String, Micros)> {
        self.closed = !self.ledger.is_empty();
        self.closed.then(|| (self.ledger.clone(), self.committed()))
    }

    fn committed(&self) -> Micros {
        self.spent + self.holds.values().sum::<Micros>()
    }
}
