//! The stamps that an execution carried in its own state. They are all that a stored artifact is trusted by.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use shadow_domain::{
    artifact::Stamp,
    stages::{DossierRef, Prepared, ShardResult},
};

/// By the round in which preflight made the dossier.
#[derive(Default)]
pub struct Stamps(pub(super) BTreeMap<u32, RoundStamps>);

pub(super) struct RoundStamps {
    pub dossier: DossierRef,
    pub shards: BTreeMap<u32, ShardStamps>,
    /// By their own rounds, with the results that each was built from.
    pub plans: BTreeMap<u32, (Vec<ShardResult>, Stamp)>,
}

#[derive(Default)]
pub(super) struct ShardStamps {
    pub investigation: Option<Stamp>,
    pub judgement: Option<Stamp>,
    pub error: Option<String>,
}

/// The machine's state outside the Map.
#[derive(Deserialize)]
struct Outer {
    prepared: Prepared,
    round: u32,
    #[serde(default)]
    shards: Vec<ShardResult>,
    plan: Option<Stamp>,
}

/// The state of one iteration, which is all that is known of a shard until every shard has ended.
#[derive(Deserialize)]
struct Iteration {
    dossier: DossierRef,
    shard: u32,
    investigation: Option<Stamp>,
    judgement: Option<Stamp>,
}

impl Stamps {
    /// Takes what one state's output holds.
    pub fn absorb(&mut self, output: &Value) {
        if let Ok(Outer { prepared, round, shards, plan }) = Outer::deserialize(output) {
            self.add(prepared.dossier, &shards, plan.map(|plan| (round, plan)));
        } else if let Ok(Iteration { dossier, shard, investigation, judgement }) = Iteration::deserialize(output) {
            self.round(dossier).shards.insert(shard, ShardStamps { investigation, judgement, error: None });
        }
    }

    /// `plan` comes with its round.
    pub(super) fn add(&mut self, dossier: DossierRef, shards: &[ShardResult], plan: Option<(u32, Stamp)>) {
        let known = self.round(dossier);
        for result in shards.iter().cloned() {
            match result {
                ShardResult::Judged { shard, investigation, judgement } => {
                    let (investigation, judgement) = (Some(investigation), Some(judgement));
                    known.shards.insert(shard, ShardStamps { investigation, judgement, error: None });
                }
                ShardResult::Failed { shard, error } => known.shards.entry(shard).or_default().error = Some(error),
            }
        }
        known.plans.extend(plan.map(|(round, stamp)| (round, (shards.to_vec(), stamp))));
    }

    fn round(&mut self, dossier: DossierRef) -> &mut RoundStamps {
        self.0.entry(dossier.round).or_insert(RoundStamps { dossier, shards: BTreeMap::new(), plans: BTreeMap::new() })
    }
}
