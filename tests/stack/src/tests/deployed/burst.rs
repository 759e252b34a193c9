//! A burst of deliveries, most of them repeats.

use std::collections::BTreeSet;

use aws_sdk_dynamodb::types::AttributeValue::S;
use futures::{StreamExt, stream};
use shadow_domain::{
    budget::Ledger,
    clock::SystemClock,
    digest,
    store::{self, Clock},
};

use super::{Buggy, assert_says};
use crate::Stack;

const DELIVERIES: usize = 200;
const PULLS: usize = 6;
const AT_ONCE: usize = 8;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn a_burst_with_repeats_posts_one_review_on_each_pull_request() {
    let stack = Stack::deploy(&[]).await;
    let pulls: Vec<_> = (0..PULLS).map(|index| Buggy::open(&stack, &format!("burst-{index}"))).collect();
    stack.model.script(pulls[0].script());
    // Three events for each head, so that executions race as well as repeats.
    let events = |Buggy { repo, number, .. }: &Buggy| {
        ["opened", "reopened", "ready_for_review"].map(|action| repo.pull_event(*number, action))
    };
    let events: Vec<_> = pulls.iter().flat_map(events).collect();
    let mut order: Vec<usize> = (0..DELIVERIES).collect();
    order.sort_by_key(|index| digest::number(&[index.to_string()]));
    let secret = stack.secret("WebhookSecretName").await;

    let posts = stream::iter(order).map(|index| stack.post(&events[index % events.len()], &secret));
    let answers: Vec<_> = posts.buffer_unordered(AT_ONCE).collect().await;
    stack.rest().await;

    assert!(answers.iter().all(|(status, _)| *status == 202), "{answers:?}");
    let names: BTreeSet<_> = answers.into_iter().map(|(_, name)| name).collect();
    assert_eq!((names.len(), stack.executions().await), (events.len(), events.len()));
    for event in &events {
        stack.send(event).await.succeeded().await;
    }
    for pull in &pulls {
        assert_eq!(pull.posted(), (1, 1, 1));
        assert_says(&pull.summary(), "Shadow: 1 open finding\n");
        let reviews = pull.repo.reviews(pull.number);
        assert_eq!(format!("{}{}", reviews[0].body, pull.summary()).matches('@').count(), 1);
        assert!(pull.checks_are_concluded());
    }
    let ledger = ledger(&stack).await;
    let cost = |tokens: &shadow_fake_model::Tokens| {
        let (input, read, written) = (tokens.input as f64, tokens.cache_read as f64, tokens.cache_write as f64);
        (input * 4.4 + read * 0.22 + written * 5.5 + tokens.output as f64 * 22.0) / 1e6
    };
    let billed: f64 = stack.model.billed().iter().map(cost).sum();
    assert!(billed > 0.0 && ledger.settled_usd() >= billed - 1e-6, "billed {billed}: {ledger:?}");
    assert_eq!(ledger.used_usd(), ledger.settled_usd());
}

async fn ledger(stack: &Stack) -> Ledger {
    let (table, key) = (aws_sdk_dynamodb::Client::new(stack.config()), Ledger::key(SystemClock.now()));
    let read = table.get_item().table_name(stack.output("TableName")).key("pk", S(key.clone())).send().await;
    store::decode(&key, read.unwrap().item.unwrap()["body"].as_s().unwrap()).unwrap()
}
