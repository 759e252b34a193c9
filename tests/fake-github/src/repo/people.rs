//! What people and other tools do in a repository. None of it sends a webhook.

use super::Repo;
use crate::{
    auth::ACTIONS_APP_ID,
    state::{CheckRun, Issue, Pull, Review, ReviewComment, Status},
};

/// By default by `alice`, an outsider, with no body.
#[must_use = "call open()"]
pub struct NewIssue {
    repo: Repo,
    issue: Issue,
}

/// By default by `alice`, an outsider, against `main`, with no body.
#[must_use = "call open()"]
pub struct NewPull {
    item: NewIssue,
    pull: Pull,
}

impl NewIssue {
    pub fn body(mut self, body: &str) -> Self {
        self.issue.body = Some(body.into());
        self
    }

    pub fn author(mut self, login: &str) -> Self {
        self.issue.author = login.into();
        self
    }

    pub fn labels(mut self, labels: &[&str]) -> Self {
        self.issue.labels = labels.iter().map(|label| label.to_string()).collect();
        self
    }

    /// Returns its number.
    pub fn open(self) -> u64 {
        self.open_as(None)
    }

    fn open_as(self, pull: Option<Pull>) -> u64 {
        self.repo.with(|repo| {
            let (id, number) = (repo.next_id(), repo.issues.len() as u64 + 1);
            repo.issues.insert(number, Issue { id, number, labels: Vec::new(), ..self.issue.clone() });
            repo.pulls.extend(pull.map(|pull| (number, pull)));
            self.issue.labels.iter().for_each(|label| repo.add_label(number, label));
            number
        })
    }
}

impl NewPull {
    pub fn title(mut self, title: &str) -> Self {
        self.item.issue.title = title.into();
        self
    }

    pub fn body(self, body: &str) -> Self {
        Self { item: self.item.body(body), ..self }
    }

    pub fn author(self, login: &str) -> Self {
        Self { item: self.item.author(login), ..self }
    }

    pub fn labels(self, labels: &[&str]) -> Self {
        Self { item: self.item.labels(labels), ..self }
    }

    pub fn base(mut self, branch: &str) -> Self {
        self.pull.base = branch.into();
        self
    }

    pub fn draft(mut self) -> Self {
        self.pull.draft = true;
        self
    }

    /// The branch is in `owner`'s fork: the test still pushes to it, but the API does not know it by name.
    pub fn fork(mut self, owner: &str) -> Self {
        self.pull.fork = Some(owner.into());
        self
    }

    /// Returns its number. While it is open, its head follows the branch.
    pub fn open(self) -> u64 {
        self.item.open_as(Some(self.pull))
    }
}

impl Repo {
    pub fn new_issue(&self, title: &str) -> NewIssue {
        let issue = Issue { title: title.into(), author: "alice".into(), open: true, ..Issue::default() };
        NewIssue { repo: self.clone(), issue }
    }

    pub fn pull(&self, branch: &str) -> NewPull {
        let pull = Pull { branch: branch.into(), base: "main".into(), ..Pull::default() };
        NewPull { item: self.new_issue("Change the code"), pull }
    }

    pub fn open_pull(&self, branch: &str) -> u64 {
        self.pull(branch).open()
    }

    pub fn open_issue(&self, author: &str, title: &str, body: &str) -> u64 {
        self.new_issue(title).author(author).body(body).open()
    }

    /// Changes an item's title, body or anything else.
    pub fn edit(&self, number: u64, change: impl FnOnce(&mut Issue)) {
        self.with(|repo| change(repo.issue_mut(number)));
    }

    pub fn close(&self, number: u64) {
        self.with(|repo| {
            if repo.pulls.contains_key(&number) {
                repo.pull_mut(number).frozen = Some(repo.tips(number));
            } else {
                repo.issue_mut(number).state_reason = Some("completed".into());
            }
            repo.issue_mut(number).open = false;
        });
    }

    pub fn reopen(&self, number: u64) {
        self.with(|repo| {
            match repo.pulls.get_mut(&number) {
                Some(pull) => pull.frozen = None,
                None => repo.issue_mut(number).state_reason = Some("reopened".into()),
            }
            let issue = repo.issue_mut(number);
            (issue.open, issue.duplicate_of) = (true, None);
        });
    }

    /// Returns the merge commit.
    pub fn merge(&self, number: u64) -> String {
        self.close(number);
        let base = self.with(|repo| {
            repo.pull_mut(number).merged = true;
            repo.pulls[&number].base.clone()
        });
        self.update_branch(&base, &self.head(number))
    }

