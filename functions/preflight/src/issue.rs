//! Whether to triage an issue or answer a follow-up on one.

use futures::{StreamExt, TryStreamExt, stream};
use shadow_domain::{
    Result, Trigger,
    dossier::{Enquiry, EnquiryKind, Escalation, Intent, Message, Order, Subject, Task},
    github::{Comment, CommentRef, Issue},
    prompts::Prompt,
    settings::PathPatterns,
    state::Triage,
    suspicion,
    text::clip,
};

use crate::{
    command::{Command, is_acknowledgement, says_stop},
    conversation::Heard,
    related,
    visit::{MAX_PROSE_BYTES, Visit, ignore, prose},
};

/// Of a long thread's people, the latest this many are looked up to see whether a maintainer has joined.
const MAX_PEOPLE: usize = 100;
/// As on GitHub. A file's first line may be longer.
const MAX_TITLE_CHARS: usize = 256;

/// Shortens an issue's text for the models, or says why none may see it: it holds a secret or tries to steer Shadow.
pub fn screen(subject: &mut Subject) -> Option<Escalation> {
    let suspicious = !suspicion::categories(&format!("{}\n{}", subject.title, subject.body)).is_empty();
    (subject.title, subject.body) = (clip(&subject.title, MAX_TITLE_CHARS), prose(&subject.body, MAX_PROSE_BYTES));
    suspicious.then_some(Escalation::Sensitive)
}

impl Visit<'_> {
    pub async fn issue(&mut self, issue: &Issue) -> Result<Intent> {
        self.dossier.run.head = self.trusted.clone();
        let (settings, trigger) = (&mut self.dossier.settings, &self.request.trigger);
        if let Trigger::Comment { id } = trigger {
            return self.issue_comment(issue, *id).await;
        }
        let asked = *trigger == Trigger::Manual;
        if !settings.issues.enabled {
            return Ok(ignore("issues are switched off"));
        }
        if !issue.open && !self.request.dry_run {
            return Ok(ignore("the issue is closed"));
        }
        let reopened = *trigger == Trigger::IssueReopened;
        if reopened || self.state.triage.is_some() {
            // What a person has reopened stays open, in a forced run too.
            settings.issues.close.clear();
        }
        match self.state.triage {
            Some(Triage::Closed) if reopened => return Ok(Intent::Escalate(Escalation::Contested)),
            Some(Triage::Answered) if reopened && !self.state.paused => {
                return Ok(Intent::Escalate(Escalation::Contested));
            }
            Some(_) if !self.request.force => return Ok(ignore("the issue was already triaged")),
            _ if self.state.paused && !asked => return Ok(ignore("Shadow was told to stop here")),
            _ => {}
        }
        if !asked
            && (issue.author.bot
                || self.is_own(&issue.author.login)
                || self.github.can_write(&issue.author.login).await?)
        {
            return Ok(ignore("the issue is a maintainer's or a bot's"));
        }
        self.enquire(issue, EnquiryKind::Triage, Vec::new()).await
    }

    async fn issue_comment(&mut self, issue: &Issue, id: u64) -> Result<Intent> {
        let issues = &self.dossier.settings.issues;
        let follows_up = issues.followups;
        if !issues.enabled && !follows_up {
            return Ok(ignore("issues are switched off"));
        }
        let comments = self.github.comments(issue.number).await?;
        let heard = comments
            .iter()
            .find(|comment| comment.id == id)
            .and_then(|found| self.hear(found, CommentRef::Main(id), None));
        let Some(Heard { text, command }) = heard else { return Ok(ignore("the comment is gone, or a bot's")) };
        let earlier = comments.iter().take_while(|comment| comment.id != id);
        if let Some(command) = command {
            return match (self.order(&command).await?, command) {
                (Some(intent), _) => Ok(intent),
                (None, Command::Question(question)) => {
                    self.enquire(issue, EnquiryKind::Question, self.messages(earlier, &question)).await
                }
                (None, _) => Ok(Intent::Obey(Order::Help)),
            };
        }
        let closed_by_shadow = self.state.triage == Some(Triage::Closed);
        let answered = self.state.triage == Some(Triage::Answered) && issue.open && follows_up;
        if self.state.paused || !(answered || closed_by_shadow) || is_acknowledgement(&text) {
            return Ok(ignore("the comment needs no answer"));
        }
        Ok(if says_stop(&text) || self.maintainer_joined(&comments).await? {
            Intent::Obey(Order::Withdraw)
        } else if closed_by_shadow {
            Intent::Escalate(Escalation::Contested)
        } else if !suspicion::categories(&text).is_empty() {
            Intent::Escalate(Escalation::Sensitive)
        } else if self.state.replies >= self.dossier.settings.bot.max_replies && text.contains(['?', '？']) {
            // What asks nothing may be a thank-you, which only the model can tell. The reporter holds the cap then.
            Intent::Escalate(Escalation::TooManyReplies)
        } else {
            self.enquire(issue, EnquiryKind::FollowUp, self.messages(earlier, &text)).await?
        })
    }

    /// A maintainer who only gave Shadow a command has not joined, and `resume` hands the talk back.
    async fn maintainer_joined(&self, comments: &[Comment]) -> Result<bool> {
        let command = |comment: &Comment| Command::parse(&self.dossier.settings.bot.name, &comment.body);
        let handed_back =
            |comment: &&Comment| command(comment) == Some(Command::Resume) && Some(comment.id) == self.state.resumed_by;
        let mut people: Vec<String> = Vec::new();
        for comment in comments.iter().rev().take_while(|comment| !handed_back(comment)) {
            let speaks = !comment.author.bot && self.dossier.voice().marked(comment, &self.actor).is_none();
            if speaks
                && people.len() < MAX_PEOPLE
                && !people.contains(&comment.author.login)
                && command(comment).is_none()
            {
                people.push(comment.author.login.clone());
            }
        }
        let github = &self.github;
        let permissions = stream::iter(people).map(|login| async move { github.can_write(&login).await }).buffered(8);
        permissions.try_any(|can_write| async move { can_write }).await
    }

    async fn enquire(&mut self, issue: &Issue, kind: EnquiryKind, conversation: Vec<Message>) -> Result<Intent> {
        let screened = screen(&mut self.dossier.subject).filter(|_| kind != EnquiryKind::Question);
        if let Some(escalation) = self.obstacle(&Prompt::FOR_ANSWERS).await?.or(screened) {
            return Ok(Intent::Escalate(escalation));
        }
        if !self.stage.with_model {
            return Ok(Intent::Escalate(Escalation::Undecided));
        }
        let mut enquiry = Enquiry { kind, conversation, ..Enquiry::default() };
        if kind == EnquiryKind::Triage {
            let search = related::search(&*self.github, &self.dossier.subject, issue.number);
            let (found, labels) = futures::join!(search, self.github.labels());
            (enquiry.candidates, enquiry.labels) = (found.candidates, labels?);
            self.dossier
                .notices
                .extend(found.failure.map(|error| format!("The search for related issues failed: {error}")));
            let allowed = PathPatterns::new(
                &self.dossier.settings.issues.labels.iter().map(|label| label.to_lowercase()).collect::<Vec<_>>(),
            );
            let escalates = |name: &str| name.eq_ignore_ascii_case(&self.dossier.settings.bot.escalate_label);
            enquiry.labels.retain(|label| allowed.matches(&label.name.to_lowercase()) && !escalates(&label.name));
        }
        self.fetch(&self.trusted, &[]).await?.attach(&self.stage.store, &mut self.dossier).await?;
        self.dossier.tasks.push(Task::Answer(enquiry));
        Ok(Intent::Answer)
    }
}
