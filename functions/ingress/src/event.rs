//! Which of GitHub's events ask something of Shadow, and what.

use serde::{Deserialize, de::IgnoredAny};
use shadow_domain::{EventText, FORMAT, Item, Repo, Request, Trigger, redact::redact};

pub struct Event {
    pub request: Request,
    /// Absent where the payload holds nothing that people wrote.
    pub text: Option<EventText>,
}

impl Event {
    /// `kind` is the `X-GitHub-Event` header. `None`: the event asks nothing.
    pub fn parse(kind: &str, json: &[u8]) -> serde_json::Result<Option<Self>> {
        match kind {
            "pull_request" => read(json, pull_request),
            "pull_request_review_comment" => read(json, review_comment),
            "issues" => read(json, issue),
            "issue_comment" => read(json, issue_comment),
            "check_run" => read(json, check_run),
            "check_suite" => read(json, check_suite),
            "merge_group" => read(json, merge_group),
            _ => Ok(None),
        }
    }
}

type Ask = (Item, Trigger, Option<EventText>);

fn read<'a, P: Deserialize<'a>>(
    json: &'a [u8],
    ask: fn(&Envelope, P) -> Option<Ask>,
) -> serde_json::Result<Option<Event>> {
    let envelope: Envelope = serde_json::from_slice(json)?;
    let asked = ask(&envelope, serde_json::from_slice(json)?);
    if asked.as_ref().is_some_and(|(item, ..)| [Item::Number(0), Item::Branch(String::new())].contains(item)) {
        return Err(serde::de::Error::custom("it names no item"));
    }
    Ok(asked.map(|(item, trigger, text)| {
        let mut request = Request::new(envelope.repository.full_name, item, trigger);
        request.sender = envelope.sender.map(|sender| sender.login);
        Event { request, text }
    }))
}

fn pull_request(envelope: &Envelope, payload: PullPayload) -> Option<Ask> {
    let Pull { topic, head: Commit { sha: head } } = payload.pull_request;
    let trigger = match envelope.action.as_str() {
        "opened" | "reopened" | "ready_for_review" => Trigger::PullReady { head },
        "edited" => match payload.changes? {
            Changes { base: Some(_), .. } => Trigger::PullReady { head },
            Changes { title, .. } => title.map(|_| Trigger::PullRetitled { head })?,
        },
        "synchronize" => Trigger::PullPushed { head },
        // Shadow's own escalation label must not start another run.
        "labeled" | "unlabeled" if !is_bot(&envelope.sender) => {
            Trigger::PullLabeled { head, label: payload.label?.name }
        }
        "closed" => Trigger::PullClosed,
        _ => return None,
    };
    Some(topic.ask(trigger, None))
}

fn review_comment(
    envelope: &Envelope,
    ReviewCommentPayload { pull_request, comment }: ReviewCommentPayload,
) -> Option<Ask> {
    let wanted = comment.is_new_from_a_person(envelope) && (comment.in_reply_to_id.is_some() || comment.may_command());
    wanted.then(|| pull_request.ask(Trigger::ReviewComment { id: comment.id }, Some(&comment)))
}

fn issue(envelope: &Envelope, payload: IssuePayload) -> Option<Ask> {
    let trigger = match envelope.action.as_str() {
        "opened" => Trigger::IssueOpened,
        "reopened" => Trigger::IssueReopened,
        _ => return None,
    };
    Some(payload.issue.ask(trigger, None))
}

fn issue_comment(envelope: &Envelope, IssueCommentPayload { issue, comment }: IssueCommentPayload) -> Option<Ask> {
    let wanted = comment.is_new_from_a_person(envelope) && (issue.pull_request.is_none() || comment.may_command());
    wanted.then(|| issue.ask(Trigger::Comment { id: comment.id }, Some(&comment)))
}

/// The check's external id is `shadow:<number or ->:<execution>`. GitHub's own list of the check's pull requests
/// is empty for forks.
fn check_run(envelope: &Envelope, payload: CheckPayload) -> Option<Ask> {
    let id = payload.check_run.external_id?;
    let (number, _execution) = id.strip_prefix("shadow:")?.split_once(':')?;
    let item = Item::Number(number.parse().ok().filter(|number| *number > 0)?);
    (envelope.action == "rerequested").then_some((item, Trigger::CheckRerun, None))
}

