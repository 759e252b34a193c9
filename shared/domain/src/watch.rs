//! Stops a run's agents once their work can no longer be used.

use async_trait::async_trait;

use crate::{
    agent::{Failure, FailureKind, Supervisor},
    dossier::{Dossier, Intent, SubjectKind},
    state::LatestHead,
    store::Store,
};

pub struct Watch<'a> {
    pub store: &'a Store,
    pub dossier: &'a Dossier,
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
    async fn permit(&self, _worst_case_usd: f64) -> Result<(), Failure> {
        if self.superseded().await { Err(FailureKind::Superseded.because("")) } else { Ok(()) }
    }

    async fn settle(&self, _worst_case_usd: f64, _cost_usd: f64) {}
}
