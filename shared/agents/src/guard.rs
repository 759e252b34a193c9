//! The guardrail on the way in. It reads people's prose; on source code it fires on any file that holds a prompt.

use std::sync::Arc;

use shadow_domain::{
    agent::Failure,
    audit::{PROSE_UNSCANNED, PROSE_WITHHELD},
    digest,
    dossier::Dossier,
};
use shadow_model::Scan;

use crate::{Role, Session};

impl Session<'_> {
    /// Whether the guardrail objects to `text`. The answer is kept, so a run's shards pay for one scan.
    pub async fn flags(&self, role: Role, text: &str) -> Result<bool, Failure> {
        let (operator, store) = (&self.dossier.settings.operator, &self.workbench.store);
        let Some((provider, scan)) = self.workbench.provider.as_deref().zip(Scan::of(operator, text, false)) else {
            return Ok(false);
        };
        let stage = role.name();
        let key = format!("{stage}#scan#{}#{}", self.dossier.run.execution, digest::sha256(text));
        let _one_at_a_time = self.workbench.scanning.lock().await;
        if let Ok((Some(flagged), _)) = store.read(&key).await {
            return Ok(flagged);
        }
        let flagged = provider.flags(&scan).await?;
        // Without the record, the text is merely scanned again.
        let _ = store.write(&key, 0, &Some(flagged), Some(operator.retention())).await;
        Ok(flagged)
    }

    /// Takes the author's story and the reviewers' remarks out of this session, unless the guardrail passes them.
    /// Returns the security event, if there is one.
    pub async fn withhold_flagged_prose(&mut self) -> Option<String> {
        let event = match self.flags(Role::Critic, &self.dossier.prose()).await {
            Ok(false) => return None,
            Ok(true) => PROSE_WITHHELD,
            Err(_) => PROSE_UNSCANNED,
        };
        let dossier: &mut Dossier = Arc::make_mut(&mut self.dossier);
        (dossier.subject.title, dossier.subject.body) = Default::default();
        dossier.remarks.retain(|remark| remark.author.is_none());
        Some(event.into())
    }
}
