//! All that the fake remembers.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use serde::Deserialize;

use crate::{
    auth::{Permissions, Token},
    diff::FileDiff,
    fault::Request,
    git::Git,
    registration::Registration,
};

/// A deleted account.
pub const GHOST: &str = "ghost";

pub struct World {
    pub url: String,
    pub repos: Vec<RepoState>,
    pub app: Registration,
    pub grant: Permissions,
    pub tokens: HashMap<String, Token>,
    pub log: Vec<Request>,
    pub violations: Vec<String>,
}

impl World {
    pub fn new(url: String) -> Self {
        let read = ["contents", "metadata", "statuses"].map(|name| (name.into(), "read".into()));
        let write = ["checks", "issues", "pull_requests"].map(|name| (name.into(), "write".into()));
        let grant = read.into_iter().chain(write).collect();
        Self {
            url,
            repos: Vec::new(),
            app: Registration::new(),
            grant,
            tokens: HashMap::new(),
            log: Vec::new(),
            violations: Vec::new(),
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.repos.iter().position(|repo| repo.name.eq_ignore_ascii_case(name))
    }
}

pub struct RepoState {
    pub id: u64,
    pub name: String,
    pub api_url: String,
    pub git: Git,
    pub private: bool,
    pub installed: bool,
    pub tree_limit: usize,
    /// Paths whose diff counts as too large.
    pub without_patch: BTreeSet<String>,
    pub writers: BTreeSet<String>,
    /// Names and descriptions.
    pub labels: BTreeMap<String, String>,
    pub issues: BTreeMap<u64, Issue>,
    pub pulls: BTreeMap<u64, Pull>,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub review_comments: Vec<ReviewComment>,
    pub reactions: Vec<Reaction>,
    pub minimized: Vec<u64>,
    pub check_runs: Vec<CheckRun>,
    pub statuses: Vec<Status>,
    pub serial: u64,
}

/// An issue, or the issue side of a pull request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Issue {
    pub id: u64,
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub author: String,
    pub labels: Vec<String>,
    pub open: bool,
    pub state_reason: Option<String>,
    /// The original's number.
    pub duplicate_of: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Pull {
    pub branch: String,
    pub base: String,
    pub draft: bool,
    /// The owner of the fork that the branch is in.
    pub fork: Option<String>,
    pub fork_deleted: bool,
    pub merged: bool,
    /// The base and head when it was closed.
    pub frozen: Option<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comment {
    pub id: u64,
    pub number: u64,
    pub author: String,
    pub body: String,
    pub edits: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Review {
    pub id: u64,
    pub number: u64,
    pub author: String,
    pub body: String,
    pub commit: String,
}

/// Its place is the one where it was posted; `Repo::line_now` follows pushes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReviewComment {
    pub id: u64,
    pub number: u64,
    pub review: u64,
    pub author: String,
    pub body: String,
    pub commit: String,
    pub merge_base: String,
    pub path: String,
    /// `LEFT` or `RIGHT`.
    pub side: String,
    pub start_line: Option<u32>,
    pub line: u32,
    pub in_reply_to: Option<u64>,
    pub resolved_by: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reaction {
    pub id: u64,
    pub comment: u64,
    pub author: String,
    pub content: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CheckRun {
    pub id: u64,
    pub app_id: u64,
    pub name: String,
    pub head: String,
    pub external_id: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    #[serde(rename = "annotation_level")]
    pub level: String,
    #[serde(default)]
    pub title: String,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Status {
    pub id: u64,
    pub head: String,
    pub author: String,
    pub context: String,
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

impl RepoState {
    pub fn new(id: u64, name: &str, url: &str, git: Git) -> Self {
        Self {
            id,
            name: name.into(),
            api_url: format!("{url}/repos/{name}"),
            git,
            private: false,
            installed: true,
            tree_limit: 100_000,
            without_patch: BTreeSet::new(),
            writers: BTreeSet::new(),
            labels: BTreeMap::new(),
            issues: BTreeMap::new(),
            pulls: BTreeMap::new(),
            comments: Vec::new(),
            reviews: Vec::new(),
            review_comments: Vec::new(),
            reactions: Vec::new(),
            minimized: Vec::new(),
            check_runs: Vec::new(),
            statuses: Vec::new(),
            serial: 0,
        }
    }

    pub fn owner(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// One for each owner.
    pub fn installation(&self) -> u64 {
        id_of(self.owner())
    }

    /// Beyond 32 bits, as GitHub's are, and unique across repositories.
    pub fn next_id(&mut self) -> u64 {
        self.serial += 1;
        5_000_000_000 + self.id * 1_000_000 + self.serial
    }

    /// A fork's commits can be read here, but not by the name of their branch.
    pub fn resolve(&self, reference: &str) -> Option<String> {
        let in_fork = self.pulls.values().any(|pull| pull.fork.is_some() && pull.branch == reference);
        if in_fork { None } else { self.git.resolve(reference) }
    }

    /// The SHAs of a pull request's base and head.
    pub fn tips(&self, number: u64) -> (String, String) {
        let pull = &self.pulls[&number];
        pull.frozen.clone().unwrap_or_else(|| (self.git.sha(&pull.base), self.git.sha(&pull.branch)))
    }

    /// The merge base, and the diff from it to `head`.
    pub fn change(&self, base: &str, head: &str) -> Option<(String, Arc<[FileDiff]>)> {
        let merge_base = self.git.merge_base(base, head)?;
        let files = self.git.diff(&merge_base, head);
        Some((merge_base, files))
    }

    pub fn view(&self, number: u64) -> View {
        let (base, head) = self.tips(number);
        let (merge_base, files) = self.change(&base, &head).expect("a pull request's branches share history");
        View { base, head, merge_base, files }
    }

    pub fn shows_patch(&self, file: &FileDiff) -> bool {
        !file.patch.is_empty() && !file.too_large() && !self.without_patch.contains(&file.path)
    }

    /// A comment's first and last line today, unless they changed or left the diff.
    pub fn place_now(&self, comment: &ReviewComment, view: &View) -> Option<(u32, u32)> {
        let (from, to) = match comment.side.as_str() {
            "LEFT" => (&comment.merge_base, &view.merge_base),
            _ => (&comment.commit, &view.head),
        };
        let pushed = self.git.diff(from, to);
        let edit = pushed.iter().find(|file| file.path == comment.path);
        let shown = view.files.iter().find(|file| file.path == comment.path)?;
        let lines = (comment.start_line.unwrap_or(comment.line)..=comment.line)
            .map(|line| edit.map_or(Some(line), |edit| edit.follow(line)))
            .map(|line| line.filter(|line| shown.hunk_of(&comment.side, *line).is_some()))
            .collect::<Option<Vec<_>>>()?;
        Some((*lines.first()?, *lines.last()?))
    }

    pub fn add_comment(&mut self, number: u64, author: &str, body: &str) -> Comment {
        let comment = Comment { id: self.next_id(), number, author: author.into(), body: body.into(), edits: 0 };
        self.comments.push(comment.clone());
        comment
    }

    /// Each line comment belongs to a review, which has an empty body when the comment was posted alone.
    pub fn add_review(&mut self, mut review: Review, comments: Vec<ReviewComment>) -> Review {
        review.id = self.next_id();
        for comment in comments {
            let (id, author) = (self.next_id(), review.author.clone());
            self.review_comments.push(ReviewComment { id, review: review.id, author, ..comment });
        }
        self.reviews.push(review.clone());
        review
    }

    pub fn add_lone_comment(&mut self, author: &str, comment: ReviewComment) -> ReviewComment {
        let (number, commit) = (comment.number, comment.commit.clone());
        self.add_review(Review { number, commit, author: author.into(), ..Review::default() }, vec![comment]);
        self.review_comments.last().expect("just added").clone()
    }

    /// `None` unless `root` starts a thread.
    pub fn add_reply(&mut self, root: u64, author: &str, body: &str) -> Option<ReviewComment> {
        let first = self.review_comments.iter().find(|comment| comment.id == root && comment.in_reply_to.is_none())?;
        let reply = ReviewComment { body: body.into(), in_reply_to: Some(root), resolved_by: None, ..first.clone() };
        Some(self.add_lone_comment(author, reply))
    }

    /// The reaction, and whether it is new.
    pub fn add_reaction(&mut self, comment: u64, author: &str, content: &str) -> (Reaction, bool) {
        let same = |known: &&Reaction| known.comment == comment && known.author == author && known.content == content;
        if let Some(known) = self.reactions.iter().find(same) {
            return (known.clone(), false);
        }
        let reaction = Reaction { id: self.next_id(), comment, author: author.into(), content: content.into() };
        self.reactions.push(reaction.clone());
        (reaction, true)
    }

    /// Label names ignore case.
    pub fn known_label(&self, name: &str) -> Option<String> {
        self.labels.keys().find(|known| known.eq_ignore_ascii_case(name)).cloned()
    }

    pub fn add_label(&mut self, number: u64, name: &str) {
        let name = self.known_label(name).unwrap_or_else(|| name.into());
        self.labels.entry(name.clone()).or_default();
        let labels = &mut self.issue_mut(number).labels;
        if !labels.contains(&name) {
            labels.push(name);
        }
    }

    pub fn issue_mut(&mut self, number: u64) -> &mut Issue {
        self.issues.get_mut(&number).unwrap_or_else(|| panic!("there is no item {number}"))
    }

    pub fn pull_mut(&mut self, number: u64) -> &mut Pull {
        self.pulls.get_mut(&number).unwrap_or_else(|| panic!("there is no pull request {number}"))
    }
}

/// A pull request as it stands now.
pub struct View {
    pub base: String,
    pub head: String,
    pub merge_base: String,
    pub files: Arc<[FileDiff]>,
}

pub fn is_bot(login: &str) -> bool {
    login.ends_with("[bot]") || login == "Copilot"
}

/// A steady id for a name.
pub fn id_of(name: &str) -> u64 {
    name.bytes().fold(7, |id, byte| (id * 31 + u64::from(byte.to_ascii_lowercase())) % 1_000_000_007)
}

pub fn node_id(id: u64) -> String {
    format!("NODE_{id}")
}
