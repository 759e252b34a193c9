//! `shadow runs`, on runs that succeeded, failed, were aborted, and were tampered with afterwards.

use std::collections::HashMap;

use aws_sdk_dynamodb::types::AttributeValue;
use aws_sdk_s3::primitives::ByteStream;
use serde_json::{Value, json};
use shadow_fake_model::Reply;

use super::{
    super::{Buggy, CHALLENGE, HYPOTHESIS, failures::interrupted},
    assert_says,
};
use crate::{Execution, Stack, eventually};

const HUNCH: &str = "The sum <b>overflows</b>\u{1b}[2J";
const DISPROOF: &str = "Integers in Python do not overflow.";

pub async fn a_run_is_listed_shown_verified_repeated_and_reported(stack: &Stack) {
    let pull = Buggy::open(stack, "audited");
    script_one_bug_and_one_hunch(stack, &pull);
    let calls = stack.model.calls();
    let execution = stack.send(&pull.repo.pull_event(pull.number, "opened")).await;
    execution.succeeded().await;
    let name = name_of(&execution);

    let said = stack.shadow(&format!("runs show {name}")).await;
    let gate = r#"read_file {"path":"shop/stats.py"} -> passed"#;
    said.expect(0, &["acme/audited#1: reviewed", HYPOTHESIS, CHALLENGE, DISPROOF, gate, "pr-critic", "Preflight"]);
    assert!(!said.text.contains('\u{1b}'));
    let run = json_of(stack, &format!("runs show {name}")).await;
    let billed = &stack.model.billed()[calls..];
    assert_eq!(run["report"]["usage"]["model_calls"], billed.len());
    assert_eq!(run["report"]["usage"]["output_tokens"], billed.iter().map(|tokens| tokens.output).sum::<u64>());
    let stages: Vec<_> = run["agents"].as_array().unwrap().iter().map(|agent| &agent["stage"]).collect();
    assert_eq!(stages, ["Investigator", "Critic", "Critic"]);
    stack.shadow(&format!("runs verify {name}")).await.expect(0, &["event", "snapshot", "plan", "Verified"]);

    let (calls, posted) = (stack.model.calls(), pull.posted());
    let again = rerun(stack, name).await;
    assert_eq!((&again["request"], stack.model.calls()), (&run["request"], calls));
    let forced = rerun(stack, &format!("{name} --force --dry-run")).await;
    assert!(forced["dry_run"] == true && stack.model.calls() > calls, "{forced:#}");
    assert_eq!(pull.posted(), posted);

    let listed = json_of(stack, "runs list --repo ACME/audited --number 1").await;
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|run| &run["name"]).collect();
    assert_eq!(names, [&forced["name"], &again["name"], &run["name"]]);
    assert_eq!(json_of(stack, "runs list --limit 1").await, json!([listed[0]]));
    stack.shadow("runs list --repo acme/audited").await.expect(0, &["reviewed (dry run)", name]);
    stack.shadow("runs list --repo acme/audited --number 2").await.expect(0, &["No runs since"]);

    let page = report(stack, name).await;
    [CHALLENGE, DISPROOF, "Timeline", "The sum <b>overflows</b>"].iter().for_each(|words| assert_says(&page, words));
    let spent: f64 = listed.as_array().unwrap().iter().map(|run| run["usage"]["cost_usd"].as_f64().unwrap()).sum();
    let page = report(stack, "--repo acme/audited").await;
    for words in [&format!("Spend\n${spent:.3}"), "Runs\n3", "Overturn rate", "Left open\n1 of 1"] {
        assert_says(&page, words);
    }

    tampering_is_named(stack, name).await;
    runs_that_did_not_finish_say_what_is_known(stack).await;
}

async fn tampering_is_named(stack: &Stack, name: &str) {
    let (dynamo, table) = (aws_sdk_dynamodb::Client::new(stack.config()), stack.output("TableName"));
    let items = dynamo.scan().table_name(table).into_paginator().items().send().try_collect().await.unwrap();
    let find = |stage: &str, words: &str| -> HashMap<String, AttributeValue> {
        let key = format!("{stage}#artifact#acme/audited#1#{name}#");
        let found = items.iter().find(|item| text(item, "pk").starts_with(&key) && text(item, "body").contains(words));
        found.unwrap().clone()
    };
    let mut plan = find("reporter", CHALLENGE);
    plan.insert("body".into(), AttributeValue::S(text(&plan, "body").replace(CHALLENGE, "Forged words.")));
    dynamo.put_item().table_name(table).set_item(Some(plan)).send().await.unwrap();
    let investigation = find("investigator", HYPOTHESIS)["pk"].clone();
    dynamo.delete_item().table_name(table).key("pk", investigation).send().await.unwrap();
    let stored: Value = serde_json::from_str(text(&find("preflight", "snapshot"), "body")).unwrap();
    let dossier: Value = serde_json::from_str(stored["value"]["inline"].as_str().unwrap()).unwrap();
    let put = aws_sdk_s3::Client::new(stack.config()).put_object().bucket(stack.output("BucketName"));
    put.key(dossier["snapshot"]["key"].as_str().unwrap()).body(ByteStream::from_static(b"x")).send().await.unwrap();

    let faults = "NOT VERIFIED: the investigation of shard 0 is missing; the plan is changed; the snapshot is changed.";
    stack.shadow(&format!("runs verify {name}")).await.expect(1, &[faults]);
    let said = stack.shadow(&format!("runs show {name}")).await;
    said.expect(0, &["#1: changed", "Changed since it was stamped, and so left out: plan.", CHALLENGE]);
    assert!(!said.text.contains("Forged"));
    assert_says(&report(stack, "--repo acme/audited").await, "Records of 1 run have expired or were changed");

    dynamo.delete_item().table_name(table).key("pk", find("preflight", "")["pk"].clone()).send().await.unwrap();
    stack.shadow(&format!("runs verify {name}")).await.expect(1, &["the dossier is missing", "without its dossier"]);
}

