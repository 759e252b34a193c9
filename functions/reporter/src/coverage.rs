//! Accounts for every changed file.

use std::collections::HashMap;

use shadow_domain::{
    agent::FailureKind,
    change::{ChangedFile, Exclusion},
    dossier::{Dossier, Scope, Task},
    redact::redact,
    report::{FileReport, Outcome},
    state::ItemState,
    verdict::Judgement,
};

/// Remembers the files that were reviewed in full, and says what became of each.
pub(crate) fn record(
    state: &mut ItemState,
    dossier: &Dossier,
    scope: &Scope,
    judgements: &[Judgement],
) -> Vec<FileReport> {
    let mut hunted: HashMap<&str, Option<FailureKind>> = HashMap::new();
    for (task, judgement) in dossier.tasks.iter().zip(judgements) {
        let Task::Hunt(hunt) = task else { continue };
        for piece in &hunt.pieces {
            let failure = hunted.entry(&piece.path).or_default();
            *failure = failure.or(judgement.failures.first().map(|failure| failure.kind));
        }
    }
    state.reviewed.retain(|path, _| scope.fingerprints.contains_key(path));
    let mut report = |file: &ChangedFile| {
        let lines = scope.fingerprints.get(&file.path);
        match (file.excluded, hunted.get(file.path.as_str()), scope.left_out.get(&file.path)) {
            (Some(exclusion), ..) => entry(file, false, Some(exclusion.reason())),
            _ if !scope.with_model => entry(file, true, Some("by the built-in checks only")),
            (_, Some(Some(failure)), _) => entry(file, false, Some(&failure.to_string())),
            (.., Some(why)) => entry(file, false, Some(why)),
            (_, Some(None), _) => {
                state.reviewed.extend(lines.map(|lines| (file.path.clone(), lines.clone())));
                entry(file, true, None)
            }
            _ if state.reviewed.get(&file.path) == lines => {
                entry(file, true, Some("reviewed earlier, and unchanged since"))
            }
            _ => entry(file, false, Some("past the size limits of an earlier review")),
        }
    };
    dossier.change.files.iter().map(&mut report).collect()
}

pub(crate) fn unreviewed(dossier: &Dossier, why: &str) -> Vec<FileReport> {
    dossier.change.files.iter().map(|file| entry(file, false, Some(why))).collect()
}

fn entry(file: &ChangedFile, reviewed: bool, reason: Option<&str>) -> FileReport {
    FileReport { path: redact(&file.path).into(), reviewed, reason: reason.map(String::from) }
}

pub(crate) fn outcome(dossier: &Dossier, scope: &Scope, judgements: &[Judgement]) -> Outcome {
    let by_model = || {
        dossier.tasks.iter().zip(judgements).filter(|(task, _)| **task != Task::Checks).map(|(_, judgement)| judgement)
    };
    let useful = |judgement: &Judgement| {
        judgement.failures.is_empty() || !judgement.upheld.is_empty() || !judgement.rulings.is_empty()
    };
    // No rule and no budget left such a file out.
    let unfetched = dossier.change.files.iter().any(|file| file.excluded == Some(Exclusion::Unavailable));
    match (judgements.iter().all(|judgement| judgement.failures.is_empty()), by_model().any(useful)) {
        (true, _) if unfetched => Outcome::Partial,
        (true, _) if scope.with_model => Outcome::Complete,
        (true, _) => Outcome::ChecksOnly,
        (false, true) => Outcome::Partial,
        (false, false) => Outcome::Failed,
    }
}
