//! One review, from the webhook to the posted comments.

mod changes;
mod controls;
mod failures;
mod large;
mod lenses;
mod looks;
mod order;
mod posting;
mod stamps;
mod verification;

use serde_json::{Value, json};
use shadow_domain::report::{Outcome, Report};
use shadow_fake_github::Fault;
use shadow_fake_model::Reply;

use crate::rig::*;

impl World {
    /// Opens a pull request from the branch `topic`, and reviews it.
    async fn review_topic(&self) -> (u64, Report) {
        let number = self.repo.open_pull("topic");
        (number, self.pull_event(number, "opened").await.plan.report)
    }

    /// The Investigator calls one tool, and then finds nothing.
    fn looks_up(&self, tool: &'static str, input: Value) {
        self.model.script(move |asked| if asked.turn == 1 { Reply::tool(tool, input.clone()) } else { findings(&[]) });
    }

    /// All that any Investigator was shown.
    fn hunts(&self) -> String {
        self.asked("submit_findings").into_iter().map(|asked| asked.text).collect()
    }

    /// The path, side and line of each inline comment.
    fn anchors(&self, number: u64) -> Vec<String> {
        let comments = self.repo.review_comments(number);
        comments.iter().map(|comment| format!("{} {} {}", comment.path, comment.side, comment.line)).collect()
    }

    /// The inline comment, of which there must be exactly one.
    fn comment(&self, number: u64) -> String {
        let mut comments = self.repo.review_comments(number);
        assert_eq!(comments.len(), 1, "{comments:#?}");
        comments.remove(0).body
    }

    fn looks_clean(&self, number: u64) -> bool {
        let summary = self.summary(number);
        summary.contains(":clean -->") || summary.contains("no findings")
    }

    /// Of the last check on `topic`.
    fn conclusion(&self) -> String {
        self.repo.check_runs("topic").pop().and_then(|check| check.conclusion).expect("a concluded check")
    }
}

/// The path and the reason of each file that was not reviewed.
fn left_out(report: &Report) -> Vec<(&str, &str)> {
    let files = report.files.iter().filter(|file| !file.reviewed);
    files.map(|file| (file.path.as_str(), file.reason.as_deref().expect("a reason"))).collect()
}

fn reasons(report: &Report) -> Vec<String> {
    report.dropped.iter().map(|dropped| dropped.reason.clone()).collect()
}

/// `name_1 = 1`, `name_2 = 2`, and so on.
fn numbered(name: &str, lines: u32) -> String {
    (1..=lines).map(|line| format!("{name}_{line} = {line}\n")).collect()
}
