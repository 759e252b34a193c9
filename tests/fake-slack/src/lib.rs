//! A Slack incoming webhook on loopback. It refuses what Slack refuses, and what would ping people or link elsewhere.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    extract::{State, rejection::JsonRejection},
    http::{StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinHandle};

/// The part of the URL that must stay secret.
pub const SECRET_PATH: &str = "/services/for-nobody-to-see";
const MAX_SECTION_CHARS: usize = 3_000;

/// Dropping it fails the test if it had to refuse a message.
pub struct FakeSlack {
    url: String,
    shared: Shared,
    server: JoinHandle<()>,
}

pub enum Trouble {
    Status(u16),
    /// With the seconds to wait.
    Throttle(u64),
    ShownButTimedOut,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    attempts: usize,
    messages: Vec<String>,
    faults: VecDeque<Trouble>,
    interceptor: Option<Box<dyn Fn() -> Option<Trouble> + Send>>,
    violations: Vec<String>,
}

impl FakeSlack {
    pub async fn start() -> Self {
        let shared = Shared::default();
        let router = Router::new().route(SECRET_PATH, post(receive)).with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}{SECRET_PATH}", listener.local_addr().expect("a bound port"));
        let server = tokio::spawn(async { axum::serve(listener, router).await.expect("serving never ends") });
        Self { url, shared, server }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// What the channel shows.
    pub fn messages(&self) -> Vec<String> {
        self.shared.lock().messages.clone()
    }

    pub fn attempts(&self) -> usize {
        self.shared.lock().attempts
    }

    /// Queues a 429 for one request.
    pub fn throttle(&self, seconds: u64) {
        self.shared.lock().faults.push_back(Trouble::Throttle(seconds));
    }

    /// Queues an error for one request.
    pub fn fail(&self, status: u16) {
        self.shared.lock().faults.push_back(Trouble::Status(status));
    }

    /// Asks `decide` about every request for which nothing is queued.
    pub fn intercept(&self, decide: impl Fn() -> Option<Trouble> + Send + 'static) {
        self.shared.lock().interceptor = Some(Box::new(decide));
    }
}

impl Drop for FakeSlack {
    fn drop(&mut self) {
        self.server.abort();
        let violations = self.shared.lock().violations.clone();
        assert!(violations.is_empty() || std::thread::panicking(), "Slack refused messages: {violations:#?}");
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn receive(State(shared): State<Shared>, body: Result<Json<Value>, JsonRejection>) -> Response {
    let mut inner = shared.lock();
    inner.attempts += 1;
    let status = match inner.faults.pop_front().or_else(|| inner.interceptor.as_ref()?()) {
        Some(Trouble::Status(status)) => return StatusCode::from_u16(status).expect("a status").into_response(),
        Some(Trouble::Throttle(seconds)) => {
            return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, seconds.to_string())], "rate_limited")
                .into_response();
        }
        Some(Trouble::ShownButTimedOut) => StatusCode::GATEWAY_TIMEOUT,
        None => StatusCode::OK,
    };
    match body.map_err(|error| error.to_string()).and_then(|Json(message)| shown(&message)) {
        Ok(text) => {
            inner.messages.push(text);
            (status, "ok").into_response()
        }
        Err(violation) => {
            inner.violations.push(violation);
            (StatusCode::BAD_REQUEST, "invalid_payload").into_response()
        }
    }
}

fn shown(message: &Value) -> Result<String, String> {
    let section = &message["blocks"][0]["text"];
    let text = section["text"].as_str().unwrap_or_default();
    let why = if text.is_empty() || text.chars().count() > MAX_SECTION_CHARS || section["type"] != "mrkdwn" {
        "no valid section"
    } else if message["text"] != text {
        "a notification would say something else"
    } else if section["verbatim"] != true {
        "Slack would make links and mentions of plain words"
    } else if text.contains('\n') || text.matches('<').count() != usize::from(text.contains("<http")) {
        "not one line with at most one link"
    } else {
        return Ok(text.into());
    };
    Err(format!("{why}: {message}"))
}
