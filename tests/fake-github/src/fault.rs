//! The log of requests, and failures on demand.

use serde_json::{Value, json};

use crate::api::Reply;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    /// As it was sent: percent-encoded, without the query.
    pub path: String,
    pub query: Vec<(String, String)>,
    /// `Null` when there is none.
    pub body: Value,
    /// The status answered; 0 before the answer, and for a lost one.
    pub status: u16,
    /// Whether it changed anything.
    pub wrote: bool,
}

impl Request {
    /// `method` may be `*`.
    pub fn matches(&self, method: &str, fragment: &str) -> bool {
        (method == "*" || self.method == method) && self.path.contains(fragment)
    }

    /// Whether it tries to change a repository. Asking for a token and GraphQL queries do not.
    pub fn is_write(&self) -> bool {
        if self.path.ends_with("/graphql") {
            return self.body["query"].as_str().is_some_and(|query| query.trim_start().starts_with("mutation"));
        }
        self.method != "GET" && !self.path.ends_with("/access_tokens")
    }

    pub(crate) fn param(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// By default it strikes the next request of any kind, once, before that has any effect.
#[derive(Debug, Clone)]
pub struct Fault {
    method: String,
    fragment: String,
    times: usize,
    status: u16,
    message: String,
    headers: Vec<(String, String)>,
    pub(crate) after_write: bool,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        let (method, fragment, message) = ("*".into(), String::new(), "Injected failure".into());
        Self { method, fragment, times: 1, status, message, headers: Vec::new(), after_write: false }
    }

    /// The connection closes with no answer.
    pub fn hang_up() -> Self {
        Self::status(0)
    }

    /// Only requests with this method (or `*`) whose path holds `fragment`.
    pub fn on(self, method: &str, fragment: &str) -> Self {
        Self { method: method.into(), fragment: fragment.into(), ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// The request takes effect, and only its answer is replaced.
    pub fn after_write(self) -> Self {
        Self { after_write: true, ..self }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        self.header("retry-after", seconds)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub fn message(self, message: &str) -> Self {
        Self { message: message.into(), ..self }
    }

    pub(crate) fn into_interceptor(mut self) -> impl FnMut(&Request) -> Option<Self> {
        move |request| {
            (self.times > 0 && request.matches(&self.method, &self.fragment)).then(|| {
                self.times -= 1;
                self.clone()
            })
        }
    }

    pub(crate) fn reply(self) -> Reply {
        Reply { headers: self.headers, ..Reply::json(self.status, json!({"message": self.message})) }
    }
}
