//! GitHub as the stages see it: one repository at a time, reading apart from writing.
//!
//! Lists come back whole, whatever their paging. A write is sent once: if its answer is lost the error is
//! `Transient`, and the caller looks for its marker before it tries again.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Repo, Result, change::Side, finding::Finding};

#[async_trait]
pub trait Connector: Send + Sync {
    /// With a token that can only read `repo`, where the credential can be narrowed.
    async fn reader(&self, repo: &Repo) -> Result<Arc<dyn Reader>>;
    async fn writer(&self, repo: &Repo) -> Result<Arc<dyn Writer>>;
}

#[async_trait]
pub trait Reader: Send + Sync {
    /// The login that Shadow's own comments carry, such as `shadow[bot]`.
    async fn actor(&self) -> Result<String>;
    async fn repository(&self) -> Result<Repository>;
    /// False for anyone whom GitHub does not know as a collaborator.
    async fn can_write(&self, login: &str) -> Result<bool>;

    /// An issue, or the issue side of a pull request.
    async fn issue(&self, number: u64) -> Result<Issue>;
    async fn pull(&self, number: u64) -> Result<Pull>;
    /// At most 3,000, of the pull request's present head.
    async fn pull_files(&self, number: u64) -> Result<Vec<ListedFile>>;
    /// The SHA of a branch, tag or commit.
    async fn commit(&self, reference: &str) -> Result<String>;
    async fn compare(&self, base: &str, head: &str) -> Result<Comparison>;
    /// Every file of a commit, without folders.
    async fn tree(&self, commit: &str) -> Result<Tree>;
    async fn blob(&self, sha: &str) -> Result<Bytes>;
    /// A commit's tar.gz.
    async fn archive(&self, commit: &str) -> Result<Bytes>;
    /// `None` unless `path` is a file at `commit`.
    async fn file(&self, path: &str, commit: &str) -> Result<Option<Bytes>>;
    /// Check runs and commit statuses, the latest of each name. What the credential may not read is left out.
    async fn ci(&self, commit: &str) -> Result<Vec<CiCheck>>;

    /// The main thread, oldest first.
    async fn comments(&self, number: u64) -> Result<Vec<Comment>>;
    /// Comments on lines, oldest first.
    async fn review_comments(&self, number: u64) -> Result<Vec<ReviewComment>>;
    /// The bodies of submitted reviews.
    async fn reviews(&self, number: u64) -> Result<Vec<Comment>>;
    async fn resolved_threads(&self, number: u64) -> Result<Vec<ResolvedThread>>;
    /// The logins behind a review comment's thumbs-down.
    async fn thumbs_down(&self, review_comment: u64) -> Result<Vec<String>>;

    /// The repository's labels.
    async fn labels(&self) -> Result<Vec<Label>>;
    /// The best 30 of this repository's issues, open or closed, for `terms` in GitHub's search syntax.
    async fn search_issues(&self, terms: &str) -> Result<Vec<Issue>>;
}

#[async_trait]
pub trait Writer: Reader {
    async fn comment(&self, number: u64, body: &str) -> Result<()>;
    async fn edit_comment(&self, id: u64, body: &str) -> Result<()>;
    /// One review that only comments. One bad anchor makes the whole of it `Rejected`.
    async fn review(&self, number: u64, commit: &str, body: &str, comments: &[LineComment]) -> Result<()>;
    async fn line_comment(&self, number: u64, commit: &str, comment: &LineComment) -> Result<()>;
    async fn reply(&self, number: u64, root: u64, body: &str) -> Result<()>;
    /// Folds a comment away as outdated.
    async fn minimize(&self, node_id: &str) -> Result<()>;
    /// The "eyes" reaction.
    async fn acknowledge(&self, comment: CommentRef) -> Result<()>;
    /// Adds to the item's labels. GitHub creates those that the repository lacks.
    async fn add_labels(&self, number: u64, labels: &[String]) -> Result<()>;
    async fn close_issue(&self, number: u64, reason: CloseReason) -> Result<()>;

    /// Shadow's checks called `name` on a commit, newest first. With a plain token, its latest commit status.
    async fn own_checks(&self, commit: &str, name: &str) -> Result<Vec<OwnCheck>>;
    /// Creates a check run, or updates `existing`. With a plain token, sets a commit status.
    async fn write_check(&self, existing: Option<u64>, execution: &str, check: &Check) -> Result<()>;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Repository {
    pub default_branch: String,
    pub html_url: String,
    pub private: bool,
}

/// A deleted account reads as `ghost`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub login: String,
    pub bot: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub id: u64,
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: User,
    pub labels: Vec<String>,
    pub open: bool,
    pub is_pull: bool,
    pub html_url: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pull {
    pub head: String,
    pub base_branch: String,
    pub base_sha: String,
    pub draft: bool,
    pub open: bool,
    pub changed_files: u64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ListedFile {
    pub path: String,
    /// Set for a rename, not for a copy.
    pub old_path: Option<String>,
    pub added: bool,
    pub removed: bool,
    pub blob: Option<String>,
    /// Absent for binary and large files.
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comparison {
    pub merge_base: String,
    /// At most 300.
    pub files: Vec<ListedFile>,
    pub commit_messages: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tree {
    pub entries: Vec<TreeEntry>,
    pub truncated: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TreeEntry {
    pub path: String,
    /// As git writes it: `100644`, `100755`, `120000` for a link, `160000` for a submodule.
    pub mode: String,
    pub sha: String,
    pub size: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CiCheck {
    pub name: String,
    pub state: CiState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CiState {
    Passed,
    Failed,
    Running,
    /// Skipped, neutral or cancelled: it proves nothing.
    Inconclusive,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub node_id: String,
    pub author: User,
    pub body: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReviewComment {
    pub comment: Comment,
    pub path: String,
    /// The last line that it is on now; `None` once it is outdated.
    pub line: Option<u32>,
    pub start_line: Option<u32>,
    pub side: Side,
    /// The first comment of its thread, if this is a reply.
    pub in_reply_to: Option<u64>,
    pub thumbs_down: u32,
}

impl ReviewComment {
    pub fn is_on(&self, finding: &Finding) -> bool {
        self.line.is_some_and(|line| finding.overlaps(&self.path, self.side, &(self.start_line.unwrap_or(line)..=line)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ResolvedThread {
    pub root: u64,
    pub resolved_by: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentRef {
    Main(u64),
    Line(u64),
}

impl CommentRef {
    pub fn id(self) -> u64 {
        let (Self::Main(id) | Self::Line(id)) = self;
        id
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CloseReason {
    NotPlanned,
    /// With the original's id, not its number.
    Duplicate(u64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LineComment {
    pub path: String,
    pub side: Side,
    /// Set only for a range of several lines.
    pub start_line: Option<u32>,
    pub line: u32,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub head: String,
    /// `None` while it is in progress.
    pub conclusion: Option<Conclusion>,
    /// At most 140 characters, so that it fits a commit status too.
    pub title: String,
    pub summary: String,
    /// At most 50.
    pub annotations: Vec<Annotation>,
}

/// A commit status has no neutral state, so there `Neutral` is written as success and read back as `Neutral`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Neutral,
    Failure,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    /// `failure`, `warning` or `notice`.
    pub level: String,
    pub title: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OwnCheck {
    pub id: u64,
    /// The execution that wrote it.
    pub execution: String,
    pub conclusion: Option<Conclusion>,
    pub title: String,
}
