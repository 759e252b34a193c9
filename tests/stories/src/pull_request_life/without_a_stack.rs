//! `shadow review --pr URL`, whose memory is a block in the summary.

use std::process::ExitCode;

use clap::Parser;
use shadow::commands::Cli;
use shadow_domain::{digest, messages::STATE_BLOCK, settings::Environment};
use shadow_fake_github::{ACTIONS_BOT, Comment};
use shadow_fake_model::Reply;

use super::*;

impl Life {
    /// As a workflow runs it.
    async fn shadow(&self, flags: &[&str]) -> ExitCode {
        let environment = Environment::from_iter([
            ("GITHUB_TOKEN", self.github.actions_token()),
            ("GITHUB_API_URL", self.github.api_url()),
            ("SHADOW_MODEL", "anthropic:claude-opus-5-5".into()),
            ("SHADOW_BASE_URL", self.model.url().into()),
            ("SHADOW_API_KEY", "test".into()),
        ]);
        let url = format!("https://github.com/{REPO}/pull/{}/files", self.number);
        Cli::parse_from([&["shadow", "review", "--pr", &url], flags].concat()).run(environment).await
    }

    async fn post(&self) {
        assert_eq!(self.shadow(&["--post"]).await, ExitCode::SUCCESS);
    }

    fn posted_summary(&self) -> Comment {
        let [summary] = &self.repo.comments_by(self.number, ACTIONS_BOT)[..] else { panic!("expected one summary") };
        summary.clone()
    }

    fn line_comments(&self) -> usize {
        self.repo.review_comments(self.number).len()
    }
}

#[tokio::test]
async fn without_post_it_reviews_and_writes_nothing() {
    let life = Life::new("").await;

    assert_eq!(life.shadow(&["--fail-on", "medium"]).await, ExitCode::from(1));

    assert_eq!((life.asked("submit_verdict").len(), life.github.writes()), (1, 0));
}

#[tokio::test]
async fn post_posts_the_review_the_summary_and_a_status() {
    let life = Life::new("").await;

    life.post().await;

    assert_says(&life.repo.review_comments(life.number)[0].body, "Refutation Trail");
    assert_says(&life.posted_summary().body, "1 open finding");
    let states: Vec<String> = life.repo.statuses("topic").into_iter().map(|status| status.state).collect();
    assert_eq!(states, ["pending", "success"]);
}

#[tokio::test]
async fn the_state_block_carries_memory_from_one_process_to_the_next() {
    let life = Life::new("").await;
    life.post().await;
    let calls = life.model.calls();

    life.repo.amend("topic");
    assert_eq!(life.shadow(&["--post", "--fail-on", "medium"]).await, ExitCode::from(1), "the finding is still open");
    assert_eq!(life.model.calls(), calls);

    life.overturns();
    let fix = life.repo.write("topic", [(CART_PATH, BUGGY_CART.replace("(len(items) - 1)", "float(len(items))"))]);
    life.post().await;
    let summary = life.posted_summary().body;
    assert_says(&summary, &format!("fixed in {}", &fix[..7]));
    assert_eq!((summary.matches(STATE_BLOCK).count(), life.line_comments(), life.repo.minimized().len()), (1, 1, 1));
}

#[tokio::test]
async fn full_looks_again_and_repeats_nothing() {
    let life = Life::new("").await;
    life.post().await;

    assert_eq!(life.shadow(&["--post", "--full"]).await, ExitCode::SUCCESS);

    assert_eq!((life.asked("submit_findings").len(), life.line_comments()), (2, 1));
}

#[tokio::test]
async fn a_thumbs_down_dismisses_here_too() {
    let life = Life::new(BLOCKING).await;
    life.post().await;
    life.repo.thumbs_down(life.repo.review_comments(life.number)[0].id, MAINTAINER);

    life.post().await;

    assert_says(&life.posted_summary().body, "dismissed by `maintainer`");
    assert_eq!(life.repo.statuses("topic").pop().unwrap().state, "success");
}

#[tokio::test]
async fn a_damaged_block_costs_one_review_and_a_strangers_copy_counts_for_nothing() {
    let life = Life::new("").await;
    life.post().await;
    let summary = life.posted_summary();
    life.repo.comment(life.number, AUTHOR, &summary.body);
    life.repo.edit_comment(summary.id, &summary.body.replace(STATE_BLOCK, &format!("{STATE_BLOCK}?")));

    life.post().await;
    life.post().await;

    assert_eq!((life.asked("submit_findings").len(), life.line_comments()), (2, 1));
}

#[tokio::test]
async fn the_block_is_capped_and_keeps_the_findings() {
    let life = Life::new("").await;
    let lines: String =
        (0..4_000).map(|line| format!("V{line} = '{}'\n", &digest::short(&[line.to_string()])[..4])).collect();
    life.repo.write("topic", [("shop/values.py", lines)]);

    life.post().await;

    assert!(life.posted_summary().body.len() < 30_000);
    life.finds([]);
    life.repo.write("topic", [("shop/tax.py", "RATE = 20\n")]);
    life.post().await;
    assert_says(&life.posted_summary().body, "1 open finding");
    assert_lacks(&life.last_hunt().opening, BUGGY_LINE);
}

#[tokio::test]
async fn a_failed_review_exits_3_and_says_so_on_the_pull_request() {
    let life = Life::new("").await;
    life.agents(|_| Reply::refusal(), |_| Reply::refusal());

    assert_eq!(life.shadow(&["--post"]).await, ExitCode::from(3));

    assert_says(&life.posted_summary().body, "the review failed");
}

#[tokio::test]
async fn if_chosen_skips_what_the_stack_would_skip() {
    let life = Life::new("review:\n  skip:\n    labels: [trivial]\n").await;
    life.repo.label(life.number, "trivial");

    assert_eq!(life.shadow(&["--post", "--if-chosen"]).await, ExitCode::SUCCESS);
    assert_eq!((life.model.calls(), life.repo.statuses("topic").len()), (0, 1));

    life.repo.unlabel(life.number, "trivial");
    assert_eq!(life.shadow(&["--post", "--if-chosen"]).await, ExitCode::SUCCESS);
    assert_eq!(life.line_comments(), 1);

    life.repo.label(life.number, "trivial");
    let skipped = life.shadow(&["--post", "--if-chosen", "--fail-on", "medium"]).await;
    assert_eq!(skipped, ExitCode::from(1), "a skip closes no finding");
}
