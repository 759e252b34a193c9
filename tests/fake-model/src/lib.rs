//! A scripted model on loopback that speaks Bedrock Converse, Anthropic Messages and OpenAI chat completions.
//! It refuses what the real services refuse, and reports cache reads only for a byte-identical prefix.

mod asked;
mod cache;
mod guardrail;
mod models;
mod prompt;
mod reply;
mod response;
mod rules;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Path, State},
    http::HeaderMap,
    response::Response,
    routing::post,
};
use bytes::Bytes;
use tokio::{net::TcpListener, sync::RwLock, task::JoinHandle};

pub use asked::{Api, Asked, ToolResult};
pub use guardrail::{GUARDRAIL_ID, Scanned};
pub use reply::{Reply, Tokens};

use crate::{cache::Cache, prompt::Prompt, reply::Outcome};

type Script = Arc<dyn Fn(&Asked) -> Reply + Send + Sync>;

/// Dropping it fails the test if it had to refuse a request.
pub struct FakeModel {
    url: String,
    shared: Shared,
    server: JoinHandle<()>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    script: Option<Script>,
    requests: Vec<Asked>,
    violations: Vec<String>,
    cache: Cache,
    billed: Vec<Tokens>,
    guardrail: guardrail::Guardrail,
    held: Arc<RwLock<()>>,
}

impl FakeModel {
    /// Until it has a script, every call is a violation.
    pub async fn start() -> Self {
        let shared = Shared::default();
        let fixed = |api| post(move |State(shared), headers, body| serve(shared, api, None, headers, body));
        let converse = |State(shared), Path(id), headers, body| serve(shared, Api::Bedrock, Some(id), headers, body);
        let router = Router::new()
            .route("/model/{id}/converse", post(converse))
            .route("/guardrail/{id}/version/{version}/apply", post(guardrail::apply))
            .route("/v1/messages", fixed(Api::Anthropic))
            .route("/v1/chat/completions", fixed(Api::OpenAi))
            .layer(DefaultBodyLimit::max(32 << 20))
            .with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound port"));
        let server = tokio::spawn(async { axum::serve(listener, router).await.expect("serving never ends") });
        Self { url, shared, server }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Replaces the script. Concurrent agents call it in any order, so decide by the request.
    pub fn script(&self, script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) {
        self.shared.lock().script = Some(Arc::new(script));
    }

    /// No call is answered until the result is dropped.
    pub async fn hold(&self) -> impl Drop + use<> {
        let held = self.shared.lock().held.clone();
        held.write_owned().await
    }

    /// In order of arrival, those answered with an error too.
    pub fn requests(&self) -> Vec<Asked> {
        self.shared.lock().requests.clone()
    }

    pub fn calls(&self) -> usize {
        self.shared.lock().requests.len()
    }

    /// The usage that each successful answer reported.
    pub fn billed(&self) -> Vec<Tokens> {
        self.shared.lock().billed.clone()
    }

    /// Why requests were refused; scripted errors are not among them.
    pub fn violations(&self) -> Vec<String> {
        self.shared.lock().violations.clone()
    }

    /// For a test that expects violations: those taken no longer fail it.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().violations)
    }
}

impl Drop for FakeModel {
    fn drop(&mut self) {
        self.server.abort();
        let violations = self.violations();
        assert!(violations.is_empty() || std::thread::panicking(), "the fake model refused requests: {violations:#?}");
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn serve(shared: Shared, api: Api, model: Option<String>, headers: HeaderMap, raw: Bytes) -> Response {
    answer(&shared, api, model, headers, raw).await.unwrap_or_else(|violation| {
        shared.lock().violations.push(violation.clone());
        response::error(api, 400, &violation, None)
    })
}

async fn answer(
    shared: &Shared,
    api: Api,
    model: Option<String>,
    headers: HeaderMap,
    raw: Bytes,
) -> Result<Response, String> {
    let prompt = Prompt::parse(api, model, &raw)?;
    let asked = Asked::new(&prompt, headers, raw);
    shared.lock().requests.push(asked.clone());
    rules::check(&prompt, &asked.headers)?;

    let script = shared.lock().script.clone().ok_or("the model was called, and the test gave it no script")?;
    let reply = catch_unwind(AssertUnwindSafe(|| script(&asked))).map_err(|_| "the script panicked")?;
    let input = shared.lock().cache.read(&prompt);
    let held = shared.lock().held.clone();
    drop(held.read().await);
    tokio::time::sleep(reply.delay).await;
    Ok(match reply.outcome {
        Outcome::Error { status, message } => response::error(api, status, &message, reply.retry_after),
        Outcome::Answer(answer) => {
            let tokens = reply.usage.unwrap_or(Tokens { output: answer.tokens(), ..input });
            let mut inner = shared.lock();
            // Only now, so that concurrent requests do not hit each other's entries.
            inner.cache.write(&prompt);
            inner.billed.push(tokens);
            if reply.lost {
                // Unwinding ends the connection's task, which closes the socket.
                resume_unwind(Box::new(()));
            }
            response::success(&prompt, &answer, tokens, inner.billed.len())
        }
    })
}
