//! Preflight's artifact: what this run is for, and all that the later stages need from GitHub.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Request, Trigger,
    budget::Cap,
    change::{Change, Piece},
    finding::{Anchor, Finding},
    github::{CiCheck, CommentRef, Issue, Label},
    messages::Voice,
    prompts::Prompts,
    redact::redact,
    settings::Settings,
    stages::Run,
    state::{Fingerprints, Lesson},
};

/// All of its text is redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dossier {
    pub run: Run,
    pub today: String,
    pub settings: Settings,
    pub prompts: Prompts,
    /// Things to disclose, such as a misspelt setting or a truncated tree.
    pub notices: Vec<String>,
    pub subject: Subject,
    pub intent: Intent,
    /// The comment that this run answers.
    pub cause: Option<Cause>,
    pub trigger: Trigger,
    /// Do again what is remembered as done.
    pub force: bool,
    /// The execution's input. Absent for a checkout on disk.
    pub request: Option<Request>,
    /// The key of the run's [`crate::budget::Purse`]. Without one, no model is called.
    pub purse: Option<String>,
    /// From the operator's knowledge base.
    pub knowledge: Option<String>,
    pub snapshot: Option<SnapshotRef>,
    pub change: Change,
    /// One shard each.
    pub tasks: Vec<Task>,
    pub ci: Vec<CiCheck>,
    pub rules: Vec<Rule>,
    pub remarks: Vec<Remark>,
    pub lessons: Vec<Lesson>,
    /// Shadow's inline comments, by the id of their finding.
    pub threads: BTreeMap<String, Thread>,
    /// Findings that a maintainer has dismissed since the last run.
    pub dismissals: Vec<Dismissal>,
}

impl Dossier {
    pub fn new(run: Run, today: String, settings: Settings, intent: Intent) -> Self {
        Self {
            run,
            today,
            settings,
            intent,
            prompts: Prompts::default(),
            notices: Vec::new(),
            subject: Subject::default(),
            cause: None,
            trigger: Trigger::Manual,
            force: false,
            request: None,
            purse: None,
            knowledge: None,
            snapshot: None,
            change: Change::default(),
            tasks: Vec::new(),
            ci: Vec::new(),
            rules: Vec::new(),
            remarks: Vec::new(),
            lessons: Vec::new(),
            threads: BTreeMap::new(),
            dismissals: Vec::new(),
        }
    }

    /// All that people other than Shadow wrote on the item and that a model may be shown.
    pub fn prose(&self) -> String {
        let remarks = self.remarks.iter().filter(|remark| remark.author.is_some()).map(|remark| remark.text.as_str());
        let messages = self.tasks.iter().flat_map(|task| match task {
            Task::Dispute { conversation, .. } | Task::Answer(Enquiry { conversation, .. }) => conversation.as_slice(),
            _ => &[],
        });
        let messages = messages.filter(|message| !message.from_shadow).map(|message| message.text.as_str());
        [self.subject.title.as_str(), &self.subject.body]
            .into_iter()
            .chain(remarks)
            .chain(messages)
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    pub fn voice(&self) -> Voice<'_> {
        Voice { settings: &self.settings, subject: &self.subject, head: &self.run.head }
    }

