//! Comments: commands anywhere, and push-back in a finding's thread.

use shadow_domain::{
    Result, Trigger,
    dossier::{Cause, Dismissal, Enquiry, EnquiryKind, Escalation, Intent, Message, Order, Refusal, Task},
    github::{Comment, CommentRef, Pull, ReviewComment},
    prompts::Prompt,
    state::RepoMemory,
};

use crate::{
    command::{Command, is_acknowledgement},
    scope,
    visit::{MAX_PROSE_BYTES, Visit, ignore, prose},
};

const MAX_MESSAGES: usize = 8;
const MAX_REASON_BYTES: usize = 500;

/// A person's comment, as it read when it was made.
pub(crate) struct Heard {
    pub text: String,
    pub command: Option<Command>,
}

impl Visit<'_> {
    /// Records the comment as the run's cause. `None` for Shadow's own and for any bot's.
    pub fn hear(&mut self, comment: &Comment, reference: CommentRef, thread: Option<u64>) -> Option<Heard> {
        // With a plain token Shadow's login may be a person's too, so the marker decides.
        if comment.author.bot || self.dossier.voice().marked(comment, &self.actor).is_some() {
            return None;
        }
        let text = self.event.as_ref().and_then(|event| event.comment.clone());
        let text = text.unwrap_or_else(|| shadow_domain::redact::redact(&comment.body).into());
        let command = Command::parse(&self.dossier.settings.bot.name, &text);
        let author = comment.author.login.clone();
        self.dossier.cause = Some(Cause { comment: reference, thread, author, is_command: command.is_some() });
        Some(Heard { text, command })
    }

    /// The intent for a command that is refused or needs no model. `None` for a review or a question that may go ahead.
    pub async fn order(&mut self, command: &Command) -> Result<Option<Intent>> {
        let Some(Cause { author, thread, .. }) = self.dossier.cause.clone() else { return Ok(None) };
        let allowed = self.github.can_write(&author).await?;
        // Anybody can draw help or a refusal, so those have a limit of their own and cannot use up the item's runs.
        if !allowed && !self.within_hourly_limit("outsiders").await? {
            return Ok(Some(ignore("outsiders have sent too many commands this hour")));
        }
        let order = match command {
            Command::Help => Order::Help,
            _ if !allowed => Order::Refuse(Refusal::NeedsWrite),
            Command::Learned => Order::ListLessons,
            Command::Forget(id) => Order::Forget(id.clone()),
            _ if !self.dossier.subject.open => Order::Refuse(Refusal::Closed),
            Command::Pause => Order::Pause,
            Command::Resume => Order::Resume,
            Command::Dismiss(argument) => self.dismissal(argument, thread, author),
            Command::Review { .. } | Command::Question(_) => return Ok(None),
        };
        Ok(Some(Intent::Obey(order)))
    }

    fn dismissal(&mut self, argument: &str, thread: Option<u64>, by: String) -> Order {
        let (first, rest) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
        let named =
            self.state.tracked(first.trim_matches(|c: char| !c.is_alphanumeric())).map(|tracked| (tracked, rest));
        let here = || Some((self.state.tracked(self.finding_of(thread?)?)?, argument));
        let Some((tracked, reason)) = named.or_else(here).filter(|(tracked, _)| tracked.is_open()) else {
            return Order::Refuse(Refusal::NoSuchFinding);
        };
        let reason =
            if reason.trim().is_empty() { "no reason given".into() } else { prose(reason.trim(), MAX_REASON_BYTES) };
        let dismissal = Dismissal { finding: tracked.id.clone(), by, reason, teaches: true };
        // Ahead of a thumbs-down on the same finding, which gives no reason.
        self.dossier.dismissals.insert(0, dismissal);
        Order::Dismiss
    }

    fn finding_of(&self, root: u64) -> Option<&str> {
        self.dossier.threads.iter().find(|(_, thread)| thread.root == root).map(|(id, _)| id.as_str())
    }

    /// The last few of `earlier`, then the comment to answer.
    pub fn messages<'c>(&self, earlier: impl Iterator<Item = &'c Comment>, text: &str) -> Vec<Message> {
        let message = |comment: &Comment| Message {
            author: comment.author.login.clone(),
            from_shadow: self.dossier.voice().marked(comment, &self.actor).is_some(),
            text: prose(&comment.body, MAX_PROSE_BYTES / 4),
        };
        let earlier: Vec<&Comment> = earlier.collect();
        let author = self.dossier.cause.iter().map(|cause| cause.author.clone()).collect();
        let last = Message { author, from_shadow: false, text: prose(text, MAX_PROSE_BYTES) };
        earlier[earlier.len().saturating_sub(MAX_MESSAGES)..].iter().copied().map(message).chain([last]).collect()
    }

    pub async fn pull_comment(&mut self, number: u64, pull: &Pull) -> Result<Intent> {
        let line_comments = self.read_threads(number).await?;
        let intent = self.respond(number, pull, &line_comments).await?;
        // The review of a newer head will tell whether a resolved thread was fixed or dismissed.
        if !matches!(intent, Intent::Review(_)) && self.state.reviewed_head() != Some(&pull.head) {
            self.dossier.dismissals.retain(|dismissal| dismissal.teaches);
        }
        Ok(intent)
    }

    async fn respond(&mut self, number: u64, pull: &Pull, line_comments: &[ReviewComment]) -> Result<Intent> {
        let (heard, thread) = match self.request.trigger {
            Trigger::ReviewComment { id } => {
                let found = line_comments.iter().find(|comment| comment.comment.id == id);
                let root = found.map(|found| found.in_reply_to.unwrap_or(id));
                let earlier = |comment: &&ReviewComment| {
                    comment.comment.id < id && Some(comment.in_reply_to.unwrap_or(comment.comment.id)) == root
                };
                let heard = found.and_then(|found| self.hear(&found.comment, CommentRef::Line(id), root));
                (heard, line_comments.iter().filter(earlier).collect())
            }
            Trigger::Comment { id } => {
                let found = self.github.comments(number).await?.into_iter().find(|comment| comment.id == id);
                (found.and_then(|found| self.hear(&found, CommentRef::Main(id), None)), Vec::new())
            }
            _ => (None, Vec::new()),
        };
        let Some(Heard { text, command }) = heard else { return Ok(ignore("the comment is gone, or a bot's")) };
        let Some(command) = command else { return self.dispute(number, pull, &thread, &text).await };
        if let Some(intent) = self.order(&command).await? {
            return Ok(intent);
        }
        let Command::Question(question) = &command else {
            return self.review(number, pull, line_comments, command == Command::Review { full: true }).await;
        };
        if let Some(escalation) = self.obstacle(&Prompt::FOR_ANSWERS).await? {
            return Ok(Intent::Escalate(escalation));
        }
        let place = thread.first().copied().or(line_comments
            .iter()
            .find(|line| self.request.trigger == Trigger::ReviewComment { id: line.comment.id }));
        let place =
            place.map(|root| format!("(on {}:{})\n", root.path, root.line.unwrap_or_default())).unwrap_or_default();
        let conversation = self.messages(thread.iter().map(|comment| &comment.comment), &format!("{place}{question}"));
        self.pull_material(number, pull).await?.attach(&self.stage.store, &mut self.dossier).await?;
        self.dossier.tasks.push(Task::Answer(Enquiry {
            kind: EnquiryKind::Question,
            conversation,
            ..Enquiry::default()
        }));
        Ok(Intent::Answer)
    }

    async fn dispute(&mut self, number: u64, pull: &Pull, thread: &[&ReviewComment], text: &str) -> Result<Intent> {
        let finding = thread.first().and_then(|root| self.state.tracked(self.finding_of(root.comment.id)?));
        let dismissed = |id: &str| self.dossier.dismissals.iter().any(|dismissal| dismissal.finding == id);
        let Some(tracked) = finding.filter(|tracked| tracked.is_open() && !dismissed(&tracked.id)).cloned() else {
            return Ok(ignore("the comment is no command, and not on an open finding"));
        };
        if !pull.open || self.state.paused || is_acknowledgement(text) {
            return Ok(ignore("the reply needs no answer"));
        }
        if self.state.replies >= self.dossier.settings.bot.max_replies {
            return Ok(Intent::Escalate(Escalation::TooManyReplies));
        }
        if let Some(escalation) = self.obstacle(&Prompt::FOR_REVIEW).await? {
            return Ok(Intent::Escalate(escalation));
        }
        let material = self.pull_material(number, pull).await?;
        let (finding, code_changed) = scope::revisit(&tracked, &material);
        material.attach(&self.stage.store, &mut self.dossier).await?;
        self.dossier.lessons =
            self.stage.store.read::<RepoMemory>(&RepoMemory::key(&self.request.repo)).await?.0.lessons;
        let conversation = self.messages(thread.iter().skip(1).map(|reply| &reply.comment), text);
        self.dossier.tasks.push(Task::Dispute {
            id: tracked.id,
            finding: Box::new(finding),
            conversation,
            code_changed,
        });
        Ok(Intent::Dispute)
    }

    async fn pull_material(&mut self, number: u64, pull: &Pull) -> Result<crate::material::Material> {
        let (comparison, files) = self.pull_change(number, pull).await?;
        self.dossier.subject.base = comparison.merge_base.clone();
        self.dossier.subject.body = prose(&self.dossier.subject.body, MAX_PROSE_BYTES / 4);
        self.fetch(&comparison.merge_base, &files).await
    }
}
