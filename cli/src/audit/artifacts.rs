//! Reads what a run stored, and checks each piece against its stamp.

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Serialize, de::DeserializeOwned};
use shadow_domain::{
    ErrorKind, EventText, Request, Result,
    artifact::{Slot, Stamp, dossier_slot},
    digest,
    dossier::Dossier,
    plan::Plan,
    stages::DossierRef,
    store::Store,
    verdict::{Investigation, Judgement},
};

use super::stamps::{ShardStamps, Stamps};

const SHARDS_AT_ONCE: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Intact,
    /// It matches its stamp, but another version of Shadow wrote it in a shape that this one cannot read.
    Unreadable,
    Changed,
    Missing,
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Intact => "intact",
            Self::Unreadable => "unreadable",
            Self::Changed => "changed",
            Self::Missing => "missing",
        }
    }
}

#[derive(Serialize)]
pub struct Checked {
    pub name: String,
    pub stamp: String,
    pub condition: Condition,
}

pub struct Artifacts {
    pub(super) rounds: Vec<Round>,
    pub checked: Vec<Checked>,
}

/// Here and in [`Shard`], `None` stands for what was never made, and for what is not intact.
pub(super) struct Round {
    pub number: u32,
    pub head: String,
    pub dossier: Option<Dossier>,
    pub shards: Vec<Shard>,
    pub plans: Vec<Option<Plan>>,
}

pub(super) struct Shard {
    pub index: u32,
    pub investigation: Option<Investigation>,
    pub judgement: Option<Judgement>,
    pub error: Option<String>,
    /// Whether all that it stamped could be read.
    pub whole: bool,
}

struct Reader<'a> {
    store: &'a Store,
    checked: Vec<Checked>,
}

impl Artifacts {
    pub async fn load(store: &Store, stamps: &Stamps) -> Result<Self> {
        let (mut reader, mut rounds) = (Reader { store, checked: Vec::new() }, Vec::new());
        for (round, stamps) in &stamps.0 {
            let reference = &stamps.dossier;
            let slot = dossier_slot(&reference.run, *round);
            let dossier = reader.read(in_round("dossier", *round), slot, &reference.stamp).await?;
            let loads = stamps.shards.iter().map(|(index, stamps)| Shard::load(store, reference, *index, stamps));
            let loaded: Vec<_> = stream::iter(loads).buffered(SHARDS_AT_ONCE).try_collect().await?;
            let (shards, checked): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
            reader.checked.extend(checked.into_iter().flatten());
            let mut plans = Vec::new();
            for (round, (results, stamp)) in &stamps.plans {
                plans.push(reader.read(in_round("plan", *round), reference.plan(*round, results), stamp).await?);
            }
            rounds.push(Round { number: *round, head: reference.run.head.clone(), dossier, shards, plans });
        }
        Ok(Self { rounds, checked: reader.checked })
    }

    /// The digest of a snapshot is in its dossier, so only those of intact dossiers can be checked.
    pub async fn snapshots(&self, store: &Store) -> Result<Vec<Checked>> {
        let mut checked = Vec::new();
        for (round, dossier) in self.rounds.iter().filter_map(|round| Some((round.number, round.dossier.as_ref()?))) {
            if let Some(snapshot) = &dossier.snapshot {
                checked.push(Checked::blob(store, in_round("snapshot", round), &snapshot.key, &snapshot.sha256).await?);
            }
        }
        Ok(checked)
    }

    pub fn has_every_dossier(&self) -> bool {
        self.rounds.iter().all(|round| round.dossier.is_some())
    }
}

impl Checked {
    /// The text that ingress stored, for a run that a webhook started.
    pub async fn event(store: &Store, request: &Request) -> Result<Option<Self>> {
        let Some(sha256) = &request.event else { return Ok(None) };
        Self::blob(store, "event".into(), &EventText::key(&request.repo, sha256), sha256).await.map(Some)
    }

    async fn blob(store: &Store, name: String, key: &str, sha256: &str) -> Result<Self> {
        let condition = match store.blobs.get(key).await? {
            None => Condition::Missing,
            Some(bytes) if digest::sha256(&bytes) == sha256 => Condition::Intact,
            Some(_) => Condition::Changed,
        };
        Ok(Self { name, stamp: sha256.into(), condition })
    }
}

impl Shard {
    async fn load(
        store: &Store,
        dossier: &DossierRef,
        index: u32,
        stamps: &ShardStamps,
    ) -> Result<(Self, Vec<Checked>)> {
        let mut reader = Reader { store, checked: Vec::new() };
        let name = |kind| in_round(&format!("{kind} of shard {index}"), dossier.round);
        let (mut investigation, mut judgement) = (None, None);
        if let Some(parent) = &stamps.investigation {
            investigation = reader.read(name("investigation"), dossier.investigation(index), parent).await?;
            if let Some(stamp) = &stamps.judgement {
                judgement = reader.read(name("judgement"), dossier.judgement(index, parent), stamp).await?;
            }
        }
        let whole = reader.checked.iter().all(|checked| checked.condition == Condition::Intact);
        Ok((Self { index, investigation, judgement, error: stamps.error.clone(), whole }, reader.checked))
    }
}

impl Reader<'_> {
    async fn read<T: Serialize + DeserializeOwned>(
        &mut self,
        name: String,
        slot: Slot<T>,
        stamp: &Stamp,
    ) -> Result<Option<T>> {
        let (value, condition) = match slot.load(self.store, stamp).await {
            Ok(value) => (Some(value), Condition::Intact),
            Err(error) if error.kind != ErrorKind::Integrity => return Err(error),
            Err(_) => match slot.existing(self.store).await {
                Ok(None) => (None, Condition::Missing),
                Ok(Some(found)) if found == *stamp => (None, Condition::Unreadable),
                Err(error) if error.kind != ErrorKind::Integrity => return Err(error),
                _ => (None, Condition::Changed),
            },
        };
        self.checked.push(Checked { name, stamp: stamp.0.clone(), condition });
        Ok(value)
    }
}

fn in_round(name: &str, round: u32) -> String {
    if round == 0 { name.into() } else { format!("{name} in round {}", round + 1) }
}
