//! One look at an item on GitHub: what every kind of run starts from.

use std::sync::Arc;

use shadow_domain::{
    ErrorKind, EventText, Item, Request, Result, Tolerate, Trigger,
    budget::Cap,
    digest,
    dossier::{Dossier, Escalation, Intent, Subject, SubjectKind},
    github::{Issue, Reader},
    messages::MERGE_QUEUE,
    pause::{Pause, Paused},
    prompts::{Prompt, Prompts},
    redact::redact,
    settings::{Settings, SettingsFile},
    state::ItemState,
    text::abridge,
};

use crate::Preflight;

/// Of a description or a comment, as a model sees it.
pub(crate) const MAX_PROSE_BYTES: usize = 16_000;

pub(crate) struct Visit<'a> {
    pub stage: &'a Preflight,
    pub request: &'a Request,
    pub round: u32,
    pub github: Arc<dyn Reader>,
    /// Whose comments are Shadow's.
    pub actor: String,
    pub default_branch: String,
    pub private: bool,
    pub paused: Option<Paused>,
    /// The default branch's head: the only place that settings and rules come from.
    pub trusted: String,
    /// Why the settings file cannot be used.
    pub broken_settings: Option<String>,
    pub event: Option<EventText>,
    pub state: ItemState,
    pub dossier: Dossier,
}

impl<'a> Visit<'a> {
    pub async fn start(stage: &'a Preflight, request: &'a Request, round: u32, mut dossier: Dossier) -> Result<Self> {
        let github = stage.github.reader(&request.repo).await?;
        let state_key = ItemState::key(&request.repo, &request.item());
        let (repository, actor, event, (state, _)) = futures::try_join!(
            github.repository(),
            github.actor(),
            event_text(stage, request),
            stage.store.read(&state_key)
        )?;
        let trusted = github.commit(&repository.default_branch).await?;

        let file = SettingsFile::fetch(&*github, &trusted).await?;
        let (loaded, broken_settings) = Settings::load_or_fall_back(&stage.environment, file.as_ref())?;
        (dossier.settings, dossier.notices) = (loaded.settings, loaded.notices);
        dossier.settings.bot.dry_run |= request.dry_run;
        if let Some(model) = &request.model {
            dossier.settings.use_model(model);
        }
        dossier.subject.repo_url = repository.html_url;
        let (default_branch, private) = (repository.default_branch, repository.private);
        let paused = Pause::current(&stage.store).await?;
        Ok(Self {
            stage,
            request,
            round,
            github,
            actor,
            default_branch,
            private,
            paused,
            trusted,
            broken_settings,
            event,
            state,
            dossier,
        })
    }

    pub async fn finish(mut self) -> Result<Dossier> {
        self.dossier.intent = match (self.request.item(), &self.request.trigger) {
            _ if self.state.has_handled(&self.dossier.trigger) => ignore("this event was already acted on"),
            (_, Trigger::MergeQueue { head }) if self.dossier.settings.review.enabled => {
                (self.dossier.run.head, self.dossier.subject.kind) = (head.clone(), SubjectKind::Pull);
                Intent::Skip(MERGE_QUEUE.into())
            }
            (_, Trigger::MergeQueue { .. }) => ignore("pull requests are switched off"),
            (Item::Branch(branch), _) => self.branch(&branch).await?,
            (Item::Number(number), _) => {
                let issue = self.github.issue(number).await?;
                self.describe(&issue);
                if issue.is_pull { self.pull(number).await? } else { self.issue(&issue).await? }
            }
        };
        self.authorise().await?;
        Ok(self.dossier)
    }

    /// The text at the time of the event counts.
    fn describe(&mut self, issue: &Issue) {
        let mut subject = Subject::of(issue, std::mem::take(&mut self.dossier.subject.repo_url));
        if let Some(event) = self.event.clone() {
            subject.title = if event.title.is_empty() { subject.title } else { event.title };
            subject.body = event.body.unwrap_or(subject.body);
        }
        self.dossier.subject = subject;
    }

    /// The last checks before a run spends money. Loads the prompts that it `needs`.
    pub async fn obstacle(&mut self, needs: &[Prompt]) -> Result<Option<Escalation>> {
        if self.paused.is_some() {
            // For a pause by the operator, `authorise` has the last word.
            return Ok(Some(Escalation::SpendingCap(Cap::Month)));
        }
        if let Some(message) = &self.broken_settings {
            return Ok(Some(Escalation::BrokenSettings(message.clone())));
        }
        if self.dossier.subject.kind != SubjectKind::Issue && !self.dossier.settings.operator.pipeline {
            return Ok(Some(Escalation::PipelineDisabled));
        }
        let Settings { operator, bot, .. } = &self.dossier.settings;
        if operator.require_guardrail && operator.guardrail_id.is_empty() && self.stage.with_model && !bot.dry_run {
            return Ok(Some(Escalation::NoGuardrail));
        }
        if !self.within_hourly_limit("runs").await? {
            return Ok(Some(Escalation::RateLimited));
        }
        let prompts = Prompts::load(&self.stage.environment, self.stage.secrets.as_deref(), needs).await;
        let Some(prompts) = prompts.tolerate(&[ErrorKind::NotFound])? else {
            return Ok(Some(Escalation::PromptLoadFailed));
        };
        self.dossier.prompts = prompts;
        self.load_knowledge().await?;
        Ok(None)
    }

    pub fn is_own(&self, login: &str) -> bool {
        login.eq_ignore_ascii_case(&self.actor)
    }
}

pub(crate) fn ignore(why: &str) -> Intent {
    Intent::Ignore(why.into())
}

/// People's words as they may go into a dossier.
pub(crate) fn prose(text: &str, limit: usize) -> String {
    abridge(&redact(text), limit)
}

/// `None` once it has expired: then the current text is read.
async fn event_text(stage: &Preflight, request: &Request) -> Result<Option<EventText>> {
    let Some(sha256) = &request.event else { return Ok(None) };
    let Some(bytes) = stage.store.blobs.get(&EventText::key(&request.repo, sha256)).await? else { return Ok(None) };
    let text = serde_json::from_slice(&bytes).ok().filter(|_| digest::sha256(&bytes) == *sha256);
    text.map(Some).ok_or_else(|| ErrorKind::Integrity.because("the stored event does not match its stamp"))
}