/// "Re-run all checks", which an App that may write checks gets without subscribing. It names no pull request from a
/// fork, and may name those that this branch has open in other repositories.
fn check_suite(envelope: &Envelope, SuitePayload { check_suite, repository }: SuitePayload) -> Option<Ask> {
    let pull = check_suite.pull_requests.iter().find(|pull| pull.base.repo.id == repository.id)?;
    (envelope.action == "rerequested").then_some((Item::Number(pull.number), Trigger::CheckRerun, None))
}

fn merge_group(envelope: &Envelope, payload: QueuePayload) -> Option<Ask> {
    let MergeGroup { head_ref, head_sha: head } = payload.merge_group;
    let branch = Item::Branch(head_ref.strip_prefix("refs/heads/").unwrap_or(&head_ref).into());
    (envelope.action == "checks_requested").then_some((branch, Trigger::MergeQueue { head }, None))
}

fn is_bot(account: &Option<Account>) -> bool {
    account.as_ref().is_some_and(|account| account.kind.as_deref() == Some("Bot"))
}

#[derive(Deserialize)]
struct Envelope {
    action: String,
    repository: Repository,
    sender: Option<Account>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: Repo,
}

#[derive(Deserialize)]
struct Account {
    login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// What issues and pull requests have in common.
#[derive(Deserialize)]
struct Topic {
    number: u64,
    title: String,
    body: Option<String>,
    /// Present on an issue that is really a pull request.
    pull_request: Option<IgnoredAny>,
}

impl Topic {
    fn ask(&self, trigger: Trigger, comment: Option<&Comment>) -> Ask {
        let text = EventText {
            format: FORMAT,
            title: redact(&self.title).into(),
            // Null is an empty description. Left absent, it would let a later edit count.
            body: Some(redact(self.body.as_deref().unwrap_or_default()).into()),
            comment: comment.map(|comment| redact(&comment.body).into()),
        };
        (Item::Number(self.number), trigger, Some(text))
    }
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: String,
    user: Option<Account>,
    in_reply_to_id: Option<u64>,
}

impl Comment {
    fn is_new_from_a_person(&self, envelope: &Envelope) -> bool {
        envelope.action == "created" && !is_bot(&self.user) && !is_bot(&envelope.sender)
    }

    /// Only a first sieve: preflight knows the bot's name, and parses the Markdown.
    fn may_command(&self) -> bool {
        self.body.lines().any(|line| line.trim_start().starts_with('/'))
    }
}

#[derive(Deserialize)]
struct PullPayload {
    pull_request: Pull,
    label: Option<Label>,
    changes: Option<Changes>,
}

#[derive(Deserialize)]
struct Pull {
    #[serde(flatten)]
    topic: Topic,
    head: Commit,
}

#[derive(Deserialize)]
struct Commit {
    sha: String,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ReviewCommentPayload {
    pull_request: Topic,
    comment: Comment,
}

#[derive(Deserialize)]
struct IssuePayload {
    issue: Topic,
}

#[derive(Deserialize)]
struct IssueCommentPayload {
    issue: Topic,
    comment: Comment,
}

#[derive(Deserialize)]
struct CheckPayload {
    check_run: CheckRun,
}

#[derive(Deserialize)]
struct CheckRun {
    external_id: Option<String>,
}

#[derive(Deserialize)]
struct SuitePayload {
    check_suite: CheckSuite,
    repository: RepositoryId,
}

#[derive(Deserialize)]
struct CheckSuite {
    pull_requests: Vec<SuitePull>,
}

#[derive(Deserialize)]
struct SuitePull {
    number: u64,
    base: Base,
}

#[derive(Deserialize)]
struct Base {
    repo: RepositoryId,
}

#[derive(Deserialize)]
struct RepositoryId {
    id: u64,
}

#[derive(Deserialize)]
struct QueuePayload {
    merge_group: MergeGroup,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_ref: String,
    head_sha: String,
}
