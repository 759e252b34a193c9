//! Verdicts on findings: new ones, open ones whose code changed, and disputed ones.

use std::cmp::Reverse;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use shadow_agents::{Session, context};
use shadow_domain::{
    agent::{Failure, Work},
    change::Side,
    dossier::{Dossier, Hunt, Message},
    duplicates,
    finding::{Finding, SECURITY_LENS},
    text::{clip, one_line, show_path},
    verdict::{Judgement, Verdict},
};

use crate::{candidate, evidence, verdict};

/// Of one shard. More than this is a model gone astray, and each would cost a Critic.
const MAX_CANDIDATES: usize = 25;
const CRITICS_AT_ONCE: usize = 8;
const MAX_LESSONS: usize = 10;

const JUDGE: &str = "Try to disprove this claim.";
const RECHECK: &str = "This finding was upheld at an earlier commit, and the code has changed since; its line numbers may be out of date. \
    Decide only whether the defect is still there. `upheld`: it is. `overturned`: it has been fixed, or its code is gone.";
const WEIGH: &str = "This finding was posted, and the last comment replies to it. Check the reply's argument against the code, and answer it \
    in `challenge`, courteously. `upheld`: the finding stands. `overturned`: the code shows the finding to be wrong or fixed; quote that code. \
    If the reply disputes nothing and asks nothing, set `no_objection`.";

pub(crate) async fn judge(session: &Session<'_>, hunt: &Hunt, claims: Vec<Finding>, judgement: &mut Judgement) {
    let settings = &session.dossier.settings;
    let mut candidates = Vec::new();
    for claim in claims {
        match candidate::screen(session, hunt, &claim) {
            Ok(finding) => candidates.push(finding),
            Err(reason) => judgement.dropped.push(claim.dropped(reason)),
        }
    }
    let mut candidates = duplicates::merge(candidates);
    candidates.sort_by_key(|finding| Reverse((finding.severity, finding.confidence)));
    let surplus = candidates.split_off(candidates.len().min(MAX_CANDIDATES));
    judgement.dropped.extend(
        surplus.iter().map(|finding| finding.dropped(format!("past the limit of {MAX_CANDIDATES} candidates a shard"))),
    );
    if !settings.operator.verify {
        judgement.upheld = candidates;
        return;
    }
    let critics = candidates.iter().map(|finding| criticise(session, finding, JUDGE, &[])).collect();
    for (mut finding, result) in candidates.clone().into_iter().zip(run_all(critics, judgement).await) {
        let bar = settings.review.min_confidence;
        judgement.judged += u32::from(result.is_ok());
        judgement.overturned +=
            u32::from(result.as_ref().is_ok_and(|verdict| !verdict.upheld || verdict.confidence < bar));
        let reason = match result {
            Err(failure) => format!("the Critic could not check it: {}", failure.kind),
            Ok(verdict) if !verdict.upheld => format!("overturned by the Critic: {}", verdict.challenge),
            Ok(verdict) if verdict.confidence < bar => {
                format!("upheld with confidence {}, below the bar of {bar}: {}", verdict.confidence, verdict.challenge)
            }
            Ok(verdict) => {
                finding.suggestion = finding.suggestion.filter(|_| !verdict.bad_suggestion);
                judgement.upheld.push(Finding { verdict: Some(verdict), ..finding });
                continue;
            }
        };
        judgement.dropped.push(finding.dropped(reason));
    }
}

pub(crate) async fn recheck(session: &Session<'_>, open: &[(String, Finding)], judgement: &mut Judgement) {
    let critics = open.iter().map(|(_, finding)| criticise(session, finding, RECHECK, &[])).collect();
    let results = run_all(critics, judgement).await;
    judgement.rulings =
        open.iter().zip(results).filter_map(|((id, _), result)| Some((id.clone(), result.ok()?))).collect();
}

pub(crate) async fn weigh(
    session: &Session<'_>,
    id: &str,
    finding: &Finding,
    replies: &[Message],
    judgement: &mut Judgement,
) {
    let results = run_all(vec![criticise(session, finding, WEIGH, replies)], judgement).await;
    judgement.rulings = results.into_iter().flatten().map(|verdict| (id.into(), verdict)).collect();
}

type Critic<'a> = BoxFuture<'a, (Result<Verdict, Failure>, Work)>;

/// Runs the Critics at once, and books their work and their failures.
async fn run_all(critics: Vec<Critic<'_>>, judgement: &mut Judgement) -> Vec<Result<Verdict, Failure>> {
    let (results, work): (Vec<_>, Vec<_>) = stream::iter(critics).buffered(CRITICS_AT_ONCE).boxed().unzip().await;
    judgement.work.extend(work);
    judgement.failures.extend(results.iter().filter_map(|result| result.as_ref().err()).cloned());
    results
}