    pub fn needs_model(&self) -> bool {
        self.tasks.iter().any(|task| *task != Task::Checks)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub kind: SubjectKind,
    pub title: String,
    /// The author's story: the description, and the commit messages of a change.
    pub body: String,
    pub author: String,
    pub author_is_bot: bool,
    pub labels: Vec<String>,
    pub open: bool,
    /// The merge base.
    pub base: String,
    pub url: String,
    /// The repository's page. Empty for a checkout on disk.
    pub repo_url: String,
}

impl Subject {
    pub fn of(issue: &Issue, repo_url: String) -> Self {
        Self {
            kind: if issue.is_pull { SubjectKind::Pull } else { SubjectKind::Issue },
            title: redact(&issue.title).into(),
            body: redact(&issue.body).into(),
            author: issue.author.login.clone(),
            author_is_bot: issue.author.bot,
            labels: issue.labels.clone(),
            open: issue.open,
            base: String::new(),
            url: issue.html_url.clone(),
            repo_url,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubjectKind {
    Pull,
    Issue,
    /// Also a checkout on disk. It gets a report, and nothing is remembered.
    #[default]
    Branch,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// Write nothing at all, for this reason.
    Ignore(String),
    /// Only conclude the check, with this reason, so that a required check does not freeze merging.
    Skip(String),
    /// Wait this many seconds for further pushes, then decide.
    Settle(u32),
    Escalate(Escalation),
    Review(Scope),
    /// A command that needs no model.
    Obey(Order),
    /// Someone pushed back on a finding; the one task is a [`Task::Dispute`].
    Dispute,
    /// An issue, a follow-up or a question; the one task is a [`Task::Answer`].
    Answer,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Escalation {
    RateLimited,
    PipelineDisabled,
    PromptLoadFailed,
    NoGuardrail,
    SpendingCap(Cap),
    Oversize,
    /// With the parser's message.
    BrokenSettings(String),
    TooManyReplies,
    /// A person reopened an issue that Shadow had dealt with, or objected to its closing.
    Contested,
    /// An issue that holds a secret, or tries to steer Shadow.
    Sensitive,
    /// Shadow has no answer that it can stand behind.
    Undecided,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Pause,
    Resume,
    /// The findings are in [`Dossier::dismissals`].
    Dismiss,
    Help,
    ListLessons,
    Forget(String),
    /// Say nothing more on this issue.
    Withdraw,
    Refuse(Refusal),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NeedsWrite,
    Closed,
    NoSuchFinding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub comment: CommentRef,
    /// The first comment of its review thread, if it is in one.
    pub thread: Option<u64>,
    pub author: String,
    pub is_command: bool,
}

/// What a review covers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// False when only the built-in checks run.
    pub with_model: bool,
    /// A digest of the whole patch, which a rebase leaves alone.
    pub patch: String,
    /// The head of the last review, from which "what is new" was worked out.
    pub since: Option<String>,
    /// Whether the last review already covered this very patch.
    pub unchanged: bool,
    /// Whether the hunts take nothing as reviewed before.
    pub whole: bool,
    /// Of every file that a model may see. They are remembered for the files that end up reviewed.
    pub fingerprints: BTreeMap<String, Fingerprints>,
    /// For a file that was renamed since its review, the path that it had then.
    pub renamed: BTreeMap<String, String>,
    /// Files that the size caps left out, wholly or in part, with the reason.
    pub left_out: BTreeMap<String, String>,
    /// Where earlier findings are now, by id. Those whose code is gone are absent.
    pub located: BTreeMap<String, Location>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
    pub anchor: Anchor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// The built-in checks, over the whole change.
    Checks,
    Hunt(Hunt),
    /// Open findings whose code changed, with their ids.
    Recheck(Vec<(String, Finding)>),
    Dispute {
        id: String,
        finding: Box<Finding>,
        conversation: Vec<Message>,
        code_changed: bool,
    },
    Answer(Enquiry),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hunt {
    pub pieces: Vec<Piece>,
    pub lenses: Vec<String>,
    pub model: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Enquiry {
    pub kind: EnquiryKind,
    /// What followed the description. The last message is the one to answer.
    pub conversation: Vec<Message>,
    /// Issues that may be the same, the likeliest first.
    pub candidates: Vec<Issue>,
    /// The labels that Shadow may apply.
    pub labels: Vec<Label>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EnquiryKind {
    #[default]
    Triage,
    FollowUp,
    /// A maintainer's question, by command.
    Question,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub author: String,
    pub from_shadow: bool,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SnapshotRef {
    pub key: String,
    pub sha256: String,
}

/// One of the repository's own rules, from the default branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The file that it comes from.
    pub source: String,
    /// The paths that it applies to, as a pattern for [`crate::settings::PathPatterns`].
    pub applies_to: String,
    pub text: String,
}

/// Something already said about the code, by a reviewer or in an earlier finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// A finding's id, or `c` and a comment's.
    pub id: String,
    /// The reviewer; `None` for Shadow.
    pub author: Option<String>,
    /// `None` for a remark on the whole change.
    pub path: Option<String>,
    pub line: Option<u32>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub root: u64,
    pub node_id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dismissal {
    pub finding: String,
    pub by: String,
    pub reason: String,
    /// Resolving a thread closes its finding, but does not say that it was wrong.
    pub teaches: bool,
}
