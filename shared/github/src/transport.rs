//! One request to GitHub: time-outs, waiting out rate limits, retries of reads, and the kind of each failure.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use http_body_util::BodyExt;
use octocrab::{Octocrab, service::middleware::retry::RetryConfig};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shadow_domain::{Error, ErrorKind, Result, redact::redact, store::Clock, text::clip};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence. A whole exchange, such as a large archive, may take longer.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(240);
const ATTEMPTS: u32 = 4;
const MAX_WAIT_SECONDS: u64 = 120;
/// What GitHub asks for when it names no time.
const DEFAULT_LIMIT_SECONDS: u64 = 60;
const MAX_ANSWER_MEGABYTES: usize = 500;
const MAX_REASON_CHARS: usize = 500;

/// PUT and DELETE, which merge, push and delete, cannot be expressed.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Get,
    /// A POST that does no harm when it is repeated.
    Ask,
    Post,
    Patch,
}

pub struct Request {
    verb: Verb,
    /// With its query, from the API's root.
    path: String,
    body: Option<Value>,
    accept: &'static str,
}

impl Request {
    pub const GRAPHQL: &str = "/graphql";

    pub fn get(path: impl Into<String>) -> Self {
        Self { verb: Verb::Get, path: path.into(), body: None, accept: "application/vnd.github+json" }
    }

    pub fn ask(path: impl Into<String>, body: Value) -> Self {
        Self { verb: Verb::Ask, ..Self::post(path, body) }
    }

    pub fn post(path: impl Into<String>, body: Value) -> Self {
        Self { verb: Verb::Post, body: Some(body), ..Self::get(path) }
    }

    pub fn patch(path: impl Into<String>, body: Value) -> Self {
        Self { verb: Verb::Patch, ..Self::post(path, body) }
    }

    pub fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    fn method(&self) -> Method {
        match self.verb {
            Verb::Get => Method::GET,
            Verb::Ask | Verb::Post => Method::POST,
            Verb::Patch => Method::PATCH,
        }
    }

    fn repeatable(&self) -> bool {
        matches!(self.verb, Verb::Get | Verb::Ask)
    }

    /// The query is left out: a search holds an issue's text.
    fn failed(&self, kind: ErrorKind, why: &str) -> Error {
        kind.because(format!("GitHub, {} {}: {why}", self.method(), self.path.split('?').next().unwrap_or_default()))
    }
}

pub struct Response {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Bytes,
    /// A GraphQL answer's first error, which comes with a 200.
    graphql_error: Option<String>,
}

impl Response {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| ErrorKind::Operator.because(format!("GitHub's answer cannot be read: {error}")))
    }

    fn has_next_page(&self) -> bool {
        self.header("link").is_some_and(|links| links.contains("rel=\"next\""))
    }

    /// Only the cursor is taken from the link, so that no answer can send the token elsewhere.
    pub fn next_cursor(&self) -> Option<String> {
        let link = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        let cursor = link.split(['?', '&', '>']).find_map(|part| part.strip_prefix("cursor="))?;
        Some(percent_decode_str(cursor).decode_utf8_lossy().into())
    }

    /// The error that this answer stands for, if it is one.
    pub fn checked(self, request: &Request) -> Result<Self> {
        let kind = match (self.status.as_u16(), self.graphql_error.as_deref()) {
            (200..300, None) => return Ok(self),
            (403, _) | (_, Some("FORBIDDEN" | "INSUFFICIENT_SCOPES")) => ErrorKind::Forbidden,
            // 409 is an empty repository's answer, and 410 a deleted issue's.
            (404 | 409 | 410, _) | (_, Some("NOT_FOUND")) => ErrorKind::NotFound,
            (422, _) | (_, Some("UNPROCESSABLE")) => ErrorKind::Rejected,
            (408 | 500.., _) | (_, Some("INTERNAL" | "SERVICE_UNAVAILABLE")) => ErrorKind::Transient,
            _ => ErrorKind::Operator,
        };
        Err(request.failed(kind, &self.reason()))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The entries of `errors` are strings on some routes and objects on others.
    fn reason(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let detail = |error: &Value| match error.as_str().or(error["message"].as_str()) {
            Some(text) => text.to_owned(),
            None => error.to_string(),
        };
        let mut parts = vec![self.status.to_string()];
        parts.extend(body["message"].as_str().map(String::from));
        parts.extend(body["errors"].as_array().into_iter().flatten().map(detail));
        clip(&redact(&parts.join("; ")), MAX_REASON_CHARS)
    }

    /// How many seconds a rate limit asks for; `None` when this is no rate limit.
    fn limited_for(&self, now: i64) -> Option<u64> {
        let certain =
            self.status == 429 || matches!(self.graphql_error.as_deref(), Some("RATE_LIMIT" | "RATE_LIMITED"));
        if !certain && self.status != 403 {
            return None;
        }
        let number = |name| self.header(name)?.trim().parse::<i64>().ok();
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let named = number("retry-after").or(reset.map(|reset| reset.saturating_sub(now)));
        let unnamed = certain || self.reason().to_lowercase().contains("rate limit");
        named.map(|seconds| seconds.max(1).unsigned_abs()).or(unnamed.then_some(DEFAULT_LIMIT_SECONDS))
    }
}

pub struct Transport {
    client: Octocrab,
    api_url: String,
    graphql_url: String,
    pub clock: Arc<dyn Clock>,
}

