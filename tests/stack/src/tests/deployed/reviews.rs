use std::sync::mpsc;

use serde_json::json;
use shadow_fake_model::Reply;

use super::{Buggy, CHALLENGE, HYPOTHESIS, assert_says, summary};
use crate::{Stack, eventually};

pub async fn a_bad_signature_starts_nothing(stack: &Stack) {
    let pull = Buggy::open(stack, "unsigned");
    let before = stack.executions().await;

    let (status, _) = stack.post(&pull.repo.pull_event(pull.number, "opened"), "not the secret").await;

    assert_eq!((status, stack.executions().await), (401, before));
}

pub async fn a_webhook_yields_one_review_however_often_it_runs(stack: &Stack) {
    let pull = Buggy::real(stack).unwrap_or_else(|| Buggy::open(stack, "shop"));
    stack.model.script(pull.script());
    let (delivery, head) = (pull.repo.pull_event(pull.number, "opened"), pull.repo.head(pull.number));

    let execution = stack.send(&delivery).await;
    let input = execution.succeeded().await.input.unwrap();

    assert_eq!(pull.posted(), (1, 1, 1), "{}", pull.summary());
    let comment = pull.repo.review_comments(pull.number).remove(0);
    eprintln!("{}:{}\n{}\n\n{}", comment.path, comment.line, comment.body, pull.summary());
    assert_eq!((&comment.path, comment.line, &*comment.side, &comment.commit), (&pull.path, pull.line, "RIGHT", &head));
    for part in ["Refutation Trail", HYPOTHESIS, CHALLENGE, &format!("/blob/{head}/{}#L{}", pull.path, pull.line)] {
        assert_says(&comment.body, part);
    }
    assert_says(&pull.summary(), "1 open finding");
    assert!(pull.checks_are_concluded());

    let (executions, calls) = (stack.executions().await, stack.model.calls());
    assert_eq!(stack.send(&delivery).await.arn, execution.arn);
    assert_eq!(stack.executions().await, executions);
    stack.start(&serde_json::from_str(&input).unwrap()).await.succeeded().await;
    assert_eq!((pull.posted(), stack.model.calls()), ((1, 1, 1), calls));
}

pub async fn two_executions_at_once_post_one_review(stack: &Stack) {
    let pull = Buggy::open(stack, "race");
    stack.model.script(pull.script());
    let answers = stack.model.hold().await;
    let (posting, held) = mpsc::channel::<()>();
    stack.github.before("POST", &format!("/acme/race/pulls/{}/reviews", pull.number), move || _ = held.recv());

    let both = [stack.start(&pull.manual()).await, stack.start(&pull.manual()).await];
    let both_reach = async |state: &str| {
        for execution in &both {
            eventually(state, async || execution.states().await.contains(&state.into()).then_some(())).await;
        }
    };
    // Both make their plan before either posts.
    both_reach("Shards").await;
    drop(answers);
    both_reach("Apply").await;
    drop(posting);

    let mut states = Vec::new();
    for execution in &both {
        execution.succeeded().await;
        states.extend(execution.states().await);
    }
    assert!(states.contains(&"Replan".into()), "the two did not overlap: {states:?}");
    assert_eq!(pull.posted(), (1, 1, 1));
    assert!(pull.checks_are_concluded());
}

pub async fn a_push_is_reviewed_after_it_settles(stack: &Stack) {
    let pull = Buggy::open(stack, "pushed");
    stack.model.script(pull.script());

    let execution = stack.send(&pull.repo.pull_event(pull.number, "synchronize")).await;

    execution.succeeded().await;
    let mut stages = execution.states().await;
    stages.retain(|state| !state.ends_with('?'));
    assert_eq!(stages.join(" "), "Start Preflight Settle Restart Preflight Begin Shards Reporter Apply Done");
    assert_eq!(pull.posted(), (1, 1, 1));
}

pub async fn a_stale_manual_run_starts_again_on_the_new_head(stack: &Stack) {
    let pull = Buggy::open(stack, "moved");
    stack.model.script(pull.script());
    let repo = pull.repo.clone();
    stack.github.before("POST", "/acme/moved/check-runs", move || drop(repo.write("topic", [("new.py", "x = 1\n")])));

    let execution = stack.start(&pull.manual()).await;

    execution.succeeded().await;
    assert!(execution.states().await.contains(&"Restart".into()));
    assert_eq!(pull.posted(), (1, 1, 1));
    assert_eq!(pull.repo.reviews(pull.number)[0].commit, pull.repo.head(pull.number));
    assert!(pull.checks_are_concluded());
}

pub async fn the_21st_run_in_an_hour_escalates_without_a_model(stack: &Stack) {
    let pull = Buggy::open(stack, "busy");
    stack.model.script(|_| Reply::tool("submit_findings", json!({"findings": []})));
    let forced = json!({"repo": pull.repo.name(), "number": pull.number, "force": true});
    for run in 1..=20 {
        let calls = stack.model.calls();
        stack.start(&forced).await.succeeded().await;
        assert!(stack.model.calls() > calls, "run {run} asked no model");
    }
    assert!(pull.repo.labels(pull.number).is_empty());
    let calls = stack.model.calls();

    stack.start(&forced).await.succeeded().await;

    assert_eq!(stack.model.calls(), calls);
    assert!(pull.repo.labels(pull.number).contains(&"shadow:rate-limited".into()));
    assert_says(&pull.summary(), "needs a maintainer");
}

pub async fn every_file_of_a_huge_change_is_accounted_for(stack: &Stack) {
    let repo = stack.github.add_repo("acme/huge");
    let body = |file| (0..40).map(|line| format!("value_{file}_{line} = compute({line})\n")).collect::<String>();
    let files: Vec<_> = (0..300).map(|file| (format!("src/part{}/file{file}.py", file % 10), body(file))).collect();
    repo.write("main", [("README.md", "# Huge\n")]);
    repo.write("topic", files.clone());
    let (number, calls) = (repo.open_pull("topic"), stack.model.calls());
    stack.model.script(|asked| match asked.offers("submit_findings") {
        true => Reply::tool("submit_findings", json!({"findings": []})),
        false => Reply::text("Adds many values."),
    });

    let execution = stack.send(&repo.pull_event(number, "opened")).await;

    execution.succeeded().await;
    let summary = summary(&repo, number);
    let hunts = stack.model.requests().split_off(calls).into_iter().filter(|asked| asked.offers("submit_findings"));
    let shown: String = hunts.map(|asked| asked.opening).collect();
    let (reviewed, left_out): (Vec<_>, Vec<_>) =
        files.iter().partition(|(_, body)| body.lines().all(|line| shown.contains(line)));
    assert_says(&summary, &format!("Reviewed {} of 300 changed files", reviewed.len()));
    assert!(!reviewed.is_empty());
    for (path, _) in left_out {
        assert_says(&summary, path);
    }
    let largest = execution.largest_state().await;
    eprintln!("{} files reviewed; the largest state holds {largest} bytes", reviewed.len());
    assert!(largest < 32 << 10);
}
