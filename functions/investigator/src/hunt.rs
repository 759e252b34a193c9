//! The hunt through one shard. It is blind to the author's story: no title, description or commit message.

use shadow_agents::{Assignment, Role, Session, context};
use shadow_domain::{
    agent::FailureKind,
    audit::CODE_FLAGGED,
    dossier::{Hunt, Intent},
    prompts::Prompt,
    text::{clip, show_path},
    verdict::Investigation,
};

use crate::{findings, lenses};

pub(crate) async fn run(session: &Session<'_>, hunt: &Hunt) -> Investigation {
    let dossier = &session.dossier;
    let paths: Vec<&str> = hunt.pieces.iter().map(|piece| piece.path.as_str()).collect();
    let here = |path: &str| paths.contains(&path);
    let checked = session.checked();
    let leads = checked.leads.iter().filter(|lead| here(&lead.path)).take(20).map(|lead| lead.text.clone());
    let found = checked.findings.iter().filter(|finding| here(&finding.path)).take(20);
    let found = found.map(|finding| format!("{}:{} {}", show_path(&finding.path), finding.line, finding.title));
    let reported =
        dossier.remarks.iter().filter(|remark| remark.author.is_none() && remark.path.as_deref().is_some_and(here));
    let (prompt, brief) = match &dossier.intent {
        Intent::Review(scope) if !scope.whole => (Prompt::INVESTIGATOR_PUSH, session.codebase.push_brief(&hunt.pieces)),
        _ => (Prompt::INVESTIGATOR, session.codebase.brief(&hunt.pieces)),
    };
    let brief = clip(&brief, dossier.settings.operator.agent_diff_chars.max(4_000));

    if dossier.settings.operator.guardrail_scans_code {
        match session.flags(Role::Investigator, &brief).await {
            Ok(false) => {}
            Ok(true) => {
                let failure = Some(FailureKind::Guardrail.because("in the changed code"));
                return Investigation { failure, events: vec![CODE_FLAGGED.into()], ..Investigation::default() };
            }
            Err(failure) => return Investigation { failure: Some(failure), ..Investigation::default() },
        }
    }
    let opening = vec![
        context::join([
            lenses::describe(&hunt.lenses, &dossier.settings.review, &paths),
            context::rules(dossier, &paths),
        ]),
        context::join([
            context::setting(dossier),
            context::untrusted("The brief", "code", &brief),
            context::untrusted(
                "Leads: static checks were in doubt about these",
                "leads",
                &leads.collect::<Vec<_>>().join("\n"),
            ),
            context::untrusted(
                "Already reported by built-in checks",
                "findings",
                &found.collect::<Vec<_>>().join("\n"),
            ),
            context::remarks("Already reported in earlier reviews", reported),
        ]),
    ];
    let assignment = Assignment {
        role: Role::Investigator,
        model: &hunt.model,
        prompts: &[prompt],
        finish: &findings::tool(),
        opening,
    };
    let (result, work) = session.ask(assignment, findings::accept).await;
    let investigation =
        result.unwrap_or_else(|failure| Investigation { failure: Some(failure), ..Investigation::default() });
    Investigation { work: vec![work], ..investigation }
}
