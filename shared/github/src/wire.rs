//! The few fields of GitHub's answers that Shadow reads. Whatever may be null, absent or new is allowed to be.

use serde::Deserialize;
use shadow_domain::{
    change::Side,
    github::{self as domain, CiCheck, CiState},
};

pub const GHOST: &str = "ghost";

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub fn author(user: Option<User>) -> domain::User {
    match user {
        Some(user) => domain::User { bot: user.kind.as_deref() == Some("Bot"), login: user.login },
        None => domain::User { login: GHOST.into(), bot: false },
    }
}

#[derive(Deserialize)]
pub struct Repository {
    pub default_branch: String,
    pub html_url: String,
    pub private: bool,
}

#[derive(Deserialize)]
pub struct Permission {
    pub permission: String,
}

#[derive(Deserialize)]
pub struct Label {
    name: String,
    description: Option<String>,
}

impl From<Label> for domain::Label {
    fn from(label: Label) -> Self {
        Self { name: label.name, description: label.description.unwrap_or_default() }
    }
}

#[derive(Deserialize)]
pub struct Issue {
    id: u64,
    number: u64,
    title: String,
    body: Option<String>,
    user: Option<User>,
    labels: Vec<Label>,
    state: String,
    pull_request: Option<serde::de::IgnoredAny>,
    html_url: String,
    pub repository_url: String,
}

impl From<Issue> for domain::Issue {
    fn from(issue: Issue) -> Self {
        Self {
            id: issue.id,
            number: issue.number,
            title: issue.title,
            body: issue.body.unwrap_or_default(),
            author: author(issue.user),
            labels: issue.labels.into_iter().map(|label| label.name).collect(),
            open: issue.state == "open",
            is_pull: issue.pull_request.is_some(),
            html_url: issue.html_url,
        }
    }
}

#[derive(Deserialize)]
pub struct Found {
    pub items: Vec<Issue>,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(rename = "ref")]
    name: String,
    sha: String,
}

#[derive(Deserialize)]
pub struct Pull {
    head: Branch,
    base: Branch,
    draft: Option<bool>,
    state: String,
    changed_files: u64,
}

impl From<Pull> for domain::Pull {
    fn from(pull: Pull) -> Self {
        Self {
            head: pull.head.sha,
            base_branch: pull.base.name,
            base_sha: pull.base.sha,
            draft: pull.draft.unwrap_or_default(),
            open: pull.state == "open",
            changed_files: pull.changed_files,
        }
    }
}

#[derive(Deserialize)]
pub struct File {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    sha: Option<String>,
    patch: Option<String>,
}

impl From<File> for domain::ListedFile {
    fn from(file: File) -> Self {
        Self {
            path: file.filename,
            old_path: file.previous_filename.filter(|_| file.status == "renamed"),
            added: matches!(file.status.as_str(), "added" | "copied"),
            removed: file.status == "removed",
            blob: file.sha,
            patch: file.patch,
        }
    }
}

#[derive(Deserialize)]
struct Commit {
    sha: String,
    commit: CommitText,
}

#[derive(Deserialize)]
struct CommitText {
    message: String,
}

#[derive(Deserialize)]
pub struct Comparison {
    merge_base_commit: Commit,
    commits: Vec<Commit>,
    #[serde(default)]
    files: Vec<File>,
}

impl From<Comparison> for domain::Comparison {
    fn from(comparison: Comparison) -> Self {
        Self {
            merge_base: comparison.merge_base_commit.sha,
            files: comparison.files.into_iter().map(Into::into).collect(),
            commit_messages: comparison.commits.into_iter().map(|commit| commit.commit.message).collect(),
        }
    }
}

#[derive(Deserialize)]
struct TreeEntry {
    path: String,
    mode: String,
    sha: String,
    size: Option<u64>,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
pub struct Tree {
    tree: Vec<TreeEntry>,
    truncated: bool,
}

impl From<Tree> for domain::Tree {
    fn from(tree: Tree) -> Self {
        let files = tree.tree.into_iter().filter(|entry| entry.kind != "tree");
        let entry = |TreeEntry { path, mode, sha, size, .. }| domain::TreeEntry {
            path,
            mode,
            sha,
            size: size.unwrap_or_default(),
        };
        Self { entries: files.map(entry).collect(), truncated: tree.truncated }
    }
}

/// Also the shape of a review.
#[derive(Deserialize)]
pub struct Comment {
    id: u64,
    node_id: String,
    user: Option<User>,
    body: Option<String>,
    pub state: Option<String>,
}

impl From<Comment> for domain::Comment {
    fn from(Comment { id, node_id, user, body, .. }: Comment) -> Self {
        Self { id, node_id, author: author(user), body: body.unwrap_or_default() }
    }
}

#[derive(Deserialize)]
struct ReactionCounts {
    #[serde(rename = "-1")]
    thumbs_down: u32,
}

#[derive(Deserialize)]
pub struct ReviewComment {
    #[serde(flatten)]
    comment: Comment,
    path: String,
    line: Option<u32>,
    start_line: Option<u32>,
    side: Option<Side>,
    in_reply_to_id: Option<u64>,
    reactions: Option<ReactionCounts>,
}

impl From<ReviewComment> for domain::ReviewComment {
    fn from(comment: ReviewComment) -> Self {
        Self {
            comment: comment.comment.into(),
            path: comment.path,
            line: comment.line,
            start_line: comment.start_line,
            side: comment.side.unwrap_or_default(),
            in_reply_to: comment.in_reply_to_id,
            thumbs_down: comment.reactions.map_or(0, |counts| counts.thumbs_down),
        }
    }
}

#[derive(Deserialize)]
pub struct Reaction {
    user: Option<User>,
}

impl From<Reaction> for String {
    fn from(reaction: Reaction) -> Self {
        author(reaction.user).login
    }
}

#[derive(Deserialize)]
pub struct CheckOutput {
    pub title: Option<String>,
}

#[derive(Deserialize)]
pub struct CheckRun {
    pub id: u64,
    name: String,
    pub external_id: Option<String>,
    pub conclusion: Option<String>,
    pub output: CheckOutput,
}

#[derive(Deserialize)]
pub struct CheckRuns {
    pub check_runs: Vec<CheckRun>,
}

impl From<CheckRun> for CiCheck {
    fn from(run: CheckRun) -> Self {
        let state = match run.conclusion.as_deref() {
            None => CiState::Running,
            Some("success") => CiState::Passed,
            Some("failure" | "timed_out" | "startup_failure") => CiState::Failed,
            Some(_) => CiState::Inconclusive,
        };
        Self { name: run.name, state }
    }
}

#[derive(Deserialize)]
pub struct Status {
    pub id: u64,
    pub context: String,
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub creator: Option<User>,
}

#[derive(Deserialize)]
pub struct Statuses {
    pub statuses: Vec<Status>,
}

impl From<Status> for CiCheck {
    fn from(status: Status) -> Self {
        let state = match status.state.as_str() {
            "pending" => CiState::Running,
            "success" => CiState::Passed,
            _ => CiState::Failed,
        };
        Self { name: status.context, state }
    }
}
