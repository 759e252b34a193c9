//! From a signed webhook to a posted review, through the real binaries. A deployment is slow, so stories share one.

mod burst;
mod failures;
mod life;
mod reviews;
mod spending;
mod triage;

use std::env;

use serde_json::{Value, json};
use shadow_fake_github::{BOT, Repo};
use shadow_fake_model::{Asked, Reply};

use crate::Stack;

const HYPOTHESIS: &str = "With an ordinary input this line gives the wrong result.";
const CHALLENGE: &str = "Looked for a caller that rules the input out, and found none.";

macro_rules! tell {
    ($stack:expr, $($story:path),+ $(,)?) => {$(
        eprintln!("{}", stringify!($story));
        $story($stack).await;
    )+};
}

// After the macro, which it uses.
mod operations;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn the_deployed_stack_reviews() {
    let stack = Stack::deploy(&[]).await;
    tell!(
        &stack,
        reviews::a_bad_signature_starts_nothing,
        reviews::a_webhook_yields_one_review_however_often_it_runs,
        reviews::two_executions_at_once_post_one_review,
        reviews::a_push_is_reviewed_after_it_settles,
        reviews::a_stale_manual_run_starts_again_on_the_new_head,
        reviews::the_21st_run_in_an_hour_escalates_without_a_model,
        reviews::every_file_of_a_huge_change_is_accounted_for,
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn the_deployed_stack_shows_its_failures() {
    let mut stack = Stack::deploy(&[]).await;
    tell!(
        &stack,
        failures::a_mistyped_input_shows_the_right_shape,
        failures::a_changed_artifact_fails_the_run_and_the_pull_request_says_so,
        failures::an_aborted_run_is_reported,
        failures::a_failed_shard_is_no_clean_review,
    );
    tell!(&mut stack, failures::a_redeploy_keeps_the_secrets_and_applies_its_parameters);
}

/// A pull request with a bug on a known line.
struct Buggy {
    repo: Repo,
    number: u64,
    path: String,
    line: u32,
}

impl Buggy {
    fn open(stack: &Stack, name: &str) -> Self {
        let repo = stack.github.add_repo(&format!("acme/{name}"));
        let source = |divisor| format!("def mean(prices):\n    total = sum(prices)\n    return total / {divisor}\n");
        repo.write("main", [("shop/stats.py", source("len(prices)"))]);
        repo.write("topic", [("shop/stats.py", source("(len(prices) - 1)"))]);
        Self { number: repo.open_pull("topic"), repo, path: "shop/stats.py".into(), line: 3 }
    }

    /// Commits of a real clone, when `SHADOW_TEST_BUG` is `{"clone", "base", "head", "path", "line"}`.
    fn real(stack: &Stack) -> Option<Self> {
        let bug: Value = serde_json::from_str(&env::var("SHADOW_TEST_BUG").ok()?).unwrap();
        let text = |field: &str| bug[field].as_str().unwrap();
        let repo = stack.github.add_repo_from("acme/real", text("clone"));
        repo.set_branch("main", text("base"));
        repo.set_branch("topic", text("head"));
        let line = bug["line"].as_u64().unwrap() as u32;
        Some(Self { number: repo.open_pull("topic"), repo, path: text("path").into(), line })
    }

    /// An Investigator that reports the bug, and a Critic that reads the file and upholds it.
    fn script(&self) -> impl Fn(&Asked) -> Reply + Send + Sync + 'static {
        let (path, line) = (self.path.clone(), self.line);
        let source = self.repo.git(&["show", &format!("topic:{path}")]);
        let evidence = json!([{"path": path, "line": line, "quote": source.lines().nth(line as usize - 1).unwrap()}]);
        let finding = json!({
            "path": path, "line": line, "title": "The result is wrong", "severity": "high", "confidence": 9,
            "hypothesis": HYPOTHESIS, "evidence": evidence,
        });
        let verdict = json!({"verdict": "upheld", "confidence": 9, "challenge": CHALLENGE, "evidence": evidence});
        move |asked| match (asked.offers("submit_findings"), asked.offers("submit_verdict"), asked.turn) {
            (true, _, _) => Reply::tool("submit_findings", json!({"findings": [finding]})),
            (_, true, 1) => Reply::tool("read_file", json!({"path": path})),
            (_, true, _) => Reply::tool("submit_verdict", verdict.clone()),
            _ => Reply::text("Changes a calculation."),
        }
    }

    fn manual(&self) -> Value {
        json!({"repo": self.repo.name(), "number": self.number})
    }

    /// Reviews, inline comments and comments in the main thread.
    fn posted(&self) -> (usize, usize, usize) {
        let Self { repo, number, .. } = self;
        (repo.reviews(*number).len(), repo.review_comments(*number).len(), repo.comments_by(*number, BOT).len())
    }

    fn summary(&self) -> String {
        summary(&self.repo, self.number)
    }

    fn checks_are_concluded(&self) -> bool {
        let checks = self.repo.all_check_runs();
        !checks.is_empty() && checks.iter().all(|check| check.conclusion.is_some())
    }
}

fn summary(repo: &Repo, number: u64) -> String {
    let comments = repo.comments_by(number, BOT);
    let [summary] = &comments[..] else { panic!("one summary, not {comments:#?}") };
    summary.body.clone()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
