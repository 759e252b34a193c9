//! What stands in a repository now. Lists are oldest first and hold everyone's entries.

use super::Repo;
use crate::{
    auth::APP_ID,
    state::{CheckRun, Comment, Issue, Reaction, Review, ReviewComment, Status},
};

fn those<T: Clone>(all: &[T], wanted: impl Fn(&T) -> bool) -> Vec<T> {
    all.iter().filter(|one| wanted(one)).cloned().collect()
}

impl Repo {
    /// An issue or pull request, with its labels, its state and the reason for that.
    pub fn issue(&self, number: u64) -> Issue {
        self.with(|repo| repo.issue_mut(number).clone())
    }

    pub fn head(&self, number: u64) -> String {
        self.with(|repo| repo.tips(number).1)
    }

    pub fn labels(&self, number: u64) -> Vec<String> {
        self.issue(number).labels
    }

    pub fn defined_labels(&self) -> Vec<String> {
        self.with(|repo| repo.labels.keys().cloned().collect())
    }

    pub fn comments(&self, number: u64) -> Vec<Comment> {
        self.with(|repo| those(&repo.comments, |comment| comment.number == number))
    }

    pub fn comments_by(&self, number: u64, author: &str) -> Vec<Comment> {
        those(&self.comments(number), |comment| comment.author == author)
    }

    /// Without the empty reviews that GitHub makes around replies and lone line comments.
    pub fn reviews(&self, number: u64) -> Vec<Review> {
        self.with(|repo| those(&repo.reviews, |review| review.number == number && !review.body.is_empty()))
    }

    /// Replies included.
    pub fn review_comments(&self, number: u64) -> Vec<ReviewComment> {
        self.with(|repo| those(&repo.review_comments, |comment| comment.number == number))
    }

    pub fn replies(&self, root: u64) -> Vec<ReviewComment> {
        self.with(|repo| those(&repo.review_comments, |comment| comment.in_reply_to == Some(root)))
    }

    /// The line that a comment is on after the pushes since; `None` once it is outdated.
    pub fn line_now(&self, comment: &ReviewComment) -> Option<u32> {
        self.with(|repo| repo.place_now(comment, &repo.view(comment.number)).map(|(_, last)| last))
    }

    pub fn reactions(&self, comment: u64) -> Vec<Reaction> {
        self.with(|repo| those(&repo.reactions, |reaction| reaction.comment == comment))
    }

    /// The ids of minimised comments and reviews.
    pub fn minimized(&self) -> Vec<u64> {
        self.with(|repo| repo.minimized.clone())
    }

    /// Only the App's own, on any revision.
    pub fn check_runs(&self, revision: &str) -> Vec<CheckRun> {
        let head = self.sha(revision);
        those(&self.all_check_runs(), |run| run.head == head)
    }

    /// Only the App's own, on every commit.
    pub fn all_check_runs(&self) -> Vec<CheckRun> {
        self.with(|repo| those(&repo.check_runs, |run| run.app_id == APP_ID))
    }

    pub fn statuses(&self, revision: &str) -> Vec<Status> {
        let head = self.sha(revision);
        self.with(|repo| those(&repo.statuses, |status| status.head == head))
    }
}