    pub fn mark_ready(&self, number: u64) {
        self.with(|repo| repo.pull_mut(number).draft = false);
    }

    pub fn set_base(&self, number: u64, branch: &str) {
        self.with(|repo| repo.pull_mut(number).base = branch.into());
    }

    pub fn delete_fork(&self, number: u64) {
        self.with(|repo| repo.pull_mut(number).fork_deleted = true);
    }

    /// Makes `login` a maintainer. The repository's owner always is one.
    pub fn grant_write(&self, login: &str) {
        self.with(|repo| repo.writers.insert(login.to_ascii_lowercase()));
    }

    /// Adds a label to the repository.
    pub fn define_label(&self, name: &str, description: &str) {
        self.with(|repo| repo.labels.insert(name.into(), description.into()));
    }

    pub fn label(&self, number: u64, name: &str) {
        self.with(|repo| repo.add_label(number, name));
    }

    pub fn unlabel(&self, number: u64, name: &str) {
        self.edit(number, |issue| issue.labels.retain(|label| label != name));
    }

    /// In the main thread. Returns its id.
    pub fn comment(&self, number: u64, author: &str, body: &str) -> u64 {
        self.with(|repo| repo.add_comment(number, author, body).id)
    }

    /// Of either kind.
    pub fn edit_comment(&self, id: u64, body: &str) {
        self.with(|repo| {
            let main = repo.comments.iter_mut().map(|comment| (comment.id, &mut comment.body));
            let lines = repo.review_comments.iter_mut().map(|comment| (comment.id, &mut comment.body));
            *main.chain(lines).find(|(known, _)| *known == id).expect("a comment").1 = body.into();
        });
    }

    /// Of either kind.
    pub fn delete_comment(&self, id: u64) {
        self.with(|repo| {
            repo.comments.retain(|comment| comment.id != id);
            repo.review_comments.retain(|comment| comment.id != id);
        });
    }

    /// A submitted review with only a body. Returns its id.
    pub fn review(&self, number: u64, author: &str, body: &str) -> u64 {
        let review = Review { id: 0, number, author: author.into(), body: body.into(), commit: self.head(number) };
        self.with(|repo| repo.add_review(review, Vec::new()).id)
    }

    /// On a line of the head's version of `path`. Returns its id.
    pub fn line_comment(&self, number: u64, author: &str, path: &str, line: u32, body: &str) -> u64 {
        self.with(|repo| {
            let view = repo.view(number);
            let shown = view.files.iter().any(|file| file.path == path && file.hunk_of("RIGHT", line).is_some());
            assert!(shown, "{path}:{line} is not in the diff");
            let comment = ReviewComment {
                number,
                body: body.into(),
                commit: view.head,
                merge_base: view.merge_base,
                path: path.into(),
                side: "RIGHT".into(),
                line,
                ..ReviewComment::default()
            };
            repo.add_lone_comment(author, comment).id
        })
    }

    /// In the thread that the line comment `root` starts. Returns its id.
    pub fn reply(&self, root: u64, author: &str, body: &str) -> u64 {
        self.with(|repo| repo.add_reply(root, author, body).expect("the first comment of a thread").id)
    }

    pub fn thumbs_down(&self, comment: u64, login: &str) {
        self.with(|repo| repo.add_reaction(comment, login, "-1"));
    }

    pub fn resolve_thread(&self, root: u64, login: &str) {
        self.with(|repo| {
            let root = repo.review_comments.iter_mut().find(|comment| comment.id == root).expect("a line comment");
            root.resolved_by = Some(login.into());
        });
    }

    /// Another App's check run on any revision. With no conclusion it is in progress.
    pub fn add_check(&self, revision: &str, name: &str, conclusion: Option<&str>) {
        let run = CheckRun {
            id: self.with(|repo| repo.next_id()),
            app_id: ACTIONS_APP_ID,
            name: name.into(),
            head: self.sha(revision),
            status: if conclusion.is_some() { "completed" } else { "in_progress" }.into(),
            conclusion: conclusion.map(String::from),
            ..CheckRun::default()
        };
        self.with(|repo| repo.check_runs.push(run));
    }

    /// Another tool's commit status: `success`, `failure`, `error` or `pending`.
    pub fn add_status(&self, revision: &str, context: &str, state: &str) {
        let (id, head, author) = (self.with(|repo| repo.next_id()), self.sha(revision), "ci[bot]".into());
        let status = Status { id, head, author, context: context.into(), state: state.into(), ..Status::default() };
        self.with(|repo| repo.statuses.push(status));
    }
}
