//! Whether what stopped a run will pass.

use shadow_domain::{
    agent::{Failure, FailureKind},
    backlog::Obstacle,
    budget::Cap,
    dossier::{Dossier, Escalation, Intent},
};

pub(crate) fn of(dossier: &Dossier, failures: &[Failure]) -> Option<Obstacle> {
    let behind = |failure: &Failure| match failure.kind {
        FailureKind::Unavailable => Some(Obstacle::Outage),
        FailureKind::Stage => Obstacle::behind(&failure.detail),
        FailureKind::SharedCap => Some(Obstacle::Cap(Cap::Reserved)),
        _ => None,
    };
    match dossier.intent {
        Intent::Escalate(Escalation::RateLimited) => Some(Obstacle::RateLimit),
        Intent::Escalate(Escalation::SpendingCap(cap)) => Some(Obstacle::Cap(cap)),
        _ => failures.iter().find_map(behind),
    }
}

pub(crate) fn is_retried(dossier: &Dossier, obstacle: Option<Obstacle>) -> bool {
    let settings = &dossier.settings;
    let allowed =
        obstacle.zip(dossier.request.as_ref()).is_some_and(|(obstacle, request)| obstacle.allows_retry(request));
    allowed && settings.operator.upkeep && !settings.bot.dry_run
}
