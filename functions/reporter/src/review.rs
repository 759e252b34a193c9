//! The plan for a review: one review with the new findings, the summary, and the check.

use shadow_domain::{
    dossier::{Dossier, Escalation, Scope, SubjectKind},
    draft::Draft,
    duplicates,
    finding::{Finding, Severity},
    plan::Write,
    report::Report,
    state::{ItemState, ReviewRecord, Trouble},
    verdict::Judgement,
};

use crate::{coverage, ledger::Ledger, placement};

pub(crate) fn plan(draft: &mut Draft, dossier: &Dossier, scope: &Scope, judgements: &[Judgement], report: &mut Report) {
    let before = gist(&draft.state);
    draft.dismiss(dossier.dismissals.iter().filter(|dismissal| dismissal.teaches));
    let mut ledger = Ledger { draft, dossier, scope, closed: Vec::new() };
    ledger.update_earlier(judgements);
    let upheld = duplicates::merge(judgements.iter().flat_map(|judgement| judgement.upheld.clone()).collect());
    let new = ledger.enter(upheld);
    // People also resolve a thread because they have fixed it, so a fix comes first.
    draft.dismiss(&dossier.dismissals);
    post(draft, dossier, &new);

    report.dropped = judgements.iter().flat_map(|judgement| judgement.dropped.clone()).collect();
    for (path, earlier) in &scope.renamed {
        if let Some(lines) = draft.state.reviewed.remove(earlier) {
            draft.state.reviewed.insert(path.clone(), lines);
        }
    }
    report.files = coverage::record(&mut draft.state, dossier, scope, judgements);
    report.status = coverage::outcome(dossier, scope, judgements);
    report.findings = open_findings(&draft.state);

    let state = &mut draft.state;
    let oversize = Some(Trouble::Escalated(Escalation::Oversize));
    let still_oversize =
        scope.unchanged && scope.fingerprints.iter().any(|(path, lines)| state.reviewed.get(path) != Some(lines));
    state.trouble = oversize.filter(|_| !scope.left_out.is_empty() || still_oversize);
    state.dropped += report.dropped.len();
    state.review = Some(record(dossier, scope, report));
    if state.trouble.is_some() {
        draft.alert(&Escalation::Oversize);
    }
    // After an amend or a rebase there is nothing new to say.
    if !scope.unchanged || before != gist(&draft.state) {
        let quiet = dossier.settings.review.quiet_when_clean && dossier.cause.is_none() && draft.state.is_clean();
        draft.summarize(!quiet);
    } else if let Some(cause) = &dossier.cause {
        draft.reply(cause, &draft.voice.nothing_new());
    }
    draft.conclude_check();
}

/// The worst first.
pub(crate) fn open_findings(state: &ItemState) -> Vec<Finding> {
    let mut findings: Vec<_> = state.open().map(|tracked| tracked.finding.clone()).collect();
    findings.sort_by_key(Finding::rank);
    findings
}

/// What the summary tells, less the commits that it names.
fn gist(state: &ItemState) -> impl PartialEq + use<> {
    let statuses: Vec<_> = state.findings.iter().map(|tracked| tracked.status.clone()).collect();
    (statuses, state.trouble.clone(), state.review.as_ref().map(|review| review.outcome))
}

/// `new` are the ids of findings that nobody has heard of yet, the worst first.
fn post(draft: &mut Draft, dossier: &Dossier, new: &[String]) {
    let (voice, review) = (draft.voice, &dossier.settings.review);
    if dossier.subject.kind != SubjectKind::Pull {
        return;
    }
    let (mut comments, mut severe) = (Vec::new(), false);
    for id in new {
        let Some(tracked) = draft.state.tracked_mut(id).filter(|tracked| tracked.raised_by.is_none()) else { continue };
        severe |= tracked.finding.severity >= Severity::High;
        let wanted = !review.summary_only
            && tracked.finding.severity >= review.inline_min_severity
            && comments.len() < review.max_inline as usize;
        let comment = placement::comment(voice, &dossier.change, tracked).filter(|_| wanted);
        tracked.inline = comment.is_some();
        comments.extend(comment);
    }
    let mut mentions = Vec::new();
    if severe && !std::mem::replace(&mut draft.state.mentioned, true) {
        let subject = &dossier.subject;
        let author = Some(&subject.author).filter(|author| !subject.author_is_bot && *author != "ghost");
        let others =
            dossier.settings.bot.notify_users.iter().filter(|user| !user.eq_ignore_ascii_case(&subject.author));
        mentions = author.into_iter().chain(others).cloned().collect();
    }
    if comments.is_empty() {
        draft.state.summary_mentions.extend(mentions);
    } else {
        draft.writes.push(Write::Review { body: voice.review_body(comments.len(), &mentions), comments, mentions });
    }
}

fn record(dossier: &Dossier, scope: &Scope, report: &Report) -> ReviewRecord {
    let mut failures: Vec<_> = report.failures.iter().map(|failure| failure.kind).collect();
    failures.sort();
    failures.dedup();
    let mut not_reviewed: Vec<_> = report.files.iter().filter(|file| !file.reviewed).cloned().collect();
    // What should have been reviewed and was not comes before lock files and the like.
    not_reviewed.sort_by_key(|file| !scope.fingerprints.contains_key(&file.path));
    ReviewRecord {
        head: dossier.run.head.clone(),
        patch: scope.patch.clone(),
        outcome: report.status,
        account: report.summary.clone(),
        files: report.files.len(),
        files_reviewed: report.files.len() - not_reviewed.len(),
        not_reviewed,
        failures,
        ci: dossier.ci.clone(),
        notices: report.notices.clone(),
    }
}