/// The Critic gets the claim word for word, and nothing of the Investigator's confidence or transcript.
fn criticise<'a>(session: &'a Session<'_>, finding: &Finding, task: &str, replies: &[Message]) -> Critic<'a> {
    let dossier = &session.dossier;
    // A crafted description could talk the Critic out of a vulnerability, so it is shown only where none is claimed.
    let settles_intent = finding.cwe.is_none() && finding.lens.as_ref().is_some_and(|lens| lens != SECURITY_LENS);
    let said = dossier
        .remarks
        .iter()
        .filter(|remark| task == JUDGE && remark.path.as_ref().is_none_or(|path| *path == finding.path));
    let opening = vec![
        context::join([
            context::setting(dossier),
            context::untrusted("The files of the change", "code", &session.codebase.file_list()),
            if settles_intent {
                context::story("The author's description. It shows intent and proves nothing", dossier)
            } else {
                String::new()
            },
            context::rules(dossier, &[&finding.path]),
        ]),
        context::join([
            context::untrusted("The code", "code", &excerpts(session, finding)),
            lessons(dossier, finding),
            context::remarks("Remarks already made", said),
            context::untrusted("The claim", "claim", &claim(finding)),
            context::conversation("Replies to it", replies),
            context::section("Your task", task),
        ]),
    ];
    verdict::ask(session, &dossier.settings.models.critic, opening).boxed()
}

/// The code around the finding, then around what it cites elsewhere.
fn excerpts(session: &Session<'_>, finding: &Finding) -> String {
    let codebase = &session.codebase;
    let mut shown = codebase.excerpt(&finding.path, finding.side, finding.lines());
    for quote in finding.evidence.iter().take(3) {
        let first_line = quote.quote.lines().next().unwrap_or_default().trim();
        if let Some(path) =
            evidence::resolve(codebase, &quote.path).filter(|path| *path != finding.path || !shown.contains(first_line))
        {
            let excerpt = codebase.excerpt(&path, quote.side, quote.line..=quote.line);
            if !shown.contains(&excerpt) {
                shown = context::join([shown, excerpt]);
            }
        }
    }
    clip(&shown, session.dossier.settings.operator.agent_diff_chars.max(4_000))
}

fn claim(finding: &Finding) -> String {
    let place = |path: &str, line: u32, side: Side| {
        format!("{}:{line}{}", show_path(path), if side == Side::Old { " (old version)" } else { "" })
    };
    let mut lines = vec![
        format!("Title: {}", finding.title),
        format!("Place: {}", place(&finding.path, finding.line, finding.side)),
        format!("Severity: {}", finding.severity),
    ];
    lines.extend(finding.lens.iter().chain(&finding.cwe).map(|kind| format!("Kind: {kind}")));
    lines.extend((!finding.hypothesis.starts_with(&finding.failure)).then(|| format!("Failure: {}", finding.failure)));
    lines.push(format!("Hypothesis: {}", finding.hypothesis));
    lines.extend(
        finding
            .evidence
            .iter()
            .map(|quote| format!("Cites {}: {}", place(&quote.path, quote.line, quote.side), quote.quote)),
    );
    let (first, last) = finding.lines().into_inner();
    lines.extend(
        finding.suggestion.iter().map(|text| format!("Suggested in place of lines {first} to {last}:\n{text}")),
    );
    lines.join("\n")
}

/// The lessons from the same folder or about the same thing, the nearest first.
fn lessons(dossier: &Dossier, finding: &Finding) -> String {
    let folder = |path: &str| path.rsplit_once('/').map(|(folder, _)| folder.to_string());
    let mut lessons: Vec<_> = (dossier.lessons.iter().rev())
        .map(|lesson| {
            let near =
                u32::from(lesson.path == finding.path) + u32::from(folder(&lesson.path) == folder(&finding.path));
            (near + (duplicates::likeness(&lesson.title, &finding.title) * 5.0) as u32, lesson)
        })
        .filter(|(relevance, _)| *relevance > 0)
        .collect();
    lessons.sort_by_key(|(relevance, _)| Reverse(*relevance));
    let lines = lessons.iter().take(MAX_LESSONS).map(|(_, lesson)| {
        format!("{}: \"{}\" was dismissed: {}", show_path(&lesson.path), lesson.title, one_line(&lesson.reason))
    });
    context::untrusted(
        "Findings that maintainers dismissed earlier",
        "dismissals",
        &lines.collect::<Vec<_>>().join("\n"),
    )
}