impl Transport {
    pub fn new(api_url: &str, clock: Arc<dyn Clock>) -> Result<Self> {
        let api_url = api_url.trim_end_matches('/');
        let uri = api_url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("https" | "http")));
        let origin =
            uri.and_then(|uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?))).ok_or_else(|| {
                ErrorKind::Operator.because(format!(
                    "{api_url:?} is not a GitHub API address such as https://api.github.com or https://HOST/api/v3"
                ))
            })?;
        // The base is only the origin, since octocrab would put a base's path before the GraphQL path too.
        let client = Octocrab::builder()
            .add_retry_config(RetryConfig::None)
            .set_connect_timeout(Some(CONNECT_TIMEOUT))
            .set_read_timeout(Some(IDLE_TIMEOUT))
            .set_write_timeout(Some(IDLE_TIMEOUT))
            .base_uri(origin)
            .and_then(|builder| builder.build())
            .map_err(|error| ErrorKind::Operator.because(format!("no GitHub client: {}", root_cause(&error))))?;
        let graphql_url = format!("{}{}", api_url.strip_suffix("/v3").unwrap_or(api_url), Request::GRAPHQL);
        Ok(Self { client, api_url: api_url.into(), graphql_url, clock })
    }

    /// The last answer, whatever its status. A write is sent again only after a rate limit, which means that it
    /// did not happen. With an empty token the call is anonymous.
    pub async fn send(&self, request: &Request, token: &str) -> Result<Response> {
        let (mut attempt, mut waited) = (0, 0u64);
        loop {
            attempt += 1;
            let outcome = tokio::time::timeout(EXCHANGE_TIMEOUT, self.exchange(request, token)).await;
            let outcome = outcome.map_err(|_| request.failed(ErrorKind::Transient, "timed out"))?;
            let limit = outcome.as_ref().ok().and_then(|response| response.limited_for(self.clock.now()));
            let broken = match &outcome {
                Ok(response) => response.status.is_server_error(),
                Err(error) => error.kind == ErrorKind::Transient,
            };
            let Some(wait) = limit.or((broken && request.repeatable()).then_some(1 << (attempt - 1))) else {
                return outcome;
            };
            waited = waited.saturating_add(wait);
            if attempt == ATTEMPTS || waited > MAX_WAIT_SECONDS {
                let limited = || request.failed(ErrorKind::Transient, &format!("rate limited for {wait} s more"));
                return if limit.is_some() { Err(limited()) } else { outcome };
            }
            tracing::warn!(attempt, seconds = wait, rate_limited = limit.is_some(), "waiting to ask GitHub again");
            self.clock.sleep(Duration::from_secs(wait)).await;
        }
    }

    /// A refusal is an error.
    pub async fn call(&self, request: Request, token: &str) -> Result<Response> {
        self.send(&request, token).await?.checked(&request)
    }

    async fn exchange(&self, request: &Request, token: &str) -> Result<Response> {
        let is_graphql = request.path == Request::GRAPHQL;
        let url = if is_graphql { self.graphql_url.clone() } else { format!("{}{}", self.api_url, request.path) };
        let mut authorization = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| ErrorKind::Operator.because("the GitHub token holds characters that no token has"))?;
        authorization.set_sensitive(true);
        let mut head =
            http::Request::builder().method(request.method()).uri(url).header(header::ACCEPT, request.accept);
        if !token.is_empty() {
            head = head.header(header::AUTHORIZATION, authorization);
        }
        let built = self.client.build_request(head, request.body.as_ref());
        let built = built.map_err(|error| request.failed(ErrorKind::Input, &root_cause(&error)))?;

        let lost = |error: octocrab::Error| request.failed(ErrorKind::Transient, &root_cause(&error));
        let (head, mut stream) = self.client.execute(built).await.map_err(lost)?.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = stream.frame().await {
            let chunk = frame.map_err(lost)?.into_data().unwrap_or_default();
            if body.len() + chunk.len() > MAX_ANSWER_MEGABYTES * 1_000_000 {
                let why = format!("this is over {MAX_ANSWER_MEGABYTES} MB, the most that Shadow downloads");
                return Err(request.failed(ErrorKind::Input, &why));
            }
            body.extend_from_slice(&chunk);
        }
        let graphql_error = if is_graphql && head.status.is_success() { first_error(&body) } else { None };
        Ok(Response { status: head.status, headers: head.headers, body: body.into(), graphql_error })
    }
}

/// Counts pages instead of following the links, so that no answer can send the token elsewhere.
pub async fn pages<T: DeserializeOwned, F: Future<Output = Result<Response>>>(
    path: &str,
    send: impl Fn(Request) -> F,
) -> Result<Vec<T>> {
    let (mut pages, joint) = (Vec::new(), if path.contains('?') { '&' } else { '?' });
    loop {
        let page = send(Request::get(format!("{path}{joint}per_page=100&page={}", pages.len() + 1))).await?;
        pages.push(page.json()?);
        if !page.has_next_page() {
            return Ok(pages);
        }
    }
}

fn first_error(answer: &[u8]) -> Option<String> {
    let answer: Value = serde_json::from_slice(answer).ok()?;
    Some(answer["errors"].get(0)?["type"].as_str().unwrap_or_default().into())
}

/// Octocrab's own messages carry a backtrace.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
