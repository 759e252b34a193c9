use std::{
    sync::{Arc, Condvar, Mutex},
    time::{Duration, Instant},
};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_bedrockruntime::config::{Credentials, SharedCredentialsProvider};
use serde_json::{Value, json};
use shadow_domain::agent::{Failure, FailureKind, Permit, Supervisor, ToolSpec, Toolbox, Work};
use shadow_fake_model::{Api, FakeModel, Reply};
use shadow_model::{Agent, Anthropic, Bedrock, Effort, Limits, OpenAi, Provider};

pub const APIS: [Api; 3] = [Api::Bedrock, Api::Anthropic, Api::OpenAi];
pub const NUDGE: &str = "Conclude now.";
pub const KEY: &str = "the key of this test";

pub struct Rig {
    pub fake: FakeModel,
    pub provider: Arc<dyn Provider>,
    pub model: &'static str,
    pub system: String,
    pub toolbox: Option<Arc<dyn Toolbox>>,
    pub limits: Limits,
    pub ledger: Ledger,
}

impl Rig {
    pub async fn new(api: Api) -> Self {
        let fake = FakeModel::start().await;
        let (provider, model): (Arc<dyn Provider>, _) = match api {
            Api::Bedrock => (Arc::new(Bedrock::new(&aws(fake.url(), true, true))), "us.anthropic.claude-opus-5-5"),
            Api::Anthropic => (Arc::new(Anthropic::new(Some(fake.url()), KEY)), "claude-opus-5-5"),
            Api::OpenAi => (Arc::new(OpenAi::new(Some(fake.url()), Some(KEY))), "qwen3:8b"),
        };
        let deadline = Instant::now() + Duration::from_secs(600);
        Self {
            fake,
            provider,
            model,
            system: "Review the change. ".repeat(300),
            toolbox: Some(Arc::new(Tools::default())),
            limits: Limits { max_turns: 8, max_tool_calls: 50, max_output_tokens: 1000, deadline },
            ledger: Ledger::default(),
        }
    }

    /// One reply for each turn; the last repeats.
    pub fn turns(&self, replies: impl Into<Vec<Reply>>) {
        let replies = replies.into();
        self.fake.script(move |asked| replies[asked.turn.min(replies.len()) - 1].clone());
    }

    pub async fn run(&self) -> (Result<u64, Failure>, Work) {
        self.run_on(&["The diff.", "The question."]).await
    }

    pub async fn failure(&self) -> Failure {
        self.run().await.0.expect_err("the run should fail")
    }

    pub async fn run_on(&self, opening: &[&str]) -> (Result<u64, Failure>, Work) {
        let agent = Agent {
            provider: &*self.provider,
            model: self.model,
            system: &self.system,
            toolbox: self.toolbox.clone(),
            finish: &spec("submit"),
            nudge: NUDGE,
            limits: self.limits,
            effort: Effort::Medium,
            supervisor: &self.ledger,
        };
        let opening: Vec<String> = opening.iter().map(|&part| part.into()).collect();
        let accept = |input: &Value| input["answer"].as_u64().ok_or("answer must be a number".to_owned());
        sendable(agent.run(&opening, accept)).await
    }
}

fn sendable<F: Send>(future: F) -> F {
    future
}

pub fn aws(url: &str, region: bool, credentials: bool) -> SdkConfig {
    let mut config = SdkConfig::builder().behavior_version(BehaviorVersion::latest()).endpoint_url(url);
    config.set_region(region.then(|| Region::new("us-east-1")));
    let keys = Credentials::new("test", "test", None, None, "test");
    config.set_credentials_provider(credentials.then(|| SharedCredentialsProvider::new(keys)));
    config.build()
}

pub fn submit(answer: u64) -> Reply {
    Reply::tool("submit", json!({"answer": answer}))
}

/// Enough keys, of every type, that a hash order would show.
pub fn echo(text: &str) -> (&'static str, Value) {
    (
        "echo",
        json!({"text": text, "a": -1, "b": 0.5, "c": null, "d": [true], "e": {"x": "é\u{8}\u{7f}", "y": 2, "z": 3}}),
    )
}

pub fn look(text: &str) -> Reply {
    Reply::tools([echo(text)])
}

fn spec(name: &str) -> ToolSpec {
    let properties: Value = ('a'..='h').map(|key| (key, json!({"type": "string", "description": key}))).collect();
    ToolSpec {
        name: name.into(),
        description: "A tool.".into(),
        schema: json!({"type": "object", "properties": properties}),
    }
}

#[derive(Default)]
struct Tools {
    arrived: Mutex<u32>,
    changed: Condvar,
}

impl Toolbox for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        ["echo", "fail", "crash", "meet"].map(spec).into()
    }

    fn call(&self, name: &str, input: &Value) -> Result<String, String> {
        match name {
            "echo" => Ok(input["text"].as_str().unwrap().into()),
            "fail" => Err(String::new()),
            // Succeeds only if a second call runs at the same time.
            "meet" => {
                let mut arrived = self.arrived.lock().unwrap();
                *arrived += 1;
                self.changed.notify_all();
                let waited = self.changed.wait_timeout_while(arrived, Duration::from_secs(10), |count| *count < 2);
                if waited.unwrap().1.timed_out() { Err("alone".into()) } else { Ok("met".into()) }
            }
            _ => panic!("a scripted crash"),
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    pub most_calls: Option<usize>,
    pub permitted: Mutex<Vec<f64>>,
    /// Worst case and cost.
    pub settled: Mutex<Vec<(f64, f64)>>,
}

#[async_trait::async_trait]
impl Supervisor for Ledger {
    async fn permit(&self, _least_usd: f64, worst_case_usd: f64) -> Result<Permit, Failure> {
        let mut permitted = self.permitted.lock().unwrap();
        if Some(permitted.len()) == self.most_calls {
            return Err(FailureKind::SpendingCap.because("no more"));
        }
        permitted.push(worst_case_usd);
        Ok(Permit { call: String::new(), usd: worst_case_usd })
    }

    async fn settle(&self, permit: Permit, cost_usd: f64) {
        self.settled.lock().unwrap().push((permit.usd, cost_usd));
    }
}