async fn runs_that_did_not_finish_say_what_is_known(stack: &Stack) {
    let mistyped = stack.start(&json!({"repo": "acme/audited"})).await;
    mistyped.ended().await;
    let name = name_of(&mistyped);
    stack.shadow(&format!("runs show {name}")).await.expect(0, &["failed in Preflight", "Shadow.Input: The input"]);
    stack.shadow(&format!("runs verify {name}")).await.expect(3, &["nothing can be verified"]);
    stack.shadow(&format!("runs rerun {name}")).await.expect(2, &["either a number or a branch"]);
    stack.shadow("runs show absent").await.expect(2, &["there is no run absent"]);

    let (pull, aborted) = interrupted(stack, "halted", async |execution| {
        let name = name_of(execution);
        stack.shadow(&format!("runs show {name}")).await.expect(0, &["#1: running", "still at work in Shards"]);
        stack.shadow(&format!("runs verify {name}")).await.expect(0, &["so far"]);
        execution.abort().await;
    })
    .await;
    eventually("the rule's report", async || pull.checks_are_concluded().then_some(())).await;
    let said = stack.shadow(&format!("runs show {}", name_of(&aborted))).await;
    said.expect(0, &["#1: aborted", "not shown or counted", &pull.repo.git(&["rev-parse", "topic"]).trim()[..12]]);
}

fn script_one_bug_and_one_hunch(stack: &Stack, pull: &Buggy) {
    let script = pull.script();
    let finding = |title: &str, line: u32, quote: &str, hypothesis: &str| {
        let (path, quote) = ("shop/stats.py", json!([{"path": "shop/stats.py", "line": line, "quote": quote}]));
        json!({"path": path, "line": line, "title": title, "severity": "high", "confidence": 9,
               "hypothesis": hypothesis, "evidence": quote})
    };
    let findings = json!({"findings": [
        finding("The result is wrong", 3, "return total / (len(prices) - 1)", HYPOTHESIS),
        finding(HUNCH, 2, "total = sum(prices)", "Many prices wrap around."),
    ]});
    let overturned = json!({"verdict": "overturned", "confidence": 9, "challenge": DISPROOF, "evidence": []});
    stack.model.script(move |asked| match asked.offers("submit_findings") {
        true => Reply::tool("submit_findings", findings.clone()),
        false if asked.opening.contains("Many prices wrap around.") => {
            Reply::tool("submit_verdict", overturned.clone())
        }
        false => script(asked),
    });
}

fn name_of(execution: &Execution) -> &str {
    execution.arn.rsplit(':').next().unwrap()
}

fn text<'a>(item: &'a HashMap<String, AttributeValue>, field: &str) -> &'a str {
    item[field].as_s().unwrap()
}

async fn json_of(stack: &Stack, command: &str) -> Value {
    let said = stack.shadow(&format!("{command} --format json")).await;
    serde_json::from_str(&said.text).unwrap_or_else(|error| panic!("{error}: {said:?}"))
}

/// The new run, once it has ended.
async fn rerun(stack: &Stack, arguments: &str) -> Value {
    let said = stack.shadow(&format!("runs rerun {arguments}")).await;
    said.expect(0, &["Started"]);
    stack.rest().await;
    let run = json_of(stack, &format!("runs show {}", said.text.lines().next().unwrap())).await;
    assert_eq!(run["status"], "succeeded", "{run:#}");
    run
}

/// The page's text, as Chromium shows it.
async fn report(stack: &Stack, subject: &str) -> String {
    stack.shadow(&format!("runs report {subject}")).await.expect(0, &["Wrote shadow-report.html"]);
    let path = stack.emulator.folder().join("shadow-report.html");
    stack.browse(&format!("file://{}", path.display()), &[]).await[0]["text"].as_str().unwrap().into()
}
