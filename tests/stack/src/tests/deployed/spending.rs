//! Fifty pull requests at once, against a cap that pays for ten.

use aws_sdk_dynamodb::types::AttributeValue::S;
use serde_json::Value;
use shadow_fake_model::Tokens;

use super::{Buggy, summary};
use crate::Stack;

/// For each of a review's three calls: $0.044 at the default model's prices.
const CALL: Tokens = Tokens { input: 0, cache_read: 0, cache_write: 2_000, output: 1_500 };
const CALL_USD: f64 = 0.044;
const CAP_USD: f64 = 1.32;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn operations_never_spend_past_a_cap() {
    let stack = Stack::deploy(&[&format!("CapPerMonth={CAP_USD}")]).await;
    let buggy = Buggy::open(&stack, "busy");
    let (repo, script) = (&buggy.repo, buggy.script());
    stack.model.script(move |asked| script(asked).usage(CALL));
    repo.grant_write("maintainer");
    let open = |index| {
        repo.set_branch(&format!("copy-{index}"), "topic");
        repo.pull(&format!("copy-{index}")).author("maintainer").open()
    };
    let numbers: Vec<u64> = (0..50).map(open).collect();

    let deliveries: Vec<_> = numbers.iter().map(|number| repo.pull_event(*number, "opened")).collect();
    futures::future::join_all(deliveries.iter().map(|delivery| stack.send(delivery))).await;
    stack.rest().await;
    while bring_backlog_forward(&stack).await {
        stack.invoke_upkeep().await;
        stack.rest().await;
    }

    let spent = stack.model.billed().len() as f64 * CALL_USD;
    let (reviewed, stopped): (Vec<u64>, Vec<u64>) =
        numbers.iter().partition(|number| summary(repo, **number).contains("Shadow: 1 open finding\n"));
    eprintln!("{} reviewed, {} stopped, ${spent:.3} of ${CAP_USD}", reviewed.len(), stopped.len());
    assert!(spent <= CAP_USD + 1e-9 && reviewed.len() >= 8);
    for number in stopped {
        super::assert_says(&summary(repo, number), "spending cap");
    }
    assert!(buggy.checks_are_concluded());
    assert!(stack.metric_names().await.contains("CostPerPR"));
}

/// Stands in for the minutes that would pass. What waits for next month stays. Says whether anything is due.
async fn bring_backlog_forward(stack: &Stack) -> bool {
    let (table, name) = (aws_sdk_dynamodb::Client::new(stack.config()), stack.output("TableName"));
    let read = table.get_item().table_name(name).key("pk", S("act#backlog".into())).send().await;
    let Some(mut item) = read.unwrap().item else { return false };
    let mut body: Value = serde_json::from_str(item["body"].as_s().unwrap()).unwrap();
    let next_month =
        shadow_domain::clock::next_month(shadow_domain::store::Clock::now(&shadow_domain::clock::SystemClock));
    let mut due = false;
    for entry in body["value"].as_object_mut().unwrap().values_mut().filter(|entry| entry["not_before"] != next_month) {
        (entry["not_before"], due) = (0.into(), true);
    }
    item.insert("body".into(), S(body.to_string()));
    table.put_item().table_name(name).set_item(Some(item)).send().await.unwrap();
    due
}
