//! The last word on a run: whether Shadow is paused, and whether there is money for it.

use shadow_domain::{
    Result,
    budget::{self, Cap},
    dossier::{Dossier, Escalation, Intent, SubjectKind},
    pause::Paused,
    store::Store,
};

use crate::visit::{Visit, ignore};

/// Most of a reservation comes back when its run ends, so a run that finds the rest reserved waits a few times.
const WAIT_SECONDS: u32 = 120;
const LAST_WAITING_ROUND: u32 = 2;

/// Reserves money for the dossier's tasks, or replaces them with a wait or an escalation.
pub async fn fund(store: &Store, dossier: &mut Dossier, round: u32, outsider: Option<&str>) -> Result<()> {
    if let Some(cap) = budget::reserve(store, dossier, round, outsider).await? {
        dossier.tasks.clear();
        dossier.intent = match cap {
            Cap::Reserved if round <= LAST_WAITING_ROUND => Intent::Settle(WAIT_SECONDS),
            cap => Intent::Escalate(Escalation::SpendingCap(cap)),
        };
    }
    Ok(())
}

impl Visit<'_> {
    pub async fn authorise(&mut self) -> Result<()> {
        const WHY: &str = "the operator has paused Shadow";
        let dossier = &mut self.dossier;
        if self.paused == Some(Paused::ByOperator) && !matches!(dossier.intent, Intent::Ignore(_)) {
            let expects_check = dossier.subject.kind == SubjectKind::Pull && dossier.cause.is_none();
            dossier.intent = if expects_check { Intent::Skip(WHY.into()) } else { ignore(WHY) };
            dossier.tasks.clear();
            dossier.dismissals.clear();
        }
        if !dossier.needs_model() {
            return Ok(());
        }
        let outsider = match self.request.sender.as_deref() {
            Some(sender) if !self.github.can_write(sender).await? => Some(sender),
            _ => None,
        };
        fund(&self.stage.store, dossier, self.round, outsider).await
    }
}
