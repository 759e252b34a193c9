//! The client against the strict fake.

mod connecting;
mod failures;
mod fake;
mod operations;
mod reading;
mod writing;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use shadow_domain::{
    ErrorKind, Result,
    change::Side,
    github::{Check, Conclusion, Connector, LineComment, Writer},
    store::Clock,
};
use shadow_fake_github::{FakeGitHub, Repo};
use shadow_github::{Credential, GitHub};

const START: i64 = 1_800_000_000;

/// Remembers each sleep, in seconds, and moves on by it at once.
#[derive(Default)]
struct Stopwatch(Mutex<Vec<u64>>);

impl Stopwatch {
    fn sleeps(&self) -> Vec<u64> {
        self.0.lock().unwrap().clone()
    }
}

#[async_trait]
impl Clock for Stopwatch {
    fn now(&self) -> i64 {
        START + self.sleeps().iter().sum::<u64>() as i64
    }

    async fn sleep(&self, duration: Duration) {
        self.0.lock().unwrap().push(duration.as_secs());
    }
}

/// Pull request 1 changes lines 5 and 30 of `lib.rs`, so its hunks show lines 2 to 8 and 27 to 33.
struct Rig {
    fake: FakeGitHub,
    repo: Repo,
    head: String,
    clock: Arc<Stopwatch>,
}

fn source(changed: &[u32]) -> String {
    (1..=40).map(|line| format!("{} {line}\n", if changed.contains(&line) { "new" } else { "old" })).collect()
}

fn widgets() -> shadow_domain::Repo {
    "acme/widgets".parse().unwrap()
}

impl Rig {
    async fn new() -> Self {
        let fake = FakeGitHub::start().await;
        let repo = fake.add_repo("acme/widgets");
        repo.write("main", [("lib.rs", source(&[]))]);
        let head = repo.write("topic", [("lib.rs", source(&[5, 30]))]);
        repo.open_pull("topic");
        Self { fake, repo, head, clock: Arc::default() }
    }

    fn connector(&self, credential: Credential) -> GitHub {
        GitHub::new(&self.fake.api_url(), credential, self.clock.clone())
    }

    fn app(&self) -> GitHub {
        self.connector(Credential::parse(&self.fake.app_secret_json()).unwrap())
    }

    async fn client(&self) -> Arc<dyn Writer> {
        self.app().writer(&widgets()).await.unwrap()
    }

    async fn token_client(&self, token: String) -> Arc<dyn Writer> {
        self.connector(Credential::Token(token)).writer(&widgets()).await.unwrap()
    }

    fn check(&self, conclusion: Option<Conclusion>) -> Check {
        let (name, title, summary) = ("Shadow review".into(), "Looked".into(), "All of it".into());
        Check { name, head: self.head.clone(), conclusion, title, summary, annotations: Vec::new() }
    }
}

fn on_line(start_line: Option<u32>, line: u32) -> LineComment {
    LineComment { path: "lib.rs".into(), side: Side::New, start_line, line, body: "Look here".into() }
}

fn kind<T>(outcome: Result<T>) -> ErrorKind {
    outcome.err().expect("an error").kind
}
