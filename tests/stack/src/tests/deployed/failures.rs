use std::sync::{Mutex, mpsc};

use aws_sdk_dynamodb::types::AttributeValue;
use aws_sdk_sfn::types::ExecutionStatus;
use serde_json::json;
use tokio::task::block_in_place;

use super::{Buggy, assert_says};
use crate::{Execution, Stack, eventually};

/// Opens a pull request, and does `meddle` while its Investigator waits for the model.
pub async fn interrupted(stack: &Stack, name: &str, meddle: impl AsyncFnOnce(&Execution)) -> (Buggy, Execution) {
    let pull = Buggy::open(stack, name);
    let (script, (arrive, arrived), (release, released)) = (pull.script(), mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    stack.model.script(move |asked| {
        let _ = arrive.send(());
        // Ends when the sender is dropped, so a failing test leaves nothing waiting.
        let _ = block_in_place(|| released.lock().unwrap().recv());
        script(asked)
    });
    let execution = stack.send(&pull.repo.pull_event(pull.number, "opened")).await;
    eventually("the Investigator", async || arrived.try_recv().ok()).await;
    meddle(&execution).await;
    drop(release);
    (pull, execution)
}

pub async fn a_mistyped_input_shows_the_right_shape(stack: &Stack) {
    for input in [json!({"repository": "acme/shop", "pr": 12}), json!({"repo": "acme/shop"}), json!("acme/shop#12")] {
        let ended = stack.start(&input).await.ended().await;

        assert_eq!((&ended.status, ended.error()), (&ExecutionStatus::Failed, Some("Shadow.Input")), "{input}");
        let cause: serde_json::Value = serde_json::from_str(ended.cause().unwrap()).unwrap();
        assert_says(cause["errorMessage"].as_str().unwrap(), r#"{"repo": "owner/name", "number": 12}"#);
    }
    assert!(stack.github.requests().is_empty());
}

pub async fn a_changed_artifact_fails_the_run_and_the_pull_request_says_so(stack: &Stack) {
    let (pull, execution) = interrupted(stack, "changed", async |_| {
        let (client, table) = (aws_sdk_dynamodb::Client::new(stack.config()), stack.output("TableName"));
        let items = client.scan().table_name(table).into_paginator().items().send().try_collect().await.unwrap();
        let is_dossier = |key: &AttributeValue| key.as_s().unwrap().starts_with("preflight#artifact#acme/changed#");
        let mut item = items.into_iter().find(|item| is_dossier(&item["pk"])).unwrap();
        let changed = item["body"].as_s().unwrap().replace("stats.py", "other.py");
        item.insert("body".into(), AttributeValue::S(changed));
        client.put_item().table_name(table).set_item(Some(item)).send().await.unwrap();
    })
    .await;

    let ended = execution.ended().await;

    assert_eq!((&ended.status, ended.error()), (&ExecutionStatus::Failed, Some("Shadow.Integrity")));
    assert_eq!(pull.posted(), (0, 0, 1));
    assert!(pull.checks_are_concluded());
    // The rule abandons a failed execution a second time, which must keep the first, more exact words.
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    assert_says(&pull.summary(), "did not match its stamp");
}

pub async fn a_failed_shard_is_no_clean_review(stack: &Stack) {
    let pull = Buggy::open(stack, "throttled");
    stack.model.script(pull.script());
    stack.reserve_concurrency("Critic", 0).await;

    let execution = stack.send(&pull.repo.pull_event(pull.number, "opened")).await;
    let ended = execution.ended().await;

    stack.reserve_concurrency("Critic", 10).await;
    assert_eq!(ended.status, ExecutionStatus::Succeeded, "{:?}", ended.cause);
    assert!(!execution.failed_shards().await.is_empty());
    assert_eq!(pull.posted(), (0, 0, 1));
    assert_says(&pull.summary(), "not a clean review");
}

pub async fn an_aborted_run_is_reported(stack: &Stack) {
    let (pull, execution) = interrupted(stack, "aborted", async |execution| execution.abort().await).await;

    assert_eq!(execution.ended().await.status, ExecutionStatus::Aborted);
    eventually("the rule's report", async || (pull.posted().2 > 0 && pull.checks_are_concluded()).then_some(())).await;
    assert_says(&pull.summary(), "was aborted");
    assert_eq!(pull.posted(), (0, 0, 1));
}

pub async fn a_redeploy_keeps_the_secrets_and_applies_its_parameters(stack: &mut Stack) {
    let secrets = async |stack: &Stack| {
        let names = ["WebhookSecretName", "GitHubSecretName", "SlackSecretName"];
        [stack.secret(names[0]).await, stack.secret(names[1]).await, stack.secret(names[2]).await]
    };
    stack.put_secret("SlackSecretName", r#"{"url": ""}"#).await;
    let before = secrets(stack).await;

    stack.redeploy(&["DryRun=on"]).await;

    assert!(secrets(stack).await == before, "a secret was reset");
    let (pull, calls) = (Buggy::open(stack, "dry"), stack.model.calls());
    stack.model.script(pull.script());
    let execution = stack.send(&pull.repo.pull_event(pull.number, "opened")).await;
    execution.succeeded().await;
    assert!(stack.model.requests()[calls..].iter().any(|asked| asked.offers("submit_verdict")));
    assert_eq!((pull.posted(), pull.repo.all_check_runs().len()), ((0, 0, 0), 0));
}
