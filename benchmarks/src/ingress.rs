//! The warm ingress function's own time: from API Gateway's JSON to its answer, with every store in memory.

use std::{sync::Arc, time::Instant};

use anyhow::ensure;
use async_trait::async_trait;
use serde_json::{Map, Value, json};
use shadow_domain::{
    Result,
    memory_store::MemoryStore,
    store::{Executions, Secrets},
};
use shadow_fake_github::{Delivery, FakeGitHub};
use shadow_ingress::Ingress;

const SECRET: &str = "shared with GitHub";
const WARM_UP: usize = 20;
const CALLS: usize = 2000;
/// GitHub's limit for a description or a comment.
const LONGEST_TEXT: usize = 65_536;

struct AtOnce;

#[async_trait]
impl Secrets for AtOnce {
    async fn get(&self, _: &str) -> Result<Option<String>> {
        Ok(Some(SECRET.into()))
    }
}

#[async_trait]
impl Executions for AtOnce {
    async fn start(&self, _: &str, _: String) -> Result<()> {
        Ok(())
    }
}

pub async fn run() -> anyhow::Result<()> {
    let ingress = Ingress {
        secrets: Arc::new(AtOnce),
        blobs: Arc::new(MemoryStore::default()),
        executions: Arc::new(AtOnce),
        secret_name: "hook".into(),
        allowed: vec!["acme/*".into()],
    };
    println!("    KB  median ms  99th ms  event");
    for (name, delivery, status) in deliveries().await {
        let headers: Map<_, _> =
            delivery.headers(SECRET).into_iter().map(|(name, value)| (name, json!(value))).collect();
        let context = json!({"httpMethod": "POST"});
        let event = json!({"httpMethod": "POST", "requestContext": context, "headers": headers, "body": delivery.body});
        let (event, mut times) = (event.to_string(), Vec::new());
        for _ in 0..WARM_UP + CALLS {
            let started = Instant::now();
            // In two steps, as the function reads it.
            let request = serde_json::from_value(serde_json::from_str::<Value>(&event)?)?;
            let answer = serde_json::to_value(ingress.proxy(request).await)?;
            times.push(started.elapsed().as_secs_f64() * 1e3);
            ensure!(answer["statusCode"] == status, "{name}: {answer}");
        }
        let times = &mut times[WARM_UP..];
        times.sort_by(f64::total_cmp);
        let (median, slow) = (times[CALLS / 2], times[CALLS * 99 / 100]);
        println!("{:6} {median:10.3} {slow:8.3}  {name}", delivery.body.len() / 1000);
    }
    Ok(())
}

/// Each with the status that it must get.
async fn deliveries() -> [(&'static str, Delivery, u16); 4] {
    let github = FakeGitHub::start().await;
    let repo = github.add_repo("acme/shop");
    repo.write("main", [("a.py", "a = 1\n")]);
    repo.write("topic", [("a.py", "a = 2\n")]);
    let opened = repo.pull_event(repo.open_pull("topic"), "opened");
    // Its words make the redactor look for keys.
    let longest = |line: &str| line.chars().cycle().take(LONGEST_TEXT).collect::<String>();
    let log = longest("task-7 failed to access \"npm_cache\": see the log\n");
    let described = repo.pull_event(repo.pull("topic").body(&log).open(), "opened");
    let wide = longest("构建失败 task-7 🚀\n");
    let comment = repo.comment_event(repo.comment(repo.open_issue("alice", "It fails", &wide), "alice", &wide));
    let commits = vec![json!({"message": "Change a file", "modified": ["src/a.py"], "id": "0".repeat(40)}); 10_000];
    let push = Delivery { event: "push".into(), id: "1".into(), body: json!({"commits": commits}).to_string() };
    [
        ("a pull request", opened, 202),
        ("a pull request with the longest description", described, 202),
        ("the longest comment on the longest issue, in wide characters", comment, 202),
        ("an event that is ignored", push, 200),
    ]
}
