//! Stands between a run's agents and each model call: it stops work that can no longer be used, and holds the caps.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use async_trait::async_trait;

use crate::{
    agent::{Failure, FailureKind, Permit, Supervisor},
    budget::{Cap, Draw, Purse},
    dossier::{Dossier, Intent, SubjectKind},
    pause::Pause,
    state::LatestHead,
    store::Store,
};

pub struct Watch<'a> {
    pub store: &'a Store,
    pub dossier: &'a Dossier,
    pub investigator: bool,
}

impl Watch<'_> {
    async fn superseded(&self) -> bool {
        let Dossier { run, subject, intent, settings, .. } = self.dossier;
        if subject.kind != SubjectKind::Pull || !matches!(intent, Intent::Review(_)) || settings.bot.dry_run {
            return false;
        }
        // Act checks the head again before it posts, so a failed read costs money at worst.
        let latest = self.store.read::<LatestHead>(&LatestHead::key(&run.repo, &run.item)).await;
        latest.is_ok_and(|(latest, version)| version > 0 && (latest.closed || latest.head != run.head))
    }
}

#[async_trait]
impl Supervisor for Watch<'_> {
    async fn permit(&self, least_usd: f64, most_usd: f64) -> Result<Permit, Failure> {
        let unknown = |error| FailureKind::Unavailable.because(format!("the spending could not be checked: {error}"));
        if self.superseded().await {
            return Err(FailureKind::Superseded.because(""));
        }
        if Pause::current(self.store).await.map_err(unknown)?.is_some() {
            return Err(FailureKind::Paused.because(""));
        }
        let call = format!("{:016x}", RandomState::new().hash_one(&self.dossier.run.execution));
        let purse =
            self.dossier.purse.as_deref().ok_or_else(|| FailureKind::SpendingCap.because("nothing was reserved"))?;
        let patience = Duration::from_secs(self.dossier.settings.operator.wall_clock_seconds);
        let draw = Draw { patience, call: &call, least_usd, most_usd, by_investigator: self.investigator };
        match Purse::hold(self.store, purse, &draw).await.map_err(unknown)? {
            Ok(usd) => Ok(Permit { usd, call }),
            Err(Cap::Run) => Err(FailureKind::SpendingCap.because(format!("${}", self.dossier.settings.caps.per_run))),
            Err(_) => Err(FailureKind::SharedCap.because("")),
        }
    }

    async fn settle(&self, permit: Permit, cost_usd: f64) {
        if let Some(purse) = &self.dossier.purse {
            // If this fails the hold stays, and the call counts at its worst.
            let _ = Purse::release(self.store, purse, &permit.call, cost_usd).await;
        }
    }
}
