//! A repository on the fake GitHub, with Shadow installed on it.

mod script;
mod services;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_bedrockruntime::config::{Credentials, SharedCredentialsProvider};
use serde_json::{Value, json};
use shadow::pipeline::{Ends, Finished, Pipeline};
use shadow_act::Act;
use shadow_domain::{Item, Result, memory_store::MemoryStore, settings::Environment, state::ItemState, store::Store};
use shadow_fake_github::{BOT, Delivery, FakeGitHub, Repo};
use shadow_fake_model::{FakeModel, GUARDRAIL_ID};
use shadow_github::GitHub;
use shadow_ingress::Ingress;
use shadow_model::Bedrock;
use shadow_preflight::Preflight;
use shadow_upkeep::Upkeep;

pub use script::*;
pub use services::*;

pub const REPO: &str = "acme/widgets";
/// Has write permission. Everybody else is an outsider.
pub const MAINTAINER: &str = "maintainer";
pub const WEBHOOK_SECRET: &str = "signing-key";

pub struct World {
    pub github: FakeGitHub,
    pub repo: Repo,
    pub model: FakeModel,
    pub memory: Arc<MemoryStore>,
    pub store: Store,
    /// The bucket of the knowledge base.
    pub knowledge: Arc<MemoryStore>,
    pub clock: Arc<FakeClock>,
    pub secrets: Arc<FakeSecrets>,
    pub metrics: Arc<FakeMetrics>,
    /// The operator's. Read anew by each execution.
    pub environment: Environment,
    pub executions: Arc<FakeExecutions>,
    connector: Arc<GitHub>,
    pub provider: Arc<Bedrock>,
    manual_runs: AtomicUsize,
}

impl World {
    /// `main` holds [`CART`], and the model finds nothing.
    pub async fn new() -> Self {
        let (github, model) = (FakeGitHub::start().await, FakeModel::start().await);
        let repo = github.add_repo(REPO);
        repo.write("main", [(CART_PATH, CART)]);
        repo.grant_write(MAINTAINER);
        let (memory, clock, secrets) =
            (Arc::new(MemoryStore::default()), Arc::new(FakeClock::default()), Arc::new(FakeSecrets::default()));
        secrets.set("webhook", WEBHOOK_SECRET);
        secrets.set("github", &github.app_secret_json());
        let aws = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new("us-east-1"))
            .endpoint_url(model.url())
            .credentials_provider(SharedCredentialsProvider::new(Credentials::new("test", "test", None, None, "test")));
        let world = Self {
            store: Store { table: memory.clone(), blobs: memory.clone(), clock: clock.clone() },
            connector: Arc::new(GitHub::from_secret(&github.api_url(), secrets.clone(), "github", clock.clone())),
            provider: Arc::new(Bedrock::new(&aws.build())),
            environment: Environment::from_iter([
                ("SHADOW_ALLOWED_REPOS", REPO),
                ("AWS_REGION", "us-east-1"),
                ("GUARDRAIL_ID", GUARDRAIL_ID),
            ]),
            metrics: Arc::default(),
            knowledge: Arc::default(),
            executions: Arc::default(),
            manual_runs: AtomicUsize::new(0),
            github,
            repo,
            model,
            memory,
            clock,
            secrets,
        };
        world.finds([]);
        world
    }

    /// Commits `.shadow.yml` to the default branch.
    pub fn configure(&self, yaml: &str) {
        self.repo.write("main", [(".shadow.yml", yaml)]);
    }

    /// Opens a pull request by an outsider from the branch `topic`, with [`BUGGY_CART`], which the model now finds.
    pub fn buggy_pull(&self) -> u64 {
        self.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
        self.finds([cart_bug()]);
        self.repo.pull("topic").author("author").open()
    }

    pub fn pipeline(&self) -> Pipeline {
        Pipeline::new(self.store.clone(), Some(self.provider.clone()))
    }

    pub fn ends(&self) -> Ends {
        let (store, environment) = (&self.store, &self.environment);
        Ends {
            preflight: Preflight {
                knowledge: Some(self.knowledge.clone()),
                store: store.clone(),
                github: self.connector.clone(),
                secrets: Some(self.secrets.clone()),
                environment: environment.clone(),
                with_model: true,
            },
            act: Act {
                store: store.clone(),
                github: self.connector.clone(),
                secrets: Some(self.secrets.clone()),
                metrics: Some(self.metrics.clone()),
                environment: environment.clone(),
            },
        }
    }

    pub fn upkeeper(&self) -> Upkeep {
        Upkeep {
            store: self.store.clone(),
            github: self.connector.clone(),
            executions: self.executions.clone(),
            environment: self.environment.clone(),
        }
    }

    pub fn ingress(&self) -> Ingress {
        Ingress {
            secrets: self.secrets.clone(),
            blobs: self.store.blobs.clone(),
            executions: self.executions.clone(),
            secret_name: "webhook".into(),
            allowed: self.environment.allowed_repos(),
        }
    }

    /// Sends a signed webhook through ingress. Returns the name and input of the execution that it starts, if any.
    pub async fn receive(&self, delivery: &Delivery) -> Option<(String, Value)> {
        let response = self.ingress().receive(&delivery.headers(WEBHOOK_SECRET), delivery.body.as_ref()).await;
        assert!(matches!(response.status, 200 | 202), "{response:?}");
        self.executions.take(&response.body)
    }

    pub async fn execute(&self, name: &str, input: &Value) -> Result<Finished> {
        self.pipeline().execute(&self.ends(), name, input).await
    }

    /// A webhook, and its execution to the end, which must be a good one.
    pub async fn deliver(&self, delivery: Delivery) -> Option<Finished> {
        let (name, input) = self.receive(&delivery).await?;
        Some(self.execute(&name, &input).await.expect("the execution succeeds"))
    }

    pub async fn pull_event(&self, number: u64, action: &str) -> Finished {
        self.deliver(self.repo.pull_event(number, action)).await.expect("the event starts an execution")
    }

    /// Comments on the main thread, and returns the comment's id.
    pub async fn says(&self, author: &str, number: u64, text: &str) -> u64 {
        let id = self.repo.comment(number, author, text);
        self.deliver(self.repo.comment_event(id)).await;
        id
    }

    /// A run from the console, under a new name.
    pub async fn run(&self, input: Value) -> Result<Finished> {
        self.execute(&format!("manual-{}", self.manual_runs.fetch_add(1, Ordering::Relaxed)), &input).await
    }

    pub async fn rerun(&self, number: u64) -> Finished {
        self.run(json!({"repo": REPO, "number": number})).await.expect("the execution succeeds")
    }

    /// Shadow's comments on the main thread.
    pub fn said(&self, number: u64) -> Vec<String> {
        self.repo.comments_by(number, BOT).into_iter().map(|comment| comment.body).collect()
    }

    /// The summary, of which there must be exactly one.
    pub fn summary(&self, number: u64) -> String {
        let mut summaries = self.said(number);
        summaries.retain(|body| body.lines().next().is_some_and(|marker| marker.ends_with(":summary -->")));
        assert_eq!(summaries.len(), 1, "{summaries:#?}");
        summaries.remove(0)
    }

    pub async fn state(&self, number: u64) -> ItemState {
        let key = ItemState::key(&REPO.parse().expect("a valid name"), &Item::Number(number));
        self.store.read(&key).await.expect("the state can be read").0
    }
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, words: &str) {
    assert!(!text.contains(words), "{words:?} is in:\n{text}");
}
