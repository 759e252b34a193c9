//! Reports, in fixed words, an execution that failed, was aborted or timed out. It trusts no artifact of that run.

use serde_json::Value;
use shadow_domain::{
    Item, Request, Result, Trigger,
    backlog::{Backlog, Obstacle},
    budget::Purse,
    dossier::{Escalation, Subject, SubjectKind},
    draft::Draft,
    github::Reader,
    messages::{MERGE_QUEUE, Voice},
    plan::Write,
    settings::{Environment, Settings, SettingsFile},
    stages::{MAX_ROUNDS, Run},
    state::{ItemState, Triage, Trouble},
    text::clip,
};

use crate::{Act, ENDED_EARLY, Progress, books::Closing, lease, post::Poster};

impl Act {
    pub(crate) async fn abandon(&self, execution: &str, input: &Value, error: &str) -> Result<()> {
        let input = input.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| input.clone());
        // A mistyped input names nothing to report on, and the execution's own error says what is wrong.
        let Ok(request) = Request::parse(&input) else { return Ok(()) };
        let environment = self.environment.for_repo(&request.repo)?;
        let Settings { operator, bot, .. } = Settings::load(&environment, None)?.settings;
        if !environment.serves(&request.repo) {
            return Ok(());
        }
        let (key, keep) = (Progress::key(execution), Some(operator.retention()));
        let ended = |progress: &mut Progress| (progress.error.get_or_insert(clip(error, 80)).clone(), progress.clone());
        let (error, Progress { check, reported, .. }) = self.store.update(&key, keep, ended).await?;
        if reported {
            return Ok(());
        }
        // First what needs no GitHub, which may be what is down.
        let head = check.as_ref().map(|check| check.head.clone()).unwrap_or_default();
        let run = Run { repo: request.repo.clone(), item: request.item(), head, execution: execution.into() };
        self.note_leftover(&run, check.as_ref()).await?;
        let (obstacle, posts) = (Obstacle::behind(&error), !request.dry_run && !bot.dry_run);
        self.close_books(Closing {
            repo: &request.repo,
            kind: SubjectKind::default(),
            operator: &operator,
            request: posts.then_some(&request),
            purses: (0..MAX_ROUNDS).map(|round| Purse::key(execution, round)).collect(),
            obstacle,
            counts: Vec::new(),
        })
        .await?;
        if request.dry_run || operator.disabled {
            return Ok(());
        }
        let retrying = operator.upkeep && posts && obstacle.is_some_and(|obstacle| obstacle.allows_retry(&request));
        let ending = Ending { request: &request, error: &error, retrying, opened_check: check.is_some() };
        if let Err(failure) = self.report(&environment, run.clone(), ending).await {
            // Nobody can see this failure, so the work gets another run, unless a person stopped it.
            if operator.upkeep && posts && !retrying && error != "ABORTED" {
                Backlog::note(&self.store, &request, Some(Obstacle::Outage)).await?;
            }
            return Err(failure);
        }
        self.note_leftover(&run, None).await?;
        self.store.update(&key, keep, |progress: &mut Progress| progress.reported = true).await
    }

    async fn report(&self, environment: &Environment, mut run: Run, ending: Ending<'_>) -> Result<()> {
        let request = ending.request;
        let github = self.github.reader(&request.repo).await?;
        let repository = github.repository().await?;
        let settings = settings(environment, &*github, &repository.default_branch).await?;
        let (subject, head) = locate(&*github, request, repository.html_url).await?;
        let is_issue = subject.kind == SubjectKind::Issue;
        let on = if is_issue { settings.issues.enabled } else { settings.review.enabled };
        let silent = settings.bot.dry_run || !on;
        if silent && !ending.opened_check {
            return Ok(());
        }
        if !ending.opened_check {
            let announced = request.trigger.head().filter(|head| !head.is_empty()).map(String::from);
            run.head = announced.or(head.clone()).unwrap_or_default();
        }
        let poster =
            Poster::connect(self, &run, Voice { settings: &settings, subject: &subject, head: &run.head }).await?;
        let command = match request.trigger {
            Trigger::Comment { id } if is_issue => commands(&poster, id).await?.then_some(id),
            _ => None,
        };
        let report = async {
            // The failure of a run for an older head says nothing about the present one.
            if silent || !(subject.open || is_issue) || head.is_some_and(|head| head != run.head) {
                return poster.give_up_check(ENDED_EARLY).await;
            }
            let (state, version) = self.store.read::<ItemState>(&ItemState::key(&run.repo, &run.item)).await?;
            // What failed came after the work, and no retry would take a report of it back.
            if state.has_handled(&request.trigger) {
                return if ending.opened_check { poster.give_up_check(ENDED_EARLY).await } else { Ok(()) };
            }
            let mut draft = Draft::new(poster.voice, state);
            draft.state.retrying = ending.retrying;
            tell(&mut draft, &ending, &run.execution, command);
            if draft.writes.is_empty() { Ok(()) } else { poster.carry_out(draft.finish(version), None).await }
        };
        lease::hold(&self.store, &run, "abandon", report).await
    }
}

struct Ending<'a> {
    request: &'a Request,
    error: &'a str,
    /// Whether upkeep will run it again.
    retrying: bool,
    opened_check: bool,
}

/// Whether a comment on the main thread looks like a command. Only preflight reads it properly.
async fn commands(poster: &Poster<'_>, id: u64) -> Result<bool> {
    let (comments, prefix) =
        (poster.github.comments(poster.number).await?, format!("/{}", poster.voice.settings.bot.name));
    let mut lines = comments.iter().filter(|comment| comment.id == id).flat_map(|comment| comment.body.lines());
    Ok(lines.any(|line| line.trim_start().to_lowercase().starts_with(&prefix)))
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

/// `command` is the comment on an issue that asked for the run.
fn tell(draft: &mut Draft, ending: &Ending, execution: &str, command: Option<u64>) {
    let (trigger, subject) = (&ending.request.trigger, draft.voice.subject);
    let commented = trigger.comment().is_some();
    match (subject.kind, trigger, command) {
        (_, Trigger::MergeQueue { .. }, _) => {
            let check = draft.voice.check_skipped(&draft.state, MERGE_QUEUE);
            draft.writes.push(Write::Check { check, replace: false });
        }
        (SubjectKind::Issue, ..) if ending.retrying => {}
        (SubjectKind::Issue, _, Some(id)) => {
            draft.writes.push(Write::Comment { thread: None, body: draft.voice.command_failed(id) })
        }
        (SubjectKind::Issue, ..) => {
            // Most comments on an issue were never Shadow's to answer.
            let awaited = match draft.state.triage {
                Some(Triage::Closed) if commented => true,
                triage => subject.open && (!commented || triage == Some(Triage::Answered)),
            };
            if awaited && !draft.state.paused {
                draft.escalate(&Escalation::Failed, None, "");
            }
        }
        // The next attempt will answer. Only a review would take the failure out of the summary again.
        _ if ending.retrying && commented && !ending.opened_check => {}
        (kind, ..) => {
            draft.state.trouble = Some(Trouble::Abandoned { execution: execution.into(), error: ending.error.into() });
            // The check comes first: what ended the run may be that GitHub refuses comments.
            if ending.opened_check || (kind == SubjectKind::Pull && !commented) {
                draft.conclude_check();
            }
            draft.summarize(true);
        }
    }
}
