//! Verifies a webhook and starts one execution for it. It holds no GitHub credential, and answers at once:
//! GitHub waits ten seconds and never sends an event again by itself.

mod event;
mod gateway;

use std::{borrow::Cow, sync::Arc};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use shadow_domain::{
    EventText, Request, Result, digest,
    redact::redact,
    store::{Blobs, Executions, Secrets},
    to_json,
};

use crate::event::Event;

const MAX_NAME_CHARS: usize = 80;
const NAME_HASH_CHARS: usize = 32;

pub struct Ingress {
    pub secrets: Arc<dyn Secrets>,
    pub blobs: Arc<dyn Blobs>,
    pub executions: Arc<dyn Executions>,
    /// The secret that GitHub signs with.
    pub secret_name: String,
    /// Each is `owner/name` or `owner/*`. An empty list serves nobody.
    pub allowed: Vec<String>,
}

/// GitHub shows this beside each delivery, in the webhook's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub body: String,
}

impl Response {
    fn new(status: u16, body: impl Into<String>) -> Self {
        Self { status, body: body.into() }
    }
}

impl Ingress {
    /// 202: an execution exists. 200: nothing to do. 400: unreadable. 401: not signed. 503: redeliver it.
    pub async fn receive(&self, headers: &[(impl AsRef<str>, impl AsRef<str>)], body: &[u8]) -> Response {
        let header = |wanted: &str| {
            let found = headers.iter().find(|(name, _)| name.as_ref().eq_ignore_ascii_case(wanted));
            found.map_or("", |(_, value)| value.as_ref())
        };
        let answer = self.answer(header("X-GitHub-Event"), header("X-Hub-Signature-256"), body).await;
        let response = answer.unwrap_or_else(|error| {
            tracing::error!(kind = error.kind.name(), %error, "the event was not taken");
            Response::new(503, "Shadow could not take the event. See the ingress function's log, then redeliver it.")
        });
        tracing::info!(status = response.status, answer = response.body);
        response
    }

    async fn answer(&self, kind: &str, signature: &str, body: &[u8]) -> Result<Response> {
        if !self.is_signed(signature, body).await? {
            return Ok(Response::new(401, "The signature does not match the webhook secret."));
        }
        let Event { mut request, text } = match Event::parse(kind, &payload(body)) {
            Ok(Some(event)) => event,
            Ok(None) => return Ok(Response::new(200, "Ignored: this event asks nothing of Shadow.")),
            Err(error) => {
                return Ok(Response::new(400, redact(&format!("The payload cannot be read: {error}"))));
            }
        };
        if !self.allowed.iter().any(|pattern| request.repo.matches(pattern)) {
            return Ok(Response::new(200, format!("Ignored: {} is not in the stack's AllowedRepos.", request.repo)));
        }
        if let Some(text) = text {
            let (bytes, digest) = text.seal();
            self.blobs.put(&EventText::key(&request.repo, &digest), bytes.into()).await?;
            request.event = Some(digest);
        }
        let name = execution_name(&request, body);
        self.executions.start(&name, to_json(&request)).await?;
        Ok(Response::new(202, name))
    }

    async fn is_signed(&self, signature: &str, body: &[u8]) -> Result<bool> {
        let Some(signature) = signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok()) else {
            return Ok(false);
        };
        // Anyone can sign with an empty key.
        let Some(secret) = self.secrets.get(&self.secret_name).await?.filter(|secret| !secret.is_empty()) else {
            tracing::error!(secret = self.secret_name, "the webhook secret is missing, so every event is refused");
            return Ok(false);
        };
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes());
        Ok(mac.is_ok_and(|mac| mac.chain_update(body).verify_slice(&signature).is_ok()))
    }
}

/// A repository's webhook sends a form unless it is told to send JSON.
fn payload(body: &[u8]) -> Cow<'_, [u8]> {
    match body.starts_with(b"payload=").then(|| form_urlencoded::parse(body).next()).flatten() {
        Some((_, json)) => json.into_owned().into_bytes().into(),
        None => body.into(),
    }
}

/// The signature covers the body alone. So the name rests on the body, and a replay under a new delivery id
/// starts nothing.
fn execution_name(request: &Request, body: &[u8]) -> String {
    let tail = format!("-{}-{}", request.item().key(), &digest::sha256(body)[..NAME_HASH_CHARS]);
    let repo = request.repo.name().replace('.', "_");
    repo.chars().take(MAX_NAME_CHARS - tail.len()).chain(tail.chars()).collect()
}

#[cfg(test)]
mod tests;
