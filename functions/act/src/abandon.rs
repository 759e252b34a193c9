//! Reports, in fixed words, an execution that failed, was aborted or timed out. It trusts no artifact of that run.

use serde_json::Value;
use shadow_domain::{
    Item, Request, Result, Trigger,
    backlog::Obstacle,
    budget::Purse,
    dossier::{Escalation, Subject, SubjectKind},
    draft::Draft,
    github::Reader,
    messages::Voice,
    plan::Write,
    settings::{Environment, Settings, SettingsFile},
    stages::{MAX_ROUNDS, Run},
    state::{ItemState, Triage, Trouble},
    text::clip,
};

use crate::{Act, Progress, books::Closing, lease, post::Poster};

impl Act {
    pub(crate) async fn abandon(&self, execution: &str, input: &Value, error: &str) -> Result<()> {
        let input = input.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| input.clone());
        // A mistyped input names nothing to report on, and the execution's own error says what is wrong.
        let Ok(request) = Request::parse(&input) else { return Ok(()) };
        let key = Progress::key(execution);
        let (progress, _) = self.store.read::<Progress>(&key).await?;
        let environment = self.environment.for_repo(&request.repo)?;
        let Settings { operator, bot, .. } = Settings::load(&environment, None)?.settings;
        if progress.reported || !environment.serves(&request.repo) {
            return Ok(());
        }
        // First what needs no GitHub, which may be what is down.
        let (obstacle, posts) = (Obstacle::behind(error), !request.dry_run && !bot.dry_run);
        let purses = (0..MAX_ROUNDS).map(|round| Purse::key(execution, round)).collect();
        let (repo, kind, counts) = (&request.repo, SubjectKind::default(), Vec::new());
        self.close_books(Closing {
            repo,
            kind,
            operator: &operator,
            request: posts.then_some(&request),
            purses,
            obstacle,
            counts,
        })
        .await?;
        if request.dry_run || operator.disabled {
            return Ok(());
        }
        let retrying = operator.upkeep && obstacle.is_some_and(|obstacle| obstacle.allows_retry(&request));
        let github = self.github.reader(&request.repo).await?;
        let repository = github.repository().await?;
        let settings = settings(&environment, &*github, &repository.default_branch).await?;
        let (subject, head) = locate(&*github, &request, repository.html_url).await?;
        let on = if subject.kind == SubjectKind::Issue { settings.issues.enabled } else { settings.review.enabled };
        let silent = settings.bot.dry_run || !on;
        if silent && progress.checking.is_none() {
            return Ok(());
        }
        // The failure of a run for an older head says nothing about the present one.
        let announced = request.trigger.head().filter(|head| !head.is_empty()).map(String::from);
        let checked = progress.checking.clone().or(announced).or(head.clone()).unwrap_or_default();
        let run = Run { repo: request.repo.clone(), item: request.item(), head: checked, execution: execution.into() };
        let poster =
            Poster::connect(self, &run, Voice { settings: &settings, subject: &subject, head: &run.head }).await?;
        let trouble = Trouble::Abandoned { execution: execution.into(), error: clip(error, 80) };
        let report = async {
            if silent || !subject.open || head.is_some_and(|head| head != run.head) {
                return poster.give_up_check("the run ended early").await;
            }
            let (state, version) = self.store.read(&ItemState::key(&run.repo, &run.item)).await?;
            let mut draft = Draft::new(poster.voice, state);
            draft.state.retrying = retrying;
            tell(&mut draft, &request.trigger, trouble, progress.checking.is_some());
            if draft.writes.is_empty() { Ok(()) } else { poster.carry_out(draft.finish(version), None).await }
        };
        lease::hold(&self.store, &run, "abandon", report).await?;
        self.store.update(&key, Some(operator.retention()), |progress: &mut Progress| progress.reported = true).await
    }
}

/// A broken file must not keep a failure from being reported.
async fn settings(environment: &Environment, github: &dyn Reader, default_branch: &str) -> Result<Settings> {
    let file = SettingsFile::fetch(github, &github.commit(default_branch).await?).await?;
    Ok(Settings::load_or_fall_back(environment, file.as_ref())?.0.settings)
}

/// The item as it is now, and its head where that is known.
async fn locate(github: &dyn Reader, request: &Request, repo_url: String) -> Result<(Subject, Option<String>)> {
    let subject = Subject { repo_url, open: true, ..Subject::default() };
    match (request.item(), &request.trigger) {
        (_, Trigger::MergeQueue { head }) => Ok((Subject { kind: SubjectKind::Pull, ..subject }, Some(head.clone()))),
        (Item::Branch(_), _) => Ok((subject, None)),
        (Item::Number(number), _) => {
            let issue = github.issue(number).await?;
            let head = if issue.is_pull { Some(github.pull(number).await?.head) } else { None };
            Ok((Subject::of(&issue, subject.repo_url), head))
        }
    }
}

fn tell(draft: &mut Draft, trigger: &Trigger, trouble: Trouble, opened_check: bool) {
    let commented = matches!(trigger, Trigger::Comment { .. } | Trigger::ReviewComment { .. });
    match (draft.voice.subject.kind, trigger) {
        (_, Trigger::MergeQueue { .. }) => {
            let check =
                draft.voice.check_skipped(&draft.state, "each pull request in a merge queue has had its own review");
            draft.writes.push(Write::Check { check, replace: false });
        }
        // Most comments on an issue were never Shadow's to answer.
        (SubjectKind::Issue, _)
            if draft.state.paused
                || draft.state.retrying
                || (commented && draft.state.triage != Some(Triage::Answered)) => {}
        (SubjectKind::Issue, _) => draft.escalate(&Escalation::Failed, None, ""),
        (kind, _) => {
            draft.state.trouble = Some(trouble);
            // The check comes first: what ended the run may be that GitHub refuses comments.
            if opened_check || (kind == SubjectKind::Pull && !commented) {
                draft.conclude_check();
            }
            draft.summarize(true);
        }
    }
}
